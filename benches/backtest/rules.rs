//! How often the rules fire on real applications, and a sample of their firings to read.

use std::collections::BTreeMap;
use std::path::Path;

use charter::base::{Family, Result, Rule};
use charter::change::Repo;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::{binary, command};

const CHARTER: &str = "version: 1\ndependencies: {bump: minor}\n";
const CHANGES: &str = "500";
const SAMPLE: usize = 30;
const SEED: u64 = 1;

pub const HEADER: &str = "Changes | Trip a rule for everyone | Merge | Stopped by";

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
    let changes = replay(dir);
    let share = |holds: fn(&Change) -> bool| {
        100.0 * changes.iter().filter(|it| holds(it)).count() as f64 / changes.len() as f64
    };
    let mut stops = BTreeMap::<_, usize>::new();
    for rule in changes.iter().flat_map(|change| &change.rules) {
        *stops.entry(rule).or_default() += 1;
    }
    let stops: Vec<_> = stops.iter().map(|(rule, count)| format!("{rule} {count}")).collect();
    Ok(format!(
        "{} | {:.1}% | {:.1}% | {}",
        changes.len(),
        share(|change| change.rules.iter().any(|rule| rule.binds_humans())),
        share(|change| change.outcome == "pass"),
        stops.join(", ")
    ))
}

/// A firing is one rule on one change. Each is shown as `check` reports it.
pub fn print_sample(dirs: &[&Path]) {
    let mut firings = Vec::new();
    for dir in dirs {
        for Change { commit, rules, .. } in replay(dir) {
            let rules = rules.into_iter().filter(|rule| can_be_wrong(*rule));
            firings.extend(rules.map(|rule| (dir, commit.clone(), rule)));
        }
    }
    println!("{SAMPLE} of {} firings", firings.len());
    fastrand::Rng::with_seed(SEED).shuffle(&mut firings);
    for (dir, commit, rule) in firings.into_iter().take(SAMPLE) {
        println!("{} {commit} {rule}", dir.display());
        let base = format!("{commit}^");
        let verdict: Verdict = run(dir, &["check", "--target", &base, "--head", &commit]);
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

fn replay(dir: &Path) -> Vec<Change> {
    run::<Backtest>(dir, &["backtest", "--no-outcomes", "--last", CHANGES]).changes
}

fn run<T: DeserializeOwned>(dir: &Path, args: &[&str]) -> T {
    let charter = tempfile::NamedTempFile::new().expect("a temporary file");
    std::fs::write(&charter, CHARTER).expect("it can be written");
    let mut command = command(&binary(), dir, args);
    let output = command.args(["--format", "json", "--charter"]).arg(charter.path()).output();
    let output = output.expect("charter starts");
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"))
}
