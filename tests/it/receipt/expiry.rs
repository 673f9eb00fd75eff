//! Artifacts and checkpoints expire, and no false alarm follows.

use charter::ledger::Ledger;
use charter_testkit::{Ci, Job, Junit, MergeRequest, OWNER};

use super::{Shop, note, stage, states};

pub fn expire(request: &MergeRequest) {
    for job in request.pipeline().jobs() {
        request.pipeline().edit_job(&job.job.name, |job| job.expired = true);
    }
    for session in request.sessions() {
        session.edit(|record| record.session = record.session.clone().archived());
    }
}

#[test]
fn the_record_supplies_what_has_expired_and_later_stages_still_arrive() {
    let shop = Shop::new();
    let oddly_named = Ci::green().without("test").job(Job::tests(Junit::passing(40)).named("qa"));
    let request = shop.project.change().ci(oddly_named).open();
    shop.gate(&request);
    shop.receipt(&request);
    let good = (note(&request), shop.record(&request));
    expire(&request);
    shop.receipt(&request);
    assert_eq!((note(&request), shop.record(&request)), good);

    shop.project.release("v1.0.0", "main");
    let receipt = shop.receipt(&request);
    assert_eq!(stage(&receipt, "release"), "passed: released `v1.0.0`");
    assert_eq!(receipt["verdict"], good.1["verdict"]);
    shop.verify(&request, &[]).exits(0);
}

#[test]
fn losing_access_to_duo_changes_no_record() {
    let shop = Shop::new();
    let request = shop.merged();
    let good = shop.receipt(&request)["verdict"].clone();
    shop.gitlab.on("POST */graphql").always().fail(403);
    assert_eq!(shop.receipt(&request)["verdict"], good);
}

#[test]
fn without_a_ledger_the_earlier_note_stands() {
    let shop = Shop::new();
    let request = shop.merged();
    shop.on("receipt", &request, &[]).exits(0);
    let good = note(&request);
    expire(&request);
    assert!(shop.receipt(&request)["reason"].as_str().unwrap().contains("has expired"));
    assert_eq!(note(&request), good);
    assert!(!shop.path(&request).exists());
}

#[test]
fn a_first_receipt_that_comes_too_late_neither_ticks_nor_accuses() {
    let shop = Shop::new();
    let request = shop.merged();
    expire(&request);
    let receipt = shop.receipt(&request);
    let states = states(&receipt);
    assert_eq!([states[2], states[3], states[8]], ["no_evidence"; 3]);
    assert!(note(&request).contains("❔ Merged automatically, with evidence missing"));
}

#[test]
fn an_escalated_run_keeps_its_cost_when_it_is_closed_long_after() {
    let shop = Shop::new();
    let request = shop.project.change().file("other/notes.txt", "x\n").open();
    shop.gate(&request);
    expire(&request);
    shop.gate(&request);
    request.close();
    let receipt = shop.receipt(&request);
    assert_eq!(receipt["verdict"]["spend"]["credits"], "5");
    assert_eq!(stage(&receipt, "govern"), "failed: outside the charter: `outside-allowed`");
}

#[test]
fn an_old_report_does_not_cover_for_a_new_pipeline() {
    let shop = Shop::new();
    let request = shop.project.change().file("other/notes.txt", "x\n").open();
    shop.gate(&request);
    request.run(Ci::green().without("semgrep-sast"));
    shop.gate(&request);
    request.merge(OWNER);
    assert!(stage(&shop.receipt(&request), "secure").starts_with("no_evidence"));
}

#[test]
fn an_acceptance_of_what_had_expired_holds_on_the_receipt() {
    let shop = Shop::new();
    let request = shop.project.change().file("other/notes.txt", "x\n").open();
    shop.gate(&request);
    expire(&request);
    super::merges::accept(&shop, &request, "the reports were green last month");
    assert_eq!(shop.gate(&request)["action"], "merged");
    for _ in 0..2 {
        assert_eq!(shop.receipt(&request)["run"]["merge"]["outcome"], "accepted");
    }
}

#[test]
fn what_was_read_stands_against_any_loss_and_yields_only_to_a_fuller_reading() {
    let shop = Shop::new();
    let extra = |text: &str| Ci::green().job(Job::new("extra").report("junit", "extra.xml", text));
    let request =
        shop.project.change().ci(extra("<testsuite><testcase name='a'/></testsuite>")).open();
    shop.gate(&request);
    let good = shop.receipt(&request)["verdict"].clone();
    let ledger = Ledger::at(shop.dir.path().join("ledger"));
    let honest = ledger.record(ledger.ids().unwrap()[0]).unwrap().unwrap();

    // An earlier reading lacked a report, which can be read today.
    let mut poorer = honest.clone();
    poorer.facts.evidence.as_mut().unwrap().reports.pop();
    ledger.store(&poorer).unwrap();
    shop.project.release("v1.0.0", "main");
    assert_eq!(shop.receipt(&request)["verdict"], good);

    // As many reports as the record has, and one input that cannot be read.
    let mut earlier = honest;
    earlier.facts.evidence.as_mut().unwrap().reports.retain(|it| !it.source.contains("extra"));
    ledger.store(&earlier).unwrap();
    let broken = Job::new("extra").report("junit", "extra.xml", "<testsuite><testcase");
    request.pipeline().edit_job("extra", |job| *job = broken);
    assert_eq!(shop.receipt(&request)["verdict"]["outcome"], "pass");
}

#[test]
fn a_job_that_only_the_branch_pipeline_runs_is_part_of_the_receipt() {
    let shop = Shop::new();
    let request = shop.project.change().ci(Ci::green().on_branch()).open();
    let on_branch = request.pipeline();
    request.run(Ci::green().without("test"));
    request.merge(OWNER);
    let tested_by = shop.receipt(&request)["run"]["tested_by"].clone();
    assert!(
        tested_by.as_array().unwrap().contains(&on_branch.job("test").id.into()),
        "{tested_by}"
    );
}
