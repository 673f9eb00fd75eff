//! A request's life on servers, and among pipelines, that differ from the usual scene.

use std::time::Duration;

use charter_testkit::*;
use serde_json::json;

use super::rig::*;
use crate::support::charter;

fn reason(run: &crate::support::Run) -> String {
    run.json()["reason"].as_str().unwrap().to_owned()
}

fn failed_check() -> Job {
    Job::new("charter-check").status("failed")
}

/// What an edition without Duo answers to every query about it.
fn remove_duo(rig: &Rig) {
    let errors = json!({"errors": [
        {"message": "Variable $after is declared by anonymous query but not used"},
        {"message": "Field 'duoWorkflowLinks' doesn't exist on type 'MergeRequest'"},
    ]});
    rig.gitlab.on("POST */graphql").always().answer(Response::json(200, &errors));
}

#[test]
fn a_session_started_on_the_request_does_not_pay_for_the_agent_that_opened_it() {
    let rig = Rig::new();
    let review = || Session::finished(1).link(Link::Source);
    rig.expect_breach(&rig.project.change().session(review()).open(), "spend-unknown");

    let opened_by_an_owner = rig.project.change().by(OWNER).session(review()).open();
    opened_by_an_owner.push(Commit::new("docs: more").by(BUILDER).file("docs/a.md", "words\n"));
    opened_by_an_owner.run(Ci::green().by(BUILDER));
    rig.expect(&opened_by_an_owner, "merged");
}

#[test]
fn an_older_server_names_the_builders_session_in_the_issues_notes() {
    let rig = Rig::new();
    rig.gitlab.server(|server| server.version = Version::V18);
    let cheap = rig.project.session(Session::finished(1));
    let change = rig.project.change().description(&cheap.url()).session(Session::finished(100));
    let request = change.open();
    request.issue().comment(BUILDER, "started session [404](https://example.com)");
    let run = rig.expect_breach(&request, "budget-credits");
    assert_eq!(run.json()["verdict"]["spend"]["calls"], 101);
}

#[test]
fn a_session_is_counted_on_a_server_that_lacks_a_field() {
    let rig = Rig::new();
    let errors = json!([{"message": "Field 'webUrl' doesn't exist on type 'DuoWorkflow'"}]);
    rig.gitlab.on("POST */graphql").nth(2).answer(Response::json(200, &json!({"errors": errors})));
    let run = rig.expect(&rig.project.change().open(), "merged");
    assert_eq!(run.json()["verdict"]["spend"]["calls"], 16);
}

#[test]
fn without_duo_every_request_still_ends_and_gets_its_record() {
    let rig = Rig::new();
    let flows = "flows: {medic: {}}\nrepair: {flow: medic}\nchronicle: {flow: medic}\n";
    rig.project
        .set_charter(&(CHARTER.replace("builder-acme}", "builder-acme, spend: none}") + flows));
    remove_duo(&rig);
    let change = || rig.project.change().no_session();
    rig.expect(&change().ci(Ci::red()).open(), "escalated");
    rig.expect_breach(
        &change().description("/-/automate/agent-sessions/5").open(),
        "spend-unknown",
    );

    let request = change().open();
    rig.expect(&request, "merged");
    let receipt = ["receipt", "--project", "acme/shop", "--mr", "3", "--ledger", "ledger"];
    assert!(rig.charter().run(&receipt).exits(0).stdout.contains("Record: "));
}

#[test]
fn a_groups_own_work_item_among_the_issues_stops_nothing() {
    let rig = Rig::new();
    let epic = json!([{"id": 9, "iid": 1, "project_id": null, "web_url": "https://example.com"}]);
    rig.gitlab.on("GET */closes_issues").always().answer(Response::json(200, &epic));
    rig.expect(&rig.project.change().open(), "merged");
}

#[test]
fn the_branch_pipeline_must_pass_too() {
    let rig = Rig::new();
    let on_branch = Ci::red().job(Job::new("e2e").status("running")).on_branch();
    let request = rig.project.change().ci(on_branch).open();
    let branch = request.pipeline();
    request.run(Ci::green());
    assert_eq!(reason(&rig.expect_no_ask(&request)), "Waiting for `e2e`");

    branch.set_job("e2e", "failed");
    assert_eq!(reason(&rig.expect(&request, "escalated")), "The pipeline failed in `test`, `e2e`");

    // `test` passed in the request's own pipeline, which does not undo its failure here.
    branch.add_job(Job::new("e2e"));
    assert_eq!(rig.sweep().json()[0]["action"], "escalated");
    branch.add_job(Job::new("test"));
    assert_eq!(rig.sweep().json()[0]["action"], "merged");
}

#[test]
fn a_branch_job_that_is_retried_while_judging_is_waited_for() {
    let rig = Rig::new();
    let request = rig.project.change().ci(Ci::of([Job::new("e2e")]).on_branch()).open();
    let branch = request.pipeline();
    request.run(Ci::green());
    rig.gitlab
        .on("POST */graphql")
        .before(move || branch.add_job(Job::new("e2e").status("running")));
    rig.expect_no_ask(&request);
}

#[test]
fn a_policys_scan_neither_reddens_nor_clears_the_target() {
    let rig = Rig::new();
    let request = rig.project.change().open();
    rig.project.run("main", Ci::green().job(Job::new("test").status("failed")));
    rig.project.run("main", Ci::green().source("security_orchestration_policy"));
    rig.expect_no_ask(&request);
    rig.project.run("main", Ci::green().source("web"));
    rig.project.run("main", Ci::red().source("container_registry_push"));
    rig.expect(&request, "merged");
}

#[test]
fn a_check_whose_cause_is_gone_is_run_again_once_and_wakes_the_gate() {
    let rig = Rig::new();
    rig.project.set_charter(&tight_charter());
    let ci = Ci::green().job(failed_check()).job(Job::new("charter-wake"));
    let request = rig.project.change().ci(ci).open();
    rig.expect_breach(&request, "budget-lines");

    rig.project.set_charter(CHARTER);
    rig.expect(&request, "waiting");
    let pipeline = request.pipeline();
    for name in ["charter-check", "charter-wake"] {
        assert_eq!(pipeline.job(name).job.status, "pending");
    }
    pipeline.set_job("charter-check", "failed");
    rig.expect(&request, "escalated");
    assert_eq!(rig.gitlab.count("POST */retry"), 2);
}

#[test]
fn no_strangers_job_is_run_again_without_an_owners_word() {
    let rig = Rig::new();
    let request = rig.project.change().ci(Ci::green().job(failed_check()).by(DEVELOPER)).open();
    rig.expect(&request, "escalated");
    assert_eq!(rig.gitlab.count("POST */retry"), 0);
}

#[test]
fn a_second_acceptance_gets_its_own_retry() {
    let rig = Rig::new();
    let request = rig.breaching().ci(Ci::green().job(failed_check())).open();
    for retries in 1..=2 {
        request.add_session(Session::finished(100));
        rig.expect(&request, "escalated");
        request.comment(OWNER, &acceptance(&request));
        rig.expect(&request, "waiting");
        assert_eq!(rig.gitlab.count("POST */retry"), retries);
        request.pipeline().set_job("charter-check", "failed");
    }
}

#[test]
fn the_check_honours_an_acceptance_of_what_only_the_gate_can_see() {
    let rig = Rig::new();
    let scanner = Job::new("semgrep-sast").allow_failure().status("failed");
    let request = rig.project.change().ci(Ci::green().job(scanner).job(failed_check())).open();
    rig.expect_breach(&request, "evidence-missing");
    request.comment(OWNER, &acceptance(&request));

    let checkout = rig.project.checkout(&request.source_branch());
    checkout.write("junit.xml", Junit::passing(40).to_string());
    charter(checkout.path())
        .env("CI_API_V4_URL", rig.gitlab.api_url())
        .env("CI_JOB_TOKEN", rig.project.job_token())
        .env("CI_MERGE_REQUEST_PROJECT_ID", rig.project.id.to_string())
        .env("CI_MERGE_REQUEST_IID", request.iid.to_string())
        .run(&["check", "--defer", "spend", "--report", "junit.xml"])
        .exits(0);
}

#[test]
fn an_owner_is_told_that_a_touched_line_does_not_count() {
    let rig = Rig::new();
    let request = rig.breaching().open();
    rig.sweep();
    let line = acceptance(&request);
    request.edit_comment(request.comment(OWNER, &line).unwrap(), OWNER, &format!("{line}!"));
    rig.sweep();
    let note = request.notes_by(GATE).remove(0).body;
    assert!(note.contains("The line by `ada` does not count"), "{note}");
}

#[test]
fn a_day_of_waiting_calls_the_owners_to_an_agents_request() {
    const DAY: Duration = Duration::from_secs(25 * 60 * 60);
    let rig = Rig::new();
    let blocked = || Ci::green().job(Job::new("sign-off").status("pending"));
    rig.gitlab.rewind(DAY);
    let stuck = [
        (rig.project.change().ci(blocked()).open(), "`sign-off`"),
        (rig.project.change().session(Session::finished(1).status("input_required")).open(), "Duo"),
    ];
    rig.gitlab.bot("other-bot", Role::Developer);
    let strangers = rig.project.change().by("other-bot").ci(blocked()).open();
    rig.gitlab.advance(DAY);
    let fresh = rig.project.change().ci(blocked()).open();

    rig.sweep();
    for (request, cause) in stuck {
        let note = request.notes_by(GATE).remove(0).body;
        assert!(note.contains("@ada") && note.contains(cause) && note.contains("a day"), "{note}");
    }
    assert!(strangers.notes().is_empty() && fresh.topic().notified.is_empty());
    rig.gitlab.take_requests();
    rig.sweep();
    assert_eq!(rig.gitlab.writes(), [""; 0]);
}
