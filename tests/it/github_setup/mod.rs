//! `init`, `doctor` and the workflows for GitHub.

mod doctor;
mod init;
mod workflows;

use charter::base::yaml;
use charter_testkit::Repo;
use serde_json::Value;

use crate::support::charter;

const IMAGE: &str =
    "ghcr.io/acme/charter@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef";
const CHECK: &str = ".github/workflows/charter-check.yml";
const GATE: &str = ".github/workflows/charter-gate.yml";

fn init(repo: &Repo, args: &[&str]) -> Value {
    charter(repo.path()).run(&[&["init", "--format", "json"], args].concat()).exits(0).json()
}

/// A repository with nothing but what `init` writes for GitHub.
fn initialised(args: &[&str]) -> Repo {
    let repo = Repo::new();
    init(&repo, &[&["--host", "github"], args].concat());
    repo
}

fn read(repo: &Repo, path: &str) -> String {
    std::fs::read_to_string(repo.path().join(path)).unwrap()
}

fn parsed(repo: &Repo, path: &str) -> Value {
    yaml::parse(&read(repo, path)).unwrap()
}
