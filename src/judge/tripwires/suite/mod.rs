//! Tests and assertions that a change removes and does not put back somewhere.

mod inventory;

use std::collections::HashSet;

pub use self::inventory::InlineTests;
use self::inventory::{Inventory, Item};
use super::source::Source;
use super::{Sighting, Stock};
use crate::base::text::count;
use crate::base::{RepoPath, Rule};
use crate::change::role::{Language, Role, named_as_test};
use crate::change::{ChangedFile, Status};

/// What a change does to the tests of one file.
#[derive(Debug, Default)]
pub struct Delta {
    /// The change adds lines to tests.
    pub grew: bool,
    /// The file was renamed to where its runner does not look.
    hidden: bool,
    lost_tests: Vec<Lost>,
    gained_tests: Vec<u64>,
    lost_assertions: Vec<Lost>,
    gained_assertions: usize,
    /// The pairs of neighbouring words in new tests and new assertions.
    gained_phrases: Vec<u64>,
}

#[derive(Debug)]
struct Lost {
    name: u64,
    phrases: Vec<u64>,
}

impl Delta {
    pub fn between(old: &Source<'_>, new: &Source<'_>, file: &ChangedFile) -> Self {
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
        Self {
            grew,
            hidden,
            lost_tests: lost_tests.iter().map(lose).collect(),
            gained_tests: gained_tests.iter().map(|test| test.name).collect(),
            lost_assertions: lost_assertions.iter().map(lose).collect(),
            gained_assertions: gained_assertions.len(),
            gained_phrases: gained.flat_map(|item| item.phrases(new)).collect(),
        }
    }
}

/// Whether the language's usual runner collects tests from the file.
fn is_run(source: &Source<'_>) -> bool {
    match source.language {
        Language::Rust => {
            matches!(source.role, Role::Source | Role::Test | Role::Script | Role::Docs)
        }
        Language::Go | Language::Python | Language::Ruby => {
            source.role == Role::Test && named_as_test(source.path)
        }
        language => source.role == Role::Test && language.is_code(),
    }
}

/// A folder is enough for some runners, but a team that names its test files relies on the name.
fn loses_its_name(old: &Source<'_>, new: &Source<'_>) -> bool {
    let by_folder = new.language == Language::Rust || new.path.as_str().contains("__tests__/");
    named_as_test(old.path) && !named_as_test(new.path) && !by_folder
}

/// The items that only `before` has, and those that only `after` has.
fn difference<'a>(before: &'a [Item], after: &'a [Item]) -> (Vec<&'a Item>, Vec<&'a Item>) {
    let only_in = |these: &'a [Item], those: &[Item]| {
        let mut others: Stock<_> = those.iter().map(|item| item.name).collect();
        these.iter().filter(|item| !others.take(&item.name)).collect()
    };
    if before.is_empty() {
        return (Vec::new(), after.iter().collect());
    }
    (only_in(before, after), only_in(after, before))
}

pub fn losses(files: &[(&RepoPath, &Delta)]) -> Vec<Sighting> {
    let deltas = || files.iter().map(|(_, delta)| *delta);
    if deltas().all(|delta| delta.lost_tests.is_empty() && delta.lost_assertions.is_empty()) {
        return Vec::new();
    }
    let phrases: HashSet<u64> = deltas().flat_map(|delta| &delta.gained_phrases).copied().collect();
    let lives_on = |lost: &Lost| {
        lost.phrases.iter().filter(|phrase| phrases.contains(phrase)).count() * 2
            >= lost.phrases.len()
    };
    let mut names: Stock<_> = deltas().flat_map(|delta| &delta.gained_tests).collect();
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
        } else if short > moved {
            format!("removes {} with no replacement", count((short - moved) as u64, "assertion"))
        } else {
            continue;
        };
        sightings.push(Sighting { rule: Rule::TestWeakened, path: path.clone(), line: None, what });
    }
    sightings
}
