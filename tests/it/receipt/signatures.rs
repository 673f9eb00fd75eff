//! Detached SSH signatures.

use std::fs::{self, File};
use std::process::Command;

use charter::ledger::{Ledger, SigningKey};
use charter_testkit::MergeRequest;
use ssh_key::private::Ed25519Keypair;
use ssh_key::{LineEnding, PrivateKey};

use super::Shop;
use super::verify::with_new_checksum;
use crate::support::Run;

pub const TRUST: [&str; 2] = ["--allowed-signers", "signers"];

impl Shop {
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.dir.path().join(name), content).unwrap();
    }

    /// Writes `key`, and `signers` that allows it. Gives the public key.
    pub fn make_key(&self, seed: u8) -> String {
        let key = PrivateKey::from(Ed25519Keypair::from_seed(&[seed; 32]));
        let public = key.public_key().to_openssh().unwrap();
        self.write("key", key.to_openssh(LineEnding::LF).unwrap());
        self.write("signers", format!("gate@example.com {public}\n"));
        public
    }

    pub fn sign(&self, request: &MergeRequest) -> Run {
        self.on("receipt", request, &["--ledger", "ledger", "--sign-key", "key"])
    }
}

#[test]
fn a_verdict_that_another_build_gave_is_not_called_false_without_that_cause() {
    let shop = Shop::new();
    let request = shop.merged();
    shop.make_key(1);
    shop.receipt(&request);
    let key = SigningKey::read(&shop.dir.path().join("key")).unwrap();
    let ledger = Ledger::at(shop.dir.path().join("ledger")).signed_with(Some(key));
    let mut record = ledger.record(ledger.ids().unwrap()[0]).unwrap().unwrap();
    record.facts.examination.scan.tests_changed ^= true;
    ledger.store(&record).unwrap();
    let cause = "other built-in risk weights";
    assert!(shop.verify(&request, &TRUST).exits(2).stderr.contains(cause));
    assert!(shop.verify(&request, &[]).exits(1).stdout.contains(cause));
}

#[test]
fn a_signature_binds_the_bytes_and_the_signer() {
    let shop = Shop::new();
    let request = shop.merged();
    shop.make_key(1);
    shop.receipt(&request);
    assert!(shop.verify(&request, &TRUST).exits(1).stdout.contains("no `.sig` file"));
    shop.sweep("receipt", &["--sign-key", "key"]);
    let trusted = shop.verify(&request, &TRUST).exits(0).stdout.clone();
    assert!(trusted.starts_with("VERIFIED") && trusted.contains("signed by gate@example.com"));

    shop.make_key(2);
    assert!(shop.verify(&request, &TRUST).exits(1).stdout.contains("not an allowed signer"));
    assert!(shop.verify(&request, &[]).exits(0).stdout.starts_with("CONSISTENT"));

    let retitled =
        String::from_utf8(shop.bytes(&request)).unwrap().replace("a discount", "a refund");
    fs::write(shop.path(&request), with_new_checksum(&retitled)).unwrap();
    assert!(shop.verify(&request, &[]).exits(1).stdout.contains("not of these bytes"));
}

#[test]
fn the_gate_signs_its_records_too() {
    let shop = Shop::new();
    let request = shop.project.change().file("infra/main.tf", "x\n").open();
    shop.make_key(1);
    shop.gate(&request);
    shop.sweep("gate", &["--sign-key", "key"]);
    shop.verify(&request, &TRUST).exits(0);
}

#[test]
fn allowed_signers_options_are_honoured() {
    let shop = Shop::new();
    let request = shop.merged();
    let public = shop.make_key(1);
    shop.sign(&request).exits(0);
    for (before_key, code) in [
        ("\u{feff}# the gate\r\n\r\n\"the gate\"", 0),
        ("gate namespaces=\"git,chart*\",valid-after=\"20200101\"", 0),
        ("gate namespaces=\"git\"", 1),
        ("gate namespaces=\"*,!charter\"", 1),
        ("gate valid-before=\"202001011200Z\"", 1),
        ("gate cert-authority", 1),
        ("gate valid-before=\"soon\"", 2),
        ("gate namespace=\"charter\"", 2),
        ("", 2),
        ("# gate", 2),
    ] {
        shop.write("signers", format!("{before_key} {public} a comment\r\n"));
        assert_eq!(shop.verify(&request, &TRUST).code, Some(code), "{before_key}");
    }
}

#[test]
fn a_pasted_key_works_and_a_bad_one_stops_the_job_before_it_writes() {
    let shop = Shop::new();
    let request = shop.merged();
    let public = shop.make_key(1);
    let key = fs::read_to_string(shop.dir.path().join("key")).unwrap();
    shop.gitlab.take_requests();
    let misplaced = shop.on("receipt", &request, &["--ledger", "ledger", "--sign-key", &key]);
    assert!(!misplaced.exits(2).stderr.contains(key.lines().nth(2).unwrap()), "{misplaced:?}");
    shop.write("key", public);
    assert!(shop.sign(&request).exits(2).stderr.contains("key: it is not an OpenSSH private key"));
    assert!(shop.gitlab.requests().is_empty());

    shop.write("key", format!("\n  {}", key.trim_end().replace('\n', " \r\n")));
    shop.sign(&request).exits(0);
    shop.verify(&request, &TRUST).exits(0);
}

#[test]
#[ignore = "needs ssh-keygen"]
fn tool_ssh_keygen_accepts_our_signatures_and_we_accept_its() {
    for kind in ["ed25519", "ecdsa"] {
        let shop = Shop::new();
        let request = shop.merged();
        let record = shop.path(&request);
        let signature = record.with_added_extension("sig");
        let keygen = |args: &[&str]| {
            let mut command = Command::new("ssh-keygen");
            command.current_dir(&shop.dir).args(args);
            command
        };
        let succeeds = |command: &mut Command| command.output().unwrap().status.success();
        let accepts = || {
            let mut check =
                keygen(&["-Y", "verify", "-f", "signers", "-I", "gate", "-n", "charter", "-s"]);
            succeeds(check.arg(&signature).stdin(File::open(&record).unwrap()))
        };
        assert!(succeeds(&mut keygen(&["-t", kind, "-N", "", "-f", "key"])));
        shop.write(
            "signers",
            format!("gate {}", fs::read_to_string(shop.dir.path().join("key.pub")).unwrap()),
        );
        shop.sign(&request).exits(0);
        assert!(accepts(), "{kind}");

        for (namespace, code) in [("git", 1), ("charter", 0)] {
            fs::remove_file(&signature).unwrap();
            assert!(succeeds(keygen(&["-Y", "sign", "-f", "key", "-n", namespace]).arg(&record)));
            shop.verify(&request, &TRUST).exits(code);
        }
        fs::write(&record, [shop.bytes(&request), b" ".to_vec()].concat()).unwrap();
        assert!(!accepts());

        for (name, args, says) in [
            ("rsa", ["-t", "rsa", "-N", ""], "ssh-rsa"),
            ("locked", ["-t", kind, "-N", "sesame"], "passphrase"),
        ] {
            assert!(succeeds(keygen(&args).args(["-f", name])));
            let run = shop.on("receipt", &request, &["--ledger", "ledger", "--sign-key", name]);
            assert!(run.exits(2).stderr.contains(says), "{run:?}");
        }
    }
}
