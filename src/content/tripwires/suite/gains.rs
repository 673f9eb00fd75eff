//! Finds a lost test or row again among those that the change gains.

use std::collections::HashSet;

use super::delta::{Delta, Item};
use crate::content::tripwires::multiset::Multiset;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    Moved,
    /// Into the rows of a table.
    Folded,
    /// It goes with its code, or it never ran.
    Unneeded,
    /// Moved to where a condition may skip it.
    Skipped,
    Deleted,
}

/// The tests, assertions and rows that the change gains.
pub struct Gains {
    names: Multiset<Option<u64>>,
    /// How many rows, and tests without rows, no lost test has yet been paired with.
    tests: usize,
    rows: usize,
    phrases: HashSet<u64>,
    /// The values and calls of new tests and assertions, and of the tests that gain rows.
    parts: HashSet<u64>,
    row_values: HashSet<u64>,
    whole_rows: HashSet<Vec<u64>>,
    /// The test and the values of each row in a new test, which stay when a table moves to another package.
    rows_of_tests: HashSet<(Option<u64>, Vec<u64>)>,
    /// A condition may skip one of the tests.
    pub is_conditional: bool,
}

impl Gains {
    pub fn of<'a>(
        deltas: impl Iterator<Item = &'a Delta> + Clone,
        counts: fn(&Item) -> bool,
    ) -> Self {
        let items = |list: fn(&Delta) -> &Vec<Item>| {
            deltas.clone().flat_map(list).filter(move |item| counts(item))
        };
        let (tests, rows) = (items(|it| &it.gained_tests), items(|it| &it.gained_rows));
        let tables: HashSet<_> = rows.clone().map(|row| row.test).collect();
        let new_tests: HashSet<_> = tests.clone().map(|test| test.test).collect();
        let new = tests.clone().chain(items(|it| &it.gained_assertions));
        let parts = new.clone().chain(items(|it| &it.extended_tests)).map(|item| &item.wording);
        Self {
            names: tests.clone().map(|test| test.test).collect(),
            is_conditional: tests.clone().any(|test| test.is_conditional),
            tests: tests.filter(|test| !tables.contains(&test.test)).count(),
            rows: rows.clone().count(),
            phrases: new.flat_map(|item| &item.wording.phrases).copied().collect(),
            parts: parts.flat_map(|it| it.values.iter().chain(&it.calls)).copied().collect(),
            row_values: rows.clone().flat_map(|row| &row.wording.values).copied().collect(),
            rows_of_tests: (rows.clone().filter(|row| new_tests.contains(&row.test)))
                .map(|row| (row.test, row.wording.values.clone()))
                .collect(),
            whole_rows: rows.map(|row| row.wording.phrases.clone()).collect(),
        }
    }

    /// Pairs a lost test with what has become of it.
    pub fn take(&mut self, test: &Item) -> Option<Fate> {
        let (values, calls) = (&test.wording.values, &test.wording.calls);
        let is_kept = |part: &&u64| self.parts.contains(part) || self.row_values.contains(part);
        let (kept, all) =
            (values.iter().chain(calls).filter(is_kept).count(), values.len() + calls.len());
        let is_in_rows = values.iter().any(|value| self.row_values.contains(value));
        // In another framework's words, a test keeps only its values.
        let is_ported = values.len() >= 3 && values.iter().all(|value| is_kept(&value));
        if self.names.take(&test.test) {
            self.tests = self.tests.saturating_sub(1);
            Some(Fate::Moved)
        } else if self.rows > 0 && is_in_rows && kept * 4 >= all * 3 {
            self.rows -= 1;
            Some(Fate::Folded)
        } else if test.renamed_to.is_some() && self.names.take(&test.renamed_to)
            || self.has_wording(test) && (self.tests > 0 || kept == all)
            || is_ported && self.tests > 0
        {
            self.tests = self.tests.saturating_sub(1);
            Some(Fate::Moved)
        } else if self.has_wording(test) && self.rows > 0 {
            self.rows -= 1;
            Some(Fate::Folded)
        } else {
            None
        }
    }

    /// Whether half of what it says turns up again.
    pub fn has_wording(&self, lost: &Item) -> bool {
        let phrases = &lost.wording.phrases;
        phrases.iter().filter(|phrase| self.phrases.contains(phrase)).count() * 2
            >= phrases.len().max(1)
    }

    /// Whether a row has moved to another table, or has become a test of its own.
    pub fn holds_row(&self, row: &Item) -> bool {
        let values = &row.wording.values;
        self.whole_rows.contains(&row.wording.phrases)
            || !values.is_empty() && self.rows_of_tests.contains(&(row.test, values.clone()))
            || self.rows == 0
                && !values.is_empty()
                && values.iter().all(|value| self.parts.contains(value))
    }
}
