//! `decide` and `plan`, as a dry run shows them: the action, the steps and the reason.

use crate::change::Repo;
use crate::forge::*;
use crate::gate::{Gate, Options, Report, Webhook, record};
use crate::gather::Workspace;
use crate::ledger::Ledger;
use chrono::TimeDelta;

use super::memory::{CHARTER, Memory, State, gate, job, user};

/// What differs from a green request by an agent, the action with its steps, and part of the reason.
type Row = (fn(&mut State), &'static str, &'static str);

fn run(forge: &Memory, dry_run: bool, paused: bool) -> Report {
    let project = forge.project(&ProjectId(1).into()).unwrap();
    let workspace = Workspace { forge, project, repo: Repo::open(forge.repo.path()).unwrap() };
    let webhook = &Webhook { address: None, ca_file: None, warn: |_| {} };
    let options =
        Options { wait: Default::default(), dry_run, paused, ledger: None, floor: None, webhook };
    Gate { workspace, options }.run(Number(1)).unwrap()
}

fn outline(report: &Report) -> String {
    let steps = report.steps.iter().map(|step| format!(" {step}"));
    format!("{}:{}", report.action, String::from_iter(steps))
}

fn assert_rows(more_charter: &str, path: &str, rows: &[Row]) {
    let forge = Memory::new(&format!("{CHARTER}{more_charter}"), path);
    let start = forge.state.lock().unwrap().clone();
    for (change, expected, why) in rows {
        change(&mut forge.state.lock().unwrap());
        let report = run(&forge, true, false);
        assert_eq!(outline(&report), *expected, "{}", report.reason);
        assert!(report.reason.contains(why), "{why}: {}", report.reason);
        *forge.state.lock().unwrap() = start.clone();
    }
}

fn fail(state: &mut State, name: &str) {
    (state.checks, state.jobs) = (CheckState::Red(vec![name.into()]), vec![job(name, "failed")]);
}

fn arm(state: &mut State, by: User) {
    (state.request.armed, state.request.merge_user) = (true, Some(by));
}

fn escalated(state: &mut State) {
    state.comment(gate(), &Marker::Gate.line());
    state.request.labels.push(LABEL.into());
}

fn pending(state: &mut State) {
    state.checks = CheckState::Pending(Awaited::Jobs(vec!["test".into()]));
}

#[test]
fn a_change_inside_the_charter() {
    assert_rows(
        "",
        "app/a.py",
        &[
            (|_| {}, "armed: merge note", "this commit and no other"),
            (escalated, "armed: clear-note unlabel merge note", "this commit"),
            (|it| it.approved = true, "armed: withdraw-approval merge note", "this commit"),
            (|it| it.request.draft = true, "left:", "a draft"),
            (|it| it.request.state = RequestState::Closed, "left:", "It is closed"),
            (|it| it.request.state = RequestState::Merged, "merged:", "It is merged"),
            (|it| it.request.state = RequestState::Locked, "waiting:", "GitHub to finish merging"),
            (|it| it.request.target_branch = "side".into(), "left:", "lists `side`"),
            (|it| it.request.is_fork = true, "escalated: label note", "1 breach"),
            (|it| it.pusher = user(3, "bob"), "left:", "a person's change"),
            (|it| it.target.are_required = false, "left: note", "requires status checks"),
            (|it| it.target.is_red = true, "waiting: note", "`main` is red"),
            (
                |it| {
                    it.request.hold = Some(Hold { name: "dirty".into(), lifted_by: LiftedBy::Push })
                },
                "waiting: note",
                "`dirty`. Bring it up to date",
            ),
        ],
    );
}

#[test]
fn checks_that_are_not_green() {
    assert_rows(
        "",
        "app/a.py",
        &[
            (|it| it.request.head_pipeline = None, "waiting: note", "a CI run of"),
            (pending, "waiting: note", "Waiting for `test`"),
            (
                |it| {
                    pending(it);
                    it.request.created_at -= TimeDelta::days(2)
                },
                "waiting: note",
                "more than a day",
            ),
            (
                |it| {
                    pending(it);
                    arm(it, gate())
                },
                "waiting: cancel-merge note",
                "Waiting",
            ),
            (
                |it| {
                    pending(it);
                    arm(it, user(4, "ada"))
                },
                "waiting: note",
                "Waiting",
            ),
            (|it| it.checks = CheckState::Manual(vec!["qa".into()]), "waiting: note", "start `qa`"),
            (|it| fail(it, "test"), "escalated: label note", "failed in `test`"),
            (
                |it| it.checks = CheckState::Red(Vec::new()),
                "escalated: label note",
                "did not succeed",
            ),
            (|it| it.checks = CheckState::QueueFailed, "escalated: label note", "merge queue"),
            (|it| fail(it, CHECK_JOB), "waiting: retry-check", "runs again"),
            (
                |it| {
                    fail(it, CHECK_JOB);
                    it.jobs[0].user = Some(gate())
                },
                "escalated: label note",
                "failed in `charter-check`",
            ),
        ],
    );
}

#[test]
fn a_change_outside_the_charter() {
    assert_rows(
        "",
        "lib/a.py",
        &[
            (|_| {}, "escalated: label note", "It has"),
            (escalated, "escalated: note", "It has"),
            (
                |it| {
                    arm(it, user(4, "ada"));
                    it.approved = true
                },
                "escalated: cancel-merge withdraw-approval label note",
                "It has",
            ),
            (|it| fail(it, "test"), "escalated: label note", ". The CI run failed in `test`"),
            (
                |it| {
                    escalated(it);
                    it.pusher = user(3, "bob")
                },
                "left: note unlabel",
                "a person's change",
            ),
        ],
    );
}

#[test]
fn what_the_charter_switches_on() {
    assert_rows(
        "approve: true\n",
        "app/a.py",
        &[
            (|_| {}, "armed: approve merge note", "this commit"),
            (|it| it.approved = true, "armed: merge note", "this commit"),
        ],
    );
    assert_rows(
        "mode: observe\n",
        "app/a.py",
        &[
            (|_| {}, "left:", "would have merged"),
            (|it| arm(it, gate()), "left: cancel-merge", "would have merged"),
            (
                |it| {
                    fail(it, "test");
                    arm(it, user(4, "ada"))
                },
                "left:",
                "observes. The CI run failed",
            ),
        ],
    );
    assert_rows(
        "flows: {medic: {}}\nrepair: {flow: medic, attempts: 1}\n",
        "app/a.py",
        &[
            (|it| fail(it, "test"), "repairing: start-repair", "a flow is repairing"),
            (
                |it| {
                    fail(it, "test");
                    it.comment(gate(), &Marker::Repair.with("an-earlier-commit"));
                },
                "escalated: label note",
                "allows 1 repair attempt",
            ),
        ],
    );
}

#[test]
fn a_pause_takes_back_what_the_gate_gave() {
    let forge = Memory::new(CHARTER, "app/a.py");
    arm(&mut forge.state.lock().unwrap(), gate());
    assert_eq!(outline(&run(&forge, true, true)), "waiting: cancel-merge");
}

#[test]
fn the_gate_escalates_records_and_merges_on_another_host() {
    let (forge, dir) = (Memory::new(CHARTER, "lib/a.py"), tempfile::tempdir().unwrap());
    let (ledger, mut report) = (Ledger::at(dir.path()), run(&forge, false, false));
    record(&forge, Some(&ledger), &mut report).unwrap();
    let stored = std::fs::read_to_string(dir.path().join("github-1/1.json")).unwrap();
    assert!(stored.contains("/pull/1#comment-1") && !stored.contains("/-/"), "{stored}");

    let line = format!("charter accept {} fine", report.verdict.unwrap().change.digest);
    forge.state.lock().unwrap().comment(user(4, "ada"), &line);
    assert_eq!(outline(&run(&forge, false, false)), "merged: clear-note unlabel merge note");
    assert_eq!(forge.state.lock().unwrap().request.state, RequestState::Merged);
}
