//! What a change inside its budget still waits for, and the ways in which it is merged.

use charter_testkit::*;

use crate::gate::rig::*;

#[test]
fn only_a_listed_agents_finished_work_is_merged() {
    let rig = Rig::new();
    rig.gitlab.bot("ai-builder-acme-2", Role::Developer);
    let change = || rig.project.change();
    for change in [
        change().draft(),
        change().fork(),
        change().human(),
        change().by("ai-builder-acme-2"),
        change().ci(Ci::green().by(DEVELOPER)),
        change().session(Session::running(3)),
        change().session(Session::finished(3).status("input_required")),
        change().ci(Ci::running()),
        change().ci(Ci::green().job(Job::new("lint").status("failed"))),
        change().ci(Ci::waking().job(Job::new("lint").status("failed"))),
        change().ci(Ci::waking().job(Job::new("lint").status("canceled"))),
        change().ci(Ci::waking().job(Job::new("lint").status("created"))),
        change().ci(Ci::waking().job(Job::new("sign-off").status("manual"))),
        change().ci(Ci::green().child("more", Ci::running())),
    ] {
        rig.expect_no_ask(&change.open());
    }
}

#[test]
fn an_optional_job_holds_nothing() {
    let rig = Rig::new();
    for status in ["manual", "failed", "skipped"] {
        let ci = Ci::green().job(Job::new("optional").status(status).allow_failure());
        rig.expect(&rig.project.change().ci(ci).open(), "merged");
    }
}

#[test]
fn a_green_merged_result_of_an_older_head_does_not_count() {
    let rig = Rig::new();
    let request = rig.project.change().ci(Ci::green().merged_result()).open();
    request.push(Commit::new("fix: untested").file("app/more.py", "pass\n"));
    rig.expect_no_ask(&request);
}

#[test]
fn the_gate_waits_for_jobs_and_sessions_but_not_for_ever() {
    let rig = Rig::new();
    let request = rig.project.change().ci(Ci::running()).session(Session::running(3)).open();
    let gate = |seconds| rig.gate_command().run(&["--mr", "1", "--wait", seconds]);
    assert_eq!(gate("1").exits(0).json()["action"], "waiting");

    let late = request.clone();
    rig.gitlab.on("GET */jobs").after(move || {
        late.pipeline().finish();
        late.sessions()[0].finish(1);
    });
    let run = gate("60").json();
    assert_eq!((&run["action"], &run["verdict"]["spend"]["calls"]), (&"merged".into(), &4.into()));
}

#[test]
fn reports_of_one_name_from_several_jobs_all_count() {
    let rig = Rig::new();
    let finding = || {
        Job::scan(Scan::sast().finding("Critical", "Injection", "app/a.py", 1)).named("other-sast")
    };
    let clean = || Job::scan(Scan::sast());
    for scans in [[finding(), clean()], [clean(), finding()]] {
        let ci = Ci::of(scans).job(Job::tests(Junit::passing(3)));
        let request = rig.project.change().file("app/a.py", "pass\n").ci(ci).open();
        rig.expect_breach(&request, "blocking-finding");
    }
}

#[test]
fn only_the_last_try_of_a_job_gives_evidence() {
    let rig = Rig::new();
    let mended = rig.project.change().ci(Ci::red()).open();
    mended.pipeline().add_job(Job::tests(Junit::passing(40)));
    rig.expect(&mended, "merged");

    let emptied = rig.project.change().open();
    emptied.pipeline().add_job(Job::new("test"));
    rig.expect_breach(&emptied, "evidence-missing");
}

#[test]
fn a_red_target_holds_merges_until_it_is_green() {
    let rig = Rig::new();
    let request = rig.project.change().open();
    rig.project.run("main", Ci::red());
    rig.expect_no_ask(&request);
    rig.project.run("main", Ci::green());
    rig.expect(&request, "merged");
}

#[test]
fn a_pause_cancels_what_is_armed_and_arms_nothing() {
    let rig = Rig::new();
    let [armed, fresh] = [(); 2].map(|()| rig.waking().open());
    rig.expect(&armed, "armed");
    let run = rig.gate_command().env("CHARTER_PAUSED", "true").run(&["--all"]);
    assert_held(&armed, &run);
    assert_held(&fresh, &run);
    rig.gate_command().env("CHARTER_PAUSED", "").run(&["--all"]).exits(0);
    assert!(armed.armed().is_some() && fresh.armed().is_some());
}

#[test]
fn a_persons_own_auto_merge_of_their_own_change_is_left_alone() {
    let rig = Rig::new();
    let request = rig.breaching().human().open();
    request.arm(OWNER);
    rig.expect(&request, "left");
    assert_eq!(rig.gitlab.writes(), [""; 0]);
}

#[test]
fn observe_mode_and_a_dry_run_write_nothing() {
    let rig = Rig::new();
    rig.waking().open();
    rig.breaching().open();
    rig.gate_command().run(&["--all", "--dry-run"]);
    rig.project.set_charter(&format!("{CHARTER}mode: observe\n"));
    rig.sweep().exits(0);
    assert_eq!(rig.gitlab.writes(), [""; 0]);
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
    assert_held(&conflicting, rig.gate(&conflicting).exits(0));
    rig.project.settings(|settings| settings.merge_method = MergeMethod::FastForward);
    assert_held(&behind, rig.gate(&behind).exits(0));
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
    rig.expect_no_ask(&request);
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
