//! Where the charter and the target come from.

use charter_testkit::*;

use super::rig::*;
use crate::support::charter;

#[test]
fn check_takes_an_empty_variable_for_unset() {
    let rig = Rig::new();
    let request = rig.project.change().human().open();
    let clone = rig.project.checkout(&request.source_branch());
    let run = charter(clone.path())
        .env("CI_COMMIT_SHA", request.sha())
        .env("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "main")
        .env("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", "")
        .env("CI_MERGE_REQUEST_TARGET_BRANCH_SHA", "")
        .run(&["check", "--format", "json"]);
    assert_eq!(run.exits(0).json()["head"], request.sha());
}

#[test]
fn the_charter_comes_from_the_targets_tip_and_nowhere_else() {
    let rig = Rig::new();
    let branched_earlier = rig.waking().open();
    rig.project.tag("main", "main");
    rig.project.set_charter(&tight_charter());
    rig.expect_breach(&branched_earlier, "budget-lines");

    let loosens = rig.waking().file("CHARTER.yml", CHARTER).file("app/a.py", "a\nb\nc\nd\n").open();
    rig.expect_breach(&loosens, "budget-lines");
}

#[test]
fn a_branch_cannot_list_itself_as_a_target() {
    let rig = Rig::new();
    let listing = format!("{CHARTER}branches: [side]\n");
    rig.project.commit("side", Commit::new("chore: list it").file("CHARTER.yml", &listing));
    let request = rig.waking().target("side").open();
    rig.expect_no_ask(&request);
    rig.project.set_charter(&listing);
    rig.expect(&request, "armed");
}
