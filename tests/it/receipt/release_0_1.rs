//! A signed ledger that release 0.1.0 wrote. Its private key is gone, so it cannot be made again.
//!
//! The requests: 1 merged, 2 accepted (with an LFS pointer), 3 escalated, 4 abandoned, 5 over its
//! budget by work after the merge, and 6 merged under a charter with the pattern `^infra/.*`.

use std::fs;
use std::path::{Path, PathBuf};

use charter::ledger::{Ledger, SigningKey};
use charter_testkit::git_command;
use serde_json::{Value, json};

use super::Shop;
use super::verify::with_new_checksum;
use crate::support::{Run, charter};

fn fixture() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/receipt/fixtures/0.1.0")
}

fn record(iid: u64) -> String {
    fs::read_to_string(fixture().join(format!("ledger/101/{iid}.json"))).unwrap()
}

/// Edits values by their JSON pointers, and mends the checksum.
pub fn forged(record: &str, edits: &[(&str, Value)]) -> String {
    let mut json: Value = serde_json::from_str(record).unwrap();
    for (pointer, value) in edits {
        json.pointer_mut(pointer).expect(pointer).clone_from(value);
    }
    let parts =
        ["run", "verdict", "charter", "facts"].map(|key| format!("\"{key}\":{}", json[key]));
    with_new_checksum(&format!("\n{}\n}}\n", parts.join(",\n")))
}

fn verify_unsigned(record: &str, more: &[&str]) -> Run {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("7.json"), record).unwrap();
    charter(&dir).run(&[&["verify", "7.json"], more].concat())
}

fn clone() -> tempfile::TempDir {
    let dir = tempfile::tempdir().unwrap();
    let mut git = git_command(dir.path());
    git.args(["clone", "--quiet", "--mirror"]).arg(fixture().join("shop.bundle")).arg(".");
    assert!(git.output().unwrap().status.success());
    dir
}

#[test]
fn every_record_verifies_and_is_not_judged_again() {
    let clone = clone();
    for iid in 1..=6 {
        for trust in [&["--allowed-signers", "allowed_signers"][..], &[]] {
            let file = format!("ledger/101/{iid}.json");
            let args = ["verify", &file, "--format=json", "--repo", clone.path().to_str().unwrap()];
            let report = charter(fixture()).run(&[&args, trust].concat()).exits(0).json();
            let checks = report["checks"].as_array().unwrap().iter();
            let results = checks.map(|it| format!("{} {}", it["name"], it["result"]));
            assert_eq!(
                results.collect::<Vec<_>>().join(", ").replace('"', ""),
                "checksum passed, signature passed, verdict skipped, repository passed, \
                 arithmetic passed"
            );
        }
        verify_unsigned(&record(iid), &[]).exits(0);
    }
}

#[test]
fn the_ledger_is_summed_and_shown() {
    let total =
        &charter(fixture()).run(&["spend", "ledger", "--format=json"]).exits(0).json()["total"];
    assert_eq!((&total["runs"], &total["credits"]["measured"]), (&json!(6), &json!("35")));
    let site = tempfile::tempdir().unwrap();
    charter(fixture())
        .run(&["registry", "ledger", "--out", site.path().to_str().unwrap()])
        .exits(0);
    let files = walkdir::WalkDir::new(&site).into_iter();
    let pages: String =
        files.filter_map(|file| fs::read_to_string(file.unwrap().path()).ok()).collect();
    assert!((1..=6).all(|iid| pages.contains(&format!("!{iid}"))));
    assert!(pages.contains("agreed with the platform team"));
}

#[test]
fn a_record_whose_sums_were_edited_is_false() {
    for (iid, pointer, value, says) in [
        (1, "/verdict/head", json!("1".repeat(40)), "commits"),
        (3, "/verdict/change/files", json!(1), "size"),
        (3, "/facts/change/files/0/added", json!(1), "size"),
        (1, "/facts/evidence/tests/failed", json!(2), "test counts"),
        (1, "/verdict/risk/parts/0/points", json!(0), "risk"),
        (1, "/verdict/spend/calls", json!(1), "calls"),
        (1, "/facts/spend/run/usage/sources/0/batches/0/calls", json!(1), "calls"),
        (1, "/verdict/spend/usd", json!("0.5"), "spend"),
        (5, "/verdict/cost/lines/1/credits", json!("0"), "spend"),
        (1, "/verdict/carbon/g", json!(0.1), "carbon"),
        (1, "/verdict/cost/carbon/parts/0/wh", json!(0.0), "carbon"),
        (3, "/verdict/budgets/5/state", json!("within"), "budget"),
        (3, "/verdict/budgets/5/limit", json!("4000"), "budget"),
        (1, "/verdict/budgets/5/limit", json!("4000"), "the charter's"),
        (1, "/verdict/budgets/0/used", json!("1"), "budget"),
        (4, "/verdict/outcome", json!("pass"), "outcome"),
        (4, "/verdict/breaches", json!([]), "outcome"),
        (2, "/verdict/breaches", json!([]), "outcome"),
        (2, "/charter/text", json!("version: 1\nowners: [eve]\n"), "outcome"),
        (1, "/charter/text", json!("{{"), "cannot be read"),
        (1, "/verdict/cost/lines/0/usd", json!("1"), "recorded prices"),
        (2, "/facts/acceptances", json!([]), "outcome"),
        (2, "/run/merge/outcome", json!("pass"), "merge"),
        (4, "/run/ending", json!("merged"), "merge"),
    ] {
        let run = verify_unsigned(&forged(&record(iid), &[(pointer, value)]), &[]);
        let line = run.exits(1).stdout.lines().find(|line| line.contains("arithmetic")).unwrap();
        assert!(line.contains("failed") && line.contains(says), "{pointer}: {line}");
    }
}

#[test]
fn a_record_that_the_repository_contradicts_is_false() {
    let clone = clone();
    for edit in [
        ("/facts/change/files/0/path", json!("app/other.py")),
        ("/charter/text", json!("version: 1\n")),
    ] {
        let run = verify_unsigned(
            &forged(&record(4), &[edit]),
            &["--repo", clone.path().to_str().unwrap()],
        );
        assert!(run.exits(1).stdout.contains("repository  failed"), "{run:?}");
    }
}

#[test]
fn naming_another_release_does_not_get_a_forgery_verified() {
    let shop = Shop::new();
    let request = shop.project.change().file("infra/main.tf", "x\n").open();
    shop.gate(&request);
    let new = String::from_utf8(shop.bytes(&request)).unwrap();
    let signers = fixture().join("allowed_signers");
    for (record, release) in
        [(&new, "0.1.0"), (&new, "the last one"), (&new, "99.0.0"), (&record(4), "0.1.0")]
    {
        let edits = [
            ("/run/judged_by", json!(release)),
            ("/verdict/breaches", json!([])),
            ("/verdict/outcome", json!("pass")),
        ];
        let lie = forged(record, &edits);
        verify_unsigned(&lie, &[]).exits(1);
        verify_unsigned(&lie, &["--allowed-signers", signers.to_str().unwrap()]).exits(1);

        shop.make_key(66);
        let key = SigningKey::read(&shop.dir.path().join("key")).unwrap();
        fs::write(shop.path(&request), &lie).unwrap();
        fs::write(
            shop.path(&request).with_added_extension("sig"),
            key.sign(lie.as_bytes()).unwrap(),
        )
        .unwrap();
        shop.verify(&request, &["--allowed-signers", signers.to_str().unwrap()]).exits(1);
        let run = shop.verify(&request, &[]);
        assert!(run.code == Some(1) || run.stdout.contains("check who signed it"), "{run:?}");
    }
}

#[test]
fn a_record_stands_when_its_charter_is_refused_today() {
    let shop = Shop::new();
    let (merged, closed) = (shop.merged(), shop.project.change().open());
    closed.close();
    let ledger = Ledger::at(shop.dir.path().join("ledger"));
    for (index, request) in [merged, closed].iter().enumerate() {
        shop.receipt(request);
        let mut record = ledger.record(ledger.ids().unwrap()[index]).unwrap().unwrap();
        record.charter.text += "a_key_that_was_withdrawn: true\n";
        (record.run.judged_by, record.run.memo) = ("0.1.0".into(), None);
        ledger.store(&record).unwrap();
        let before = shop.bytes(request);
        let receipt = shop.receipt(request);
        assert!(receipt["reason"].as_str().unwrap().contains("that receipt stands"), "{receipt}");
        assert_eq!(receipt["verdict"], shop.record(request)["verdict"]);
        shop.sweep("receipt", &[]);
        assert_eq!(shop.bytes(request), before);
    }
}

#[test]
fn an_unsigned_record_is_held_only_to_what_its_release_refused() {
    for (path, code) in [("app/.mocharc.json", 1), ("app/CHARTER.yml", 1), ("app/.nvmrc", 0)] {
        let edit = ("/facts/change/files/0/path", json!(path));
        let run = verify_unsigned(&forged(&record(1), &[edit]), &[]);
        assert_eq!(run.stdout.contains("this release escalates"), code == 1, "{path}: {run:?}");
    }
}

#[test]
fn a_merge_that_only_todays_rules_refuse_keeps_its_verdict_and_gains_its_later_stages() {
    let shop = Shop::new();
    let request =
        shop.project.change().file("app/migrations/0002_drop.sql", "DROP TABLE a;\n").open();
    request.merge(charter_testkit::OWNER);
    let pipeline =
        shop.project.run("main", super::blame::jobs("deploy:running charter-guard:running"));
    assert_eq!(shop.receipt(&request)["verdict"]["outcome"], "escalate");
    let edits = [
        ("/run/judged_by", json!("0.1.0")),
        ("/run/merge/outcome", json!("pass")),
        ("/verdict/outcome", json!("pass")),
        ("/verdict/breaches", json!([])),
    ];
    let old = forged(&String::from_utf8(shop.bytes(&request)).unwrap(), &edits);
    fs::write(shop.path(&request), old).unwrap();
    let before = shop.record(&request);
    pipeline.finish();
    shop.sweep("receipt", &[]);
    let after = shop.record(&request);
    assert_eq!([&after["verdict"], &after["facts"]], [&before["verdict"], &before["facts"]]);
    assert_eq!(super::stage(&after, "configure"), "passed: `deploy` passed");
    assert!(super::stage(&after, "govern").starts_with("passed"), "{after}");
    assert_eq!(after["run"]["judged_by"], "0.1.0");
}
