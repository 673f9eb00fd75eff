//! The share of a repository's latest commits on which the tripwires fire.
//!
//! `cargo bench --bench false_alarms -- [--list] REPOSITORY...`; `--list` prints every sighting.

use std::collections::{BTreeMap, BTreeSet};

use charter::base::{Family, Result, Rule};
use charter::change::Repo;
use charter::content::tripwires::{combine, scan};

const COMMITS: usize = 500;

fn main() -> Result<()> {
    let (flags, paths): (Vec<_>, Vec<_>) =
        std::env::args().skip(1).partition(|argument| argument.starts_with("--"));
    let list = flags.iter().any(|flag| flag == "--list");
    println!(
        "| Repository | Head | Commits | Tripwires | `suppression` | `test-weakened` | By rule |"
    );
    println!("|---|---|---|---|---|---|---|");
    paths.iter().try_for_each(|path| measure(path, list))
}

/// Follows first parents, so that a merge counts as the one change that a gate would have judged.
fn measure(path: &str, list: bool) -> Result<()> {
    let repo = Repo::open(path)?;
    let head = repo.resolve("HEAD")?.expect("the repository has a commit");
    let (mut commit, mut fired) = (repo.commit(&head)?, Vec::<BTreeSet<Rule>>::new());
    while let Some(parent) = commit.parents.first().filter(|_| fired.len() < COMMITS) {
        let sightings = combine(repo.read_diff(parent, &commit.id, scan)?.1).sightings;
        for seen in sightings.iter().filter(|_| list) {
            let (id, line) = (&commit.id.as_str()[..8], seen.line.unwrap_or(0));
            eprintln!("{path} {id} {} {}:{line} {}", seen.rule, seen.path, seen.what);
        }
        fired.push(sightings.iter().map(|seen| seen.rule).collect());
        commit = repo.commit(parent)?;
    }

    let share = |counts: fn(&Rule) -> bool| {
        let commits = fired.iter().filter(|rules| rules.iter().any(counts)).count();
        format!("{:.1}%", 100.0 * commits as f64 / fired.len().max(1) as f64)
    };
    let mut by_rule = BTreeMap::<Rule, usize>::new();
    for rule in fired.iter().flatten().filter(|rule| rule.family() == Family::Tripwire) {
        *by_rule.entry(*rule).or_default() += 1;
    }
    let by_rule: Vec<_> =
        by_rule.iter().map(|(rule, commits)| format!("{rule} {commits}")).collect();
    println!(
        "| {path} | {} | {} | {} | {} | {} | {} |",
        &head.as_str()[..8],
        fired.len(),
        share(|rule| rule.family() == Family::Tripwire),
        share(|rule| *rule == Rule::Suppression),
        share(|rule| *rule == Rule::TestWeakened),
        by_rule.join(", "),
    );
    Ok(())
}
