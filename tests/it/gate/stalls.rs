//! An agent's request that does not merge says why, and calls the owners when it is stuck.

use std::time::Duration;

use charter_testkit::*;

use super::rig::*;

const TWO_DAYS: Duration = Duration::from_secs(2 * 24 * 3600);

#[track_caller]
fn assert_says(request: &MergeRequest, words: &str, calls: usize) {
    let note = request.notes_by(GATE).remove(0).body;
    assert!(note.contains(words), "{note}");
    assert_eq!(request.topic().notified, vec![OWNER; calls], "{note}");
}

#[test]
fn an_error_replaces_the_note_and_calls_the_owners_if_it_lasts() {
    let rig = Rig::new();
    let (request, persons) = (rig.waking().open(), rig.waking().human().open());
    rig.expect(&request, "armed");
    rig.project.set_charter("version: [\n");
    for calls in [0, 1, 1] {
        assert_held(&request, rig.sweep().exits(2));
        assert_says(&request, "CHARTER.yml", calls);
        assert!(!request.notes_by(GATE)[0].body.contains("Auto-merge is set"));
    }
    assert!(persons.notes().is_empty());
    rig.project.set_charter(CHARTER);
    rig.sweep().exits(0);
    assert_says(&request, "Auto-merge is set", 1);
}

#[test]
fn a_request_that_left_its_train_joins_it_again() {
    let rig = Rig::new();
    rig.project.settings(|settings| settings.merge_trains = true);
    let request = rig.project.change().ci(Ci::green().merged_result()).open();
    rig.expect(&request, "armed");
    rig.gate_command().env("CHARTER_PAUSED", "true").run(&["--all"]).exits(0);
    assert_eq!(request.pipeline().status(), "canceled");
    rig.sweep().exits(0);
    request.pipeline().finish();
    assert_eq!(request.state(), "merged");
}

#[test]
fn pipelines_must_succeed_may_come_from_a_group_above() {
    let gitlab = GitLab::start();
    let project = gitlab.project("acme/web/shop");
    project.settings(|settings| settings.pipelines_must_succeed = false);
    let request = project.change().open();
    assert_eq!(super::gate(&gitlab, &project, &request)["action"], "left");
    assert_says(&request, "Pipelines must succeed", 1);
    project.settings(|settings| settings.group_pipelines_must_succeed = true);
    assert_eq!(super::gate(&gitlab, &project, &request)["action"], "merged");
}

#[test]
fn a_merge_that_a_push_rule_rejects_is_reported_and_tried_again() {
    for ci in [Ci::green(), Ci::waking()] {
        let rig = Rig::new();
        rig.project.settings(|settings| settings.push_rule_refusal = Some("No ticket is named"));
        let request = rig.project.change().ci(ci).open();
        rig.sweep();
        request.pipeline().finish();
        rig.sweep().exits(0);
        assert_says(&request, "No ticket is named", 1);
        rig.project.settings(|settings| settings.push_rule_refusal = None);
        rig.sweep();
        assert_eq!(request.state(), "merged");
    }
}

#[test]
fn a_conflict_calls_the_owners_whether_or_not_it_was_armed() {
    for is_armed in [false, true] {
        let rig = Rig::new();
        rig.gitlab.server(|server| server.arms_conflicts = true);
        let request = rig.waking().file("app/cart.py", "mine = 1\n").open();
        if is_armed {
            rig.expect(&request, "armed");
        }
        rig.project.commit("main", Commit::new("fix").file("app/cart.py", "theirs = 1\n"));
        assert_held(&request, &rig.sweep());
        assert_says(&request, "conflict", 1);
    }
}

#[test]
fn a_red_target_or_an_approval_rule_calls_the_owners_after_a_day() {
    type Hold = fn(&Project);
    let rule: Hold = |project| {
        project.settings(|it| it.approval_rules.push(ApprovalRule::new("Payments", 1, &[OWNER])))
    };
    let red: Hold =
        |project| drop(project.run("main", Ci::of([Job::new("lint").status("failed")])));
    for (hold, words) in [(red, "is red"), (rule, "Payments")] {
        let rig = Rig::new();
        rig.gitlab.rewind(TWO_DAYS);
        hold(&rig.project);
        let old = rig.project.change().open();
        rig.gitlab.advance(TWO_DAYS);
        let fresh = rig.project.change().open();
        rig.sweep().exits(0);
        assert_says(&old, words, 1);
        assert_says(&fresh, words, 0);
    }
}

#[test]
fn a_running_job_is_named_and_a_manual_one_calls_the_owners() {
    let rig = Rig::new();
    for (status, calls) in [("running", 0), ("manual", 1)] {
        let ci = Ci::green().job(Job::new("sign-off").status(status));
        let request = rig.project.change().ci(ci).open();
        rig.expect(&request, "waiting");
        assert_says(&request, "sign-off", calls);
    }
}

#[test]
fn only_a_different_escalation_gets_a_new_comment() {
    let rig = Rig::new();
    let request = rig.breaching().open();
    let push = |path: &str| {
        request.push(Commit::new("feat: more").file(path, "more = 1\n"));
        request.run(Ci::waking());
        rig.expect(&request, "escalated");
        rig.expect(&request, "escalated");
        (request.notes_by(GATE).len(), request.topic().notified.len())
    };
    assert_eq!([push("app/a.py"), push("app/b.py")], [(1, 1), (1, 1)]);
    assert_eq!(push(".gitlab-ci.yml"), (2, 2));
    assert!(request.notes_by(GATE)[1].body.len() < 300);
}

#[test]
fn the_owners_are_called_whichever_route_keeps_failing() {
    let routes = ["GET */info/refs", "GET */branches/main", "GET */approvals"];
    for (route, is_armed) in routes.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let rig = Rig::new();
        let request = rig.waking().open();
        if is_armed {
            rig.expect(&request, "armed");
        }
        rig.gitlab.on(route).always().fail(403);
        for calls in [0, 1] {
            assert_held(&request, rig.gate(&request).exits(2));
            assert_says(&request, "stopped with an error", calls);
        }
    }
}

#[test]
fn another_failing_job_calls_the_owners_again() {
    let rig = Rig::new();
    let request = rig.project.change().open();
    let calls = ["lint 1/2", "lint 2/2", "migrate"].map(|name| {
        request.run(Ci::green().job(Job::new(name).status("failed")));
        rig.expect(&request, "escalated");
        request.topic().notified.len()
    });
    assert_eq!(calls, [1, 1, 2]);
}

#[test]
fn a_mention_elsewhere_does_not_start_the_day_anew() {
    let rig = Rig::new();
    rig.gitlab.rewind(TWO_DAYS);
    rig.project.run("main", Ci::of([Job::new("lint").status("failed")]));
    let request = rig.project.change().open();
    rig.gitlab.advance(TWO_DAYS);
    request.hidden_notes(1);
    request.edit(|record| record.topic.notes.iter_mut().for_each(|note| note.hidden = false));
    rig.sweep().exits(0);
    assert_says(&request, "is red", 1);
}
