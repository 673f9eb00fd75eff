//! A receipt tells of the merge as it was, whatever happens afterwards.

use std::time::Duration;

use charter_testkit::{BUILDER, CHARTER, Ci, Commit, DEVELOPER, Job, Junit, MergeRequest, OWNER};
use serde_json::{Value, json};

use super::merges::accept;
use super::{Shop, note, stage};

const SOUND: &str = "passed: inside the charter";

fn failing() -> Job {
    Job::tests(Junit::passing(38).failing(2)).status("failed")
}

fn later(receipt: &Value) -> &Value {
    &receipt["run"]["merge"]["later"]["jobs"]
}

#[test]
fn a_retry_or_a_new_pipeline_clears_no_merge() {
    for (has_record, is_retry) in [(true, true), (false, true), (false, false)] {
        let shop = Shop::new();
        let ci = Ci::green().without("test").job(failing().allow_failure());
        let request = shop.project.change().ci(ci).open();
        request.merge(OWNER);
        if has_record {
            shop.receipt(&request);
        }
        if is_retry {
            request.pipeline().add_job(Job::tests(Junit::passing(40)));
        } else {
            request.run(Ci::green());
        }
        shop.project.run("main", Ci::of([Job::new("deploy")]));
        let receipt = &shop.sweep("receipt", &[])[0];
        assert_eq!(receipt["run"]["merge"]["outcome"], "escalate");
        assert_eq!(stage(receipt, "verify"), "failed: 2 of 40 tests failed");
        assert_eq!(stage(receipt, "configure"), "passed: `deploy` passed");
    }
}

#[test]
fn later_jobs_are_paid_for_and_blame_no_merge() {
    let shop = Shop::new();
    let ci = Ci::green().child("more", Ci::of([Job::new("migrate")]));
    let request = shop.project.change().ci(ci).open();
    assert_eq!(shop.gate(&request)["action"], "merged");
    let pipeline = request.pipeline();
    pipeline.add_job(failing().seconds(9e6));
    pipeline.child("more").add_job(Job::new("migrate").status("failed"));
    for jobs in [2, 3] {
        let receipt = shop.receipt(&request);
        assert_eq!((&*stage(&receipt, "govern"), later(&receipt)), (SOUND, &json!(jobs)));
        assert_eq!(stage(&receipt, "verify"), "passed: 40 tests passed");
        let over = "Work after the merge took it over its `carbon_g` budget";
        assert_eq!(receipt["run"]["remarks"], json!([over]));
        shop.verify(&request, &[]).exits(0);
        request.run(Ci::of([failing()]).by(DEVELOPER));
    }
}

#[test]
fn a_job_that_first_ran_after_the_merge_proves_nothing() {
    let shop = Shop::new();
    let request = shop.project.change().ci(Ci::green().without("test")).open();
    request.merge(OWNER);
    request.pipeline().add_job(Job::tests(Junit::passing(40)));
    assert!(stage(&shop.receipt(&request), "verify").starts_with("no_evidence"));
}

#[test]
fn a_merge_over_a_failed_pipeline_fails_govern_even_after_a_retry() {
    let red = || Ci::of([Job::new("migrate").status("failed")]);
    let shop = Shop::new();
    let own =
        shop.project.change().ci(Ci::green().job(Job::new("migrate").status("failed"))).open();
    let parent = shop.project.change().ci(Ci::green().child("more", red())).open();
    let twin = shop.project.change().ci(red().on_branch()).open();
    let on_branch = twin.pipeline();
    twin.run(Ci::green());
    let child = parent.pipeline().child("more");
    for (request, failed) in [(&own, own.pipeline()), (&parent, child), (&twin, on_branch)] {
        assert_eq!(shop.gate(request)["action"], "escalated");
        request.merge(OWNER);
        failed.add_job(Job::new("migrate"));
        let receipt = shop.receipt(request);
        assert_eq!(stage(&receipt, "govern"), "failed: merged although `migrate` did not pass");
        assert!(note(request).contains("❌ Merged by ada, but Govern failed"), "{}", note(request));
        shop.verify(request, &[]).exits(0);
    }
}

#[test]
fn what_may_fail_is_not_held_against_the_merge() {
    let shop = Shop::new();
    let child = Ci::of([Job::new("migrate").status("failed")]).optional();
    let ci = Ci::green().child("more", child).job(Job::new("charter-check").status("failed"));
    let request = shop.project.change().ci(ci).open();
    request.merge(OWNER);
    assert_eq!(stage(&shop.receipt(&request), "govern"), SOUND);
}

#[test]
fn a_failure_in_another_project_counts_as_it_was_before_the_merge() {
    for (before, after, govern) in [
        ("success", "failed", SOUND),
        ("failed", "success", "failed: merged although `more` did not pass"),
    ] {
        let shop = Shop::new();
        let other = shop.gitlab.project_with("acme/other", &[]);
        let child = Ci::of([Job::new("migrate").status(before)]).in_project(other.id);
        let request = shop.project.change().ci(Ci::green().child("more", child)).open();
        request.merge(OWNER);
        shop.receipt(&request);
        request.pipeline().child("more").add_job(Job::new("migrate").status(after));
        assert_eq!(stage(&shop.receipt(&request), "govern"), govern);
    }
}

fn react(request: &MergeRequest, comment: u64) {
    request.edit(|record| {
        let note = record.topic.notes.iter_mut().find(|note| note.id == comment).unwrap();
        note.updated_at += Duration::from_secs(3_600);
    });
}

#[test]
fn a_reaction_after_the_merge_keeps_the_acceptance_and_an_edit_voids_it() {
    for (added, outcome) in [("", "accepted"), (" and more", "escalate")] {
        let shop = Shop::new();
        let request = shop.project.change().file("infra/main.tf", "x\n").open();
        let said = accept(&shop, &request, "agreed with @ops in #12");
        assert_eq!(shop.gate(&request)["action"], "merged");
        request.edit_comment(said, OWNER, &(request.notes_by(OWNER)[0].body.clone() + added));
        react(&request, said);
        assert_eq!(shop.receipt(&request)["run"]["merge"]["outcome"], outcome);
    }
}

#[test]
fn a_comment_that_becomes_an_acceptance_after_the_merge_is_none() {
    let shop = Shop::new();
    let request = shop.project.change().file("infra/main.tf", "x\n").open();
    let digest = shop.gate(&request)["verdict"]["change"]["digest"].as_str().unwrap().to_owned();
    let said = request.comment(OWNER, "Looking").unwrap();
    request.merge(OWNER);
    request.edit_comment(said, OWNER, &format!("charter accept {digest} fine"));
    assert_eq!(shop.receipt(&request)["run"]["merge"]["outcome"], "escalate");
}

#[test]
fn an_acceptance_is_not_edited_to_fit_a_commit_that_the_gate_never_saw() {
    for (is_pushed_to, outcome) in [(false, "accepted"), (true, "escalate")] {
        let shop = Shop::new();
        let ci = || Ci::green().job(Job::new("migrate").status("failed"));
        let request = shop.project.change().file("infra/main.tf", "x\n").ci(ci()).open();
        let said = accept(&shop, &request, "fine");
        assert_eq!(shop.gate(&request)["verdict"]["outcome"], "accepted");
        if is_pushed_to {
            request.push(Commit::new("feat: more").file("infra/main.tf", "y\n"));
            request.run(ci());
        }
        request.merge(OWNER);
        let judge = || shop.on("receipt", &request, &["--dry-run"]).json()["verdict"].clone();
        let digest = judge()["change"]["digest"].as_str().unwrap().to_owned();
        request.edit_comment(said, OWNER, &format!("charter accept {digest} fine"));
        react(&request, said);
        assert_eq!(judge()["outcome"], outcome);
    }
}

#[test]
fn a_merged_result_that_is_gone_stands_for_the_commit_that_it_tested() {
    for (is_stale, actor, outcome) in [(false, "agent", "pass"), (true, "unknown", "escalate")] {
        let shop = Shop::new();
        let request = shop.project.change().ci(Ci::green().merged_result()).open();
        let result = request.pipeline().sha();
        if is_stale {
            request.push(Commit::new("docs: explain").file("docs/cart.md", "Discounts\n"));
        }
        request.merge(OWNER);
        shop.gitlab.on(&format!("GET */commits/{result}")).always().fail(404);
        let verdict = &shop.receipt(&request)["verdict"];
        assert_eq!((&verdict["actor"], &verdict["outcome"]), (&json!(actor), &json!(outcome)));
    }
}

#[test]
fn a_sweep_records_what_a_single_receipt_would() {
    let shop = Shop::new();
    let commit = |by: &str, path: &str| {
        let commit = Commit::new("feat: more").by(by).file(path, "a = 1\n");
        commit.emails("bob@example.com", "bob@example.com")
    };
    shop.project.commit("work", commit(BUILDER, "infra/main.tf"));
    shop.project.commit("work", commit(DEVELOPER, "app/b.py"));
    let mixed = shop.project.change().branch("work").human().open();
    let agents = shop.project.change().open();
    mixed.merge(OWNER);
    agents.merge(OWNER);
    // Neither today's charter nor the lack of one has a say in those merges.
    shop.project.set_charter(&CHARTER.replace(BUILDER, "another"));
    shop.project.commit("main", Commit::new("drop it").delete("CHARTER.yml"));
    let swept = shop.sweep("receipt", &[]);
    for (swept, request, outcome) in [(&swept[0], &mixed, "escalate"), (&swept[1], &agents, "pass")]
    {
        assert_eq!(shop.record(request)["run"]["merge"]["outcome"], outcome);
        assert_eq!(swept["verdict"], shop.on("receipt", request, &["--dry-run"]).json()["verdict"]);
    }
}
