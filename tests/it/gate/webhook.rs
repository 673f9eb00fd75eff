//! `CHARTER_WEBHOOK`

use charter_testkit::*;

use super::rig::forbidden_commit;
use super::team::{SECRET_PATH, Team};

#[test]
fn each_new_escalation_is_posted_once_and_nothing_else_is() {
    let team = Team::new("");
    team.change(5).open();
    team.change(5).ci(Ci::running()).open();
    let request = team.change(5).commit(forbidden_commit()).open();
    team.command("gate").run(&["--all", "--dry-run"]).exits(0);
    assert_eq!(team.events(), [""; 0]);
    team.sweep();
    team.gate(&request);
    assert_eq!(team.events(), ["escalation"]);
    let text = team.posts()[0]["text"].as_str().unwrap().to_owned();
    assert!(text.contains("acme/shop!3") && text.contains("outside-allowed"), "{text}");
    assert!(text.ends_with("/acme/shop/-/merge_requests/3"), "{text}");

    request.run(Ci::red());
    team.sweep();
    assert_eq!(team.events(), ["escalation"; 2]);
}

#[test]
fn a_charter_without_owners_is_heard_of_too() {
    let team = Team::new("");
    team.rig.project.set_charter(&CHARTER.replace("owners: [ada]\n", ""));
    let request = team.change(5).commit(forbidden_commit()).open();
    team.gate(&request);
    team.gate(&request);
    assert_eq!(team.events(), ["escalation"]);
}

#[test]
fn a_title_stays_text() {
    let team = Team::new("");
    let title = "fix: <!channel> @all `[here](http://example.com)` <http://example.com|x>";
    team.gate(&team.change(5).title(title).commit(forbidden_commit()).open());
    let text = team.posts()[0]["text"].as_str().unwrap().to_owned();
    assert!(!text.contains(['<', '>', '@']), "{text}");
    let bare: String = text.split('`').step_by(2).collect();
    assert!(!bare.contains("example.com") && text.contains("channel"), "{text}");
}

#[test]
fn a_failure_changes_no_decision_and_shows_no_address() {
    let team = Team::new("");
    team.chat.heal();
    team.chat.on("*").always().answer(Response::new(404, "text/plain", SECRET_PATH));
    for address in [team.chat.url(), "http://127.0.0.1:1".into(), "nonsense".into()] {
        let request = team.change(5).commit(forbidden_commit()).open();
        let gate = team.command("gate").env("CHARTER_WEBHOOK", address + SECRET_PATH);
        let run = gate.run(&["--mr", &request.iid.to_string()]);
        assert!(run.exits(1).stderr.contains("nothing was posted to CHARTER_WEBHOOK"), "{run:#?}");
        assert!(!format!("{run:?} {:?}", request.notes()).contains("s3cr3t"));
    }
}
