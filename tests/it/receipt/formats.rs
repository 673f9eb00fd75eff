//! Records of both formats, and of two hosts, in one ledger.

use std::fs;
use std::time::Duration;

use charter::forge::Host;
use charter::ledger::{Ledger, Stored};
use charter_testkit::{MergeRequest, Session};
use regex::Regex;
use serde_json::{Value, json};

use super::Shop;
use super::expiry::expire;
use super::release_0_1::forged;
use super::verify::with_new_checksum;
use crate::support::charter;

impl Shop {
    fn ledger(&self) -> Ledger {
        Ledger::at(self.dir.path().join("ledger"))
    }

    fn runs(&self) -> Value {
        charter(&self.dir).run(&["spend", "ledger", "--format=json"]).exits(0).json()["total"]["runs"].clone()
    }

    /// Takes out what format 2 adds.
    fn store_as_format_1(&self, request: &MergeRequest) -> Vec<u8> {
        let added =
            Regex::new(r#""host":"gitlab",|,"session":\d+|,"session_ids":\[\d+\]"#).unwrap();
        let new = String::from_utf8(self.bytes(request)).unwrap();
        fs::write(self.path(request), with_new_checksum(&added.replace_all(&new, ""))).unwrap();
        self.bytes(request)
    }
}

#[test]
fn a_record_of_format_1_is_rewritten_only_for_news_and_counts_once() {
    let shop = Shop::new();
    let request = shop.merged();
    shop.gitlab.advance(Duration::from_secs(60));
    request.add_session(Session::finished(500));
    let before = shop.receipt(&request);
    assert_eq!(
        (&shop.record(&request)["format"], &before["run"]["id"]["host"]),
        (&json!(2), &json!("gitlab"))
    );
    let old = shop.store_as_format_1(&request);
    expire(&request);
    shop.receipt(&request);
    shop.sweep("receipt", &[]);
    let ledger = shop.ledger();
    let read = ledger.record(ledger.ids().unwrap()[0]).unwrap().unwrap();
    assert_eq!(ledger.store(&read).unwrap(), Stored::Unchanged);
    assert_eq!(shop.bytes(&request), old);
    shop.verify(&request, &[]).exits(0);

    shop.project.release("v1.0.0", "main");
    let after = shop.receipt(&request);
    assert_eq!((&shop.record(&request)["format"], shop.runs()), (&json!(2), json!(1)));
    assert_eq!(after["run"]["merge"]["outcome"], "pass");
    assert_eq!(after["verdict"], before["verdict"]);
}

#[test]
fn the_same_numbers_on_another_host_are_another_run() {
    let shop = Shop::new();
    let request = shop.merged();
    shop.receipt(&request);
    let (ledger, own) = (shop.ledger(), shop.bytes(&request));
    let mut other = ledger.record(ledger.ids().unwrap()[0]).unwrap().unwrap();
    (other.run.id.host, other.run.project) = (Host::GitHub, "acme/site".into());
    assert_eq!(ledger.store(&other).unwrap(), Stored::Written);
    assert_eq!((shop.bytes(&request), shop.runs()), (own, json!(2)));

    let id = shop.project.id;
    charter(&shop.dir).run(&["verify", &format!("ledger/github-{id}/1.json")]).exits(0);
    let by_project = charter(&shop.dir).run(&["spend", "ledger", "--by=project", "--format=json"]);
    assert_eq!(by_project.json()["rows"].as_array().unwrap().len(), 2);
    charter(&shop.dir).run(&["registry", "ledger", "--out", "site"]).exits(0);
    for folder in [format!("{id}"), format!("github-{id}")] {
        assert!(shop.dir.path().join(format!("site/runs/{folder}/1.html")).exists());
    }
}

#[test]
fn another_servers_record_is_kept_and_a_renamed_servers_is_updated() {
    let shop = Shop::new();
    let request = shop.merged();
    shop.receipt(&request);
    let own = String::from_utf8(shop.bytes(&request)).unwrap();
    let moved = ("/run/url", json!("https://old.example.com/acme/shop/-/merge_requests/1"));
    let others = forged(&own, &[moved.clone(), ("/run/opened_at", json!("2020-01-01T00:00:00Z"))]);
    fs::write(shop.path(&request), &others).unwrap();
    let run = shop.on("receipt", &request, &["--ledger", "ledger"]);
    assert!(run.exits(2).stderr.contains("one ledger for each server"), "{run:?}");
    assert_eq!(shop.bytes(&request), others.as_bytes());

    fs::write(shop.path(&request), forged(&own, &[moved])).unwrap();
    shop.receipt(&request);
    assert_eq!(shop.bytes(&request), own.as_bytes());
}
