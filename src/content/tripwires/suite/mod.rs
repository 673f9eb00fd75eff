//! Tests and assertions that a change removes and does not put back somewhere.

mod inventory;

use std::collections::HashSet;
use std::hash::Hash;

use serde::{Deserialize, Serialize};

pub use self::inventory::InlineTests;
use self::inventory::{Inventory, Item};
use super::Sighting;
use super::multiset::Multiset;
use super::source::SourceFile;
use crate::base::text::count;
use crate::base::{RepoPath, Rule};
use crate::change::role::{Language, Role, is_test_name};
use crate::change::{ChangedFile, Hunk, Status};

/// What a change does to the tests of one file.
#[derive(Debug, Default)]
pub struct Delta {
    /// The change adds lines to tests.
    pub grew: bool,
    /// The file was renamed to where its runner does not look.
    hidden: bool,
    /// Tests that ran, and are still there, but no longer run to their end.
    switched_off: usize,
    lost_modules: Vec<String>,
    /// The modules that the file newly declares, and its own if it is deleted or renamed.
    moved_modules: Vec<String>,
    lost_tests: Vec<Lost>,
    gained_tests: Vec<u64>,
    lost_assertions: Vec<Lost>,
    gained_assertions: usize,
    /// The pairs of neighbouring words in new tests and new assertions.
    gained_phrases: Vec<u64>,
    /// The lines on which an expected value is rewritten.
    rewritten: Vec<Option<u32>>,
}

/// An expected value or a snapshot that the change rewrites.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rewrite {
    pub path: RepoPath,
    /// None for a snapshot, which is meant whole.
    pub line: Option<u32>,
}

#[derive(Debug)]
struct Lost {
    name: u64,
    phrases: Vec<u64>,
}

impl Delta {
    pub fn of(old: &SourceFile<'_>, new: &SourceFile<'_>, file: &ChangedFile, _: &[Hunk]) -> Self {
        Self::between(old, new, file)
    }

    pub fn between(old: &SourceFile<'_>, new: &SourceFile<'_>, file: &ChangedFile) -> Self {
        let inline = InlineTests::of(new);
        let grew = match new.role {
            Role::Test => file.added > 0,
            _ => inline.gain_lines(new, file),
        };
        let renamed = matches!(file.status, Status::Renamed { .. });
        let hidden = renamed && is_run(old) && (!is_run(new) || loses_its_name(old, new));
        let before = Inventory::of(old, &InlineTests::of(old), is_run(old));
        let after =
            if hidden { Inventory::default() } else { Inventory::of(new, &inline, is_run(new)) };

        let (lost_tests, gained_tests) = difference(&before.tests, &after.tests);
        let (lost_assertions, gained_assertions) =
            difference(&before.assertions, &after.assertions);
        let lose = |item: &&Item| Lost { name: item.name, phrases: item.phrases(old).collect() };
        let gained = gained_tests.iter().chain(&gained_assertions);
        let ran = before.tests.iter().map(|test| test.name);
        let ran: HashSet<u64> = ran.filter(|name| !before.dormant.contains(name)).collect();
        let vacated = (renamed || file.status == Status::Deleted).then(|| module_name(old));
        Self {
            grew,
            hidden,
            switched_off: after.dormant.intersection(&ran).count(),
            lost_modules: only_in(&before.modules, &after.modules, |name| name).cloned().collect(),
            moved_modules: only_in(&after.modules, &before.modules, |name| name)
                .cloned()
                .chain(vacated)
                .collect(),
            lost_tests: lost_tests.iter().map(lose).collect(),
            gained_tests: gained_tests.iter().map(|test| test.name).collect(),
            lost_assertions: lost_assertions.iter().map(lose).collect(),
            gained_assertions: gained_assertions.len(),
            gained_phrases: gained.flat_map(|item| item.phrases(new)).collect(),
            rewritten: Vec::new(),
        }
    }
}

/// Whether the language's usual runner collects tests from the file.
fn is_run(source: &SourceFile<'_>) -> bool {
    match source.language {
        Language::Rust => {
            matches!(source.role, Role::Source | Role::Test | Role::Script | Role::Docs)
        }
        Language::Go | Language::Python | Language::Ruby => {
            source.role == Role::Test && is_test_name(source.path)
        }
        language => source.role == Role::Test && language.is_code(),
    }
}

/// Whether a rename takes away the name by which a runner finds the file. Rust and `__tests__/` go
/// by folder instead.
fn loses_its_name(old: &SourceFile<'_>, new: &SourceFile<'_>) -> bool {
    let by_folder = new.language == Language::Rust || new.path.as_str().contains("__tests__/");
    is_test_name(old.path) && !is_test_name(new.path) && !by_folder
}

/// The items that only `before` has, and those that only `after` has.
fn difference<'a>(before: &'a [Item], after: &'a [Item]) -> (Vec<&'a Item>, Vec<&'a Item>) {
    if before.is_empty() {
        return (Vec::new(), after.iter().collect());
    }
    let only = |these, those| only_in(these, those, |item: &Item| &item.name).collect();
    (only(before, after), only(after, before))
}

fn only_in<'a, T, K: Hash + Eq + 'a>(
    these: &'a [T],
    those: &'a [T],
    key: impl Fn(&'a T) -> &'a K,
) -> impl Iterator<Item = &'a T> {
    let mut others: Multiset<_> = those.iter().map(&key).collect();
    these.iter().filter(move |item| !others.take(&key(item)))
}

/// The name by which Rust declares the file: `a` for `a.rs` and for `a/mod.rs`.
fn module_name(source: &SourceFile<'_>) -> String {
    let path = source.path.as_str().trim_end_matches("/mod.rs").trim_end_matches(".rs");
    path.rsplit('/').next().unwrap_or(path).to_owned()
}

pub fn rewrites(files: &[(&RepoPath, &Delta)]) -> Vec<Rewrite> {
    let of_file = |&(path, delta): &(&RepoPath, &Delta)| {
        Vec::from_iter(delta.rewritten.iter().map(|&line| Rewrite { path: path.clone(), line }))
    };
    files.iter().flat_map(of_file).collect()
}

pub fn losses(files: &[(&RepoPath, &Delta)]) -> Vec<Sighting> {
    let deltas = || files.iter().map(|(_, delta)| *delta);
    let loses = |delta: &Delta| {
        delta.lost_tests.len()
            + delta.lost_assertions.len()
            + delta.lost_modules.len()
            + delta.switched_off
            > 0
    };
    if !deltas().any(loses) {
        return Vec::new();
    }
    let modules: HashSet<&String> = deltas().flat_map(|delta| &delta.moved_modules).collect();
    let phrases: HashSet<u64> = deltas().flat_map(|delta| &delta.gained_phrases).copied().collect();
    let lives_on = |lost: &Lost| {
        lost.phrases.iter().filter(|phrase| phrases.contains(phrase)).count() * 2
            >= lost.phrases.len().max(1)
    };
    let mut names: Multiset<_> = deltas().flat_map(|delta| &delta.gained_tests).collect();
    let mut spare: usize = deltas()
        .map(|delta| delta.gained_assertions.saturating_sub(delta.lost_assertions.len()))
        .sum();

    let mut sightings = Vec::new();
    for &(path, delta) in files {
        let deleted = delta
            .lost_tests
            .iter()
            .filter(|test| !names.take(&&test.name) && !lives_on(test))
            .count();
        // In its own file any assertion replaces a lost one; elsewhere only one like it does.
        let short = delta.lost_assertions.len().saturating_sub(delta.gained_assertions);
        let moved = delta
            .lost_assertions
            .iter()
            .filter(|lost| lives_on(lost))
            .count()
            .min(short)
            .min(spare);
        spare -= moved;
        let what = if deleted > 0 && delta.hidden {
            "is renamed so that the test runner no longer finds it".to_owned()
        } else if deleted > 0 {
            format!("deletes {}", count(deleted as u64, "test"))
        } else if delta.switched_off > 0 {
            format!("keeps {} from running", count(delta.switched_off as u64, "test"))
        } else if delta.lost_modules.iter().any(|name| !modules.contains(name)) {
            "drops the `mod` line that brings a file of tests in".to_owned()
        } else if short > moved {
            format!("removes {} with no replacement", count((short - moved) as u64, "assertion"))
        } else {
            continue;
        };
        sightings.push(Sighting { rule: Rule::TestWeakened, path: path.clone(), line: None, what });
    }
    sightings
}
