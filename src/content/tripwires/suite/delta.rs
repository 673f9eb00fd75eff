//! What a change does to the tests of one file.

use std::cell::LazyCell;
use std::hash::Hash;
use std::ops::Range;

use foldhash::{HashSet, HashSetExt};

use super::InlineTests;
use super::assertions::REACH;
use super::code::CodeDelta;
use super::edits::{Edits, Versions, unreplaced_rows};
use super::folded::unmerged;
use super::inventory::{Check, Inventory, Test, said};
use super::needless::is_needless;
use super::snapshots::rewrites_snapshot;
use super::subtests::skips_of_new_subtests;
use super::wording::{Wording, hash, opening};
use crate::change::role::{Language, Role, is_test_name};
use crate::change::{ChangedFile, Hunk, Status};
use crate::content::tripwires::multiset::Multiset;
use crate::content::tripwires::source::{SourceFile, Tokens};

#[derive(Debug, Default)]
pub struct Delta {
    /// The change adds lines to tests.
    pub grew: bool,
    pub(super) code: CodeDelta,
    /// What needs no other file to be judged: its line, and what is wrong there.
    pub(super) faults: Vec<(u32, &'static str)>,
    pub(super) rewritten: Vec<Option<u32>>,
    /// The file was renamed to where its runner does not look.
    pub(super) hidden: bool,
    pub(super) is_deleted: bool,
    /// Tests that ran, and are still there, but no longer run to their end.
    pub(super) switched_off: usize,
    pub(super) lost_modules: Vec<String>,
    /// The modules that the file newly declares, and its own if it is deleted or renamed.
    pub(super) moved_modules: Vec<String>,
    pub(super) lost_tests: Vec<Item>,
    pub(super) lost_assertions: Vec<Item>,
    pub(super) lost_rows: Vec<Item>,
    pub(super) gained_tests: Vec<Item>,
    pub(super) gained_assertions: Vec<Item>,
    pub(super) gained_rows: Vec<Item>,
    /// The tests that stay and gain a row. A test may have been folded into them.
    pub(super) extended_tests: Vec<Item>,
    /// How many of the gained assertions are no edit of a lost one.
    pub(super) spare_assertions: usize,
    /// Of a file that loses something: all the words that it had, and those that it calls outside tests.
    pub(super) old_words: HashSet<u64>,
    pub(super) set_up: Vec<u64>,
}

/// A test, an assertion or a row.
#[derive(Debug, Default)]
pub(super) struct Item {
    /// The name of the test that it is, or that holds it.
    pub test: Option<u64>,
    pub wording: Wording,
    /// Of what is lost: the names and strings that it uses, and that its file no longer has.
    pub uses: Vec<u64>,
    pub is_conditional: bool,
    /// Of what is lost: the line of the new file at which it stood.
    pub place: Option<u32>,
    /// Of a lost test: it never ran.
    pub was_idle: bool,
    /// Of a lost test: the new test of its file that has nearly its name.
    pub renamed_to: Option<u64>,
    /// Of a lost assertion: its test has gained the call of a helper, which may hold it.
    pub may_be_extracted: bool,
}

impl Delta {
    /// `tests` brings those of the old version if they are known, and takes those of the new one.
    pub fn of(
        old: &SourceFile<'_>,
        new: &SourceFile<'_>,
        file: &ChangedFile,
        hunks: &[Hunk],
        tests: &mut Option<Inventory>,
    ) -> Self {
        let (old_inline, inline) = (InlineTests::of(old), InlineTests::of(new));
        let renamed = matches!(file.status, Status::Renamed { .. });
        let mut delta = Self {
            grew: if new.role == Role::Test {
                file.added > 0
            } else {
                inline.gain_lines(new, file)
            },
            code: CodeDelta::of(old, new, file, hunks, &old_inline),
            hidden: renamed && is_run(old) && (!is_run(new) || loses_its_name(old, new)),
            is_deleted: file.status == Status::Deleted,
            rewritten: Vec::from_iter(rewrites_snapshot(file, new.role).then_some(None)),
            ..Self::default()
        };
        let before = tests.take().unwrap_or_else(|| Inventory::of(old, &old_inline, is_run(old)));
        let after = if delta.hidden {
            Inventory::default()
        } else {
            Inventory::of(new, &inline, is_run(new))
        };

        let vacated = (renamed || delta.is_deleted).then(|| module_name(old));
        let declared = only_in(&after.modules, &before.modules, |name| name).cloned();
        delta.moved_modules = declared.chain(vacated).collect();
        delta.lost_modules =
            only_in(&before.modules, &after.modules, |name| name).cloned().collect();
        let names: HashSet<u64> = after.tests.iter().map(|test| test.name).collect();
        let kept_tests = &before
            .tests
            .iter()
            .map(|test| test.name)
            .filter(|name| names.contains(name))
            .collect();
        let versions = Versions { old, new, hunks, kept_tests };
        delta.compare_running(&versions, &before, &after);
        delta.compare_checks(&versions, &before, &after);
        *tests = (!delta.hidden).then_some(after);
        delta
    }

    /// Finds the tests that stay but may no longer run.
    fn compare_running(&mut self, versions: &Versions<'_>, before: &Inventory, after: &Inventory) {
        let dormant = |inventory: &Inventory| -> HashSet<u64> {
            inventory.tests.iter().filter(|test| test.is_dormant).map(|test| test.name).collect()
        };
        let newly_dormant = &dormant(after) - &dormant(before);
        self.switched_off = newly_dormant.intersection(versions.kept_tests).count();
        let places = |counts: &dyn Fn(&Test) -> bool| -> Vec<usize> {
            let is_kept = |test: &Test| versions.kept_tests.contains(&test.name) && counts(test);
            (0..after.tests.len()).filter(|&index| is_kept(&after.tests[index])).collect()
        };
        let was_conditional: HashSet<u64> =
            before.tests.iter().filter(|test| test.is_conditional).map(|test| test.name).collect();
        let (kept, always_ran) =
            (places(&|_| true), places(&|test| !was_conditional.contains(&test.name)));
        let known: HashSet<u64> = before.skips.iter().map(|skip| skip.said).collect();
        let had = LazyCell::new(|| HashSet::from_iter(words(versions.old.tokens())));
        // A file of helpers may hold tests for others to inherit.
        let is_in_a_new_test = |skip: usize| {
            let tokens = versions.new.tokens();
            let keyword = (skip.saturating_sub(REACH)..skip).rfind(|&at| tokens.at(at) == "def");
            let name = keyword.map_or("", |at| tokens.at(at + 1));
            name.starts_with("test") && !had.contains(&hash(name))
        };
        let spared = skips_of_new_subtests(versions, before, after);
        for skip in after.skips.iter().filter(|skip| !spared.contains(&skip.at)) {
            let covers = |tests: &[usize]| {
                let next = tests.get(tests.partition_point(|&test| test < skip.covers.start));
                next.is_some_and(|test| skip.covers.contains(test))
            };
            // One in a file of helpers may reach any test.
            let is_shared = || skip.covers.is_empty() && !is_in_a_new_test(skip.at);
            let is_new = !known.contains(&skip.said) && (is_shared() || covers(&kept));
            if is_new || covers(&always_ran) {
                self.faults.push((
                    versions.new.line_of_token(skip.at),
                    "lets an existing test be skipped",
                ));
            }
        }
    }

    fn compare_checks<'a>(
        &mut self,
        versions: &Versions<'a>,
        before: &'a Inventory,
        after: &'a Inventory,
    ) {
        let Versions { old, new, .. } = *versions;
        let assertions = versions.edits(&before.assertions, &after.assertions, true);
        let rows = versions.edits(&before.rows, &after.rows, false);
        let expectations = versions.edits(&before.expectations, &after.expectations, false);
        let place = |check: &&Check| new.line_of_token(check.range.start);
        self.faults
            .extend(assertions.loosened.iter().map(|it| (place(it), "loosens an assertion")));
        let swallows = "keeps an assertion from failing its test";
        self.faults.extend(assertions.swallowed.iter().map(|it| (place(it), swallows)));
        let rewritten = [&assertions, &rows, &expectations].map(|edits| &edits.rewritten);
        self.rewritten.extend(rewritten.into_iter().flatten().map(|check| Some(place(check))));
        self.rewritten.sort_unstable();
        self.rewritten.dedup();

        let item = |source: &SourceFile<'_>, inventory: &Inventory, check: &Check| Item {
            test: check.test,
            wording: Wording::of(source.tokens(), check.range.clone()),
            is_conditional: inventory
                .test_at(check.word)
                .is_some_and(|test| inventory.tests[test].is_conditional),
            ..Item::default()
        };
        let gained = |edits: &Edits<'_>| {
            edits
                .gained
                .iter()
                .filter(|it| !it.is_swallowed)
                .map(|it| item(new, after, it))
                .collect()
        };
        (self.gained_assertions, self.gained_rows) = (gained(&assertions), gained(&rows));
        self.spare_assertions = assertions.spare.iter().filter(|check| !check.is_swallowed).count();
        let mut runs = unmatched((new, &after.tests), (old, &before.tests));
        runs.retain(|test| !test.is_dormant);
        self.gained_tests = runs.iter().map(|test| test_item(new, test)).collect();
        let extended: HashSet<_> =
            rows.gained.iter().filter_map(|row| versions.group(row)).collect();
        let extended = after.tests.iter().filter(|test| extended.contains(&test.name));
        self.extended_tests = extended.map(|test| test_item(new, test)).collect();

        let lost_tests = unmatched((old, &before.tests), (new, &after.tests));
        let mut lost_rows = unreplaced_rows(versions, &rows);
        // A row that its table had twice is still tested.
        let kept_rows =
            LazyCell::new(|| HashSet::from_iter(after.rows.iter().map(|it| (it.test, it.said))));
        lost_rows.retain(|row| row.test.is_none() || !kept_rows.contains(&(row.test, row.said)));
        if lost_tests.is_empty() && assertions.lost.is_empty() && lost_rows.is_empty() {
            return;
        }
        let tokens = old.tokens();
        let remaining: HashSet<u64> =
            if self.hidden { HashSet::new() } else { words(new.tokens()).collect() };
        let uses = |range: &Range<usize>| uses(tokens, range.clone(), &remaining);
        let lost = |check: &Check| Item {
            uses: uses(&check.range),
            place: versions.place_of(check.word),
            ..item(old, before, check)
        };
        self.lost_tests = lost_tests
            .iter()
            .zip(versions.renamings(&lost_tests, &runs))
            .map(|(it, renamed_to)| Item {
                uses: uses(&it.whole),
                place: versions.place_of(it.whole.start),
                was_idle: it.is_idle,
                renamed_to,
                ..test_item(old, it)
            })
            .collect();
        // A list that is no longer recognised as a table has lost nothing while its values are there.
        let has_rows: HashSet<_> = after.rows.iter().map(|row| versions.group(row)).collect();
        let is_gone =
            |row: &&Check| has_rows.contains(&versions.group(row)) || !uses(&row.range).is_empty();
        self.lost_rows = lost_rows.into_iter().filter(is_gone).map(lost).collect();
        self.lost_assertions = unmerged(versions, &assertions, [&before.tests, &after.tests])
            .into_iter()
            .filter(|(check, _)| !is_needless(versions, check, &after.assertions))
            .map(|(check, may_be_extracted)| Item { may_be_extracted, ..lost(check) })
            .collect();
        self.old_words = words(tokens).collect();
        let is_set_up = |&at: &usize| {
            tokens.is_word(at) && tokens.at(at + 1) == "(" && before.test_at(at).is_none()
        };
        self.set_up = tokens.all().filter(is_set_up).map(|at| hash(tokens.at(at))).collect();
    }
}

fn test_item(source: &SourceFile<'_>, test: &Test) -> Item {
    let wording = Wording::of(source.tokens(), test.body.clone());
    Item { test: Some(test.name), wording, is_conditional: test.is_conditional, ..Item::default() }
}

fn words(tokens: Tokens<'_>) -> impl Iterator<Item = u64> {
    let said = tokens.all().filter(move |&at| tokens.is_word(at) || tokens.is_text(at));
    said.flat_map(move |at| keys(tokens.unquoted(at)))
}

/// A word or string is known by the whole of it, and a message also by its opening.
fn keys(said: &str) -> impl Iterator<Item = u64> {
    std::iter::once(said).chain(opening(said)).map(hash)
}

/// The words and strings in `range` that are not `remaining`, but for its own variables.
fn uses(tokens: Tokens<'_>, range: Range<usize>, remaining: &HashSet<u64>) -> Vec<u64> {
    let declares = |&at: &usize| {
        tokens.follows(at, "let|const|var|val")
            || tokens.starts_line(at) && !tokens.follows(at, "(|,|{") && tokens.reads(at + 1, "=|:")
    };
    let said = range.filter(|&at| tokens.is_word(at) || tokens.is_text(at));
    let own: HashSet<u64> = said.clone().filter(declares).map(|at| hash(tokens.at(at))).collect();
    said.flat_map(|at| keys(tokens.unquoted(at)))
        .filter(|word| !remaining.contains(word) && !own.contains(word))
        .collect()
}

/// Whether the language's usual runner collects tests from the file.
fn is_run(source: &SourceFile<'_>) -> bool {
    match source.language {
        Language::Rust => {
            matches!(source.role, Role::Source | Role::Test | Role::Script | Role::Docs)
        }
        Language::Go | Language::Python | Language::Ruby | Language::Terraform => {
            source.role == Role::Test && is_test_name(source.path)
        }
        language => source.role == Role::Test && language.is_code(),
    }
}

/// Whether a rename takes away the name by which a runner finds the file. Some go by folder or by
/// attribute instead.
fn loses_its_name(old: &SourceFile<'_>, new: &SourceFile<'_>) -> bool {
    let goes_by_name =
        !matches!(new.language, Language::Rust | Language::CSharp | Language::Swift | Language::C)
            && !new.path.as_str().contains("__tests__/");
    goes_by_name && is_test_name(old.path) && !is_test_name(new.path)
}

/// The tests that only one version has. Groups often reuse a name, and then the body tells them apart.
fn unmatched<'a>(
    (source, these): (&SourceFile<'_>, &'a [Test]),
    (other, those): (&SourceFile<'_>, &'a [Test]),
) -> Vec<&'a Test> {
    let short: HashSet<u64> = only_in(these, those, |test| &test.name).map(|it| it.name).collect();
    let is_short = |test: &&Test| short.contains(&test.name);
    let whole = |source: &SourceFile<'_>, test: &Test| {
        (test.name, said(source.tokens(), test.body.clone()))
    };
    let mut rest = Vec::from_iter(these.iter().filter(is_short));
    if those.iter().any(|test| is_short(&test)) {
        let mut same: Multiset<_> =
            those.iter().filter(is_short).map(|it| whole(other, it)).collect();
        rest.retain(|test| !same.take(&whole(source, test)));
        let mut edited: Multiset<_> = same.into_rest().map(|(name, _)| name).collect();
        rest.retain(|test| !edited.take(&test.name));
    }
    rest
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
