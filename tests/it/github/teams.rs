use charter_testkit::github::*;
use chrono::{Days, Utc};

use super::rig::*;

#[test]
fn an_active_member_of_an_areas_team_accepts() {
    let rig = Rig::with("areas: [{paths: [/tools/], owners: [acme/tooling]}]\n");
    let request = rig.project.change().commit(forbidden()).open();
    rig.expect(&request, "escalated", "");
    assert!(request.notes_by(GATE)[0].body.contains("@acme/tooling"));
    rig.github.join("acme/tooling", DEVELOPER, "pending");
    request.comment(DEVELOPER, &acceptance(&request));
    rig.expect(&request, "escalated", "");
    rig.github.leave_teams(DEVELOPER);
    rig.github.join("acme/tooling", DEVELOPER, "active");
    rig.merges(&request);
}

#[test]
fn a_parent_in_another_repository_and_a_window_hold() {
    let rig = Rig::with("extends: {project: acme/policy, file: base.yml}\n");
    let day = (Utc::now() + Days::new(3)).format("%a");
    let base = format!("version: 1\nwindows: {{timezone: UTC, allow: [\"{day} 09:00-10:00\"]}}\n");
    rig.github.project_with("acme/policy", &[("base.yml", &base)]);
    rig.expect(&rig.project.change().open(), "waiting", "outside the charter's `windows`");
}

#[test]
fn a_floors_cap_is_shared_by_an_organisations_repositories() {
    let rig = Rig::new();
    let requests = [rig.project.change().open(), rig.github.project("acme/blog").change().open()];
    let floor = "version: 1\nowners: [ada]\ncaps: [{merges: 1, per: month}]\n";
    std::fs::write(rig.dir.path().join("floor.yml"), floor).unwrap();
    let args = ["gate", "--all", "--group", "acme", "--floor", "floor.yml", "--ledger", "ledger"];
    let run = rig.charter().run(&args);
    assert!(run.exits(0).stdout.contains("2 open pull requests"), "{run:#?}");
    assert_eq!(requests.iter().filter(|it| it.state() == "merged").count(), 1);
}
