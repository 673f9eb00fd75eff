//! `gate --all`, and what it remembers from one sweep to the next.

use charter_testkit::*;

use crate::gate::rig::*;

#[test]
fn one_bad_request_does_not_stop_the_rest_and_the_oldest_goes_first() {
    let rig = Rig::new();
    let requests = [(); 3].map(|()| rig.project.change().open());
    rig.gitlab.on("GET */merge_requests/1").always().fail_for(500, 0);
    rig.sweep().exits(2);
    assert_eq!(requests.map(|request| request.state()), ["opened", "merged", "merged"]);
    assert_eq!(rig.gitlab.merge_attempts().iter().map(|ask| ask.iid).collect::<Vec<_>>(), [2, 3]);
}

#[test]
fn parallel_jobs_share_the_requests_out() {
    let rig = Rig::new();
    let requests = [(); 6].map(|()| rig.waking().open());
    let armed_after = ["1", "2"].map(|index| {
        rig.gate_command()
            .env("CI_NODE_INDEX", index)
            .env("CI_NODE_TOTAL", "2")
            .run(&["--all"])
            .exits(0);
        requests.iter().filter(|request| request.armed().is_some()).count()
    });
    assert!(matches!(armed_after, [1..6, 6]), "{armed_after:?}");
    assert_eq!(rig.gitlab.merge_attempts().len(), 6);
}

#[test]
fn an_unchanged_request_costs_three_requests_at_most_and_no_write() {
    let cost = |each: usize| {
        let rig = Rig::new();
        for _ in 0..each {
            rig.waking().file("app/cart.py", "conflicting = 1\n").open();
            rig.waking().draft().open();
            rig.waking().open();
            rig.breaching().open();
            rig.waking().human().open();
        }
        rig.project.commit("main", Commit::new("fix: cart").file("app/cart.py", "fixed = 1\n"));
        rig.sweep().exits(0);
        rig.gitlab.take_requests();
        rig.sweep().exits(0);
        assert_eq!(rig.gitlab.writes(), [""; 0]);
        rig.gitlab.requests().len()
    };
    let five_more = cost(2) - cost(1);
    assert!(five_more <= 5 * 3, "{five_more}");
}

#[test]
fn a_sweep_notices_what_leaves_updated_at_alone() {
    type Open = fn(&Rig) -> Change;
    type Mend = fn(&Rig, &MergeRequest);
    let cases: [(&str, Open, Mend); 6] = [
        (
            "target mended",
            |rig| {
                rig.project.run("main", Ci::of([Job::new("lint").status("failed")]));
                rig.project.change()
            },
            |rig, _| _ = rig.project.run("main", Ci::green()),
        ),
        (
            "pipeline ends",
            |rig| rig.project.change().ci(Ci::running()),
            |_, request| request.pipeline().finish(),
        ),
        (
            "job retried",
            |rig| rig.project.change().ci(Ci::red()),
            |_, request| {
                request.pipeline().add_job(Job::tests(Junit::passing(40)));
            },
        ),
        (
            "session ends",
            |rig| rig.project.change().session(Session::running(1)),
            |_, request| {
                request.sessions()[0].finish(1);
            },
        ),
        (
            "charter loosened",
            |rig| rig.project.change().commit(forbidden_commit()),
            |rig, _| {
                rig.project.set_charter(&CHARTER.replace("\"docs/\"", "\"infra/\""));
            },
        ),
        (
            "accepted within a minute",
            |rig| rig.project.change().commit(forbidden_commit()),
            |_, request| {
                request.comment(OWNER, &acceptance(request));
            },
        ),
    ];
    for (name, change, mend) in cases {
        let rig = Rig::new();
        rig.gitlab.server(|server| server.throttle_touch = true);
        let request = change(&rig).open();
        rig.sweep();
        assert_held(&request, &rig.sweep());
        mend(&rig, &request);
        let run = rig.sweep();
        assert_eq!(request.state(), "merged", "{name}: {run:#?}");
    }
}

#[test]
fn a_retarget_away_and_back_does_not_leave_the_issue_unlabelled() {
    let rig = Rig::new();
    let request = rig.breaching().open();
    let moved = request.clone();
    rig.gitlab.on("GET */closes_issues").before(move || moved.retarget("side"));
    rig.sweep();
    request.retarget("main");
    rig.sweep();
    assert_eq!(request.issue().labels(), [LABEL]);
}
