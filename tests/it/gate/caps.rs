//! Limits on all the runs of a period.

use std::process::Stdio;
use std::time::Duration;

use charter_testkit::*;

use super::rig::{acceptance, forbidden_commit};
use super::rules;
use super::team::Team;

const CREDITS_30: &str = "caps: [{credits: 30, per: month}]\n";

#[test]
fn the_run_that_would_cross_a_cap_is_escalated_before_any_receipt_is_written() {
    let team = Team::new(CREDITS_30);
    team.expect(&team.change(20).open(), "merged", "");
    team.expect(&team.change(10).open(), "merged", "");
    let over = team.change(5).open();
    let report = team.expect(&over, "escalated", "the run's 5 credits and the 30 credits used");
    assert_eq!(rules(&report), ["cap-reached"]);

    // A record takes the place of the line that the gate wrote, and adds nothing to it.
    team.receipts();
    team.expect(&over, "escalated", "the 30 credits used");
}

#[test]
fn escalated_and_abandoned_runs_and_sessions_without_a_request_count_once_each() {
    let team = Team::new(CREDITS_30);
    let escalated = team.change(10).commit(forbidden_commit()).open();
    escalated.sessions()[0].run_in_ci(BUILDER);
    team.expect(&escalated, "escalated", "outside-allowed");
    team.change(10).open().close();
    team.rig.project.session(Session::finished(16)).run_in_ci(BUILDER);
    for _ in 0..2 {
        team.sweep();
        team.receipts();
    }
    let over = team.change(10).open();
    over.sessions()[0].run_in_ci(BUILDER);
    team.sweep();
    team.expect(&over, "escalated", "the run's 10 credits and the 25 credits used");
}

#[test]
fn the_first_sweep_of_a_ledger_counts_the_sessions_before_it_merges() {
    let team = Team::new(CREDITS_30);
    team.rig.project.session(Session::finished(80)).run_in_ci(BUILDER);
    team.change(10).open();
    assert_eq!(rules(&team.sweep()[0]), ["cap-reached"]);
}

#[test]
fn a_new_cap_counts_the_records_that_the_ledger_has_and_a_dry_run_writes_nothing() {
    let team = Team::new("");
    team.expect(&team.change(25).open(), "merged", "");
    team.receipts();
    team.set_charter(CREDITS_30);
    let over = team.change(10).open();
    let dry = team.command("gate").run(&["--mr", &over.iid.to_string(), "--dry-run"]);
    assert_eq!(rules(&dry.json()), ["cap-reached"]);
    assert!(!team.rig.dir.path().join("ledger/journal").exists());
    team.expect(&over, "escalated", "the 25 credits used");
}

#[test]
fn an_earlier_period_does_not_count() {
    let team = Team::new("caps: [{credits: 30, per: day}]\n");
    team.rig.gitlab.rewind(Duration::from_secs(2 * 86_400));
    team.expect(&team.change(25).open(), "merged", "");
    team.receipts();
    team.rig.gitlab.advance(Duration::from_secs(2 * 86_400));
    team.expect(&team.change(25).open(), "merged", "");
}

#[test]
fn each_agent_has_its_own() {
    let team = Team::new("caps: [{usd: 30, per: month, each: agent}]\n");
    team.expect(&team.change(20).open(), "merged", "");
    team.expect(&team.change(20).by(MEDIC).open(), "merged", "");
    team.expect(&team.change(20).open(), "escalated", "$20 used by `ai-builder-acme`");
}

#[test]
fn an_acceptance_outlasts_other_runs_and_the_receipt_verifies_offline() {
    let team = Team::new(CREDITS_30);
    team.expect(&team.change(20).open(), "merged", "");
    let over = team.change(20).open();
    team.expect(&over, "escalated", "cap-reached");
    over.comment(OWNER, &acceptance(&over));
    team.expect(&team.change(5).open(), "escalated", "cap-reached");
    team.expect(&over, "merged", "");

    let receipts = team.receipts();
    let outcomes = receipts.as_array().unwrap().iter().map(|it| &it["run"]["merge"]["outcome"]);
    assert_eq!(Vec::from_iter(outcomes), ["pass", "accepted"], "{receipts:#}");
    for number in 1..=3 {
        let record = format!("ledger/{}/{number}.json", team.rig.project.id);
        team.rig.charter().run(&["verify", &record]).exits(0);
    }
}

#[test]
fn a_run_over_a_merge_count_waits_and_takes_a_merge_that_another_gives_back() {
    let team = Team::new("caps: [{merges: 1, per: month}]\n");
    let (armed, second) = (team.change(5).ci(Ci::waking()).open(), team.change(5).open());
    team.expect(&armed, "armed", "");
    team.expect(&second, "waiting", "The cap of 1 merge a month is used up, so it waits until");
    assert!(second.labels().is_empty() && !second.notes_by(GATE)[0].body.contains("@ada"));

    armed.push(Commit::new("feat: more").file("app/more.py", "more = 1\n"));
    team.sweep();
    assert_eq!((armed.armed(), second.state()), (None, "merged"));
}

#[test]
fn an_armed_run_keeps_its_share_when_a_later_one_crosses_the_cap() {
    let team = Team::new(CREDITS_30);
    let armed = team.change(20).ci(Ci::waking()).open();
    team.expect(&armed, "armed", "");
    team.expect(&team.change(20).open(), "escalated", "cap-reached");
    team.sweep();
    team.expect(&armed, "armed", "");
    assert!(armed.labels().is_empty());

    team.set_charter("caps: [{credits: 35, per: month}]\n");
    team.expect(&armed, "escalated", "cap-reached");
}

#[test]
fn an_armed_run_that_spends_more_is_held_to_what_is_left() {
    let team = Team::new(CREDITS_30);
    let armed = team.change(10).ci(Ci::waking()).open();
    team.expect(&armed, "armed", "");
    team.expect(&team.change(15).ci(Ci::waking()).open(), "armed", "");
    armed.sessions()[0].finish(64);
    team.expect(&armed, "escalated", "the 15 credits used");
}

#[test]
fn a_reopened_request_holds_its_merge_whatever_its_record_says() {
    let team = Team::new("caps: [{merges: 1, per: month}]\n");
    let reopened = team.change(5).ci(Ci::waking()).open();
    reopened.close();
    team.receipts();
    reopened.reopen();
    team.expect(&reopened, "armed", "");
    team.receipts();
    team.expect(&team.change(5).open(), "waiting", "is used up");
}

#[test]
fn gates_at_once_do_not_both_spend_the_last_of_a_cap() {
    for cap in [CREDITS_30, "caps: [{merges: 1, per: month}]\n"] {
        let team = Team::new(cap);
        let requests = [(); 3].map(|()| team.change(20).open());
        let gates = requests.each_ref().map(|request| {
            let mut gate = team.command("gate").command;
            gate.args(["--mr", &request.iid.to_string()]).stdout(Stdio::null()).spawn().unwrap()
        });
        for mut gate in gates {
            assert_ne!(gate.wait().unwrap().code(), Some(2));
        }
        assert_eq!(requests.iter().filter(|it| it.state() == "merged").count(), 1, "{cap}");
    }
}

#[test]
fn a_cap_never_passes_without_a_ledger_that_other_jobs_see() {
    for cap in [CREDITS_30, "caps: [{merges: 9, per: day}]\n"] {
        let team = Team::new(cap);
        let request = team.change(5).open();
        assert!(team.rig.expect_breach(&request, "cap-reached").stdout.contains("has no ledger"));
        std::fs::create_dir_all(team.rig.dir.path().join("ledger/.git")).unwrap();
        team.expect(&request, "escalated", "charter gate-job");
    }
}

#[test]
fn unknown_spend_is_no_room_under_a_cap() {
    let team = Team::new("");
    let unlimited = CHARTER.replace("  credits: 25\n  usd: 25\n  carbon_g: 200\n", "");
    team.rig.project.set_charter(&format!("{unlimited}{CREDITS_30}"));
    team.expect(&team.change(5).no_session().open(), "escalated", "spend-unknown");
}

#[test]
fn owners_hear_once_at_80_percent() {
    let team = Team::new("caps: [{credits: 50, per: month}]\n");
    let requests = [20, 15, 5, 5].map(|credits| team.change(credits).open());
    team.sweep();
    team.sweep();
    let warnings = requests.each_ref().map(|request| {
        request.notes_by(GATE).iter().filter(|it| it.body.contains("nearly used up")).count()
    });
    assert_eq!(warnings, [0, 0, 1, 0]);
    assert!(requests[2].topic().notified.iter().any(|name| name == OWNER));
    assert_eq!(team.events(), ["cap_warning"]);
    assert!(team.posts()[0]["text"].as_str().unwrap().contains("is at 40 credits"));
}

#[test]
fn a_damaged_journal_is_an_error_that_names_its_line() {
    let team = Team::new(CREDITS_30);
    team.expect(&team.change(5).open(), "merged", "");
    let month = chrono::Utc::now().format("%Y-%m");
    let file =
        team.rig.dir.path().join(format!("ledger/journal/{month}/{}.tsv", team.rig.project.id));
    let lines = std::fs::read_to_string(&file).unwrap();
    std::fs::write(&file, format!("\u{feff}{}\r\n\r\n", lines.trim_end_matches('\n'))).unwrap();
    team.expect(&team.change(5).open(), "merged", "");
    std::fs::write(&file, lines + "request\t9\n").unwrap();
    let request = team.change(5).open();
    assert!(team.gate(&request).exits(2).stderr.contains(".tsv:2: the line is damaged"));
    assert_eq!(request.state(), "opened");
}

#[test]
fn a_cap_states_exactly_one_measure() {
    let dir = tempfile::tempdir().unwrap();
    for (line, words) in [
        ("caps: [{usd: 5, merges: 1, per: day}]", "exactly one"),
        ("caps: [{per: day}]", "exactly one"),
        ("caps: [{usd: 5}]", "`per` is missing"),
        ("caps: [{usd: 5, per: months}]", "did you mean `month`"),
        ("on_failure: {suspend_after: 0}", "1 or more"),
        ("windows: {timezone: Europe/Berlim, allow: [Mon]}", "Europe/Berlin"),
        ("windows: {allow: [\"Mon 9-17\"]}", "Mon-Thu 09:00-16:00"),
        ("windows: {allow: []}", "never merge"),
    ] {
        std::fs::write(dir.path().join("CHARTER.yml"), format!("version: 1\n{line}\n")).unwrap();
        let run = crate::support::charter(&dir).run(&["validate"]);
        let said = &run.exits(1).stdout;
        assert!(said.contains(words) && said.contains("CHARTER.yml:2"), "{line}: {said}");
    }
}

#[test]
fn spend_shows_the_use_of_each_cap() {
    let team = Team::new("caps: [{credits: 40, per: month}, {merges: 4, per: day, each: agent}]\n");
    team.expect(&team.change(20).open(), "merged", "");
    team.expect(&team.change(10).commit(forbidden_commit()).open(), "escalated", "");
    let spend = |flags: &[&str]| team.rig.charter().run(&[&["spend", "ledger"], flags].concat());

    let text = spend(&[]).exits(0).stdout.clone();
    let has = |words: [&str; 3]| text.lines().any(|line| words.iter().all(|it| line.contains(it)));
    assert!(has(["all agents", "30 credits of 40 credits a month", "75%"]), "{text}");
    assert!(has([BUILDER, "1 merge of 4 merges a day", "25%"]), "{text}");

    let caps = &spend(&["--format", "json"]).json()["caps"];
    assert_eq!((&caps[0]["project"], &caps[0]["used"]), (&"acme/shop".into(), &"30".into()));
    assert!(!spend(&["--until", "2020-01-01"]).stdout.contains("Caps"));
}
