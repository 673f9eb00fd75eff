//! Duo sessions that spend more than their budget while they run.

use charter_testkit::*;

use super::rig::{LABEL, Rig, assert_held};
use super::rules;

/// At 3.2 calls to the credit, against the usual charter's 25 credits.
const AT_THE_LIMIT: usize = 80;
const RUNAWAY: usize = 900;

fn status(session: &DuoSession) -> String {
    session.record().session.status
}

/// Unless told otherwise, a session is of the person whose token is `CHARTER_DUO_TOKEN`.
fn anothers(session: &DuoSession) -> &DuoSession {
    session.edit(|record| record.user = OWNER.to_owned());
    session
}

#[test]
fn a_runaway_is_stopped_and_escalated_whatever_its_pipeline_does() {
    let rig = Rig::new();
    for ci in [Ci::green(), Ci::running(), Ci::green().job(Job::new("go").status("manual"))] {
        let request = rig.project.change().ci(ci).session(Session::running(RUNAWAY)).open();
        let session = &request.sessions()[0];
        session.run_in_ci(BUILDER);
        let report = rig.expect_breach(&request, "budget-credits").json();
        assert_eq!(report["verdict"]["spend"]["credits"], "281.25");
        assert_eq!((status(session), request.labels()), ("stopped".into(), vec![LABEL.into()]));
        let notes = request.notes_by(GATE);
        assert!(notes[0].body.contains("The gate has stopped it"), "{}", notes[0].body);
        assert!(notes[1].body.contains("@ada"), "{}", notes[1].body);

        rig.expect_breach(&request, "budget-credits");
        assert_eq!(request.notes_by(GATE).len(), 2, "nobody is called twice");
    }
}

#[test]
fn another_persons_session_has_its_pipeline_cancelled() {
    let rig = Rig::new();
    let request = rig.project.change().session(Session::running(RUNAWAY)).open();
    let pipeline = anothers(&request.sessions()[0]).run_in_ci(BUILDER);
    rig.expect_breach(&request, "budget-credits");
    assert_eq!(pipeline.status(), "canceled");
    assert!(request.notes_by(GATE)[0].body.contains("cancelled its pipeline"));
}

#[test]
fn a_chat_is_not_stopped_and_the_comment_says_so() {
    let rig = Rig::new();
    let request = rig.project.change().session(Session::running(RUNAWAY)).open();
    rig.expect_breach(&request, "budget-credits");
    assert!(request.notes_by(GATE)[0].body.contains("could not stop it"));
}

#[test]
fn a_session_within_its_budget_or_under_another_breach_runs_on() {
    let rig = Rig::new();
    for change in [rig.waking(), rig.breaching(), rig.project.change().ci(Ci::running())] {
        let request = change.session(Session::running(AT_THE_LIMIT)).open();
        let (session, run) = (&request.sessions()[0], rig.expect(&request, "waiting"));
        let pipeline = session.run_in_ci(BUILDER);
        rig.sweep().exits(0);
        assert_held(&request, &run);
        assert_eq!((&*status(session), pipeline.status()), ("running", "running"));
    }
}

#[test]
fn a_runaway_is_escalated_without_a_pipeline_and_when_the_stop_fails() {
    let rig = Rig::new();
    let request = rig.project.change().no_ci().session(Session::running(RUNAWAY)).open();
    let pipeline = anothers(&request.sessions()[0]).run_in_ci(BUILDER);
    rig.gitlab.on("POST */cancel").always().fail_for(500, 0);
    rig.expect_breach(&request, "budget-credits");
    assert!(request.notes_by(GATE)[0].body.contains("could not stop it"));

    rig.gitlab.heal();
    rig.sweep().exits(0);
    assert_eq!(pipeline.status(), "canceled");
    assert!(request.notes_by(GATE)[0].body.contains("cancelled its pipeline"));
}

#[test]
fn a_description_has_no_session_stopped() {
    let rig = Rig::new();
    let bystander = rig.project.session(Session::running(1));
    bystander.run_in_ci(BUILDER);
    let change = rig.project.change().description(&format!("See {}", bystander.url()));
    rig.expect_breach(&change.session(Session::finished(RUNAWAY)).open(), "budget-credits");
    rig.sweep();
    assert_eq!(status(&bystander), "running");
}

#[test]
fn neither_a_persons_pipeline_nor_another_branchs_charter_stops_a_session_inside_its_budget() {
    let rig = Rig::new();
    let roomy = CHARTER.replace(
        "builder-acme}",
        "builder-acme, budgets: {credits: 300, usd: 300, carbon_g: 9000}}",
    );
    rig.project.set_charter(&format!("{CHARTER}branches: [staging]\n"));
    rig.project.commit("staging", Commit::new("chore: room").by(OWNER).file("CHARTER.yml", roomy));
    let request = rig.project.change().target("staging").session(Session::running(RUNAWAY)).open();
    let session = &request.sessions()[0];
    session.run_in_ci(BUILDER);
    rig.sweep().exits(0);
    request.run(Ci::green().by(DEVELOPER));
    rig.sweep().exits(0);
    assert_eq!(status(session), "running");
}

#[test]
fn the_owners_are_called_on_the_draft_that_a_runaway_opened() {
    let rig = Rig::new();
    let draft = rig.project.change().draft().session(Session::running(RUNAWAY)).open();
    draft.sessions()[0].run_in_ci(BUILDER);
    rig.sweep().exits(0);
    assert_eq!(
        (status(&draft.sessions()[0]), draft.topic().notified),
        ("stopped".into(), vec![OWNER.into()])
    );
}

#[test]
fn a_sweep_says_when_duo_refuses_its_token() {
    let rig = Rig::new();
    let sweep = |token| rig.gate_command().env("CHARTER_DUO_TOKEN", token).run(&["--all"]);
    assert!(sweep(GATE_TOKEN).exits(0).stderr.contains("can be stopped or counted"));
    assert_eq!(sweep("").exits(0).stderr, "");
}

#[test]
fn an_accepted_overrun_waits_for_its_pipeline_and_merges() {
    let rig = Rig::new();
    let request = rig.project.change().session(Session::finished(RUNAWAY)).open();
    rig.expect_breach(&request, "budget-credits");
    request.comment(OWNER, &super::rig::acceptance(&request));
    let pipeline = request.run(Ci::running());
    rig.expect(&request, "waiting");
    pipeline.finish();
    rig.expect(&request, "merged");
}

#[test]
fn a_sweep_stops_a_session_that_has_opened_no_request() {
    let rig = Rig::new();
    let issue = rig.project.issue("Add wish lists");
    let session = issue.add_session(Session::running(RUNAWAY));
    let pipeline = anothers(&session).run_in_ci(BUILDER);
    let sweep =
        |more: &[&str]| rig.charter().run(&[&["gate", "--all", "--group", "acme"], more].concat());
    assert!(sweep(&["--dry-run"]).exits(0).stderr.contains("would stop it"));
    assert_eq!(rig.gitlab.writes(), [""; 0]);

    for _ in 0..2 {
        let warned = &sweep(&[]).exits(0).stderr.clone();
        assert!(warned.contains(&session.url()) && warned.contains("281.25 credits"), "{warned}");
    }
    assert_eq!(pipeline.status(), "canceled");
    let notes = issue.notes_by(GATE);
    assert_eq!(notes.len(), 1);
    for words in ["@ada", "over the limit of 25", "cancelled its pipeline"] {
        assert!(notes[0].body.contains(words), "{}", notes[0].body);
    }
}

#[test]
fn an_observing_gate_stops_nothing() {
    let rig = Rig::new();
    rig.project.set_charter(&format!("{CHARTER}mode: observe\n"));
    let request = rig.project.change().session(Session::running(RUNAWAY)).open();
    request.sessions()[0].run_in_ci(BUILDER);
    let run = rig.sweep();
    assert!(run.stderr.contains("would stop it"), "{run:#?}");
    assert_eq!(run.json()[0]["would_have"], "escalated");
    assert_eq!(rig.gitlab.writes(), [""; 0]);
}

#[test]
fn a_session_is_held_to_its_own_agents_budget_or_else_to_the_loosest() {
    let rig = Rig::new();
    rig.project.set_charter(&format!(
        "version: 1\nbudgets: {{credits: 25}}\nagents:\n  - username: {BUILDER}\n    \
         budgets: {{credits: 300}}\n  - username: {MEDIC}\n"
    ));
    let cases = [
        (BUILDER, RUNAWAY, "running"),
        (MEDIC, RUNAWAY, "canceled"),
        (DEVELOPER, RUNAWAY, "running"),
        (DEVELOPER, 2 * RUNAWAY, "canceled"),
    ];
    let pipelines = cases.map(|(by, calls, _)| {
        anothers(&rig.project.session(Session::running(calls))).run_in_ci(by)
    });
    let chat = rig.project.session(Session::running(2 * RUNAWAY));
    rig.sweep().exits(0);
    assert_eq!(pipelines.map(|it| it.status()), cases.map(|(.., status)| status));
    assert_eq!(status(&chat), "running");
}

#[test]
fn a_token_that_sees_no_session_is_told_so() {
    let rig = Rig::new();
    rig.gitlab.person("carol", Role::Developer);
    rig.gitlab.deny_duo("carol");
    let token = rig.gitlab.token("carol", &["api"]);
    let announced = rig.project.change().no_session().open();
    announced.add_session(Session::finished(1).link(Link::Source));
    let unannounced = rig.project.change().no_session().open();
    for (request, words) in [(announced, "cannot see it"), (unannounced, "account without Duo")] {
        let gate = rig.gate_command().env("CHARTER_DUO_TOKEN", &token);
        let report = gate.run(&["--mr", &request.iid.to_string()]).exits(1).json();
        assert_eq!(rules(&report), ["spend-unknown"]);
        let said = report["verdict"]["breaches"][0].to_string();
        assert!(said.contains(words) && said.contains("CHARTER_DUO_TOKEN"), "{said}");
    }
}
