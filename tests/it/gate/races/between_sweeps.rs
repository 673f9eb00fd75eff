//! What changes between one sweep and the next.

use charter_testkit::*;

use crate::gate::rig::*;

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

#[test]
fn a_sweep_disarms_when_the_target_moves_its_file_into_a_protected_folder() {
    let rig = Rig::new();
    let text: String = (0..20).map(|n| format!("line_{n} = {n}\n")).collect();
    rig.project.commit("main", Commit::new("feat: a").file("app/a.py", &text));
    let request = rig.waking().file("app/a.py", format!("{text}more = 1\n")).open();
    rig.expect(&request, "armed");
    rig.project.commit("main", Commit::new("move").delete("app/a.py").file("infra/a.py", &text));
    let run = rig.sweep();
    assert_held(&request, &run);
    assert_ne!(run.json()[0]["reason"], "Nothing has changed since its verdict");
}
