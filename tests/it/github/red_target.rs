use charter_testkit::github::*;

use super::rig::*;

#[test]
fn a_red_target_holds_merges_and_only_its_pushes_and_required_checks_make_it_red() {
    let rig = Rig::new();
    let request = rig.project.change().open();
    let run = rig.project.run("main", Ci::of([Job::new("test").status("failure")]));
    rig.expect(&request, "waiting", "is red");
    run.rerun(OWNER, [Job::new("test")]);
    rig.project.status("main", DEVELOPER, "test", "failure");
    rig.expect(&request, "waiting", "is red");
    rig.project.status("main", DEVELOPER, "test", "success");
    rig.project.run("main", Ci::red().source("schedule"));
    rig.project.check_run("main", "codecov", "coverage", "failure");
    rig.merges(&request);
}

#[test]
fn a_target_stays_red_until_what_failed_has_passed_or_is_gone() {
    const WORKFLOW: &str = ".github/workflows/ci.yml";
    let rig = Rig::new();
    let push = |path: &str| rig.project.commit("main", Commit::new("ci: more").file(path, "{}\n"));
    push(WORKFLOW);
    let request = rig.project.change().open();
    rig.project.run("main", Ci::of([Job::new("test").status("failure")]));
    push("a.md");
    rig.project.run("main", Ci::of([Job::new("spell")])).edit(|run| run.workflow = "docs".into());
    rig.expect(&request, "waiting", "is red");
    rig.project.settings(|it| it.disabled_workflows.push(WORKFLOW));

    rig.project.status("main", DEVELOPER, "test", "failure");
    push("b.md");
    rig.expect(&request, "waiting", "is red");
    push("c.md");
    rig.project.status("main", DEVELOPER, "test", "pending");
    rig.expect(&request, "waiting", "is red");
    rig.project.status("main", DEVELOPER, "test", "success");
    rig.merges(&request);
}

#[test]
fn a_job_that_failed_on_the_target_is_not_mended_by_a_skip_or_by_starting_again() {
    let rig = Rig::new();
    let push = |path: &str| rig.project.commit("main", Commit::new("ci: more").file(path, "{}\n"));
    let jobs = |status| [Job::new("changes"), Job::new("backend").status(status)];
    push(".github/workflows/ci.yml");
    let request = rig.project.change().open();
    let red = rig.project.run("main", Ci::of(jobs("failure")));
    red.rerun(OWNER, jobs("in_progress"));
    rig.expect(&request, "waiting", "`backend` failed on");
    red.set_job("backend", "failure");
    push("a.md");
    rig.project.run("main", Ci::of(jobs("skipped")));
    rig.expect(&request, "waiting", "`backend` failed on");
    for (path, status) in [("b.md", "success"), ("c.md", "skipped")] {
        push(path);
        rig.project.run("main", Ci::of(jobs(status)));
    }
    rig.merges(&request);
}

#[test]
fn a_tag_that_is_named_like_the_target_does_not_mend_it() {
    let rig = Rig::new();
    let push =
        |path: &str| rig.project.commit("main", Commit::new("ci: more").file(path, "on: push\n"));
    let green = push(".github/workflows/ci.yml");
    push("a.md");
    let request = rig.project.change().open();
    rig.project.run("main", Ci::of([Job::new("test").status("failure")]));
    for commit in [green, request.sha()] {
        rig.project.run(&commit, Ci::green()).edit(|run| run.branch = "main".into());
        rig.expect(&request, "waiting", "is red");
    }
}

#[test]
fn a_workflow_that_pushes_no_longer_run_does_not_keep_the_target_red() {
    let rig = Rig::new();
    let set = |text| {
        rig.project.commit("main", Commit::new("ci: on").file(".github/workflows/ci.yml", text))
    };
    set("on: [push]\n");
    let request = rig.project.change().open();
    rig.project.run("main", Ci::of([Job::new("test").status("failure")]));
    for (text, action) in
        [("on: [push, pull_request]\n", "waiting"), ("on: pull_request\n", "merged")]
    {
        set(text);
        rig.project
            .run("main", Ci::of([Job::new("spell")]))
            .edit(|run| run.workflow = "docs".into());
        rig.expect(&request, action, "");
    }
}

#[test]
fn a_target_whose_failed_run_was_cancelled_by_the_next_push_is_red() {
    let (rig, request) = with_ci();
    let run = rig.project.run("main", Ci::of([job("test", "failure"), job("e2e", "cancelled")]));
    run.edit(|run| run.state = Some("cancelled"));
    push(&rig, "a.md");
    rig.project.run("main", Ci::of([job("test", "skipped"), job("docs", "success")]));
    rig.expect(&request, "waiting", "is red");
}

#[test]
fn a_target_with_a_failed_job_in_a_running_run_is_red() {
    let (rig, request) = with_ci();
    rig.project.run("main", Ci::of([job("test", "failure"), job("e2e", "in_progress")]));
    rig.expect(&request, "waiting", "is red");
}

#[test]
fn a_target_stays_red_behind_a_hundred_runs_of_the_gate() {
    let (rig, request) = with_ci();
    rig.project.check_run("main", "circleci", "test", "failure");
    rig.expect(&request, "waiting", "is red");
    // The stand-in lists posted check runs before all jobs, whatever their age, so these are posted.
    for n in 0..100 {
        rig.project.check_run("main", "github-actions", &format!("charter-gate {n}"), "success");
    }
    rig.expect(&request, "waiting", "is red");
}

#[test]
fn a_target_whose_tests_ran_out_of_time_is_red() {
    let (rig, request) = with_ci();
    rig.project
        .run("main", Ci::of([job("test", "cancelled").seconds(1800.0), job("lint", "success")]));
    rig.expect(&request, "waiting", "is red");
}

#[test]
fn a_run_that_the_next_push_cancels_does_not_make_the_target_red() {
    let (rig, request) = with_ci();
    let first = rig.project.run("main", Ci::of([job("test", "cancelled").seconds(600.0)]));
    push(&rig, "a.md");
    rig.project.run("main", Ci::of([job("test", "in_progress")]));
    first.edit(|run| run.state = Some("cancelled"));
    first.add_job(job("all-green", "failure"));
    rig.merges(&request);
}

#[test]
fn another_leg_of_a_dynamic_matrix_mends_nothing_until_the_workflow_changes() {
    let (rig, request) = with_ci();
    let file = "on: push\njobs:\n  test:\n    strategy:\n      matrix: ${{ fromJSON(needs.plan.outputs.legs) }}\n";
    let run = |leg, status| rig.project.run("main", Ci::of([Job::new("plan"), job(leg, status)]));
    workflow(&rig, "ci", file);
    run("test (api)", "failure");
    push(&rig, "a.md");
    run("test (web)", "success");
    rig.expect(&request, "waiting", "`test (api)` failed on");
    workflow(&rig, "ci", &format!("name: without the api\n{file}"));
    run("test (web)", "success");
    rig.merges(&request);
}
