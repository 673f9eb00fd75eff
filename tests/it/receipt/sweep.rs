//! `receipt --all`

use std::time::Duration;

use charter_testkit::{Ci, GATE, Job, OWNER};
use serde_json::Value;

use super::{Shop, note, stage};
use crate::support::charter;

fn audited(results: &[Value]) -> Vec<u64> {
    results.iter().filter(|it| !it["run"].is_null()).map(|it| it["mr"].as_u64().unwrap()).collect()
}

#[test]
fn it_records_agents_runs_that_have_ended_and_leaves_people_alone() {
    let shop = Shop::new();
    let merged = shop.merged();
    let [closed, open] = [(); 2].map(|()| shop.project.change().open());
    closed.close();
    let human = shop.project.change().human().open();
    human.merge(OWNER);
    assert_eq!(audited(&shop.sweep("receipt", &[])), [1, 2]);
    assert_eq!(shop.record(&merged)["run"]["ending"], "merged");
    assert_eq!(shop.record(&closed)["run"]["ending"], "abandoned");
    assert!(note(&closed).contains("➖ Closed without a merge"), "{}", note(&closed));

    assert_eq!(shop.receipt(&human)["verdict"]["actor"], "human");
    for request in [&open, &human] {
        assert!(!shop.path(request).exists() && request.issue().notes_by(GATE).is_empty());
    }
}

#[test]
fn an_unchanged_receipt_costs_two_requests() {
    let shop = Shop::new();
    let cost = || {
        shop.sweep("receipt", &[]);
        shop.gitlab.take_requests();
        assert_eq!(audited(&shop.sweep("receipt", &[])), [0; 0]);
        shop.gitlab.take_requests().iter().filter(|it| it.request.path.contains("/api/")).count()
    };
    shop.merged();
    let of_one = cost();
    let last = [(); 3].map(|()| shop.merged())[2].clone();
    assert_eq!(cost(), of_one + 3 * 2);

    shop.project.deploy("main", "production", "failed");
    assert_eq!(audited(&shop.sweep("receipt", &[])), [4]);
    assert!(note(&last).contains("Configure failed"));
}

#[test]
fn a_running_record_is_followed_however_old_it_is() {
    let shop = Shop::new();
    shop.merged();
    let request = shop.merged();
    let pipeline = shop.project.run("main", Ci::of([Job::new("deploy").status("running")]));
    shop.sweep("receipt", &[]);
    pipeline.finish();
    // No request is listed as recent.
    let none = charter_testkit::Response::json(200, &serde_json::json!([]));
    shop.gitlab.on("GET */merge_requests").always().answer(none);
    let results = shop.sweep("receipt", &[]);
    assert_eq!((results.len(), &results[0]["mr"]), (1, &request.iid.into()));
    assert_eq!(stage(&results[0], "configure"), "passed: `deploy` passed");
    assert!(shop.sweep("receipt", &[]).is_empty());
}

#[test]
fn since_says_how_far_back_to_look() {
    let shop = Shop::new();
    let request = shop.merged();
    request.edit(|record| record.merged.as_mut().unwrap().at -= Duration::from_secs(10 * 86_400));
    assert!(shop.sweep("receipt", &[]).is_empty());
    assert_eq!(audited(&shop.sweep("receipt", &["--since", "30d"])), [1]);
    assert_eq!(shop.sweep("receipt", &["--since", "500000y"]).len(), 1);
}

#[test]
fn shards_share_the_listed_projects_and_one_bad_request_stops_no_other() {
    let shop = Shop::new();
    let requests = [(); 4].map(|()| shop.merged());
    let bare = shop.gitlab.project_with("acme/bare", &[]).change().open();
    bare.merge(OWNER);
    std::fs::write(shop.dir.path().join("projects.txt"), "acme/*\n").unwrap();
    shop.gitlab.on("GET */merge_requests/1/closes_issues").always().fail(400);
    let codes = ["1", "2"].map(|index| {
        let mut job = charter(&shop.dir).env("CI_NODE_INDEX", index).env("CI_NODE_TOTAL", "2");
        job.command.envs(shop.gitlab.env());
        let run =
            job.run(&["receipt", "--all", "--projects", "projects.txt", "--ledger", "ledger"]);
        (run.code.unwrap(), run.stdout.matches("Merged automatically").count())
    });
    assert!(codes.contains(&(2, 1)) && codes.contains(&(0, 2)), "{codes:?}");
    assert_eq!(requests.map(|request| shop.path(&request).exists()), [false, true, true, true]);
    assert!(bare.notes().is_empty() && bare.issue().notes().is_empty());
}

#[test]
fn a_project_with_no_charter_gets_nothing() {
    let shop = Shop::new();
    shop.project.commit("main", charter_testkit::Commit::new("drop it").delete("CHARTER.yml"));
    let request = shop.project.change().open();
    assert!(shop.receipt(&request)["run"].is_null());
    request.merge(OWNER);
    assert!(shop.receipt(&request)["run"].is_null());
    assert_eq!(shop.gitlab.writes(), [""; 0]);
    assert!(!shop.dir.path().join("ledger").exists());
}

#[test]
fn an_agents_push_under_a_persons_name_gets_a_receipt() {
    let shop = Shop::new();
    let commit = charter_testkit::Commit::new("feat: more").by(charter_testkit::BUILDER);
    let disguised = commit.file("app/a.py", "a = 1\n").emails("bob@example.com", "bob@example.com");
    shop.project.commit("work", disguised);
    let request = shop.project.change().branch("work").human().open();
    request.merge(charter_testkit::OWNER);
    assert_eq!(shop.sweep("receipt", &[])[0]["verdict"]["actor"], "unknown");
}
