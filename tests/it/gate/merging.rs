//! Asking for the merge: the pin, auto-merge, trains and approval rules.

use charter_testkit::*;

use super::rig::*;

#[test]
fn auto_merge_is_not_trusted_to_wait_for_a_pipeline() {
    let rig = Rig::new();
    rig.project.settings(|settings| settings.pipelines_must_succeed = false);
    rig.expect_no_ask(&rig.project.change().no_ci().open());

    let stale = rig.project.change().open();
    stale.push(Commit::new("fix: untested").file("app/more.py", "pass\n"));
    rig.expect_no_ask(&stale);
}

#[test]
fn a_server_that_ignores_auto_merge_is_still_told_to_wait() {
    let rig = Rig::new();
    rig.gitlab.server(|server| server.version = Version::V17);
    rig.project.set_charter(&CHARTER.replace("builder-acme}", "builder-acme, spend: none}"));
    let request = rig.waking().no_session().open();
    rig.expect(&request, "armed");
    assert_eq!(request.merge_attempts()[0].pin, Some(request.sha()));
}

#[test]
fn a_409_is_not_retried_with_the_new_head() {
    let rig = Rig::new();
    let request = rig.project.change().open();
    let (judged, agent) = (request.sha(), request.clone());
    rig.gitlab.on("PUT */merge").before(move || {
        agent.push(forbidden_commit());
        agent.run(Ci::green())
    });
    assert_held(&request, &rig.gate(&request));
    let asked: Vec<_> =
        request.merge_attempts().into_iter().map(|ask| (ask.pin, ask.outcome)).collect();
    assert_eq!(asked, [(Some(judged), MergeOutcome::Refused(409))]);
}

#[test]
fn the_gate_does_not_wait_for_the_job_that_woke_it() {
    let rig = Rig::new();
    let request = rig.waking().open();
    rig.expect(&request, "armed").exits(0);
    request.pipeline().finish();
    assert_eq!(request.state(), "merged");
}

#[test]
fn a_401_on_merging_names_the_missing_right() {
    let rig = Rig::new();
    rig.project.set_role(GATE, Role::Developer);
    let run = rig.gate(&rig.project.change().open());
    assert!(run.exits(2).stderr.contains("Allowed to merge"), "{run:#?}");
}

#[test]
fn a_merge_whose_answer_was_lost_is_reported_as_merged() {
    let rig = Rig::new();
    rig.gitlab.on("PUT */merge").lose_answer();
    let request = rig.project.change().open();
    rig.expect(&request, "merged").exits(0);
    assert_eq!(request.merge_attempts().len(), 1);
}

#[test]
fn escalation_cancels_an_armed_merge_and_does_not_trust_the_201() {
    let rig = Rig::new();
    let request = rig.waking().open();
    rig.expect(&request, "armed");
    rig.project.set_charter(&tight_charter());

    let nothing_done = Response::json(201, &serde_json::json!({"status": "success"}));
    rig.gitlab.on("POST */cancel_merge*").always().answer(nothing_done);
    rig.gate(&request).exits(2);
    rig.gitlab.heal();
    rig.expect_breach(&request, "budget-lines");
}

#[test]
fn merged_results_pin_the_source_head() {
    let rig = Rig::new();
    let request = rig.project.change().ci(Ci::waking().merged_result()).open();
    rig.expect(&request, "armed");
    assert_ne!(request.pipeline().sha(), request.sha());
    assert_eq!(request.armed(), Some(request.sha()));
}

#[test]
fn an_approval_rule_is_named_and_not_gone_around() {
    for version in [Version::V19, Version::V18] {
        let rig = Rig::new();
        rig.gitlab.server(|server| server.version = version);
        rig.project.settings(|settings| {
            settings.approval_rules.push(ApprovalRule::new("Payments", 1, &[OWNER]))
        });
        let request = rig.project.change().session(Session::finished(3).link(Link::Source)).open();
        rig.project.set_charter(&CHARTER.replace("builder-acme}", "builder-acme, spend: none}"));
        let run = rig.gate(&request);
        assert_eq!((request.state(), request.approvers()), ("opened", vec![]), "{run:#?}");
        assert!(
            request.notes_by(GATE).iter().any(|note| note.body.contains("Payments")),
            "{run:#?}"
        );
        request.approve(OWNER);
        rig.gate(&request);
        assert_eq!(request.state(), "merged");
    }
}

#[test]
fn squash_and_fast_forward_projects_are_merged_their_way() {
    for method in [MergeMethod::MergeCommit, MergeMethod::FastForward] {
        let rig = Rig::new();
        rig.project.settings(|settings| {
            (settings.merge_method, settings.squash_option) = (method, "always")
        });
        let request = rig.project.change().open();
        rig.expect(&request, "merged");
        assert!(request.record().merged.unwrap().squash_commit.is_some());
    }
}

#[test]
fn a_request_that_gitlab_cannot_merge_is_no_error() {
    let rig = Rig::new();
    let conflicting = rig.project.change().file("app/cart.py", "mine = 1\n").open();
    let behind = rig.project.change().open();
    rig.project.commit("main", Commit::new("fix").file("app/cart.py", "theirs = 1\n"));
    rig.expect_stop(&conflicting, "`conflict`");
    rig.project.settings(|settings| settings.merge_method = MergeMethod::FastForward);
    rig.expect_stop(&behind, "`need_rebase`");
}

#[test]
fn a_train_is_joined_and_the_next_run_leaves_the_request_on_it() {
    let rig = Rig::new();
    rig.project.settings(|settings| settings.merge_trains = true);
    let request = rig.project.change().ci(Ci::green().merged_result()).open();
    rig.expect(&request, "armed");
    let train = request.pipeline();
    assert!(train.record().git_ref.ends_with("/train"));
    rig.expect(&request, "armed");
    train.finish();
    assert_eq!(request.state(), "merged");
}

#[test]
fn a_request_whose_train_failed_is_not_put_back_on_it() {
    let rig = Rig::new();
    rig.project.settings(|settings| settings.merge_trains = true);
    let request = rig.project.change().ci(Ci::green().merged_result()).open();
    rig.expect(&request, "armed");
    request.pipeline().set_job("test", "failed");
    request.pipeline().finish();
    rig.expect_stop(&request, "failed in the merge train");
}

#[test]
fn a_tightened_charter_takes_a_request_off_its_train() {
    let rig = Rig::new();
    rig.project.settings(|settings| settings.merge_trains = true);
    let request = rig.project.change().open();
    rig.expect(&request, "armed");
    rig.project.set_charter(&tight_charter());
    rig.expect_breach(&request, "budget-lines");
}

#[test]
fn a_commit_may_be_in_two_requests_and_have_no_merge_commit() {
    let rig = Rig::new();
    rig.project.settings(|settings| settings.merge_method = MergeMethod::FastForward);
    let abandoned = rig.project.change().branch("work").open();
    abandoned.close();
    let request = rig.project.change().branch("work").open();
    rig.expect(&request, "merged");

    let receipt = ["receipt", "--project", "acme/shop", "--commit", &request.sha()];
    rig.charter().run(&receipt).exits(0);
    assert_eq!([&abandoned, &request].map(|each| each.issue().notes_by(GATE).len()), [0, 1]);
}
