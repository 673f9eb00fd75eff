//! `charter verify`, without signatures.

use std::fs;

use charter::ledger::verify::verify;
use charter::ledger::{Ledger, Record};
use charter_testkit::BUILDER;
use sha2::{Digest, Sha256};

use super::merges::accept;
use super::{Shop, delivery, plan};
use crate::support::charter;

/// A merge after an acceptance, with a plan and a delivery. Every later release must verify it.
pub const FORMAT_1: &str = include_str!("fixtures/format-1.json");

/// What a forger does after an edit.
pub fn with_new_checksum(record: &str) -> String {
    let (_, rest) = record.split_once('\n').unwrap();
    let format = if rest.contains("\"host\":") { 2 } else { 1 };
    format!("{{\"format\":{format},\"sha256\":\"{}\",\n{rest}", hex::encode(Sha256::digest(rest)))
}

fn verify_bytes(bytes: impl AsRef<[u8]>) -> crate::support::Run {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("7.json"), bytes).unwrap();
    charter(&dir).run(&["verify", "7.json"])
}

#[test]
fn a_record_of_format_1_verifies() {
    let run = verify_bytes(FORMAT_1);
    let headline = "CONSISTENT  acme/shop!1, but who wrote it was not checked\n";
    assert!(run.exits(0).stdout.starts_with(headline), "{run:?}");
}

/// With `CHARTER_NEW_FIXTURE=FILE` it also writes the fixture for a new format.
#[test]
fn a_record_with_something_in_every_part_verifies() {
    let shop = Shop::new();
    let change = shop.project.change().file("app/discount.py", "rate = 0.1\n");
    let request = change.file("infra/main.tf", "# nothing yet\n").open();
    request.issue().comment(BUILDER, &plan(&["app/discount.py", "docs/cart.md"]));
    accept(&shop, &request, "agreed with the platform team");
    shop.gate(&request);
    shop.project.run("main", delivery()).deploy("charter-deploy", "production", "success");
    shop.project.release("v0.2.0", "main");
    shop.receipt(&request);
    let record = String::from_utf8(shop.bytes(&request)).unwrap();
    let record =
        with_new_checksum(&record.replace(&shop.gitlab.url(), "https://gitlab.example.com"));
    verify_bytes(&record).exits(0);
    if let Some(file) = std::env::var_os("CHARTER_NEW_FIXTURE") {
        fs::write(file, record).unwrap();
    }
}

#[test]
fn any_altered_byte_fails() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let good = FORMAT_1.as_bytes();
    let mut random = fastrand::Rng::with_seed(1);
    let everywhere: Vec<usize> = (0..200).map(|_| random.usize(..good.len())).collect();
    for at in (0..100).chain(everywhere).chain(good.len() - 5..good.len()) {
        let [mut flipped, mut longer, mut shorter] = [(); 3].map(|()| good.to_vec());
        flipped[at] ^= 1 << random.u8(..8);
        longer.insert(at, b' ');
        shorter.remove(at);
        for bytes in [flipped, longer, shorter] {
            fs::write(&file, bytes).unwrap();
            assert!(!verify(file.path(), None, None).is_ok_and(|report| report.valid), "byte {at}");
        }
    }
}

#[test]
fn a_file_that_was_saved_again_is_false_and_says_why() {
    let utf16: Vec<u8> =
        format!("\u{feff}{FORMAT_1}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let pretty =
        serde_json::to_vec_pretty(&serde_json::from_str::<serde_json::Value>(FORMAT_1).unwrap());
    for (bytes, says) in [
        (utf16, "another encoding"),
        (format!("\u{feff}{FORMAT_1}").into(), "byte order mark"),
        (FORMAT_1.replace('\n', "\r\n").into(), "CRLF"),
        (format!("{FORMAT_1}\n").into(), "checksum does not match"),
        (pretty.unwrap(), "checksum does not match"),
        (Vec::new(), "empty"),
        (with_new_checksum(&format!("{FORMAT_1}{{}}")).into(), "not laid out"),
    ] {
        let run = verify_bytes(bytes);
        assert!(run.exits(1).stdout.contains(says), "{says}: {run:?}");
    }
}

#[test]
fn what_it_cannot_answer_is_not_called_false() {
    let later = verify_bytes("{\"format\":3,\"anything\":[]}");
    assert!(later.exits(2).stderr.contains("the record has format 3"), "{later:?}");
}

#[test]
fn a_new_checksum_does_not_make_a_false_record_true() {
    let shop = Shop::new();
    let request =
        shop.project.change().file("app/a.py", "a = 1\n").file("infra/main.tf", "x\n").open();
    request.merge("ada");
    shop.receipt(&request);
    let ledger = Ledger::at(shop.dir.path().join("ledger"));
    let honest = ledger.record(ledger.ids().unwrap()[0]).unwrap().unwrap();
    let judge_again = |record: &mut Record| {
        let charter = charter::policy::Charter::load("CHARTER.yml", record.charter.text.as_bytes());
        record.verdict = charter::judge::judge(&charter.unwrap(), &record.facts);
        record.run.merge.as_mut().unwrap().outcome = record.verdict.outcome;
    };
    type Forge<'a> = &'a dyn Fn(&mut Record);
    let forgeries: [(Forge, &str); 5] = [
        (&|record| record.verdict.breaches.clear(), "another verdict: breaches"),
        (&|record| record.verdict.spend.credits = None, "another verdict: spend"),
        (
            &|record| record.run.merge.as_mut().unwrap().outcome = charter::judge::Outcome::Pass,
            "the merge",
        ),
        (
            &|record| {
                record.charter.text = record.charter.text.replace("docs/", "infra/");
                judge_again(record);
            },
            "is not the recorded one",
        ),
        (
            &|record| {
                record.facts.change.files.pop();
                judge_again(record);
            },
            "other files or lines",
        ),
    ];
    for (forge, says) in forgeries {
        let mut record = honest.clone();
        forge(&mut record);
        ledger.store(&record).unwrap();
        let run = shop.verify(&request, &["--repo", &shop.project.git_dir()]);
        assert!(run.exits(1).stdout.contains(says), "{says}: {run:?}");
    }
}

#[test]
fn it_uses_the_recorded_prices_and_asks_gitlab_nothing() {
    let shop = Shop::new();
    let request = shop.merged();
    shop.receipt(&request);
    shop.gitlab.take_requests();
    let unrelated = charter_testkit::Repo::new();
    let run =
        shop.verify(&request, &["--repo", unrelated.path().to_str().unwrap(), "--format", "json"]);
    let report = run.exits(0).json();
    assert_eq!(report["checks"][3]["result"], "skipped");
    assert_eq!(report["verdict"], shop.record(&request)["verdict"]);
    assert!(shop.gitlab.requests().is_empty());

    let record = String::from_utf8(shop.bytes(&request)).unwrap();
    let retired = record.replace("claude-sonnet-5", "claude-retired-5");
    assert_ne!(retired, record);
    verify_bytes(with_new_checksum(&retired)).exits(0);
}

#[test]
fn a_later_release_does_not_turn_a_sound_merge_into_a_breach() {
    let shop = Shop::new();
    let request = shop.project.change().file("infra/main.tf", "x\n").open();
    request.merge("ada");
    shop.receipt(&request);
    let ledger = Ledger::at(shop.dir.path().join("ledger"));
    let mut record = ledger.record(ledger.ids().unwrap()[0]).unwrap().unwrap();
    record.run.judged_by = "0.0.1".into();
    record.run.merge.as_mut().unwrap().outcome = charter::judge::Outcome::Pass;
    ledger.store(&record).unwrap();
    shop.receipt(&request);
    assert_eq!(shop.record(&request)["run"]["merge"]["outcome"], "pass");
}

#[test]
fn the_hosts_that_a_record_calls_known_are_looked_up_in_the_repository() {
    let shop = Shop::new();
    let call = |host: &str| format!("import requests\nrequests.get(\"https://{host}/v1\")\n");
    let known =
        charter_testkit::Commit::new("feat: pay").file("app/pay.py", call("pay.acme-bank.io"));
    shop.project.commit("main", known);
    let request = shop.project.change().file("app/refund.py", call("pay.acme-bank.io")).open();
    request.merge(charter_testkit::OWNER);
    shop.receipt(&request);
    let repo = ["--repo", &shop.project.git_dir()];
    assert!(shop.verify(&request, &repo).exits(0).stdout.contains("repository  passed"));

    let hosts =
        ("/facts/background/known_hosts", serde_json::json!(["pay.acme-bank.io", "other.io"]));
    let lie = super::release_0_1::forged(&shop.record(&request).to_string(), &[hosts]);
    std::fs::write(shop.path(&request), lie).unwrap();
    assert!(shop.verify(&request, &repo).exits(1).stdout.contains("repository  failed"));
}
