//! Nothing is carried over from a record whose signature does not hold, and nothing is lost.

use std::fs;
use std::path::PathBuf;

use charter::ledger::SigningKey;
use charter_testkit::MergeRequest;
use serde_json::json;

use super::Shop;
use super::expiry::expire;
use super::release_0_1::forged;
use super::signatures::TRUST;

const KEY: [&str; 2] = ["--sign-key", "key"];

#[derive(Debug, Clone, Copy)]
enum Signature {
    Left,
    Deleted,
    ByTheForger,
}

impl Shop {
    fn signature(&self, request: &MergeRequest) -> PathBuf {
        self.path(request).with_added_extension("sig")
    }

    /// Gives the forged record. The gate's key has the seed 1.
    fn forge(
        &self,
        request: &MergeRequest,
        edits: &[(&str, serde_json::Value)],
        how: Signature,
    ) -> String {
        let lie = forged(&String::from_utf8(self.bytes(request)).unwrap(), edits);
        fs::write(self.path(request), &lie).unwrap();
        match how {
            Signature::Left => {}
            Signature::Deleted => fs::remove_file(self.signature(request)).unwrap(),
            Signature::ByTheForger => {
                self.make_key(66);
                let key = SigningKey::read(&self.dir.path().join("key")).unwrap();
                fs::write(self.signature(request), key.sign(lie.as_bytes()).unwrap()).unwrap();
                self.make_key(1);
            }
        }
        lie
    }

    fn has_set_aside(&self, record: &[u8]) -> bool {
        let folder = self.dir.path().join(format!("ledger/{}/untrusted", self.project.id));
        let mut files = fs::read_dir(folder).into_iter().flatten();
        files.any(|file| fs::read(file.unwrap().path()).unwrap() == record)
    }
}

#[test]
fn receipt_signs_nothing_that_was_edited_into_a_record() {
    for how in [Signature::Left, Signature::Deleted, Signature::ByTheForger] {
        let shop = Shop::new();
        let request = shop.project.change().file("infra/main.tf", "x\n").open();
        request.close();
        shop.make_key(1);
        shop.sign(&request).exits(0);
        let honest = shop.bytes(&request);
        let lax = charter_testkit::CHARTER.replace("docs/", "infra/");
        for is_sweep in [false, true] {
            let lie = shop.forge(&request, &[("/charter/text", json!(lax))], how);
            match is_sweep {
                true => drop(shop.sweep("receipt", &KEY)),
                false => assert!(shop.sign(&request).exits(0).stderr.contains("nothing is taken")),
            }
            assert!(shop.bytes(&request) == honest, "{how:?}");
            shop.verify(&request, &TRUST).exits(0);
            assert!(shop.has_set_aside(lie.as_bytes()), "{how:?}");
        }
    }
}

#[test]
fn the_gate_signs_nothing_that_was_edited_into_a_record() {
    for how in [Signature::Left, Signature::Deleted, Signature::ByTheForger] {
        let shop = Shop::new();
        let request = shop.project.change().file("infra/main.tf", "x\n").open();
        shop.make_key(1);
        shop.sweep("gate", &KEY);
        let honest = shop.record(&request);
        let edits = [("/run/escalated_for", json!(["licence"])), ("/run/ending", json!("merged"))];
        let lie = shop.forge(&request, &edits, how);
        shop.sweep("gate", &KEY);
        assert_eq!(shop.record(&request), honest, "{how:?}");
        shop.verify(&request, &TRUST).exits(0);
        assert!(shop.has_set_aside(lie.as_bytes()), "{how:?}");
    }
}

#[test]
fn a_run_without_a_key_takes_nothing_from_a_broken_signature_either() {
    let shop = Shop::new();
    let request = shop.merged();
    shop.make_key(1);
    shop.sign(&request).exits(0);
    let honest = shop.bytes(&request);
    shop.forge(&request, &[("/run/escalated_for", json!(["licence"]))], Signature::Left);
    shop.sweep("receipt", &[]);
    assert!(shop.bytes(&request) == honest && !shop.signature(&request).exists());
}

#[test]
fn an_unsigned_record_that_knows_more_than_gitlab_is_neither_signed_nor_replaced() {
    let shop = Shop::new();
    let request = shop.project.change().open();
    request.close();
    shop.receipt(&request);
    let before = shop.bytes(&request);
    expire(&request);
    shop.make_key(1);
    assert!(shop.sign(&request).exits(0).json()["reason"].as_str().unwrap().contains("expired"));
    assert!(shop.bytes(&request) == before && !shop.signature(&request).exists());
}

#[test]
fn a_new_key_takes_over_the_records_of_an_allowed_one() {
    let shop = Shop::new();
    let request = shop.merged();
    let old = shop.make_key(1);
    let verdict = shop.sign(&request).exits(0).json()["verdict"].clone();
    expire(&request);
    shop.make_key(2);
    shop.sweep("receipt", &KEY);
    shop.verify(&request, &TRUST).exits(1);

    shop.write("former", format!("gate@example.com {old}\n"));
    shop.sweep("receipt", &["--sign-key", "key", "--allowed-signers", "former"]);
    shop.verify(&request, &TRUST).exits(0);
    assert_eq!(shop.record(&request)["verdict"], verdict);
}

#[test]
fn a_run_without_the_key_leaves_a_signed_record_as_it_is() {
    let shop = Shop::new();
    let request = shop.merged();
    shop.make_key(1);
    shop.sign(&request).exits(0);
    shop.project.release("v1.0.0", "main");
    let run = shop.on("receipt", &request, &["--ledger", "ledger"]);
    shop.verify(&request, &TRUST).exits(0);
    assert!(run.exits(0).stderr.contains("give `--sign-key`"), "{run:?}");
    shop.sweep("receipt", &KEY);
    assert_eq!(shop.record(&request)["run"]["stages"][5]["state"], "passed");
    shop.verify(&request, &TRUST).exits(0);
}

#[test]
fn a_write_that_fails_leaves_the_record_signed() {
    let shop = Shop::new();
    let request = shop.merged();
    shop.make_key(1);
    shop.sign(&request).exits(0);
    shop.project.release("v1.0.0", "main");
    fs::create_dir(shop.path(&request).with_file_name(".draft")).unwrap();
    shop.sign(&request).exits(2);
    shop.verify(&request, &TRUST).exits(0);
}

#[test]
fn a_job_that_is_killed_between_two_writes_leaves_the_record_signed() {
    let shop = Shop::new();
    let request = shop.merged();
    shop.make_key(1);
    let signed = || {
        shop.sign(&request).exits(0);
        (shop.bytes(&request), fs::read(shop.signature(&request)).unwrap())
    };
    let old = signed();
    shop.project.release("v1.0.0", "main");
    let new = signed();
    let pending = shop.signature(&request).with_added_extension("new");
    for record in [&old.0, &new.0] {
        fs::write(shop.path(&request), record).unwrap();
        fs::write(shop.signature(&request), &old.1).unwrap();
        fs::write(&pending, &new.1).unwrap();
        shop.verify(&request, &TRUST).exits(0);
        shop.sweep("receipt", &KEY);
        assert!((shop.bytes(&request), fs::read(shop.signature(&request)).unwrap()) == new);
        assert!(!pending.exists() && !shop.has_set_aside(record));
    }
}
