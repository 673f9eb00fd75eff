//! What each of the nine stages takes as proof.

use charter_testkit::{BUILDER, Ci, DEVELOPER, Job, Junit, OWNER, Scan};
use serde_json::json;

use super::{Shop, delivery, note, plan, stage, states};

#[test]
fn a_whole_delivery_proves_all_nine_stages() {
    let shop = Shop::new();
    let issue = shop.project.issue("Offer a discount");
    let planned = issue.comment(BUILDER, &plan(&["app/discount_1.py", "docs/cart.md"])).unwrap();
    let request = shop.project.change().closes(&[&issue]).open();
    shop.gate(&request);
    let pipeline = shop.project.run("main", delivery());
    pipeline.deploy("charter-deploy", "production", "success");
    shop.project.release("v0.2.0", "main");

    let receipt = shop.receipt(&request);
    assert_eq!(states(&receipt), ["passed"; 9]);
    for (name, says) in [
        ("plan", "1 file as planned, 1 unplanned, 1 planned but unchanged"),
        ("create", "2 files changed by `ai-builder-acme`"),
        ("verify", "40 tests passed"),
        ("secure", "no finding in the changed files"),
        ("release", "released `v0.2.0`"),
        ("configure", "deployed to `production`"),
        ("govern", "inside the charter"),
    ] {
        assert_eq!(stage(&receipt, name), format!("passed: {says}"));
    }
    assert_eq!(receipt["run"]["plan"]["unplanned"], json!(["tests/test_discount_1.py"]));
    assert_eq!(receipt["verdict"]["spend"]["credits"], "5");

    let note = note(&request);
    for proof in [
        format!("#note_{planned})"),
        request.pipeline().job_url("test"),
        pipeline.job_url("charter-canary"),
        "/-/releases/v0.2.0)".to_owned(),
        "### ✅ Merged automatically, inside the charter\n".to_owned(),
        "| CI hardware |".to_owned(),
    ] {
        assert!(note.contains(&proof), "{proof} in {note}");
    }
}

#[test]
fn a_stage_with_no_evidence_is_never_ticked() {
    let shop = Shop::under("stages: {not_used: [package, govern]}\n");
    let request = shop.project.change().no_issue().open();
    shop.gate(&request);
    shop.project.run("main", Ci::of([Job::new("notify").stage("deploy"), Job::new("pages")]));
    let none = "no_evidence";
    assert_eq!(
        states(&shop.receipt(&request)),
        [none, "passed", "passed", "passed", "not_used", none, none, none, "passed"]
    );
}

#[test]
fn a_running_stage_says_so_and_a_failed_canary_then_shows() {
    let shop = Shop::under("stages: {not_used: [package]}\n");
    let request = shop.merged();
    let waiting = |name| Job::new(name).status("created");
    let ci = delivery().job(Job::new("charter-canary").status("running"));
    let pipeline = shop
        .project
        .run("main", ci.job(waiting("charter-deploy")).job(waiting("charter-production-check")));
    let receipt = shop.receipt(&request);
    assert_eq!(stage(&receipt, "monitor"), "running: 2 jobs still running");
    assert!(
        note(&request)
            .contains("⏳ Merged automatically, inside the charter; 2 stages still running")
    );

    pipeline.set_job("charter-canary", "failed");
    pipeline.set_job("charter-deploy", "skipped");
    pipeline.set_job("charter-production-check", "skipped");
    let receipt = shop.receipt(&request);
    assert_eq!(stage(&receipt, "monitor"), "failed: `charter-canary` failed");
    assert_eq!(stage(&receipt, "configure"), "skipped: `charter-deploy` not run");
    assert_eq!(stage(&receipt, "release"), "skipped: the change needed no release");
    assert!(note(&request).contains("❌ Merged automatically, inside the charter; Monitor failed"));
}

#[test]
fn the_charter_maps_other_names_and_hides_no_failure() {
    let shop = Shop::under(
        "stages: {not_used: [monitor], jobs: {package: [bake], configure: [\"ship-*\"]}}\n",
    );
    let request = shop.merged();
    let smoke = Job::new("smoke").status("failed").allow_failure();
    shop.project.run("main", Ci::of([Job::new("bake 1/2"), Job::new("ship-test-eu"), smoke]));
    let receipt = shop.receipt(&request);
    assert_eq!(stage(&receipt, "package"), "passed: `bake 1/2` passed");
    assert_eq!(stage(&receipt, "configure"), "passed: `ship-test-eu` passed");
    assert_eq!(stage(&receipt, "monitor"), "failed: `smoke` failed");
}

#[test]
fn only_the_latest_attempt_for_the_landed_commit_counts() {
    let shop = Shop::new();
    let request = shop.merged();
    shop.project.run(
        "main",
        Ci::of([Job::new("build").status("failed"), Job::new("helm").status("failed")]),
    );
    shop.project
        .run("main", Ci::of([Job::new("build")]).child("infra", Ci::of([Job::new("helm")])));
    shop.project.run("main", Ci::of([Job::new("heartbeat").status("failed")]).source("schedule"));
    shop.merged();
    shop.project.release("v2.0.0", "main");
    shop.project.deploy("main", "production", "success");
    let receipt = shop.receipt(&request);
    assert_eq!(states(&receipt)[4..8], ["passed", "no_evidence", "passed", "no_evidence"]);
    assert_eq!(stage(&receipt, "configure"), "passed: `helm` passed");
}

#[test]
fn a_deployment_that_waits_for_a_person_is_not_ticked() {
    let shop = Shop::new();
    let request = shop.merged();
    let ci =
        Ci::of([Job::new("tofu-validate"), Job::new("deploy").status("manual").allow_failure()]);
    shop.project.run("main", ci);
    assert_eq!(
        stage(&shop.receipt(&request), "configure"),
        "skipped: `deploy` waiting for a person"
    );
}

#[test]
fn a_red_pipeline_shows_whatever_its_jobs_are_called() {
    let shop = Shop::new();
    let request = shop.merged();
    shop.project.run("main", Ci::of([Job::new("frobnicate").status("failed")]));
    shop.receipt(&request);
    assert!(note(&request).contains("⚠️ The pipeline after the merge failed in `frobnicate`."));
}

#[test]
fn a_green_job_does_not_outweigh_its_report() {
    let shop = Shop::new();
    let lying = Job::tests(Junit::passing(38).failing(2)).status("success");
    let request =
        shop.project.change().ci(Ci::of([lying, Job::scan(Scan::sast()).reports_only()])).open();
    let receipt = shop.receipt(&request);
    assert_eq!(stage(&receipt, "verify"), "failed: 2 of 40 tests failed");
    assert_eq!(
        stage(&receipt, "secure"),
        "no_evidence: no whole `sast` report, which the charter requires"
    );
}

#[test]
fn an_optional_check_that_failed_is_named() {
    let shop = Shop::new();
    let ci = Ci::green().job(Job::new("lint").status("failed").allow_failure());
    let receipt = shop.receipt(&shop.project.change().ci(ci).open());
    assert_eq!(stage(&receipt, "verify"), "passed: 40 tests passed; the optional `lint` failed");
}

#[test]
fn a_plan_counts_only_from_a_listed_agent_and_for_its_own_run() {
    let shop = Shop::new();
    let issue = shop.project.issue("Offer a discount");
    issue.comment(BUILDER, &plan(&["app/old.py"]));
    let own = issue.comment(BUILDER, &plan(&["app/", "./tests/test_discount_1.py"])).unwrap();
    issue.comment(DEVELOPER, &plan(&["app/forged.py"]));
    let request = shop.project.change().closes(&[&issue]).open();
    issue.comment(BUILDER, &plan(&["app/next.py"]));
    assert_eq!(stage(&shop.receipt(&request), "plan"), "passed: 2 files as planned");

    issue.edit_comment(own, OWNER, &plan(&["app/"]));
    assert_eq!(
        shop.receipt(&request)["run"]["remarks"],
        json!(["The plan was edited after the agent posted it"])
    );
}
