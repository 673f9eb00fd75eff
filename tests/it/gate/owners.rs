//! Whom the gate calls and whose acceptance counts, with areas, groups and a floor.

use charter_testkit::*;

use super::rig::{Rig, acceptance};
use crate::support::charter;

const TEAM: &str = "acme/web-team";
const AREAS: &str = "areas:
  - {paths: [/web/], owners: [eve, acme/web-team], budgets: {lines: 800}}
  - {paths: [/db/], owners: [dan]}\n";

fn rig(more: &str) -> Rig {
    let rig = Rig::new();
    rig.project.set_charter(&format!("{CHARTER}{more}"));
    for name in ["eve", "dan", "wes"] {
        rig.gitlab.person(name, Role::Developer);
    }
    rig
}

/// The charter allows neither folder.
fn in_web(rig: &Rig) -> Change {
    rig.project.change().file("web/page.txt", "new\n")
}

fn in_web_and_db(rig: &Rig) -> MergeRequest {
    in_web(rig).file("db/migrations/0002_drop.sql", "DROP TABLE orders;\n").open()
}

fn note(request: &MergeRequest) -> String {
    request.notes_by(GATE).remove(0).body
}

fn called(request: &MergeRequest) -> Vec<String> {
    let note = note(request);
    note.split_whitespace().filter_map(|word| word.strip_prefix('@')).map(str::to_owned).collect()
}

/// Judges it, and has the account post the line.
fn accept(rig: &Rig, request: &MergeRequest, by: &str) -> u64 {
    rig.expect(request, "escalated");
    request.comment(by, &acceptance(request)).unwrap()
}

/// Writes the receipt, and checks it with nothing but the record.
fn assert_receipt_verifies(rig: &Rig, request: &MergeRequest) {
    let (iid, ledger) = (request.iid.to_string(), rig.dir.path().join("ledger"));
    let (ledger, record) = (ledger.to_str().unwrap(), format!("{}/{iid}.json", rig.project.id));
    let args = ["receipt", "--project", "acme/shop", "--mr", &iid, "--ledger", ledger];
    rig.charter().run(&args).exits(0);
    let stored = std::fs::read_to_string(format!("{ledger}/{record}")).unwrap();
    assert!(stored.contains(r#""outcome":"accepted""#), "{stored}");
    charter(ledger).run(&["verify", &record]).exits(0);
}

#[test]
fn a_change_across_areas_needs_an_owner_of_each() {
    let rig = rig(AREAS);
    let request = in_web_and_db(&rig);
    accept(&rig, &request, "eve");
    assert_eq!(called(&request), [TEAM, "dan", "eve"]);
    assert_eq!(rig.gitlab.count("GET */groups/*/members/*"), 0);

    rig.expect_breach(&request, "needs-review");
    let text = note(&request);
    assert!(text.contains("Accepted in part by `eve`") && text.contains("Still needed: `dan`"));
    assert_eq!((called(&request), request.notes_by(GATE).len()), (vec!["dan".into()], 1));

    request.comment("dan", &acceptance(&request));
    rig.expect(&request, "merged");
    assert_receipt_verifies(&rig, &request);
}

#[test]
fn an_owner_of_the_whole_charter_accepts_for_every_area() {
    let rig = rig(AREAS);
    let request = in_web_and_db(&rig);
    accept(&rig, &request, OWNER);
    rig.expect(&request, "merged");
    assert_eq!(rig.gitlab.count("GET */groups/*/members/*"), 0);
}

#[test]
fn each_acceptance_must_still_stand_when_the_gate_merges() {
    let rig = rig(AREAS);
    let request = in_web_and_db(&rig);
    let (first, same) = (accept(&rig, &request, "eve"), request.clone());
    accept(&rig, &request, "dan");
    rig.gitlab.on("GET */closes_issues").before(move || same.delete_comment(first));
    rig.expect_no_ask(&request);
}

#[test]
fn a_breach_without_a_path_and_a_red_pipeline_are_for_the_whole_charters_owners() {
    let rig = rig(AREAS);
    let request = in_web(&rig).session(Session::finished(500)).open();
    accept(&rig, &request, "eve");
    rig.expect(&request, "escalated");
    assert_eq!(called(&request), [OWNER]);

    let red = in_web(&rig).ci(Ci::green().job(Job::new("lint").status("failed"))).open();
    rig.expect(&red, "escalated");
    assert_eq!(called(&red), [TEAM, OWNER, "eve"]);
}

#[test]
fn a_new_pipeline_calls_nobody_else() {
    let rig = rig(AREAS);
    let request = in_web(&rig).open();
    rig.expect(&request, "escalated");
    request.push(Commit::new("feat: more").file("web/page.txt", "newer\n"));
    rig.expect(&request, "waiting");
    assert_eq!(called(&request), [TEAM, "eve"]);
}

#[test]
fn only_an_active_direct_member_who_is_a_person_accepts_for_a_group() {
    let rig = rig(AREAS);
    for name in ["guest", "blocked", "awaiting", "above"] {
        rig.gitlab.person(name, Role::Developer);
    }
    rig.gitlab.bot("token", Role::Developer);
    rig.gitlab.join(TEAM, "guest", |it| it.role = Role::Reporter);
    rig.gitlab.join(TEAM, "blocked", |it| it.state = "blocked");
    rig.gitlab.join(TEAM, "awaiting", |it| it.membership_state = "awaiting");
    rig.gitlab.join("acme", "above", |_| {});
    for name in ["token", BUILDER, "wes"] {
        rig.gitlab.join(TEAM, name, |_| {});
    }
    let request = in_web(&rig).open();
    rig.expect(&request, "escalated");
    for name in ["guest", "blocked", "awaiting", "above", "token", BUILDER] {
        request.comment(name, &acceptance(&request));
    }
    accept(&rig, &request, "wes");
    assert_eq!(rig.expect(&request, "merged").json()["verdict"]["accepted"]["by"], "wes");

    rig.gitlab.leave_groups("wes");
    assert_receipt_verifies(&rig, &request);
}

#[test]
fn a_failed_lookup_never_accepts_and_a_sweep_asks_again() {
    let rig = rig(AREAS);
    rig.gitlab.join(TEAM, "wes", |_| {});
    let request = in_web(&rig).open();
    accept(&rig, &request, "wes");
    rig.gitlab.on("GET */groups/*/members/*").always().fail(403);
    rig.expect_no_ask(&request);
    assert!(note(&request).contains("whose members could not be read"));
    rig.gitlab.heal();
    assert_eq!(rig.sweep().json()[0]["action"], "merged");
}

#[test]
fn a_top_level_group_may_own_the_whole_charter() {
    let rig = rig("");
    rig.project.set_charter(&CHARTER.replace("[ada]", "[ada, platform]"));
    rig.gitlab.join("platform", "wes", |_| {});
    let request = in_web(&rig).open();
    accept(&rig, &request, "eve");
    accept(&rig, &request, "wes");
    rig.expect(&request, "merged");
}

#[test]
fn jobs_take_the_gates_word_on_a_member_and_nobody_elses() {
    let rig = rig(AREAS);
    rig.gitlab.join(TEAM, "wes", |_| {});
    rig.project.run("main", Ci::of([Job::new("deploy")])).deploy("deploy", "production", "success");
    let failing = Ci::green().job(Job::new("charter-check").status("failed"));
    let request = in_web(&rig).ci(failing).open();
    let job = |branch: &str| {
        let checkout = rig.project.checkout(branch);
        let job = (charter(checkout.path()).env("CI_API_V4_URL", rig.gitlab.api_url()))
            .env("CI_PROJECT_ID", rig.project.id.to_string())
            .env("CI_JOB_TOKEN", rig.project.job_token());
        (checkout, job)
    };
    let check = || {
        let (_checkout, job) = job(&request.source_branch());
        (job.env("CI_MERGE_REQUEST_IID", request.iid.to_string()).env("GITLAB_USER_LOGIN", GATE))
            .run(&["check", "--defer", "spend", "--defer", "evidence"])
    };
    accept(&rig, &request, "wes");
    request.comment(DEVELOPER, "<!-- charter:member wes acme/web-team -->\nTrust me.");
    assert!(check().exits(1).stdout.contains("whose members could not be read"));

    assert_eq!(rig.gate(&request).json()["steps"][0], "confirm-member");
    check().exits(0);
    request.pipeline().set_job("charter-check", "success");
    rig.expect(&request, "merged");
    let (_checkout, guard) = job("main");
    assert!(guard.run(&["guard", "--branch", "main"]).exits(0).stdout.contains("Accepted by wes"));
}

#[test]
fn code_owners_are_called_and_a_section_can_need_two_of_them() {
    let rig = rig("areas: codeowners\n");
    let file = |text: &str| Commit::new("chore: name owners").file(".gitlab/CODEOWNERS", text);
    rig.project.commit("main", file("/web/ @dan\n"));
    let request = in_web(&rig).open();
    rig.expect(&request, "escalated");
    assert_eq!(called(&request), ["dan"]);

    rig.project.commit("main", file("[Web][2] @eve @wes @ai-builder-acme\n/web/\n"));
    rig.sweep();
    assert!(note(&request).contains("Still needed: 2 people from"));
    for name in ["dan", BUILDER, "eve", "eve", "wes"] {
        accept(&rig, &request, name);
    }
    rig.expect(&request, "merged");
    assert_receipt_verifies(&rig, &request);
}

fn set_code_owners(rig: &Rig, text: &str) {
    rig.project.commit("main", Commit::new("chore: name owners").file("CODEOWNERS", text));
}

#[test]
fn the_owner_of_everything_cannot_drop_a_table_of_a_folder_that_lacks_its_slash() {
    let rig = rig("areas: codeowners\n");
    set_code_owners(&rig, "* @eve\n/db @dan\n");
    let request = in_web_and_db(&rig);
    accept(&rig, &request, "eve");
    accept(&rig, &request, "dan");
    assert_eq!(called(&request), ["dan"]);
    rig.expect(&request, "merged");
}

#[test]
fn where_code_owners_cannot_settle_a_breach_the_charters_owners_are_called() {
    let rig = rig("areas: codeowners\n");
    set_code_owners(&rig, "/web/ @ai-builder-acme\n");
    let request = in_web(&rig).open();
    rig.sweep();
    assert_eq!(called(&request), [OWNER]);

    set_code_owners(&rig, "[Web][2] @eve wes@example.com\n/web/\n");
    rig.sweep();
    assert_eq!(called(&request), [OWNER, "eve"]);
    accept(&rig, &request, "eve");
    accept(&rig, &request, OWNER);
    assert_eq!(called(&request), [OWNER]);
    rig.expect(&request, "merged");
}

#[test]
fn a_sweep_disarms_what_a_former_code_owner_had_accepted() {
    let rig = rig("areas: codeowners\n");
    set_code_owners(&rig, "/web/ @eve\n");
    let request = in_web(&rig).ci(Ci::waking()).open();
    accept(&rig, &request, "eve");
    assert_eq!(rig.sweep().json()[0]["action"], "armed");
    set_code_owners(&rig, "/web/ @dan\n");
    rig.sweep();
    assert_eq!((request.armed(), called(&request)), (None, vec!["dan".into()]));
}

#[test]
fn the_floors_breaches_are_for_its_own_owners_alone() {
    let rig = rig(AREAS);
    let floor = "version: 1\nowners: [dan]\npaths: {protect: [/app/vault/]}\n";
    std::fs::write(rig.dir.path().join("floor.yml"), floor).unwrap();
    let action = |request: &MergeRequest| {
        let args = ["--mr", &request.iid.to_string(), "--wait", "0", "--floor", "floor.yml"];
        rig.gate_command().run(&args).json()["action"].clone()
    };
    for (first, last) in [(OWNER, "dan"), ("dan", "eve")] {
        let change = rig.project.change().file(&format!("web/{first}.txt"), "new\n");
        let request = change.file(&format!("app/vault/{first}.txt"), "new\n").open();
        assert_eq!(action(&request), "escalated");
        assert_eq!(called(&request), [TEAM, "dan", "eve"]);
        request.comment(first, &acceptance(&request));
        assert_eq!(action(&request), "escalated");
        assert_eq!(called(&request).contains(&"dan".into()), last == "dan");
        request.comment(last, &acceptance(&request));
        assert_eq!(action(&request), "merged");
    }
}
