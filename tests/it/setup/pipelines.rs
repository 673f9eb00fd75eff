//! The files that `init` writes, run for real: a project's pipeline wakes the gate project's.

use charter_testkit::*;
use serde_json::json;

use super::IMAGE;
use super::runner::{Finished, Runner};
use crate::support::charter;

const TRIGGER_TOKEN: &str = "standin-trigger-token";
const REPORTS: [(&str, &str, &str); 3] = [
    ("unit", "junit", "out/junit.xml"),
    ("semgrep-sast", "sast", "gl-sast-report.json"),
    ("secret_detection", "secret_detection", "gl-secret-detection-report.json"),
];

/// The team's own pipeline. Its one test fails when `app/broken` exists.
const OWN_CI: &str = r#"
default:
  before_script: [echo the team-s own set-up]
unit:
  script:
    - mkdir out
    - if [ -e app/broken ]; then failure='<failure/>'; fi
    - echo "<testsuite tests=\"1\"><testcase name=\"adds\">$failure</testcase></testsuite>" > out/junit.xml
    - test -z "$failure"
  artifacts: {when: always, paths: [out], reports: {junit: out/junit.xml}}
"#;

struct Group {
    gitlab: GitLab,
    shop: Project,
    gate: Project,
    keys: tempfile::TempDir,
}

impl Group {
    /// With the project's set-up on the branch `set-up`, not merged yet.
    fn before_the_charter() -> Self {
        let gitlab = GitLab::start();
        let shop = gitlab
            .project_with("acme/shop", &[(".gitlab-ci.yml", OWN_CI), ("tests/test_cart.py", "")]);
        let repo = shop.checkout("main");
        let args =
            ["init", "--image", IMAGE, "--owner", OWNER, "--agent", BUILDER, "--format=json"];
        let written = charter(repo.path()).run(&args).exits(0).json();
        let (_, lines) = written["next_steps"][1].as_str().unwrap().split_once("\n\n").unwrap();
        let first = std::fs::read_to_string(repo.path().join("CHARTER.yml")).unwrap();
        repo.write(".gitlab-ci.yml", format!("{lines}{OWN_CI}"))
            .write("CHARTER.yml", first.replace("mode: observe", "mode: enforce"))
            .commit("chore: add the charter");
        shop.push_from(&repo, "set-up");

        let (gate, repo) = (gitlab.empty_project("acme/gate"), Repo::new());
        charter(repo.path()).run(&["init", "--gate", "--image", IMAGE]).exits(0);
        repo.write("projects.txt", "acme/shop\n").commit("Add the gate");
        gate.push_from(&repo, "main");
        gate.settings(|settings| settings.triggers.push(TRIGGER_TOKEN.into()));
        let keys = tempfile::tempdir().unwrap();
        let mut keygen = std::process::Command::new("ssh-keygen");
        keygen.args(["-q", "-t", "ed25519", "-N", "", "-f", "key"]).current_dir(&keys);
        assert!(keygen.status().unwrap().success());
        Self { gitlab, shop, gate, keys }
    }

    fn new() -> Self {
        let group = Self::before_the_charter();
        group.shop.branch("main", "set-up");
        group
    }

    fn in_shop(&self, branch: &str) -> Runner {
        Runner::new(&self.gitlab, &self.shop, branch)
            .variable("CHARTER_GATE_PROJECT", "acme/gate")
            .variable("CHARTER_TRIGGER_TOKEN", TRIGGER_TOKEN)
    }

    fn runner_for(&self, request: &MergeRequest, started_by: &str) -> Runner {
        self.in_shop(&request.source_branch())
            .argument("--unset-variable=CI_COMMIT_BRANCH")
            .variable("CI_PIPELINE_SOURCE", "merge_request_event")
            .variable("CI_MERGE_REQUEST_IID", request.iid)
            .variable("CI_MERGE_REQUEST_PROJECT_ID", self.shop.id)
            .variable("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "main")
            .variable("GITLAB_USER_LOGIN", started_by)
    }

    /// Runs the agent's pipeline, and gives the stand-in its results and the files that it kept.
    fn run_pipeline(&self, request: &MergeRequest) -> Finished {
        let runner = self.runner_for(request, BUILDER);
        let finished = runner.run();
        let kept = REPORTS.map(|(job, kind, path)| {
            Job::new(job).report(kind, path, runner.artifact(job, path).unwrap_or_default())
        });
        let check =
            Job::new("charter-check").status(if finished.green { "success" } else { "failed" });
        let estimate = Job::new("charter-estimate").status("manual").allow_failure();
        request.run(Ci::of(kept).job(check).job(estimate).job(Job::new("charter-wake")));
        finished
    }

    fn in_gate(&self) -> Runner {
        let runner = Runner::new(&self.gitlab, &self.gate, "main")
            .variable("CHARTER_SIGN_KEY", self.keys.path().join("key").display());
        self.gitlab
            .env()
            .into_iter()
            .fold(runner, |runner, (name, value)| runner.variable(name, value))
    }

    fn last_wake(&self) -> serde_json::Value {
        let mut wakes = self.gate.pipelines().into_iter().map(|pipeline| pipeline.record().trigger);
        wakes.rfind(|trigger| !trigger.is_empty()).expect("the gate was woken")["inputs"].clone()
    }

    /// Runs the gate project's pipeline with the inputs of the last wake.
    fn answer_wake(&self) -> Finished {
        let runner = self.in_gate();
        runner.checkout.write(".gitlab-ci-local-inputs.yml", self.last_wake().to_string());
        let finished = runner.run();
        finished.has("charter-gate=PASS").never_says(GATE_TOKEN).never_says(DUO_TOKEN);
        finished
    }

    fn verify_record(&self, request: &MergeRequest) {
        let public = std::fs::read_to_string(self.keys.path().join("key.pub")).unwrap();
        let ledger = self.gate.checkout("ledger");
        ledger.write("signers", format!("gate@example.com {public}"));
        let record = format!("{}/{}.json", self.shop.id, request.iid);
        charter(ledger.path()).run(&["verify", &record, "--allowed-signers", "signers"]).exits(0);
    }
}

#[test]
#[ignore = "needs gitlab-ci-local"]
fn tool_a_change_inside_the_charter_is_merged_and_gets_its_receipt() {
    let group = Group::new();
    let request = group.shop.change().no_ci().open();
    (group.run_pipeline(&request))
        .has("unit=PASS semgrep-sast=PASS secret_detection=PASS charter-check=PASS charter-wake=PASS")
        .never_says(TRIGGER_TOKEN)
        .never_says("charter-check > the team");
    assert_eq!(group.last_wake(), json!({"project": group.shop.id, "merge_request": request.iid}));
    group.answer_wake();
    assert!(request.issue().notes_by(GATE).is_empty());
    assert_eq!(request.state(), "merged");

    group.in_shop("main").run().has("unit=PASS charter-check=- charter-wake=PASS");
    assert_eq!(group.last_wake(), json!({"project": group.shop.id, "merge_request": 0}));
    group.answer_wake().has("charter-registry=-");
    assert_eq!(request.issue().notes_by(GATE).len(), 1);
    group.verify_record(&request);
}

#[test]
#[ignore = "needs gitlab-ci-local"]
fn tool_a_breach_is_escalated_and_merged_once_an_owner_accepts_it() {
    let group = Group::new();
    let request = group.shop.change().file("infra/notes.md", "# Notes\n").no_ci().open();
    group
        .run_pipeline(&request)
        .has("charter-check=FAIL charter-wake=PASS")
        .says("outside-allowed");
    group.answer_wake();
    assert_eq!((request.state(), request.labels()), ("opened", vec!["charter::escalated".into()]));

    let note = request.notes_by(GATE).remove(0).body;
    let digest = note.split_once("charter accept ").unwrap().1.split_whitespace().next().unwrap();
    request.comment(OWNER, &format!("charter accept {digest} these notes belong here"));
    group.in_gate().run().has("charter-gate=PASS");
    assert_eq!(group.gitlab.count("POST */retry"), 2);

    group
        .runner_for(&request, GATE)
        .run()
        .has("charter-check=PASS")
        .says("these notes belong here");
    request.pipeline().finish();
    group.answer_wake();
    assert_eq!(request.state(), "merged");
}

#[test]
#[ignore = "needs gitlab-ci-local"]
fn tool_the_request_that_adds_the_charter_is_not_blocked() {
    let group = Group::before_the_charter();
    let request = group.shop.change().human().branch("set-up").no_ci().open();
    group.runner_for(&request, OWNER).run().has("charter-check=PASS").says("has no CHARTER.yml");
    request.run(Ci::green());
    group.answer_wake();
    assert_eq!((request.state(), request.notes().len()), ("opened", 0));
    // A new gate's first scheduled run finds no ledger yet.
    let runner = group.in_gate();
    let ci = std::fs::read_to_string(runner.checkout.path().join(".gitlab-ci.yml")).unwrap();
    runner.checkout.write(".gitlab-ci.yml", format!("{ci}      publish: true\n"));
    runner.run().has("charter-gate=PASS charter-registry=PASS");
    assert!(runner.artifact("charter-registry", "public/index.html").is_some());
}

#[test]
#[ignore = "needs gitlab-ci-local"]
fn tool_a_red_pipeline_is_still_checked_and_still_wakes_the_gate() {
    let group = Group::new();
    let committed =
        "<testsuite tests='1'><testcase name='planted'><failure/></testcase></testsuite>";
    let change = group.shop.change().file("app/broken", "").file("app/junit.xml", committed);
    let runner = group.runner_for(&change.no_ci().open(), BUILDER);
    (runner.run().has("unit=FAIL charter-check=FAIL charter-wake=PASS"))
        .says("tests-failed")
        .never_says("evidence-missing")
        .never_says("planted");
    let marks = runner.artifact("charter-check", "charter-code-quality.json").unwrap();
    assert!(String::from_utf8(marks).unwrap().contains("tests-failed"));
}

#[test]
#[ignore = "needs gitlab-ci-local"]
fn tool_the_check_can_be_non_blocking_and_the_estimate_is_played_by_hand() {
    let group = Group::new();
    let request = group.shop.change().file("infra/notes.md", "# Notes\n").no_ci().open();
    let runner = group.runner_for(&request, BUILDER).argument("--manual=charter-estimate");
    let ci = std::fs::read_to_string(runner.checkout.path().join(".gitlab-ci.yml")).unwrap();
    runner
        .checkout
        .write(".gitlab-ci.yml", ci.replace(IMAGE, &format!("{IMAGE}\n      non_blocking: true")));
    assert!(runner.run().has("charter-check=WARN charter-estimate=PASS").green);
}

#[test]
#[ignore = "needs gitlab-ci-local"]
fn tool_the_gate_takes_only_numbers() {
    let group = Group::new();
    let runner = group.in_gate();
    runner.checkout.write(".gitlab-ci-local-inputs.yml", "merge_request: 1; echo words\n");
    assert!(!runner.run().has("charter-gate=-").says("not a number").green);
}

#[test]
#[ignore = "needs gitlab-ci-local"]
fn tool_the_agent_job_points_its_commit_at_its_log() {
    let gitlab = GitLab::start();
    let ci = "include:\n  - local: agent.yml\n    inputs:\n      image: any\n      stage: build\n      \
              task: write it down\n      title: 'docs: add the task'\n      \
              command: echo \"$TASK\" > docs/task.md; echo \"log, token=$AGENT_TOKEN.\"\n";
    let template = include_str!("../../../ci-templates/agent.yml");
    let shop = gitlab.project_with(
        "acme/shop",
        &[(".gitlab-ci.yml", ci), ("agent.yml", template), ("docs/a.md", "")],
    );
    let allow = ["config", "receive.advertisePushOptions", "true"];
    assert!(git_command(shop.git_dir().as_ref()).args(allow).status().unwrap().success());
    let runner = Runner::new(&gitlab, &shop, "main")
        .variable("CI_JOB_ID", 77)
        .variable("CI_JOB_URL", "https://gitlab.example.com/acme/shop/-/jobs/77")
        .variable("AGENT_TOKEN", gitlab.token(BUILDER, &["api"]));
    runner.run().has("charter-agent=PASS");
    let pushed = shop.checkout("agent/77").git(&["show", "--name-only", "--format=%(trailers)"]);
    let expected =
        ["Charter-Usage:", "https://gitlab.example.com/acme/shop/-/jobs/77", "docs/task.md"];
    assert_eq!(pushed.split_whitespace().collect::<Vec<_>>(), expected);
    assert_eq!(
        runner.artifact("charter-agent", "charter-usage/agent.jsonl").unwrap(),
        b"log, token=.\n"
    );
}
