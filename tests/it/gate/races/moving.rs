//! The head, the target or the charter moves before, during or after the verdict.

use charter_testkit::*;

use crate::gate::rig::*;

/// Requests that the gate makes on its way to a verdict.
const WHILE_JUDGING: [&str; 4] =
    ["GET */jobs", "POST */git-upload-pack", "GET */artifacts*", "POST */graphql"];

type Move = fn(&Project, &MergeRequest);

const PUSH: Move = |_, request| {
    request.push(forbidden_commit());
    request.run(Ci::waking());
};
const RETARGET: Move = |_, request| request.retarget("side");
const TIGHTEN: Move = |project, _| _ = project.set_charter(&tight_charter());

fn scene(change: Move) -> (Rig, MergeRequest, impl FnMut() + Send + 'static) {
    let rig = Rig::new();
    let request = rig.waking().open();
    let (project, own) = (rig.project.clone(), request.clone());
    (rig, request, move || change(&project, &own))
}

fn is_noticed_while_judging(change: Move) {
    for route in WHILE_JUDGING {
        let (rig, request, hook) = scene(change);
        rig.gitlab.on(route).after(hook);
        let run = rig.gate(&request);
        assert_held(&request, &run);
        assert!(rig.gitlab.count(route) > 0, "{route}");
        let granted = |ask: &MergeAttempt| !matches!(ask.outcome, MergeOutcome::Refused(_));
        assert!(!request.merge_attempts().iter().any(granted), "{route}: {run:#?}");
    }
}

#[test]
fn a_push_while_judging_is_not_merged() {
    is_noticed_while_judging(PUSH);
}

#[test]
fn a_retarget_while_judging_is_not_merged() {
    is_noticed_while_judging(RETARGET);
}

#[test]
fn a_charter_tightened_while_judging_is_obeyed() {
    is_noticed_while_judging(TIGHTEN);
}

#[test]
fn becoming_a_draft_while_judging_is_noticed() {
    is_noticed_while_judging(|_, request| request.edit(|record| record.draft = true));
}

#[test]
fn a_new_pipeline_while_judging_is_waited_for() {
    is_noticed_while_judging(|_, request| _ = request.run(Ci::running()));
}

#[test]
fn a_job_retried_while_judging_is_waited_for() {
    is_noticed_while_judging(|_, request| {
        request.pipeline().add_job(Job::new("test").status("running"))
    });
}

#[test]
fn an_approval_that_would_set_off_a_merge_is_given_under_the_latest_charter() {
    let (rig, request, hook) = scene(TIGHTEN);
    rig.project.set_charter(&format!("{CHARTER}approve: true\n"));
    rig.project.settings(|settings| settings.approval_rules.push(ApprovalRule::new("Any", 1, &[])));
    request.pipeline().finish();
    request.arm(OWNER);
    rig.gitlab.on("POST */graphql").after(hook);
    rig.expect_breach(&request, "budget-lines");
}

#[test]
fn the_gates_approval_goes_when_its_verdict_does() {
    let changes: [Move; 5] = [
        PUSH,
        RETARGET,
        |_, request| _ = request.push(forbidden_commit()),
        |project, _| _ = project.set_charter("version: [\n"),
        |_, request| {
            request.push(forbidden_commit());
            request.edit(|record| record.draft = true);
        },
    ];
    for change in changes {
        let (rig, request, mut hook) = scene(change);
        rig.project.set_charter(&format!("{CHARTER}approve: true\n"));
        rig.expect(&request, "armed");
        assert_eq!(request.approvers(), [GATE]);
        hook();
        let run = rig.sweep();
        assert_eq!(request.approvers(), [""; 0], "{run:#?}");
    }
}

#[test]
fn a_retarget_at_the_last_moment_is_cancelled_in_the_same_run() {
    let (rig, request, hook) = scene(RETARGET);
    rig.gitlab.on("PUT */merge").before(hook);
    assert_held(&request, &rig.gate(&request));
}

#[test]
fn what_changes_during_a_rate_limit_is_read_before_asking_again() {
    for change in [PUSH, RETARGET, TIGHTEN] {
        let (rig, request, hook) = scene(change);
        rig.gitlab.on("PUT */merge").before(hook);
        rig.gitlab.on("PUT */merge").fail_for(429, 0);
        rig.expect_no_ask(&request);
    }
}

#[test]
fn an_armed_merge_that_no_longer_passes_is_cancelled_by_the_next_run() {
    let changes: [(&str, Move); 9] = [
        ("tightened", TIGHTEN),
        ("invalid charter", |project, _| _ = project.set_charter("version: [\n")),
        ("no charter", |project, _| {
            _ = project.commit("main", Commit::new("chore").delete("CHARTER.yml"))
        }),
        ("observe", |project, _| _ = project.set_charter(&format!("{CHARTER}mode: observe\n"))),
        ("agent unlisted", |project, _| {
            _ = project.set_charter(&CHARTER.replace("ai-builder", "ai-other"))
        }),
        ("more spend", |_, request| {
            _ = request.add_session(Session::finished(90).link(Link::Source))
        }),
        ("new pipeline", |_, request| _ = request.run(Ci::running())),
        ("job retried", |_, request| {
            request.pipeline().add_job(Job::new("test").status("running"))
        }),
        ("target red", |project, _| _ = project.run("main", Ci::red())),
    ];
    for (name, change) in changes {
        let (rig, request, mut hook) = scene(change);
        rig.sweep().exits(0);
        assert!(request.armed().is_some());
        hook();
        let run = rig.sweep();
        assert_eq!((request.state(), request.armed()), ("opened", None), "{name}: {run:#?}");
    }
}

#[test]
fn a_push_that_gitlab_has_not_noticed_is_not_merged() {
    let rig = Rig::new();
    let request = rig.waking().open();
    request.push_unnoticed(forbidden_commit());
    let run = rig.gate(&request);
    request.catch_up();
    request.pipeline().finish();
    assert_held(&request, &run);
}

#[test]
fn an_unrelated_push_to_the_target_does_not_stop_the_merge() {
    let (rig, request, hook) = scene(|project, _| {
        project.commit("main", Commit::new("docs: more").file("docs/more.md", "More\n"));
    });
    rig.gitlab.on("POST */graphql").after(hook);
    rig.expect(&request, "armed");
}

#[test]
fn the_label_comes_off_when_a_later_commit_passes() {
    let rig = Rig::new();
    let request = rig.waking().open();
    PUSH(&rig.project, &request);
    rig.expect_breach(&request, "outside-allowed");
    request.push(Commit::new("fix: stay inside").delete("infra/main.tf"));
    request.run(Ci::waking());
    rig.expect(&request, "armed");
    assert_eq!((request.labels(), request.issue().labels()), (vec![], vec![]));
    assert!(request.notes_by(GATE).len() <= 1);
}

#[test]
fn two_gates_at_once_leave_one_note() {
    let rig = Rig::new();
    let request = rig.breaching().open();
    let mut second = Some(rig.gate_command());
    // The second gate runs from start to end between the first one's look and its write.
    rig.gitlab.on("POST */merge_requests/1/notes").fault(move || {
        let second = second.take()?;
        Some(Fault::Before(Box::new(|| _ = second.run(&["--mr", "1", "--wait", "0"]).exits(1))))
    });
    rig.expect_breach(&request, "outside-allowed");
    assert_eq!(request.notes_by(GATE).len(), 1);
}
