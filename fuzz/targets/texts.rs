//! One text goes to each of the small readers: CODEOWNERS, the list of projects, comments, CI
//! files, what a hook is sent, an agent's settings and a line of the journal.
#![no_main]
// The private modules are compiled here from their sources, and only their readers are called.
#![allow(dead_code, unused_imports)]

use std::fs;

use charter::base::yaml::Node;
use charter::change::{lfs_size, role};
use charter::forge::{Marker, ProjectList};
use charter::judge::Acceptance;
use charter::ledger::{AllowedSigners, Ledger};
use charter::policy::{CodeOwners, Dialect};
use charter::{base, change, policy};
use charter_fuzz::named;

#[path = "../../src/setup/ci_edit.rs"]
mod ci_edit;
#[path = "../../src/setup/ci_file.rs"]
mod ci_file;
#[path = "../../src/change/ci_scripts.rs"]
mod ci_scripts;
#[path = "../../src/delivery/version/footer.rs"]
mod footer;
#[path = "../../src/setup/job_rules.rs"]
mod job_rules;
#[path = "../../src/setup/scanners.rs"]
mod scanners;
#[path = "../../src/session/hook/settings.rs"]
mod settings;
#[path = "../../src/setup/syntax.rs"]
mod syntax;
#[path = "../../src/session/hook/tools.rs"]
mod tools;
#[path = "../../src/setup/uploads.rs"]
mod uploads;
#[path = "../../src/setup/workflow.rs"]
mod workflow;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((path, bytes)) = named(input) else { return };
    let text = base::text::decode(bytes);
    for dialect in [Dialect::GitLab, Dialect::GitHub] {
        CodeOwners::find(Some(dialect), |_| Ok(Some(bytes.to_vec()))).unwrap().teams_of(&path);
    }
    _ = ProjectList::parse(&text);
    _ = (Acceptance::parse(&text, "ada".into(), 1), Marker::Asked.find(&text));
    _ = (footer::declares_breaking_change(&text), lfs_size(bytes));
    ci_files(bytes, &text);
    hooks(&text);
    ledger_files(bytes);
});

fn ci_files(bytes: &[u8], text: &str) {
    let documents = Node::parse_leniently(text).unwrap_or_default();
    _ = (ci_scripts::in_documents(&documents), ci_scripts::local_actions(&documents));
    _ = (ci_scripts::in_text(text), job_rules::to_patterns(text));
    ci_edit::joined(text, "include:\n  - local: charter.yml\n\nstages: [test]\n");
    let workflow = workflow::Workflow::parse(workflow::CHECK, bytes);
    _ = (workflow.events(), workflow.follows(&workflow), workflow::as_pattern(&workflow.name()));
    for job in workflow.top.as_object().into_iter().flat_map(|jobs| jobs.values()) {
        job_rules::Runs::of(job, &workflow.top);
    }
    uploads::Uploads::of(&[workflow]);
}

fn hooks(text: &str) {
    for input in [text.to_owned(), serde_json::json!({"command": text}).to_string()] {
        for (_, edit) in tools::edits(&input).unwrap_or_default() {
            edit.apply(|| Some(text.to_owned()));
        }
    }
    let mut settings = settings::Settings::new(text);
    let mut add = || settings.add_hook("Stop", Some("Write"), "charter hook claude");
    if add().is_ok() {
        assert!(!add().expect("the settings can still be read"), "the hook is added twice");
    }
}

fn ledger_files(bytes: &[u8]) {
    let root = std::env::temp_dir().join(format!("charter-fuzz-{}", std::process::id()));
    fs::create_dir_all(root.join("journal/2027-01")).unwrap();
    for name in ["journal/README", "journal/events.jsonl", "journal/2027-01/1.tsv", "signers"] {
        fs::write(root.join(name), bytes).unwrap();
    }
    let journal = Ledger::at(&root).journal().unwrap();
    _ = (journal.events(), journal.rows(None, "2027-01-01".parse().unwrap()));
    _ = AllowedSigners::read(&root.join("signers"));
    fs::remove_dir_all(root).unwrap();
}
