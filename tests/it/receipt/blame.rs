//! Whether a merge is blamed for its target's pipeline.

use std::time::Duration;

use charter_testkit::{Ci, Commit, Job, MergeRequest, Pipeline, Response};
use serde_json::{Value, json};

use super::{Shop, note};

pub const DAY: Duration = Duration::from_secs(86_400);

/// Jobs as `name:status`.
pub fn jobs(list: &str) -> Ci {
    let job = |(name, status)| Job::new(name).status(status);
    Ci::of(list.split(' ').filter_map(|each| each.split_once(':')).map(job))
}

impl Shop {
    /// The gate's merge, between these two pipelines of the target.
    pub(super) fn merged_between(&self, before: Ci, after: Ci) -> (MergeRequest, Pipeline) {
        let (start, request) = (self.project.tip("main"), self.merged());
        // Added afterwards, since the gate merges nothing into a red target.
        self.project.run(&start, before).edit(|pipeline| pipeline.git_ref = "main".to_owned());
        (request, self.project.run("main", after))
    }

    /// After a sweep that finds no request by its age.
    pub(super) fn aftermath(&self, request: &MergeRequest) -> Value {
        self.sweep("receipt", &["--since", "0s"]);
        self.record(request)["run"]["merge"]["aftermath"].clone()
    }
}

fn result(before: Ci, after: Ci) -> Value {
    let shop = Shop::new();
    let (request, _) = shop.merged_between(before, after);
    shop.receipt(&request)["run"]["merge"]["aftermath"]["pipeline"].clone()
}

#[test]
fn only_a_job_that_passed_just_before_is_held_against_a_merge() {
    for (before, after, expected) in [
        ("test:success", "test:success", json!("well")),
        ("test:success", "test:failed", json!("broke_pipeline")),
        ("canary:success", "canary:failed", json!("canary_failed")),
        ("test:failed", "test:failed", json!("well")),
        ("test:failed lint:success", "test:failed lint:failed", json!("broke_pipeline")),
        ("test:canceled", "test:failed", json!("well")),
        ("lint:success", "test:failed", json!("well")),
        ("test:success", "test:canceled", json!("well")),
        ("test:success", "test:failed test:success lint:failed", json!("well")),
        ("test:success", "test:failed test:canceled", json!("broke_pipeline")),
        ("test:success", "test:failed lint:running", Value::Null),
        ("test:running", "test:failed", Value::Null),
    ] {
        assert_eq!(result(jobs(before), jobs(after)), expected, "{before}, then {after}");
    }
}

#[test]
fn what_may_fail_blames_nobody_and_a_child_pipeline_counts() {
    let before = || jobs("old:failed test:success").child("web", jobs("test:success"));
    let optional = jobs("old:failed").job(Job::new("test").status("failed").allow_failure());
    assert_eq!(result(before(), optional), "well");
    let with_child = |child| jobs("old:failed test:success").child("web", child);
    assert_eq!(result(before(), with_child(jobs("test:failed").optional())), "well");
    assert_eq!(result(before(), with_child(jobs("test:failed"))), "broke_pipeline");
}

#[test]
fn a_runners_fault_blames_nobody() {
    let shop = Shop::new();
    let (request, pipeline) = shop.merged_between(jobs("test:success"), jobs("test:failed"));
    let reason = Response::json(200, &json!({"failure_reason": "runner_system_failure"}));
    shop.gitlab.on(&format!("GET */jobs/{}", pipeline.job("test").id)).always().answer(reason);
    assert_eq!(shop.receipt(&request)["run"]["merge"]["aftermath"]["pipeline"], "well");
}

#[test]
fn a_retry_that_passes_days_later_clears_the_merge() {
    let shop = Shop::new();
    shop.gitlab.rewind(10 * DAY);
    let (request, pipeline) = shop.merged_between(jobs("check:success"), jobs("check:failed"));
    shop.receipt(&request);
    assert!(note(&request).contains("`check` passed on the target before the merge"));
    assert_eq!(shop.aftermath(&request)["broken_jobs"][0]["label"], "check");
    pipeline.add_job(Job::new("check").status("running"));
    assert_eq!(shop.aftermath(&request)["pipeline"], "broke_pipeline");
    pipeline.finish();
    assert_eq!(shop.aftermath(&request), json!({"pipeline": "well"}));
    assert!(!note(&request).contains("broke the pipeline"));
}

#[test]
fn a_later_pass_clears_the_merge_unless_a_fix_may_lie_between() {
    for (message, path, expected) in [
        ("docs: say more", "README.md", "well"),
        ("fix: round the total", "app/cart.py", "broke_pipeline"),
        ("chore: tidy", "app/discount_1.py", "broke_pipeline"),
    ] {
        let shop = Shop::new();
        let (request, _) = shop.merged_between(jobs("test:success"), jobs("test:failed"));
        shop.receipt(&request);
        shop.aftermath(&request);
        shop.project.commit("main", Commit::new(message).file(path, "x = 1\n"));
        shop.project.run("main", jobs("test:success"));
        assert_eq!(shop.aftermath(&request)["pipeline"], expected, "{message}");
    }
}

#[test]
fn a_merge_with_no_pipeline_has_a_result_after_an_hour() {
    for (age, expected) in [(Duration::ZERO, Value::Null), (DAY, json!("well"))] {
        let shop = Shop::new();
        shop.gitlab.rewind(age);
        assert_eq!(shop.receipt(&shop.merged())["run"]["merge"]["aftermath"]["pipeline"], expected);
    }
}

#[test]
fn a_manual_canary_that_is_played_days_later_still_counts() {
    for (status, expected) in [("failed", "canary_failed"), ("success", "well")] {
        let shop = Shop::new();
        shop.gitlab.rewind(10 * DAY);
        let (request, pipeline) =
            shop.merged_between(jobs("canary:success"), jobs("canary:manual"));
        shop.receipt(&request);
        let blocked = json!({"pipeline": "well", "awaits_manual_job": true});
        assert_eq!(shop.aftermath(&request), blocked);
        pipeline.set_job("canary", status);
        let aftermath = shop.aftermath(&request);
        assert_eq!(aftermath["pipeline"], expected);
        assert_eq!(aftermath.get("awaits_manual_job"), None);
    }
}
