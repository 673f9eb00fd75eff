//! The folder of records, and the gate's part in it.

use std::{fs, thread};

use charter::forge::Number;
use charter::ledger::{Ending, Ledger, Stored};
use charter_testkit::OWNER;
use serde_json::json;

use super::{Shop, stage};

fn api_requests(shop: &Shop) -> usize {
    shop.gitlab.take_requests().iter().filter(|it| it.request.path.contains("/api/")).count()
}

#[test]
fn the_gate_records_an_escalation_once() {
    let shop = Shop::new();
    let request = shop.project.change().file("other/notes.txt", "x\n").open();
    shop.on("gate", &request, &["--ledger", "ledger", "--dry-run"]).exits(1);
    assert!(!shop.path(&request).exists());
    shop.gate(&request);
    let first = shop.record(&request);
    assert_eq!(
        (&first["run"]["ending"], &first["run"]["escalated_for"]),
        (&json!("escalated"), &json!(["outside-allowed"]))
    );
    shop.gate(&request);
    shop.receipt(&request);
    shop.sweep("gate", &[]);
    assert_eq!(shop.record(&request), first);
    shop.verify(&request, &["--repo", &shop.project.git_dir()]).exits(0);
}

#[test]
fn a_sweep_makes_up_for_a_record_that_was_lost() {
    let shop = Shop::new();
    let request = shop.project.change().file("other/notes.txt", "x\n").open();
    shop.on("gate", &request, &[]).exits(1);
    assert!(!shop.sweep("gate", &[])[0]["verdict"].is_null());
    assert!(shop.path(&request).exists());
    assert!(shop.sweep("gate", &[])[0]["verdict"].is_null());
}

#[test]
fn observe_mode_records_cheaply_and_never_comments() {
    let shop = Shop::under(
        "mode: observe\nflows: {chronicler: {consumer_id: 1}}\nchronicle: {flow: chronicler}\n",
    );
    let cost = || {
        shop.sweep("gate", &[]);
        api_requests(&shop);
        shop.sweep("gate", &[]);
        assert_eq!(shop.gitlab.writes(), [""; 0]);
        api_requests(&shop)
    };
    let fine = shop.project.change().open();
    let of_one = cost();
    let wide = shop.project.change().file("other/notes.txt", "x\n").open();
    assert_eq!(cost(), of_one + 2);
    assert_eq!(shop.record(&fine)["run"]["ending"], "observed");

    wide.merge(OWNER);
    assert_eq!(
        stage(&shop.receipt(&wide), "govern"),
        "failed: would have been escalated: `outside-allowed`"
    );
    assert_eq!(shop.record(&wide)["run"]["ending"], "merged");
    assert!(wide.notes().is_empty() && wide.issue().notes().is_empty());
}

#[test]
fn writers_at_once_lose_no_record_and_never_undo_a_merge() {
    let shop = Shop::new();
    shop.receipt(&shop.merged());
    let ledger = Ledger::at(shop.dir.path().join("ledger"));
    let merged = ledger.record(ledger.ids().unwrap()[0]).unwrap().unwrap();
    thread::scope(|scope| {
        for ending in [Ending::Escalated, Ending::Merged, Ending::Observed, Ending::Abandoned] {
            let (ledger, mut record) = (&ledger, merged.clone());
            scope.spawn(move || {
                for iid in 2..=25 {
                    (record.run.id.number, record.run.ending) = (Number(iid), ending);
                    ledger.store(&record).unwrap();
                    assert!(ledger.entry(record.run.id).unwrap().is_some());
                }
            });
        }
    });
    let endings: Vec<_> =
        ledger.entries().unwrap().into_iter().map(|it| it.unwrap().run.ending).collect();
    assert_eq!(endings, [Ending::Merged; 25]);
    assert_eq!(ledger.store(&merged).unwrap(), Stored::Unchanged);
    assert_eq!(fs::read_dir(ledger.path(merged.run.id).parent().unwrap()).unwrap().count(), 25);
}

#[test]
fn a_record_that_cannot_be_read_is_named_and_kept() {
    let shop = Shop::new();
    let (request, other) = (shop.merged(), shop.merged());
    shop.receipt(&request);
    let good = String::from_utf8(shop.bytes(&request)).unwrap();
    for (path, bad, says) in [
        (shop.path(&request), good.replacen("\"format\":2", "\"format\":3", 1), "upgrade charter"),
        (shop.path(&request), good.replacen("\"format\":2", "\"format\":1", 1), "was altered"),
        (shop.path(&request), good.replace('\n', "\r\n"), "its line ends are CRLF"),
        (shop.path(&request), good[..good.len() / 2].to_owned(), "cut off"),
        (shop.path(&other), good.clone(), "it is the record of acme/shop!1"),
    ] {
        fs::write(&path, &bad).unwrap();
        let run = shop.job("receipt", &["--all", "--ledger", "ledger"]);
        assert!(run.exits(2).stderr.contains(says), "{run:?}");
        assert_eq!(fs::read_to_string(&path).unwrap(), bad);
    }
}

#[test]
fn a_damaged_ledger_does_not_keep_the_gate_from_escalating() {
    let shop = Shop::new();
    let request = shop.project.change().file("other/notes.txt", "x\n").open();
    fs::write(shop.dir.path().join("ledger"), "a file").unwrap();
    shop.job("gate", &["--all", "--ledger", "ledger"]).exits(2);
    assert_eq!(request.labels(), ["charter::escalated"]);
}
