//! `on_failure.suspend_after`

use std::time::Duration;

use charter_testkit::*;

use super::rig::forbidden_commit;
use super::team::Team;

const AFTER_TWO: &str = "on_failure: {suspend_after: 2}\n";
const RESUME: &str = "charter resume ai-builder-acme";

fn merge_badly(team: &Team) {
    let request = team.change(5).open();
    team.expect(&request, "merged", "");
    team.revert(&request);
}

#[test]
fn an_agent_goes_to_a_person_from_its_second_bad_merge_until_an_owner_resumes_it() {
    let team = Team::new(AFTER_TWO);
    merge_badly(&team);
    let second = team.change(5).open();
    team.expect(&second, "merged", "");
    let armed = team.change(5).ci(Ci::waking()).open();
    team.sweep();
    assert!(armed.armed().is_some());
    team.revert(&second);

    let (held, others) = (team.change(5).open(), team.change(5).by(MEDIC).open());
    team.sweep();
    assert_eq!((armed.armed(), held.state(), others.state()), (None, "opened", "merged"));
    assert!(held.notes_by(GATE)[0].body.contains(RESUME));
    assert_eq!(team.events(), ["escalation", "suspension", "escalation"]);

    held.comment(DEVELOPER, RESUME);
    held.comment(OWNER, &format!("> {RESUME}"));
    held.comment(OWNER, "charter resume ai-medic-acme");
    team.expect(&held, "escalated", "is suspended");
    held.comment(OWNER, "Charter resume @ai-builder-acme, the prompt is mended");
    team.expect(&held, "merged", "");
    team.expect(&armed, "armed", "");

    // The forgiven ones count no more, and the old comment forgives no new one.
    team.revert(&held);
    merge_badly(&team);
    team.expect(&team.change(5).open(), "escalated", "is suspended");
}

#[test]
fn bad_merges_count_within_30_days_and_a_suspension_does_not_lapse() {
    const DAY: Duration = Duration::from_secs(86_400);
    let team = Team::new("");
    team.rig.gitlab.rewind(120 * DAY);
    let merged = [0, 31, 29].map(|days| {
        team.rig.gitlab.advance(days * DAY);
        let request = team.change(5).open();
        team.expect(&request, "merged", "");
        request
    });
    team.rig.gitlab.advance(60 * DAY);
    team.set_charter(AFTER_TWO);
    merged[..2].iter().for_each(|request| team.revert(request));
    team.expect(&team.change(5).open(), "merged", "");
    team.revert(&merged[2]);
    team.expect(&team.change(5).open(), "escalated", "`!2`, `!3` ended badly");
}

#[test]
fn without_a_ledger_a_person_merges() {
    let team = Team::new(AFTER_TWO);
    let request = team.change(5).open();
    team.rig.expect_stop(&request, "the gate has no ledger");
    assert_eq!(team.sweep()[0]["action"], "merged");
}

#[test]
fn a_sweep_finds_a_resume_on_a_request_that_was_escalated_before_the_suspension() {
    let team = Team::new("on_failure: {suspend_after: 1}\n");
    let bad = team.change(5).open();
    let older = team.change(5).commit(forbidden_commit()).open();
    team.sweep();
    team.revert(&bad);
    let held = team.change(5).open();
    team.sweep();
    assert_eq!(held.state(), "opened");
    older.comment(OWNER, RESUME);
    team.sweep();
    assert_eq!(held.state(), "merged");
}

#[test]
fn a_member_of_an_owning_group_resumes_an_agent_and_an_areas_owner_does_not() {
    let team = Team::new("");
    let more = "on_failure: {suspend_after: 1}\nareas: [{paths: [/app/], owners: [bob]}]\n";
    team.rig.project.set_charter(&(CHARTER.replace("[ada]", "[acme/leads]") + more));
    team.rig.gitlab.join("acme/leads", OWNER, |_| {});
    merge_badly(&team);
    let held = team.change(5).open();
    team.sweep();
    held.comment(DEVELOPER, RESUME);
    team.expect(&held, "escalated", "is suspended");
    held.comment(OWNER, RESUME);
    team.expect(&held, "merged", "");
}
