use charter_testkit::github::*;

use super::rig::*;

const BY_LABEL: &str =
    "on: pull_request\njobs:\n  slow:\n    if: github.event.action != 'labeled'\n";

fn cancelled(request: &PullRequest, name: &str, event: &str) {
    let run = request.run_workflow(name, Ci::of([]).source(event));
    run.edit(|run| run.state = Some("cancelled"));
}

/// The second job is cancelled after `seconds`, and then a newer run skips it.
fn cancel_then_skip(request: &PullRequest, seconds: f64) -> Run {
    let slow = Job::new("slow").status("cancelled").seconds(seconds);
    let run = request.run_workflow("e2e", Ci::of([Job::new("plan").status("cancelled"), slow]));
    request.run_workflow("e2e", Ci::of(e2e("slow", "skipped")));
    run
}

fn cancel_before_any_job(request: &PullRequest, then: &str) {
    request.run_workflow("e2e", Ci::of([])).edit(|run| run.state = Some("cancelled"));
    request.run_workflow("e2e", Ci::of(e2e("slow", then)));
}

#[test]
fn a_job_that_a_cancelled_run_never_reached_may_be_skipped_only_if_every_run_would_skip_it() {
    let conditions = [
        ("github.ref == 'refs/heads/main'", "merged", ""),
        ("github.event.action != 'labeled'", "escalated", "`e2e`"),
    ];
    for (condition, action, words) in conditions {
        let rig = Rig::new();
        let file = format!("on: pull_request\njobs:\n  slow:\n    if: {condition}\n");
        rig.project.commit("main", Commit::new("ci: e2e").file(".github/workflows/e2e.yml", &file));
        let after = |event: &dyn Fn(&PullRequest), action, words| {
            let request = rig.project.change().open();
            event(&request);
            rig.expect(&request, action, words);
        };
        after(&|it| _ = cancel_then_skip(it, 0.0), action, words);
        after(&|it| cancel_before_any_job(it, "skipped"), action, words);
        after(&|it| cancel_before_any_job(it, "success"), "merged", "");
        after(&|it| _ = cancel_then_skip(it, 9.0), "escalated", "`slow`");
        after(&|it| cancel_then_skip(it, 0.0).rerun(OWNER, e2e("slow", "skipped")), "merged", "");
    }
}

#[test]
fn a_cancelled_matrix_that_is_named_by_an_expression_has_not_run() {
    let rig = Rig::new();
    workflow(&rig, "e2e", BY_LABEL);
    for name in ["slow", "${{ matrix.name }}"] {
        let request = rig.project.change().open();
        cancelled(&request, "e2e", "pull_request");
        request.run_workflow("e2e", Ci::of([job("plan", "success"), job(name, "skipped")]));
        rig.expect(&request, "escalated", "`e2e`");
    }
}

#[test]
fn a_cancelled_run_of_an_approval_is_not_replaced_by_that_of_a_comment() {
    let rig = Rig::new();
    let file = "on: pull_request_review\njobs:\n  slow:\n    if: github.event.review.state == 'approved'\n";
    workflow(&rig, "e2e", file);
    let request = rig.project.change().open();
    cancelled(&request, "e2e", "pull_request_review");
    let jobs = [job("plan", "success"), job("slow", "skipped")];
    request.run_workflow("e2e", Ci::of(jobs).source("pull_request_review"));
    rig.expect(&request, "escalated", "`e2e`");
}

#[test]
fn a_cancelled_run_is_read_by_the_workflow_that_ran_and_not_the_heads() {
    let rig = Rig::new();
    workflow(&rig, "e2e", "on: pull_request\njobs:\n  slow: {}\n");
    let request = rig.project.change().open();
    workflow(&rig, "e2e", BY_LABEL);
    cancelled(&request, "e2e", "pull_request");
    request.run_workflow("e2e", Ci::of([job("plan", "success"), job("slow", "skipped")]));
    rig.expect(&request, "escalated", "`e2e`");
}

fn superseded_with(line: &str) {
    let rig = Rig::new();
    let file = format!("{line}\njobs:\n  deploy:\n    if: github.ref == 'refs/heads/main'\n");
    workflow(&rig, "e2e", &file);
    let request = rig.project.change().open();
    cancelled(&request, "e2e", "pull_request");
    request.run_workflow("e2e", Ci::of([job("e2e-tests", "success"), job("deploy", "skipped")]));
    rig.merges(&request);
}

#[test]
fn only_what_the_jobs_read_of_the_event_tells_two_runs_apart() {
    superseded_with("on: {pull_request: {paths: ['app/**', '.github/workflows/e2e.yml']}}");
    superseded_with("# github.event.action\non: pull_request");
    superseded_with(
        "on: pull_request\nenv: {A: '${{ github.event.pull_request.number }} ${{ github.actor }}'}",
    );
}

#[test]
fn a_run_that_gave_way_to_its_twin_is_no_failure_but_one_that_outlasted_it_is() {
    for event in ["push", "pull_request"] {
        let (rig, request) = with_ci();
        cancelled(&request, "ci", event);
        rig.expect(&request, "escalated", "`ci`");
        request.runs()[0].edit(|_| ());
        rig.merges(&request);
    }
}
