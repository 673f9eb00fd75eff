use charter_testkit::github::*;

use super::rig::*;

#[test]
fn an_agents_green_request_is_merged_by_its_commit() {
    for is_old in [false, true] {
        let rig = Rig::new();
        rig.github.server(|it| (it.old_enterprise, it.page_limit) = (is_old, Some(2)));
        let request = rig.project.change().open();
        let report = rig.merges(&request);
        assert_eq!(report["verdict"]["evidence"]["tests"]["total"], 40);
        assert_eq!(request.merge_attempts()[0].pin, Some(request.sha()));
        assert_eq!(request.notes_by(GATE).len(), 1);
    }
}

#[test]
fn an_escalation_labels_calls_and_turns_off_auto_merge() {
    let rig = Rig::new();
    rig.project.settings(|it| it.ruleset.approvals = 1);
    let request = rig.project.change().commit(forbidden()).open();
    request.arm(BUILDER);
    rig.expect(&request, "escalated", "outside-allowed");
    assert_eq!((request.armed(), request.labels()), (None, vec![LABEL.to_owned()]));
    assert_eq!(request.issue().labels(), [LABEL]);
    assert!(request.notes_by(GATE)[0].body.contains("@ada"));
    request.close();
    rig.sweep();
    assert!(request.issue().labels().is_empty());
}

#[test]
fn a_push_in_the_last_moment_is_not_merged() {
    let rig = Rig::new();
    let request = rig.project.change().open();
    let pushed = request.clone();
    rig.github.on("PUT */merge").before(move || {
        pushed.push(forbidden());
        pushed.run(Ci::green())
    });
    rig.expect(&request, "escalated", "outside-allowed");
}

#[test]
fn a_lost_answer_to_the_merge_is_found_out() {
    let rig = Rig::new();
    let request = rig.project.change().open();
    rig.github.on("PUT */merge").lose_answer();
    rig.merges(&request);
    assert_eq!(request.merge_attempts().len(), 1);
}

#[test]
fn the_method_is_the_first_that_is_allowed() {
    type Case = (fn(&mut Settings), &'static str);
    let cases: [Case; 4] = [
        (|_| (), "merge"),
        (|it| it.ruleset.linear_history = true, "squash"),
        (|it| it.protection = Rules { linear_history: true, ..it.ruleset.clone() }, "squash"),
        (|it| it.ruleset.merge_methods = Some(vec!["rebase"]), "rebase"),
    ];
    for (set, method) in cases {
        let rig = Rig::new();
        rig.project.settings(set);
        let request = rig.project.change().open();
        rig.merges(&request);
        assert_eq!(request.merge_attempts()[0].params["merge_method"], method);
    }
}

#[test]
fn what_cannot_be_pinned_is_left_to_a_person() {
    type Case = (fn(&PullRequest), &'static str);
    let cases: [Case; 3] = [
        (|it| it.edit(|pull| pull.stack = Some(2)), "a stack of pull requests"),
        (|it| it.project().settings(|it| it.ruleset.merge_queue = true), "a merge queue"),
        (
            |it| it.project().settings(|it| it.ruleset.required_checks.clear()),
            "requires status checks",
        ),
    ];
    for (set, words) in cases {
        let rig = Rig::new();
        let request = rig.project.change().open();
        set(&request);
        rig.expect(&request, "left", words);
        assert!(request.merge_attempts().is_empty());
        assert!(request.notes_by(GATE)[0].body.contains("@ada"));
    }
}

#[test]
fn a_token_that_may_bypass_reviews_waits_for_them_all_the_same() {
    let rig = Rig::new();
    rig.project.settings(|it| (it.ruleset.approvals, it.ruleset.bypass) = (1, vec![GATE]));
    let request = rig.project.change().open();
    rig.expect(&request, "waiting", "review required");
    assert!(rig.sweep()[0]["verdict"].is_null(), "it is not judged again while it waits");
    request.approve(OWNER);
    let objection = request.review(DEVELOPER, "CHANGES_REQUESTED");
    rig.expect(&request, "waiting", "changes requested");
    request.dismiss(objection, OWNER);
    assert_eq!(rig.sweep()[0]["action"], "merged");
}

#[test]
fn the_gates_approval_does_not_set_off_an_agents_auto_merge() {
    let rig = Rig::with("approve: true\n");
    rig.project.settings(|it| it.ruleset.approvals = 1);
    let request = rig.project.change().open();
    request.arm(BUILDER);
    let pushed = request.clone();
    rig.github.on("POST */reviews").before(move || {
        pushed.push(forbidden());
        pushed.run(Ci::green())
    });
    rig.expect(&request, "escalated", "outside-allowed");
    assert!(request.approvers().is_empty());
    rig.merges(&rig.project.change().open());
}

#[test]
fn a_request_that_is_behind_or_refused_calls_the_owners() {
    let rig = Rig::new();
    let request = rig.project.change().open();
    rig.github.on("PUT */merge").fail(403);
    rig.expect(&request, "waiting", "GitHub could not merge it");
    assert!(request.notes_by(GATE)[0].body.contains("@ada"));
    rig.project.settings(|it| it.ruleset.strict = true);
    rig.project.commit("main", more());
    rig.expect(&request, "waiting", "Bring it up to date");
}

#[test]
fn a_conflict_that_keeps_ci_from_starting_is_the_reason_given() {
    let rig = Rig::new();
    let request = rig.project.change().commit(more()).no_ci().open();
    rig.project.commit("main", Commit::new("fix: other").file("app/more.py", "x = 2\n"));
    rig.expect(&request, "waiting", "Bring it up to date");
    request.check_run("previews", "preview", "success");
    rig.expect(&request, "waiting", "Bring it up to date");
}

#[test]
fn an_issue_loses_its_label_first_though_a_change_of_target_has_unlinked_it() {
    let rig = Rig::new();
    let request = rig.project.change().ci(Ci::red()).open();
    rig.expect(&request, "escalated", "`test`");
    request.run(Ci::green());
    let (moved, issue) = (request.clone(), request.issue());
    rig.github.on("PATCH */comments/*").before(move || moved.retarget("other"));
    let (watched, (sender, labels)) = (issue.clone(), std::sync::mpsc::channel());
    let own_label = format!("DELETE */issues/{}/labels/*", request.number);
    rig.github.on(&own_label).before(move || sender.send(watched.labels()).unwrap());
    rig.sweep();
    assert_eq!(labels.try_recv(), Ok(Vec::new()));
}

#[test]
fn a_reader_cannot_hold_a_merge() {
    let rig = Rig::new();
    rig.github.account("eve", Role::Read);
    let request = rig.project.change().open();
    request.review("eve", "CHANGES_REQUESTED");
    rig.merges(&request);
}

#[test]
fn a_sweep_knows_who_pushed_to_an_old_draft() {
    let rig = Rig::new();
    let as_bob = more().by(BUILDER).emails("bob@example.com", "bob@example.com");
    let request = rig.project.change().author(DEVELOPER).draft().commit(as_bob).open();
    (0..101).for_each(|n| rig.project.branch(&format!("b{n}"), "main"));
    request.set_draft(DEVELOPER, false);
    assert_eq!(rig.sweep()[0]["action"], "merged");
}

#[test]
fn what_is_duos_alone_says_so() {
    let rig = Rig::with("flows: {medic: {}}\nrepair: {flow: medic, attempts: 1}\n");
    let request = rig.project.change().ci(Ci::red()).open();
    rig.expect(&request, "escalated", "could not be started");
    assert!(request.notes_by(GATE).iter().any(|note| note.body.contains("Duo")));
}

#[test]
fn an_agent_cannot_dismiss_a_request_for_changes() {
    let rig = Rig::new();
    let request = rig.project.change().open();
    request.approve(DEVELOPER);
    request.dismiss(request.review(DEVELOPER, "CHANGES_REQUESTED"), BUILDER);
    rig.expect(&request, "left", "dismissed the request for changes");
    assert!(request.notes_by(GATE)[0].body.contains("@ada"));
    request.approve(DEVELOPER);
    assert_eq!(rig.sweep()[0]["action"], "merged");

    let request = rig.project.change().open();
    let (late, objection) = (request.clone(), request.review(DEVELOPER, "CHANGES_REQUESTED"));
    rig.github.on("GET */zip").before(move || late.dismiss(objection, BUILDER));
    rig.expect(&request, "left", "dismissed the request for changes");
    request.dismiss(request.review(DEVELOPER, "CHANGES_REQUESTED"), OWNER);
    rig.merges(&request);
}

#[test]
fn an_issue_loses_its_label_though_no_note_and_no_link_names_it_any_more() {
    let rig = Rig::new();
    let request = rig.project.change().ci(Ci::red()).open();
    rig.expect(&request, "escalated", "`test`");
    request.delete_comment(request.notes_by(GATE)[0].id);
    request.retarget("other");
    request.close();
    rig.sweep();
    assert!(request.issue().labels().is_empty());
}

#[test]
fn an_agents_auto_merge_is_turned_off_after_its_dismissal() {
    let (rig, request) = with_ci();
    rig.project.settings(|it| it.ruleset.approvals = 1);
    request.dismiss(request.review(OWNER, "CHANGES_REQUESTED"), BUILDER);
    request.arm(BUILDER);
    rig.expect(&request, "left", "dismissed");
    request.approve(DEVELOPER);
    assert_eq!(request.state(), "open");
}

#[test]
fn a_dismissal_by_an_app_stands_until_that_reviewer_approves() {
    let (rig, request) = with_ci();
    let late = request.clone();
    rig.github.on("GET */zip").before(move || late.review(OWNER, "CHANGES_REQUESTED"));
    rig.expect(&request, "waiting", "changes requested");
    request.dismiss(request.review(OWNER, "CHANGES_REQUESTED"), ACTIONS);
    request.review(OWNER, "COMMENTED");
    request.approve(DEVELOPER);
    request.push(more());
    request.run(Ci::green());
    rig.expect(&request, "left", "dismissed");
    request.approve(OWNER);
    assert_eq!(rig.sweep()[0]["action"], "merged");
}

#[test]
fn odd_names_of_issues_in_a_description_cause_no_error() {
    let rig = Rig::new();
    let other = rig.project.change().human().open();
    let text = format!(
        "fixes #{} fixes #0 fixes #-1 fixes no/where#1 fixes https://example.com/g/p/-/issues/3 fixes a//#2",
        other.number
    );
    let request = rig.project.change().description(&text).ci(Ci::red()).open();
    rig.expect(&request, "escalated", "`test`");
    request.run(Ci::green());
    rig.merges(&request);
    assert!(request.issue().labels().is_empty());
    rig.sweep();
}

#[test]
fn a_branch_can_be_used_again_and_rebased() {
    let rig = Rig::new();
    let first = rig.project.change().by(MEDIC).branch("renovate/x").open();
    rig.merges(&first);
    rig.project.delete_branch("renovate/x");
    let second = rig.project.change().by(MEDIC).branch("renovate/x").open();
    push(&rig, "a.md");
    second.rebase_by(MEDIC);
    second.run(Ci::green());
    rig.merges(&second);
}
