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
    rig.expect(&change().no_ci().open(), "waiting", "a CI run of");
    rig.expect(&change().ci(skipped()).open(), "waiting", "");
    rig.expect(&change().ci(skipped().job(Job::new("charter-check"))).open(), "waiting", "skipped");
    let own_word = change().no_ci().open();
    own_word.status(BUILDER, "test", "success");
    rig.expect(&own_word, "waiting", "a CI run of");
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
    // It may be the late run of an event from before.
    rig.project.advance(std::time::Duration::from_secs(3_600));
    moved.run(Ci::green());
    rig.expect(&moved, "waiting", "Push again");
    moved.push(more());
    moved.run(Ci::green());
    rig.merges(&moved);

    let request = rig.project.change().ci(Ci::red()).open();
    let twin = rig.project.change().branch(&request.source_branch()).target("other").no_ci().open();
    twin.close();
    twin.run(Ci::green());
    rig.expect(&request, "waiting", "Push again");

    let replaced = rig.project.change().open();
    replaced.close();
    rig.merges(&rig.project.change().branch(&replaced.source_branch()).no_ci().open());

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

#[test]
fn a_skip_mends_no_failure() {
    fn after_failure(request: &PullRequest) -> Run {
        request.run_workflow("e2e", Ci::of(e2e("linux", "failure")))
    }
    each(&[
        (|it| after_failure(it).rerun(BUILDER, e2e("linux", "skipped")), "escalated", "`linux`"),
        (
            |it| {
                after_failure(it);
                it.run_workflow("e2e", Ci::of(e2e("matrix.name", "skipped")));
            },
            "escalated",
            "`linux`",
        ),
        (
            |it| _ = ["failure", "skipped"].map(|state| it.check_run("circleci", "build", state)),
            "escalated",
            "`build`",
        ),
    ]);
}

#[test]
fn an_older_run_that_is_run_again_counts_against_it() {
    fn run_again(request: &PullRequest, status: &str, newest: &str) {
        let older = request.run_workflow("e2e", Ci::of(e2e("linux", "success")));
        request.run_workflow("e2e", Ci::of(e2e("linux", newest)));
        older.rerun(BUILDER, [Job::new("linux").status(status)]);
    }
    each(&[
        (|it| run_again(it, "failure", "success"), "escalated", "`linux`"),
        (|it| run_again(it, "success", "failure"), "escalated", "`linux`"),
        (|it| run_again(it, "success", "success"), "merged", ""),
        (
            |it| {
                let older = it.run_workflow("e2e", Ci::of([]));
                it.run_workflow("e2e", Ci::of(e2e("linux", "success")));
                older.rerun(OWNER, [Job::new("linux").status("failure")]);
            },
            "escalated",
            "`linux`",
        ),
    ]);
}

#[test]
fn a_check_run_that_a_workflow_posts_is_replaced_only_by_a_later_run() {
    fn post(request: &PullRequest, state: &str) {
        request.check_run("github-actions", "Test Results", state);
    }
    each(&[
        (
            |it| ["failure", "success"].iter().for_each(|state| post(it, state)),
            "escalated",
            "Results",
        ),
        (
            |it| {
                post(it, "failure");
                it.run(Ci::green());
                post(it, "success");
            },
            "merged",
            "",
        ),
        (
            |it| {
                post(it, "failure");
                it.run_workflow("other", Ci::of([Job::new("other")]));
                post(it, "success");
            },
            "escalated",
            "Results",
        ),
        (|it| ["in_progress", "success"].iter().for_each(|state| post(it, state)), "merged", ""),
    ]);
}

#[test]
fn a_posted_check_run_counts_though_it_has_the_name_of_a_job() {
    let rig = Rig::new();
    let request = rig.project.change().open();
    request.pipeline().post_check("test", "failure");
    rig.expect(&request, "escalated", "`test`");
}

#[test]
fn a_required_check_may_be_githubs_own_or_an_earlier_pushers_but_not_the_agents() {
    let rig = Rig::new();
    rig.project.settings(|it| it.protection = Rules::requiring("main", "scan"));
    let request = rig.project.change().open();
    for state in ["success", "neutral"] {
        request.check_run(BUILDER.trim_end_matches("[bot]"), "scan", state);
        rig.expect(&request, "waiting", "`scan`, which the target requires");
    }
    let elsewhere = request.run_workflow("scan", Ci::of([Job::new("scan").status("skipped")]));
    elsewhere.edit(|run| run.branch = "other".into());
    rig.expect(&request, "waiting", "`scan`, which the target requires");
    let run = request.run_workflow("codeql", Ci::of([Job::new("scan")]).source("dynamic"));
    run.edit(|run| run.branch = format!("refs/pull/{}/head", request.number));
    rig.merges(&request);

    let request = rig.project.change().open();
    rig.project.commit("main", Commit::new("docs: more").file("notes.md", "more\n"));
    request.merge_target(OWNER);
    request.push(more());
    request.run(Ci::green());
    request.status(OWNER, "scan", "success");
    rig.merges(&request);
}

#[test]
fn a_report_that_is_kept_only_on_failure_goes_with_that_failure() {
    let rig = Rig::new();
    let request = rig.project.change().open();
    let run = request.run_workflow("e2e", Ci::of([Job::new("e2e").status("failure")]));
    run.upload(
        "e2e",
        "e2e.xml",
        r#"<testsuite><testcase name="a"><failure/></testcase></testsuite>"#,
    );
    rig.expect(&request, "escalated", "tests-failed");
    run.rerun(OWNER, [Job::new("e2e")]);
    rig.merges(&request);
}

#[test]
fn a_sweep_sees_a_change_behind_a_page_of_other_runs() {
    let rig = Rig::new();
    let request = rig.project.change().open();
    for _ in 0..101 {
        request.run_workflow("comments", skipped());
    }
    let run = request.run_workflow("e2e", Ci::of(e2e("linux", "failure")));
    assert_eq!(rig.sweep()[0]["action"], "escalated");
    run.rerun(OWNER, [Job::new("linux")]);
    assert_eq!(rig.sweep()[0]["action"], "merged");
}

#[test]
fn no_agent_reports_a_required_check_unless_the_check_is_its_apps() {
    let rig = Rig::new();
    rig.project.settings(|it| it.protection = Rules::requiring("main", "scan"));
    let request = rig.project.change().open();
    request.status("renovate[bot]", "scan", "success");
    let app = request.check_run("renovate", "scan", "success");
    rig.expect(&request, "waiting", "`scan`, which the target requires");
    rig.project.settings(|it| it.protection.required_checks = vec![("scan", Some(app))]);
    rig.merges(&request);

    rig.project.settings(|it| it.protection.bypass = vec![GATE]);
    let request = rig.project.change().open();
    request.status(OWNER, "scan", "success");
    request.check_run("circleci", "scan", "success");
    rig.expect(&request, "waiting", "`scan`, which the target requires");
}

#[test]
fn a_workflow_of_another_branch_cannot_vouch_for_a_commit_without_runs() {
    let rig = Rig::new();
    let request = rig.project.change().no_ci().open();
    request.status(ACTIONS, "test", "success");
    request.check_run("github-actions", "test", "success");
    rig.expect(&request, "waiting", "a CI run of");
}

#[test]
fn a_posted_failure_stands_until_the_job_that_may_have_posted_it_has_run_again() {
    let posts: [fn(&PullRequest, &str); 2] = [
        |it, state| _ = it.check_run("github-actions", "Results", state),
        |it, state| it.status(ACTIONS, "Results", state),
    ];
    let rig = Rig::new();
    for post in posts {
        let request = rig.project.change().open();
        post(&request, "failure");
        (0..2).for_each(|_| _ = request.run_workflow("other", Ci::of([Job::new("other")])));
        post(&request, "success");
        rig.expect(&request, "escalated", "`Results`");
        request.run(Ci::green());
        post(&request, "success");
        rig.merges(&request);
    }
}

#[test]
fn a_failure_stands_after_a_skipped_attempt_until_a_run_passes() {
    let rig = Rig::new();
    let request = rig.project.change().open();
    let e2e = |status| Job::new("e2e").status(status);
    request.run_workflow("e2e", Ci::of([e2e("failure")])).rerun(BUILDER, [e2e("skipped")]);
    rig.expect(&request, "escalated", "`e2e`");
    request.run_workflow("e2e", Ci::of([e2e("success")]));
    rig.merges(&request);
}

#[test]
fn a_failed_leg_that_the_next_run_leaves_out_stands() {
    let (rig, request) = with_ci();
    request.run_workflow(
        "e2e",
        Ci::of([job("e2e (linux)", "success"), job("e2e (windows)", "failure")]),
    );
    request.run_workflow("e2e", Ci::of([job("e2e (linux)", "success")]));
    rig.expect(&request, "escalated", "windows");
}

#[test]
fn an_outside_result_from_before_a_change_of_target_does_not_count() {
    let rig = Rig::new();
    rig.project.settings(|it| it.protection = Rules::requiring("main", "jenkins/pr-merge"));
    rig.project.branch("other", "main");
    let request = rig.project.change().target("other").ci(Ci::green().on_branch()).open();
    request.status(OWNER, "jenkins/pr-merge", "success");
    request.retarget("main");
    rig.expect(&request, "waiting", "Push again");
}

#[test]
fn a_title_check_that_posts_a_status_beside_running_tests_can_pass_later() {
    let rig = Rig::new();
    let request = rig.project.change().open();
    request.run_workflow("title", Ci::of([Job::new("title").seconds(5.0)]));
    request.status(ACTIONS, "PR title", "failure");
    rig.project.advance(std::time::Duration::from_secs(600));
    request.retitle("feat: better");
    request.run_workflow("title", Ci::of([Job::new("title").seconds(5.0)]));
    request.status(ACTIONS, "PR title", "success");
    rig.merges(&request);
}

#[test]
fn a_status_of_an_agents_app_counts_where_it_is_required_from_that_app() {
    let (rig, request) = with_ci();
    let app = rig.project.check_run("main", "renovate", "x", "success");
    rig.project.settings(|it| it.ruleset.required_checks.push(("scan", Some(app))));
    request.status(MEDIC, "scan", "success");
    rig.merges(&request);
}

#[test]
fn a_status_of_another_app_does_not_meet_a_pinned_check() {
    let (rig, request) = with_ci();
    let app = rig.project.check_run("main", "circleci", "x", "success");
    rig.project.settings(|it| {
        it.ruleset.required_checks.push(("scan", Some(app)));
        it.ruleset.bypass = vec![GATE];
    });
    request.status(ACTIONS, "scan", "success");
    rig.expect(&request, "waiting", "`scan`");
}

#[test]
fn a_required_job_counts_though_the_account_of_workflows_is_an_agent() {
    let rig = Rig::new();
    rig.project.set_charter(&CHARTER.replace("renovate[bot]", ACTIONS));
    let request = rig.project.change().open();
    rig.project.settings(|it| it.ruleset.required_checks.push(("e2e", None)));
    request.run_workflow("e2e", Ci::of([job("e2e", "skipped")]));
    rig.merges(&request);
}
