//! What landed, under which charter, and by whose hand.

use std::time::Duration;

use charter_testkit::{
    CHARTER, Ci, Commit, GATE, Job, MEDIC, MergeMethod, MergeRequest, Merged, OWNER, Response,
    Session,
};
use serde_json::json;

use super::{Shop, note, stage};

pub fn accept(shop: &Shop, request: &MergeRequest, reason: &str) -> u64 {
    let report = shop.gate(request);
    assert_eq!(report["action"], "escalated");
    let digest = report["verdict"]["change"]["digest"].as_str().unwrap();
    request.comment(OWNER, &format!("charter accept {digest} {reason}")).unwrap()
}

#[test]
fn every_way_to_merge_gives_the_requests_own_change() {
    use MergeMethod::{FastForward, MergeCommit};
    for (method, squash) in
        [(MergeCommit, false), (MergeCommit, true), (FastForward, false), (FastForward, true)]
    {
        let shop = Shop::new();
        shop.project.settings(|settings| settings.merge_method = method);
        let request = shop.project.change().open();
        request.push(Commit::new("docs: explain").file("docs/cart.md", "Discounts\n"));
        request.run(Ci::green());
        request.edit(|record| record.squash = squash);
        if method == MergeCommit {
            shop.project.commit("main", Commit::new("other").file("infra/main.tf", "x\n"));
        }
        shop.gate(&request);
        shop.project.set_charter(&CHARTER.replace("files: 12", "files: 1"));

        let receipt = shop.job(
            "receipt",
            &["--commit", &request.landed().unwrap(), "--ledger", "ledger", "--format", "json"],
        );
        let receipt = receipt.exits(0).json();
        let verdict = &receipt["verdict"];
        assert_eq!(
            (&verdict["change"]["files"], &verdict["actor"]),
            (&json!(3), &json!("agent")),
            "{method:?} {squash}"
        );
        assert_eq!(
            (&verdict["outcome"], &receipt["run"]["merge"]["by"]),
            (&json!("pass"), &json!("gate"))
        );
        assert_eq!(receipt["run"]["remarks"], json!([]));
        let clone = shop.project.checkout("main");
        let verified = shop.verify(&request, &["--repo", clone.path().to_str().unwrap()]);
        assert!(verified.exits(0).stdout.contains("repository  passed"), "{verified:?}");
    }
}

#[test]
fn the_copy_that_gitlab_rebased_is_the_commit_that_landed() {
    let shop = Shop::new();
    let request = shop.project.change().open();
    request.push(Commit::new("docs: explain").file("docs/cart.md", "Discounts\n"));
    request.run(Ci::green());
    let before = shop.project.commit("main", Commit::new("other").file("infra/main.tf", "x\n"));
    let repo = shop.project.checkout("main");
    repo.git(&["cherry-pick", &format!("..origin/{}", request.source_branch())]);
    let copy = shop.project.push_from(&repo, "main");
    request.edit(|record| {
        let (user, at) = (GATE.into(), record.topic.updated_at);
        record.topic.state = "merged";
        record.merged =
            Some(Merged { user, at, automatic: true, merge_commit: None, squash_commit: None });
    });
    // GitLab finds the request by the copy, but has no field that names it.
    let listed = json!([{
        "iid": request.iid, "project_id": shop.project.id, "title": "", "web_url": "",
        "state": "merged", "draft": false, "labels": [], "source_branch": "a", "sha": request.sha(),
        "target_branch": "main", "merge_when_pipeline_succeeds": false,
        "created_at": "2026-01-01T00:00:00Z", "updated_at": "2026-01-01T00:00:00Z",
    }]);
    let route = format!("GET */commits/{copy}/merge_requests");
    shop.gitlab.on(&route).always().answer(Response::json(200, &listed));
    shop.project.run("main", super::delivery());
    shop.project.release("v1.0.0", "main");
    // Another commit of the same author and subject is no copy of this request's.
    repo.write("docs/more.md", "More\n").git(&["add", "docs"]);
    repo.git(&["commit", "--quiet", "--reuse-message", &copy]);
    shop.project.push_from(&repo, "main");

    let run = shop.job("receipt", &["--commit", &copy, "--ledger", "ledger", "--format", "json"]);
    let receipt = run.exits(0).json();
    assert_eq!(receipt["run"]["merge"]["commit"], copy);
    let verdict = &receipt["verdict"];
    assert_eq!((&verdict["target"], &verdict["head"]), (&json!(before), &json!(copy)));
    assert_eq!(verdict["change"]["files"], 3);
    assert_eq!(stage(&receipt, "release"), "passed: released `v1.0.0`");
    assert!(stage(&receipt, "monitor").starts_with("passed"));
    assert_eq!(shop.sweep("receipt", &[])[0]["reason"], "Nothing has changed since its receipt");
    shop.verify(&request, &["--repo", &shop.project.git_dir()]).exits(0);
}

#[test]
fn a_long_job_before_the_merge_is_not_taken_for_later_work() {
    let shop = Shop::new();
    let ci = Ci::green().job(Job::new("charter-wake")).job(Job::new("e2e").seconds(9e6));
    let request = shop.project.change().ci(ci).open();
    request.merge(OWNER);
    let receipt = shop.receipt(&request);
    assert_eq!(stage(&receipt, "govern"), "failed: outside the charter: `budget-carbon`");
    let wake = request.pipeline().job("charter-wake").id;
    assert_eq!(receipt["run"]["merge"]["later"]["job_ids"], json!([wake]));
    shop.verify(&request, &[]).exits(0);
}

#[test]
fn a_commit_that_no_request_landed_is_an_error() {
    let shop = Shop::new();
    let run = shop.job("receipt", &["--commit", &shop.project.tip("main")]);
    assert!(run.exits(2).stderr.contains("no merged merge request landed"), "{run:?}");
}

#[test]
fn a_change_is_not_judged_by_the_charter_that_it_brings() {
    let shop = Shop::new();
    let request = shop.project.change().file("CHARTER.yml", "version: 1\nmode: observe\n").open();
    shop.gate(&request);
    request.merge(OWNER);
    let receipt = shop.receipt(&request);
    assert!(stage(&receipt, "govern").starts_with("failed: outside the charter: `protected-path`"));
    assert!(note(&request).contains("❌ Merged by ada, outside the charter"));
    assert_eq!(shop.record(&request)["charter"]["text"], CHARTER);
}

#[test]
fn it_records_who_accepted_and_why_even_once_the_note_is_gone() {
    let shop = Shop::new();
    let request = shop.project.change().file("other/notes.txt", "x\n").open();
    let said = accept(&shop, &request, "agreed with the platform team");
    assert_eq!(shop.gate(&request)["action"], "merged");
    shop.receipt(&request);
    request.delete_comment(said);
    let run = &shop.receipt(&request)["run"];
    assert_eq!(run["merge"]["accepted"]["by"], OWNER);
    assert_eq!(run["escalated_for"], json!(["outside-allowed"]));
    let note = note(&request);
    assert!(note.contains("Merged by the gate, after ada accepted a breach"), "{note}");
    assert!(note.contains("Accepted by `ada`: agreed with the platform team"), "{note}");
    shop.verify(&request, &[]).exits(0);
}

#[test]
fn it_reports_a_charter_that_was_tightened_after_the_gate_asked() {
    let shop = Shop::new();
    let request = shop.project.change().ci(Ci::waking()).open();
    assert_eq!(shop.gate(&request)["action"], "armed");
    shop.project.set_charter(&CHARTER.replace("files: 12", "files: 1"));
    request.pipeline().finish();
    let receipt = shop.receipt(&request);
    assert_eq!(stage(&receipt, "govern"), "failed: outside the charter: `budget-files`");
    assert!(note(&request).contains("The charter changed after the gate asked to merge it"));
}

#[test]
fn it_reports_a_merge_under_a_charter_that_was_deleted_meanwhile() {
    let shop = Shop::new();
    let request = shop.project.change().ci(Ci::waking()).open();
    shop.gate(&request);
    shop.project.commit("main", Commit::new("drop it").delete("CHARTER.yml"));
    request.pipeline().finish();
    shop.sweep("receipt", &[]);
    assert!(note(&request).contains("its last valid version applies"));
    shop.verify(&request, &["--repo", &shop.project.git_dir()]).exits(0);
}

#[test]
fn it_reports_a_merge_into_another_target() {
    let shop = Shop::new();
    shop.project.commit(
        "stable",
        Commit::new("own rules").file("CHARTER.yml", "version: 1\nmode: observe\n"),
    );
    let request = shop.project.change().ci(Ci::waking()).open();
    shop.gate(&request);
    request.retarget("stable");
    request.merge(GATE);
    for _ in 0..2 {
        let receipt = shop.receipt(&request);
        assert_eq!(
            stage(&receipt, "govern"),
            "failed: merged into a branch that the charter does not list"
        );
        assert_eq!(
            receipt["run"]["remarks"],
            json!(["The gate asked to merge it into `main`, and it was merged into `stable`"])
        );
    }
}

#[test]
fn work_after_the_merge_is_counted_and_breaks_no_acceptance() {
    let shop = Shop::with_charter(
        &CHARTER.replace("credits: 25", "credits: 4").replace("usd: 25", "usd: 6"),
    );
    let request = shop.project.change().open();
    accept(&shop, &request, "one credit over");
    shop.gate(&request);
    let before = shop.receipt(&request)["verdict"]["carbon"]["g"].as_f64().unwrap();
    shop.gitlab.advance(Duration::from_secs(60));
    shop.project.run("main", Ci::of([Job::new("build").seconds(3600.0)]));
    assert!(shop.receipt(&request)["verdict"]["carbon"]["g"].as_f64().unwrap() > before);

    let session = request.add_session(Session::running(0));
    assert_eq!(shop.receipt(&request)["verdict"]["spend"]["credits"], "5");
    session.finish(16);
    let receipt = shop.receipt(&request);
    assert_eq!(receipt["verdict"]["spend"]["credits"], "10");
    assert_eq!(stage(&receipt, "govern"), "passed: `budget-credits` accepted by `ada`");
    assert_eq!(
        receipt["run"]["remarks"],
        json!(["Work after the merge took it over its `usd` budget"])
    );
    shop.verify(&request, &[]).exits(0);
}

#[test]
fn prices_are_those_of_the_day_of_the_merge() {
    let shop = Shop::new();
    let request = shop.project.change().open();
    shop.gitlab.advance(Duration::from_secs(5 * 86_400));
    request.merge(OWNER);
    shop.receipt(&request);
    let record = shop.record(&request);
    assert_eq!(
        record["facts"]["spend"]["run"]["date"],
        record["run"]["ended_at"].as_str().unwrap()[..10]
    );
}

#[test]
fn an_open_request_gets_the_table_so_far_with_its_repairs() {
    let shop = Shop::under("flows: {medic: {}}\nrepair: {flow: medic}\n");
    shop.project.enable_flow("Medic", MEDIC);
    let request = shop.project.change().ci(Ci::red()).open();
    assert_eq!(shop.gate(&request)["action"], "repairing");
    let receipt = shop.receipt(&request);
    assert_eq!(stage(&receipt, "verify"), "failed: 2 of 40 tests failed");
    assert_eq!(stage(&receipt, "release"), "no_evidence: not merged yet");
    assert!(note(&request).contains("Repairs after a failed pipeline: [attempt 1]("));
    assert!(!shop.path(&request).exists());
}

#[test]
fn an_unfinished_pipeline_is_no_breach() {
    let shop = Shop::new();
    let request = shop.project.change().ci(Ci::of([Job::new("test").status("running")])).open();
    let receipt = shop.receipt(&request);
    assert_eq!(stage(&receipt, "govern"), "running: not all of its work has finished");
    assert!(!note(&request).contains('❌'));
}
