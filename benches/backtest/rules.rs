//! How often the rules fire on real applications, and a sample of their firings to read.

use std::collections::BTreeMap;
use std::path::Path;

use charter::base::{Family, Result, Rule};
use charter::change::Repo;
use charter::policy::FILE_NAME;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::{binary, command};

const BUMPS: &str = "dependencies: {bump: minor}\n";
const CHANGES: &str = "500";
const SAMPLE: usize = 30;
const SEED: u64 = 1;

pub const HEADER: &str =
    "Changes | Trip a rule for everyone | Merge | Merge, built-in charter | Stopped by";

#[derive(Deserialize)]
struct Backtest {
    changes: Vec<Change>,
}

#[derive(Deserialize)]
struct Change {
    commit: String,
    outcome: String,
    rules: Vec<Rule>,
}

#[derive(Deserialize)]
struct Verdict {
    breaches: Vec<Breach>,
}

#[derive(Deserialize)]
struct Breach {
    rule: Rule,
    path: Option<String>,
    line: Option<u32>,
    message: String,
}

pub fn shares(dir: &Path, _: &Repo) -> Result<String> {
    let changes = replay(dir, &initial_charter(dir));
    let merges = |change: &Change| change.outcome == "pass";
    let share = |changes: &[Change], holds: fn(&Change) -> bool| {
        100.0 * changes.iter().filter(|it| holds(it)).count() as f64 / changes.len() as f64
    };
    let mut stops = BTreeMap::<_, usize>::new();
    for rule in changes.iter().flat_map(|change| &change.rules) {
        *stops.entry(rule).or_default() += 1;
    }
    let stops: Vec<_> = stops.iter().map(|(rule, count)| format!("{rule} {count}")).collect();
    Ok(format!(
        "{} | {:.1}% | {:.1}% | {:.1}% | {}",
        changes.len(),
        share(&changes, |change| change.rules.iter().any(|rule| rule.binds_humans())),
        share(&changes, merges),
        share(&replay(dir, &built_in_charter()), merges),
        stops.join(", ")
    ))
}

/// A firing is one rule on one change. Each is shown as `check` reports it.
pub fn print_sample(dirs: &[&Path]) {
    let (mut firings, charter) = (Vec::new(), built_in_charter());
    for dir in dirs {
        for Change { commit, rules, .. } in replay(dir, &charter) {
            let rules = rules.into_iter().filter(|rule| can_be_wrong(*rule));
            firings.extend(rules.map(|rule| (dir, commit.clone(), rule)));
        }
    }
    println!("{SAMPLE} of {} firings", firings.len());
    fastrand::Rng::with_seed(SEED).shuffle(&mut firings);
    for (dir, commit, rule) in firings.into_iter().take(SAMPLE) {
        println!("{} {commit} {rule}", dir.display());
        let base = format!("{commit}^");
        let verdict: Verdict = run(dir, &charter, &["check", "--target", &base, "--head", &commit]);
        for breach in verdict.breaches.into_iter().filter(|breach| breach.rule == rule) {
            let (path, line) = (breach.path.unwrap_or_default(), breach.line.unwrap_or(0));
            println!("  {path}:{line} {}", breach.message);
        }
    }
}

/// The rules that guess what code means. Budgets, protected paths and versions are matters of fact.
fn can_be_wrong(rule: Rule) -> bool {
    matches!(rule.family(), Family::Review | Family::Tripwire | Family::Silencing)
        && !matches!(rule, Rule::DependencyChange | Rule::TooLarge)
}

fn built_in_charter() -> String {
    format!("version: 1\n{BUMPS}")
}

/// What `init` writes, with minor bumps allowed. It runs in a copy, so the clone stays as it is.
fn initial_charter(dir: &Path) -> String {
    let copy = tempfile::tempdir().expect("a temporary folder");
    let mut clone = command("git", dir, &["clone", "--shared", "--no-checkout", "."]);
    clone.arg(copy.path());
    let init = command(&binary(), copy.path(), &["init", "--image", "charter:1"]);
    for mut step in [clone, init] {
        let output = step.output().expect("it starts");
        assert!(output.status.success(), "{output:?}");
    }
    let charter = std::fs::read_to_string(copy.path().join(FILE_NAME)).expect("init wrote it");
    if charter.contains(BUMPS) { charter } else { charter + BUMPS }
}

fn replay(dir: &Path, charter: &str) -> Vec<Change> {
    run::<Backtest>(dir, charter, &["backtest", "--no-outcomes", "--last", CHANGES]).changes
}

fn run<T: DeserializeOwned>(dir: &Path, charter: &str, args: &[&str]) -> T {
    let file = tempfile::NamedTempFile::new().expect("a temporary file");
    std::fs::write(&file, charter).expect("it can be written");
    let mut command = command(&binary(), dir, args);
    let output = command.args(["--format", "json", "--charter"]).arg(file.path()).output();
    let output = output.expect("charter starts");
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"))
}
