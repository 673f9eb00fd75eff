//! What a change inside its budget still waits for, and what the gate leaves alone.

use charter_testkit::*;

use super::rig::*;
use crate::support::Run;

#[test]
fn only_a_listed_agents_finished_work_is_merged() {
    let rig = Rig::new();
    rig.gitlab.bot("ai-builder-acme-2", Role::Developer);
    let change = || rig.project.change();
    let lint = |status| Job::new("lint").status(status);
    for (change, why) in [
        (change().draft(), "a draft"),
        (change().fork(), "a person merges this"),
        (change().human(), "a person's change"),
        (change().by("ai-builder-acme-2"), "a person merges this"),
        (change().ci(Ci::green().by(DEVELOPER)), "a person merges this"),
        (change().session(Session::running(3)), "may yet spend more"),
        (change().session(Session::finished(3).status("input_required")), "may yet spend more"),
        (change().ci(Ci::running()), "Waiting for `"),
        (change().ci(Ci::green().job(lint("failed"))), "failed in `lint`"),
        (change().ci(Ci::waking().job(lint("failed"))), "failed in `lint`"),
        (change().ci(Ci::waking().job(lint("canceled"))), "failed in `lint`"),
        (change().ci(Ci::waking().job(lint("created"))), "Waiting for `lint`"),
        (change().ci(Ci::waking().job(lint("manual"))), "somebody to start `lint`"),
        (change().ci(Ci::green().child("more", Ci::running())), "Waiting for `"),
    ] {
        rig.expect_stop(&change.open(), why);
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
    rig.expect_stop(&request, &format!("a pipeline of `{}`", &request.sha()[..8]));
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
fn a_red_target_holds_merges_until_it_is_green() {
    let rig = Rig::new();
    let request = rig.project.change().open();
    rig.project.run("main", Ci::green().job(Job::new("lint").status("failed")));
    rig.expect_stop(&request, "`main` is red");
    rig.project.run("main", Ci::green());
    rig.expect(&request, "merged");
}

#[test]
fn a_pause_cancels_what_is_armed_and_arms_nothing() {
    let rig = Rig::new();
    let [armed, fresh] = [(); 2].map(|()| rig.waking().open());
    rig.expect(&armed, "armed");
    let run = rig.gate_command().env("CHARTER_PAUSED", "true").run(&["--all"]);
    assert_held(&armed, run.exits(0));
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
    let both = |run: &Run, key: &str| [0, 1].map(|at| run.exits(0).json()[at][key].clone());
    let dry_run = rig.gate_command().run(&["--all", "--dry-run"]);
    assert_eq!(both(&dry_run, "action"), ["armed", "escalated"]);
    rig.project.set_charter(&format!("{CHARTER}mode: observe\n"));
    assert_eq!(both(&rig.sweep(), "would_have"), ["armed", "escalated"]);
    assert_eq!(rig.gitlab.writes(), [""; 0]);
}
