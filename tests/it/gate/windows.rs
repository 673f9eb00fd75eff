//! The charter's windows, and the project's deploy freezes.

use std::time::Duration;

use charter_testkit::*;
use chrono::{TimeDelta, Utc};

use super::team::{Team, closed_window};

/// From an hour ago until two hours from now, each day.
pub fn freeze(zone: &str) -> [String; 3] {
    let cron = |hours| (Utc::now() + TimeDelta::hours(hours)).format("0 %-H * * *").to_string();
    [cron(-1), cron(2), zone.to_owned()]
}

#[test]
fn outside_its_windows_the_gate_disarms_says_until_when_and_calls_nobody() {
    let team = Team::new("windows: {timezone: Asia/Tokyo, allow: [Mon-Sun]}\n");
    team.rig.gitlab.rewind(Duration::from_secs(2 * 86_400));
    let request = team.change(5).ci(Ci::waking()).open();
    team.rig.gitlab.advance(Duration::from_secs(2 * 86_400));
    let fresh = team.change(5).ci(Ci::waking()).open();
    team.expect(&fresh, "armed", "");

    team.set_charter(&closed_window());
    team.sweep();
    let opens = (Utc::now() + TimeDelta::days(3)).format("waits until %A %-d %B at");
    for request in [&request, &fresh] {
        assert_eq!((request.armed(), request.topic().notified), (None, Vec::new()));
        assert!(request.notes_by(GATE)[0].body.contains(&opens.to_string()));
    }
    assert_eq!(team.sweep()[0]["reason"], "Nothing has changed since its verdict");

    team.set_charter("");
    team.sweep();
    assert!(fresh.armed().is_some());
}

#[test]
fn a_deploy_freeze_holds_what_a_sweep_had_armed_until_it_is_lifted() {
    let team = Team::new("");
    let request = team.change(5).ci(Ci::waking()).open();
    assert_eq!(team.sweep()[0]["action"], "armed");
    team.rig.project.settings(|it| it.freezes = vec![freeze("Etc/UTC")]);
    let report = &team.sweep()[0];
    assert!(
        report["reason"].as_str().unwrap().contains("deploy freeze, so it waits until"),
        "{report}"
    );
    assert_eq!(request.armed(), None);
    team.rig.project.settings(|it| it.freezes.clear());
    assert_eq!(team.sweep()[0]["action"], "armed");
}

#[test]
fn a_freeze_that_cannot_be_read_leaves_the_merge_to_a_person() {
    let team = Team::new("");
    team.rig.project.settings(|it| it.freezes = vec![freeze("Middle/Earth")]);
    let request = team.change(5).open();
    team.expect(&request, "left", "Middle/Earth");
    assert_eq!(request.topic().notified, [OWNER]);
}
