//! A receipt's page: who signed the record, and what is behind its figures.

use charter::judge::{Spend, judge};
use charter::ledger::SigningKey;
use charter::spend::{Billing, Tokens};
use regex::Regex;
use rust_decimal::dec;
use ssh_key::private::Ed25519Keypair;
use ssh_key::{LineEnding, PrivateKey};

use super::*;

/// Record 1 is signed by `key-1`, which `allowed_signers` lists, and 2 by `key-2`. Record 3 is not
/// signed, and 4 has the signature of 1.
fn signed() -> Office {
    let mut office = Office::new();
    (0..4).for_each(|_| _ = office.add(&SAMPLES.merged, |_| {}));
    for n in [2, 1] {
        let (key, file) =
            (PrivateKey::from(Ed25519Keypair::from_seed(&[n; 32])), format!("key-{n}"));
        office.write(&file, &key.to_openssh(LineEnding::LF).unwrap());
        let public = key.public_key().to_openssh().unwrap();
        office.write("ledger/allowed_signers", &format!("gate@example.com {public}\n"));
        let key = SigningKey::read(&office.path(&file)).unwrap();
        let signature = key.sign(office.read(&format!("ledger/1/{n}.json")).as_bytes()).unwrap();
        office.write(&format!("ledger/1/{n}.json.sig"), &signature);
    }
    office.write("ledger/1/4.json.sig", &office.read("ledger/1/1.json.sig"));
    office
}

/// What each page says of its signer, and the first word of the command that it shows.
fn said(office: &Office, flags: &[&str], code: i32) -> [String; 4] {
    charter(&office.dir)
        .run(&[&["registry", "ledger", "--out", "site"], flags].concat())
        .exits(code);
    let pattern =
        Regex::new(r##"(?s)href="#record">([^<]*)<.*<code>charter (verify [^<]*)"##).unwrap();
    [1, 2, 3, 4].map(|n| {
        let page = office.read(&format!("site/runs/1/{n}.html"));
        let found = pattern.captures(&page).unwrap();
        let verify = charter(office.path("ledger")).run(&Vec::from_iter(found[2].split(' ')));
        format!("{}: {}", &found[1], verify.stdout.split_whitespace().next().unwrap())
    })
}

#[test]
fn without_the_allowed_signers_no_signer_is_vouched_for() {
    let office = signed();
    let expected = [
        "signed, signer not checked: VERIFIED",
        "signed, signer not checked: FALSE",
        "not signed: CONSISTENT",
        "broken signature: FALSE",
    ];
    assert_eq!(said(&office, &[], 0), expected);
    shows(&office.read("site/runs/1/1.html"), &["The key is <code>SHA256:"]);
    shows(&office.read("site/index.html"), &["No trusted signature is on 1 of", ">not signed<"]);
}

#[test]
fn with_them_each_page_says_what_verify_says() {
    let (office, listed) = (signed(), ["--allowed-signers", "ledger/allowed_signers"]);
    let expected = [
        "signed by gate@example.com: VERIFIED",
        "signed by a key that is not allowed: FALSE",
        "not signed: FALSE",
        "broken signature: FALSE",
    ];
    assert_eq!(said(&office, &listed, 1), expected);
    shows(&office.read("site/index.html"), &["No trusted signature is on 3 of"]);

    let with_own_key = [&listed[..], &["--sign-key", "key-2"]].concat();
    assert!(said(&office, &with_own_key, 1)[1].starts_with("signed by the gate"));
    for n in [3, 4] {
        std::fs::remove_file(office.path(&format!("ledger/1/{n}.json"))).unwrap();
    }
    let registry = [&["registry", "ledger", "--out", "site"], &with_own_key[..]].concat();
    charter(&office.dir).run(&registry).exits(0);
    assert!(!office.read("site/index.html").contains("No trusted signature"));
}

/// Makes it a run of an agent that pays for tokens, at a rate that the charter states.
pub fn billed_by_token(record: &mut Record) {
    let Spend::Run(run) = &mut record.facts.spend else { panic!("no spend") };
    let source = &mut run.usage.sources[0];
    source.billing = Billing::Tokens;
    source.batches[0].tokens = Some(Tokens::from_prompt(3_000_000, 0, 2_000_000, 100_000));
    record.charter.text += "\nprices:\n  models:\n    claude-sonnet-5.5: \
                            {usd_per_mtok: {input: 2, cache_read: 0.25, output: 10}}\n";
    record.verdict = judge(&record.charter.load().unwrap(), &record.facts);
}

#[test]
fn a_receipt_gives_the_rates_tokens_energy_and_grid() {
    let mut office = Office::with_samples();
    office.add(&SAMPLES.merged, billed_by_token).registry().exits(0);
    let by_call = office.read("site/runs/1/1.html");
    shows(&by_call, &["16 calls at 3.2 a credit", "list price", " Wh<", " g/kWh<", "model grid"]);
    let by_token = [
        "1,000,000 input tokens at $2 a million",
        "2,000,000 cache-read tokens at $0.25 a million",
        "100,000 output tokens at $10 a million",
        "the charter&apos;s rate",
        "data-label=\"Dollars\">$3.50<",
    ];
    shows(&office.read("site/runs/1/4.html"), &by_token);
    shows(&office.read("site/runs/1/3.html"), &["The whole spend is not known"]);
}

#[test]
fn a_rate_that_does_not_give_the_recorded_figure_is_not_shown() {
    let mut office = Office::new();
    office.add(&SAMPLES.merged, |record| {
        let cost = record.verdict.cost.as_mut().unwrap();
        (cost.lines[0].usd, cost.lines[0].at_least, cost.at_least) = (Some(dec!(4)), true, true);
    });
    office.registry().exits(0);
    let page = office.read("site/runs/1/1.html");
    shows(&page, &["<div>16 calls</div>"]);
    assert_eq!(page.matches("data-label=\"Dollars\">≥ $4.00<").count(), 2);
}
