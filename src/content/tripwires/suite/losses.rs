//! Tests, assertions and rows that a change removes, does not put back, and cannot explain.

use std::collections::{HashMap, HashSet};

use super::code::{self, Gone, is_particular, stem};
use super::delta::{Delta, Item};
use super::gains::{Fate, Gains};
use super::wording::hash;
use crate::base::text::count;
use crate::base::{RepoPath, Rule};
use crate::content::tripwires::Sighting;

const FAULTS_PER_FILE: usize = 5;
/// Of the files that stop defining one name, this many are asked whether a test belongs to them.
const MOST_OWNERS: usize = 16;

pub fn losses(files: &[(&RepoPath, &Delta)]) -> Vec<Sighting> {
    let mut sightings = Vec::new();
    let mut see = |path: &RepoPath, line, what| {
        sightings.push(Sighting { rule: Rule::TestWeakened, path: path.clone(), line, what });
    };
    for &(path, delta) in files {
        for &(line, what) in delta.faults.iter().take(FAULTS_PER_FILE) {
            see(path, Some(line), what.to_owned());
        }
    }
    let loses = |(_, delta): &&(&RepoPath, &Delta)| {
        let lists = [&delta.lost_tests, &delta.lost_assertions, &delta.lost_rows];
        lists.iter().any(|list| !list.is_empty())
            || delta.lost_modules.len() + delta.switched_off > 0
    };
    if files.iter().any(|file| loses(&file)) {
        let mut whole = Whole::of(files);
        for &(path, delta) in files.iter().filter(loses) {
            if let Some((line, what)) = whole.loss(path, delta) {
                see(path, line, what);
            }
        }
    }
    sightings
}

/// What the whole change gains in tests and takes from the product.
struct Whole<'a> {
    always_run: Gains,
    all: Gains,
    modules: HashSet<&'a String>,
    gone: HashMap<u64, Vec<Gone<'a>>>,
    /// The same names as [`squashed`] spells them.
    gone_subjects: HashSet<String>,
    /// Assertions that files gain beyond those that they lose.
    spare_assertions: usize,
}

impl<'a> Whole<'a> {
    fn of(files: &[(&'a RepoPath, &'a Delta)]) -> Self {
        let deltas = || files.iter().map(|(_, delta)| *delta);
        let mut gone: HashMap<u64, Vec<Gone<'a>>> = HashMap::new();
        for name in code::gone(files.iter().map(|&(path, delta)| (path, &delta.code))) {
            gone.entry(hash(name.name)).or_default().push(name);
        }
        let spare =
            |delta: &Delta| delta.spare_assertions.saturating_sub(delta.lost_assertions.len());
        Self {
            always_run: Gains::of(deltas(), |item| !item.is_conditional),
            all: Gains::of(deltas(), |_| true),
            modules: deltas().flat_map(|delta| &delta.moved_modules).collect(),
            gone_subjects: gone.values().flatten().map(|gone| squashed(gone.name)).collect(),
            gone,
            spare_assertions: deltas().map(spare).sum(),
        }
    }

    /// The gravest loss of one file, and where the first of its kind stood.
    fn loss(&mut self, path: &RepoPath, delta: &Delta) -> Option<(Option<u32>, String)> {
        if delta.is_deleted && self.takes_whole_file(path, delta) {
            return None;
        }
        let fates: Vec<Fate> =
            delta.lost_tests.iter().map(|test| self.fate(path, delta, test)).collect();
        let [deleted, skipped] = [Fate::Deleted, Fate::Skipped].map(|fate| {
            let tests = delta.lost_tests.iter().zip(&fates).filter(|(_, it)| **it == fate);
            Vec::from_iter(tests.map(|(test, _)| test))
        });
        let by_test: HashMap<_, _> =
            delta.lost_tests.iter().map(|test| test.test).zip(fates.iter().copied()).collect();
        let is_unexplained = |item: &&Item| {
            by_test.get(&item.test) != Some(&Fate::Unneeded)
                && !self.uses_gone_code(path, delta, &item.uses)
        };
        let rows = delta.lost_rows.iter().filter(is_unexplained);
        let rows = Vec::from_iter(rows.filter(|row| !self.all.holds_row(row)));
        let lost: Vec<&Item> = (delta.lost_assertions.iter().filter(is_unexplained))
            .filter(|lost| by_test.get(&lost.test) != Some(&Fate::Folded))
            .filter(|lost| !(lost.may_be_extracted && self.all.has_wording(lost)))
            .collect();
        // In its own file any assertion replaces a lost one; elsewhere only one like it does.
        let short = lost.len().saturating_sub(delta.spare_assertions);
        let elsewhere =
            lost.iter().filter(|it| by_test.contains_key(&it.test) || self.all.has_wording(it));
        let moved = elsewhere.count().min(short).min(self.spare_assertions);
        self.spare_assertions -= moved;

        let counted = |items: &[&Item], noun| count(items.len() as u64, noun);
        Some(if !deleted.is_empty() && delta.hidden {
            (None, "is renamed so that the test runner no longer finds it".to_owned())
        } else if let Some(first) = deleted.first() {
            (first.place, format!("deletes {}", counted(&deleted, "test")))
        } else if let Some(first) = skipped.first() {
            let tests = counted(&skipped, "test");
            (first.place, format!("moves {tests} to where a condition may skip it"))
        } else if delta.switched_off > 0 {
            (None, format!("keeps {} from running", count(delta.switched_off as u64, "test")))
        } else if delta.lost_modules.iter().any(|name| !self.modules.contains(name)) {
            (None, "drops the `mod` line that brings a file of tests in".to_owned())
        } else if let Some(first) = rows.first() {
            (first.place, format!("removes {} from a table of tests", counted(&rows, "row")))
        } else {
            let first = lost.first().filter(|_| short > moved)?;
            let assertions = count((short - moved) as u64, "assertion");
            (first.place, format!("removes {assertions} with no replacement"))
        })
    }

    fn fate(&mut self, path: &RepoPath, delta: &Delta, test: &Item) -> Fate {
        if test.was_idle || self.uses_gone_code(path, delta, &test.uses) {
            Fate::Unneeded
        } else if test.is_conditional {
            self.all.take(test).unwrap_or(Fate::Deleted)
        } else {
            let skipped =
                || self.all.take(test).filter(|_| self.all.is_conditional).map(|_| Fate::Skipped);
            self.always_run.take(test).or_else(skipped).unwrap_or(Fate::Deleted)
        }
    }

    /// A common name counts only if it is gone from a file that the tests name or stand beside.
    fn uses_gone_code(&self, path: &RepoPath, delta: &Delta, uses: &[u64]) -> bool {
        let owners = uses.iter().filter_map(|word| self.gone.get(word));
        owners.flat_map(|owners| owners.iter().take(MOST_OWNERS)).any(|gone| {
            is_particular(gone.name)
                || gone.path == path
                || subject(path) == squashed(stem(gone.path))
                || delta.old_words.contains(&hash(stem(gone.path)))
        })
    }

    /// Whether a file of tests is named after something that is gone, or sets it up.
    fn takes_whole_file(&self, path: &RepoPath, delta: &Delta) -> bool {
        let last_word =
            stem(path).rsplit(['_', '-']).find(|word| !matches!(*word, "test" | "spec"));
        let last_word = last_word.filter(|word| word.len() >= 6).map(squashed);
        [Some(subject(path)), last_word]
            .iter()
            .flatten()
            .any(|name| self.gone_subjects.contains(name))
            || self.uses_gone_code(path, delta, &delta.set_up)
    }
}

/// A name in lower case and without punctuation, so that `ms_teams` is `MsTeams`.
fn squashed(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect()
}

/// What a file of tests is named after: `cart` for `test_cart.py` and `CartTests.cs`.
fn subject(path: &RepoPath) -> String {
    let name = squashed(stem(path));
    let ending =
        ["suitetest", "tests", "test", "spec"].iter().find_map(|ending| name.strip_suffix(ending));
    ending.or(name.strip_prefix("test")).unwrap_or(&name).to_owned()
}
