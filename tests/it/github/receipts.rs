use std::time::Duration;

use charter_testkit::github::*;
use serde_json::Value;

use super::rig::*;

fn receipt(rig: &Rig, request: &PullRequest) -> Value {
    rig.json(&["receipt", "--pr", &request.number.to_string(), "--ledger", "ledger"])
}

#[test]
fn a_receipt_has_all_nine_stages_and_verifies() {
    let rig = Rig::new();
    let request = rig.project.change().open();
    rig.merges(&request);
    let run = rig.project.run("main", Ci::of(["build", "deploy", "smoke"].map(Job::new)));
    run.deploy("deploy", "production", "success");
    rig.project.release("v1.0.0", "main");
    // The gate's own runs are on the same commit.
    rig.project.run("main", Ci::red().source("workflow_run")).deploy("test", "charter", "failure");
    let receipt = receipt(&rig, &request);
    let stages = receipt["run"]["stages"].as_array().unwrap();
    assert!(stages.len() == 9 && stages.iter().all(|it| it["state"] == "passed"), "{stages:#?}");
    assert!(request.issue().notes_by(GATE)[0].body.contains("pull request 2"));
    let record = receipt["record"].as_str().unwrap();
    assert!(record.contains(&format!("github-{}", rig.project.id)));
    rig.charter().run(&["verify", record]).exits(0);
}

#[test]
fn each_way_of_merging_is_judged_as_it_landed() {
    for (method, hides_activity) in
        [("merge", false), ("squash", false), ("rebase", false), ("rebase", true)]
    {
        let rig = Rig::new();
        rig.project
            .settings(|it| (it.merge_methods, it.delete_branch_on_merge) = (vec![method], true));
        let request = rig.project.change().open();
        request.push(more());
        request.run(Ci::green());
        rig.project.commit("main", forbidden());
        let judged = rig.merges(&request)["verdict"].take();
        rig.project.settings(|it| it.hide_activity = hides_activity);
        let landed = receipt(&rig, &request)["verdict"].take();
        assert_eq!(landed["change"]["digest"], judged["change"]["digest"], "{method}");
        assert!(
            hides_activity || landed["actor"] == "agent" && landed["outcome"] == "pass",
            "{landed}"
        );
    }
}

#[test]
fn what_fails_after_the_merge_is_not_held_against_its_checks() {
    let rig = Rig::new();
    let request = rig.project.change().open();
    rig.merges(&request);
    request.pipeline().rerun(OWNER, [Job::tests(Junit::passing(38).failing(2))]);
    request.status(OWNER, "late", "failure");
    let receipt = receipt(&rig, &request);
    assert_eq!(receipt["verdict"]["outcome"], "pass");
    assert_eq!(receipt["run"]["stages"][2]["state"], "passed");
}

#[test]
fn a_merge_that_breaks_the_target_gets_one_revert_request_that_the_gate_leaves() {
    let rig = Rig::with("on_failure: {revert: true}\n");
    rig.github.rewind(Duration::from_secs(600));
    rig.project.run("main", Ci::green());
    let request = rig.project.change().commit(more()).open();
    rig.merges(&request);
    rig.project.run("main", Ci::red()).rerun(OWNER, [Job::tests(Junit::passing(38).failing(2))]);
    let sweep = || rig.json(&["receipt", "--all", "--ledger", "ledger"]);
    (0..2).for_each(|_| drop(sweep()));
    let [_, revert] = &rig.project.requests()[..] else { panic!("not one revert request") };
    assert_eq!(rig.project.read(&revert.sha(), "app/more.py"), None);
    revert.run(Ci::green());
    rig.sweep();
    assert_eq!(revert.state(), "open");
    let landed = revert.merge(OWNER);
    sweep();
    assert!(receipt(&rig, &request)["run"]["merge"]["aftermath"].to_string().contains(&landed));
}

#[test]
fn one_ledger_and_one_site_hold_both_hosts() {
    let (rig, gitlab) = (Rig::new(), charter_testkit::GitLab::start());
    let request = rig.project.change().open();
    rig.merges(&request);
    receipt(&rig, &request);
    gitlab.project("acme/shop").change().open();
    for command in ["gate", "receipt"] {
        let mut charter = crate::support::charter(&rig.dir);
        charter.command.envs(gitlab.env());
        charter
            .run(&[command, "--project", "acme/shop", "--mr", "1", "--ledger", "ledger"])
            .exits(0);
    }
    rig.charter().run(&["registry", "ledger", "--out", "site"]).exits(0);
    let index = std::fs::read_to_string(rig.dir.path().join("site/index.html")).unwrap();
    assert!(index.contains("shop#2") && index.contains("shop!1"), "{index}");
}
