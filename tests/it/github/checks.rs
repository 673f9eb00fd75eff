use charter_testkit::github::*;

use super::rig::*;

fn skipped() -> Ci {
    Ci::of(["test", "semgrep-sast"].map(|name| Job::new(name).status("skipped")))
}

/// What happens to a request whose one run is green, and what the gate then does.
type Case = (fn(&PullRequest), &'static str, &'static str);

fn each(cases: &[Case]) {
    let rig = Rig::new();
    for (event, action, words) in cases {
        let request = rig.project.change().open();
        event(&request);
        rig.expect(&request, action, words);
    }
}

#[test]
fn every_check_run_and_status_must_end_and_pass() {
    each(&[
        (|it| _ = it.check_run("circleci", "build", "in_progress"), "waiting", "`build`"),
        (|it| _ = it.check_run("circleci", "build", "failure"), "escalated", "`build`"),
        (|it| _ = it.check_run("circleci", "build", "timed_out"), "escalated", "`build`"),
        (
            |it| _ = it.check_run("circleci", "build", "action_required"),
            "waiting",
            "somebody to start",
        ),
        (|it| _ = it.check_run("circleci", "build", "neutral"), "merged", ""),
        (|it| it.status(OWNER, "jenkins", "pending"), "waiting", "`jenkins`"),
        (|it| it.status(OWNER, "jenkins", "error"), "escalated", "`jenkins`"),
        (
            |it| it.pipeline().add_job(Job::new("lint").status("failure").allow_failure()),
            "escalated",
            "`lint`",
        ),
        (|it| it.pipeline().add_job(Job::new("lint").status("cancelled")), "escalated", "`lint`"),
    ]);
}

#[test]
fn a_run_without_jobs_counts_by_its_own_state() {
    fn empty(request: &PullRequest, state: &'static str) {
        request.run_workflow("lint", Ci::of([])).edit(|run| run.state = Some(state));
    }
    each(&[
        (|it| empty(it, "queued"), "waiting", "`lint`"),
        (|it| empty(it, "startup_failure"), "escalated", "`lint`"),
        (|it| empty(it, "action_required"), "waiting", "somebody to start"),
    ]);
}

#[test]
fn only_its_own_account_replaces_a_status() {
    fn after_failure(request: &PullRequest, by: &str) {
        request.status(OWNER, "jenkins", "failure");
        request.status(by, "jenkins", "success");
    }
    each(&[
        (|it| after_failure(it, BUILDER), "escalated", "`jenkins`"),
        (|it| after_failure(it, ACTIONS), "escalated", "`jenkins`"),
        (|it| after_failure(it, OWNER), "merged", ""),
    ]);
}

#[test]
fn the_newest_run_counts_but_for_the_jobs_that_it_skips() {
    fn runs(request: &PullRequest, all: impl IntoIterator<Item = Ci>) {
        all.into_iter().for_each(|ci| _ = request.run(ci));
    }
    fn only_lint() -> Ci {
        skipped().job(Job::new("lint"))
    }
    each(&[
        (|it| runs(it, [Ci::red()]), "escalated", "`test`"),
        (|it| runs(it, [Ci::red(), Ci::green()]), "merged", ""),
        (|it| runs(it, [Ci::red(), skipped()]), "escalated", "`test`"),
        (|it| runs(it, [Ci::red(), only_lint()]), "escalated", "`test`"),
        (|it| runs(it, [skipped(), only_lint()]), "merged", ""),
        (|it| runs(it, [Ci::red().on_branch()]), "escalated", "`test`"),
        (
            |it| runs(it, [Ci::red(), Ci::green().source("workflow_dispatch")]),
            "escalated",
            "`test`",
        ),
    ]);
}

#[test]
fn a_rerun_replaces_the_jobs_that_it_runs_and_their_reports() {
    let rig = Rig::new();
    let request = rig.project.change().ci(Ci::red()).open();
    assert_eq!(rig.sweep()[0]["action"], "escalated");
    request.pipeline().rerun(DEVELOPER, [Job::tests(Junit::passing(42))]);
    let report = &rig.sweep()[0];
    assert_eq!(report["action"], "merged", "{}", report["reason"]);
    assert_eq!(report["verdict"]["evidence"]["tests"]["total"], 42);
}

#[test]
fn nothing_at_all_or_all_skipped_is_not_green() {
    let rig = Rig::new();
    let change = || rig.project.change();
    rig.expect(&change().no_ci().open(), "waiting", "a pipeline of");
    rig.expect(&change().ci(skipped()).open(), "waiting", "");
    rig.expect(&change().ci(skipped().job(Job::new("charter-check"))).open(), "waiting", "skipped");
    let own_word = change().no_ci().open();
    own_word.status(BUILDER, "test", "success");
    rig.expect(&own_word, "waiting", "a pipeline of");
}

#[test]
fn a_required_check_is_waited_for_though_the_gate_may_bypass_it() {
    let rig = Rig::new();
    rig.project.settings(|it| {
        it.protection = Rules { bypass: vec![GATE], ..Rules::requiring("main", "slow") }
    });
    let request = rig.project.change().open();
    rig.expect(&request, "waiting", "`slow`");
    request.check_run("circleci", "slow", "success");
    rig.merges(&request);
}

#[test]
fn a_run_that_may_have_had_another_targets_workflows_does_not_count() {
    let rig = Rig::new();
    rig.project.branch("other", "main");
    let moved = rig.project.change().target("other").open();
    moved.retarget("main");
    rig.expect(&moved, "waiting", "Push again");
    moved.run(Ci::green());
    rig.merges(&moved);

    let request = rig.project.change().ci(Ci::red()).open();
    rig.project.change().branch(&request.source_branch()).target("other").open().close();
    rig.expect(&request, "waiting", "Push again");
}

#[test]
fn a_check_that_fails_just_before_the_merge_stops_it() {
    let rig = Rig::new();
    let request = rig.project.change().open();
    let late = request.clone();
    rig.github.on("GET */zip").before(move || late.check_run("circleci", "late", "failure"));
    rig.expect(&request, "escalated", "`late`");
    assert!(request.merge_attempts().is_empty());
}
