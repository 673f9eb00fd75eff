//! What merged requests are held to.

use super::*;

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

#[test]
fn an_acceptance_from_before_a_change_of_target_does_not_count() {
    let shop = Shop::new();
    shop.project.branch("staging", "main");
    let request = shop.project.change().target("staging").file("infra/a.tf", "# new\n").open();
    let proposal = shop.project.checkout(&request.source_branch());
    let args = ["check", "--started-by", BUILDER, "--format", "json"];
    let verdict = crate::support::charter(proposal.path()).run(&args).exits(1).json();
    let line = format!("charter accept {} read it", verdict["change"]["digest"].as_str().unwrap());
    request.comment(OWNER, &line);
    request.retarget("main");
    request.merge(OWNER);
    assert_eq!(shop.verdicts(), ["refused outside-allowed"]);
    request.comment(OWNER, &line);
    assert_eq!(shop.verdicts(), ["accepted outside-allowed"]);
}
