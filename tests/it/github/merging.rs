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
