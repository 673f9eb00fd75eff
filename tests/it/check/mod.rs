//! `charter check` and `charter validate` on real repositories.

mod actors;
mod areas;
mod budgets;
mod charters;
mod dependencies;
mod extends;
mod mistyped_patterns;
mod moved_files;
mod moves_landed;
mod output;
mod paths;
mod protected_settings;
mod too_large;
mod validate;

use charter_testkit::{BUILDER, Repo};
use serde_json::Value;

use crate::support::{Run, charter};

const PEOPLE: &str = "version: 1\nhumans: ['*@example.com']\nowners: [ada]\n";
const AGENTS: &str = "agents: [{username: ai-builder-acme}]\n";

/// On a branch off a `main` whose charter has the people, one agent and `more`.
fn repo(more: &str) -> Repo {
    let agents = if more.contains("agents:") { "" } else { AGENTS };
    Repo::branched(&[("CHARTER.yml", &format!("{PEOPLE}{agents}{more}")), ("app/old.txt", "old\n")])
}

/// Commits one line to each path.
fn touch(repo: &Repo, paths: &[&str]) {
    for path in paths {
        repo.write(path, "new\n");
    }
    repo.commit("feat: add");
}

fn check(repo: &Repo, more: &[&str]) -> Run {
    charter(repo.path()).run(&[&["check"], more].concat())
}

#[track_caller]
fn verdict_by(repo: &Repo, account: &str) -> Value {
    let run = check(repo, &["--format", "json", "--started-by", account]);
    let verdict = run.json();
    run.exits(i32::from(verdict["outcome"] == "escalate"));
    verdict
}

#[track_caller]
fn verdict(repo: &Repo) -> Value {
    verdict_by(repo, BUILDER)
}

fn breaches(verdict: &Value) -> &Vec<Value> {
    verdict["breaches"].as_array().unwrap_or_else(|| panic!("no verdict: {verdict}"))
}

pub fn rules(verdict: &Value) -> Vec<&str> {
    breaches(verdict).iter().map(|breach| breach["rule"].as_str().unwrap()).collect()
}

pub fn paths_of<'a>(verdict: &'a Value, rule: &str) -> Vec<&'a str> {
    breaches(verdict)
        .iter()
        .filter(|breach| breach["rule"] == rule)
        .map(|breach| breach["path"].as_str().unwrap())
        .collect()
}
