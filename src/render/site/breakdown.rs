//! Tables with a row for each project or agent.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::ledger::{Dimension, Sums};

/// So that the index stays small however many projects there are.
const MOST_ROWS: usize = 20;

#[derive(Serialize)]
pub struct Shortened<T> {
    rows: Vec<T>,
    more: usize,
}

/// The sums of each project or agent.
pub type Breakdown<'a> = (Dimension, BTreeMap<&'a str, Sums>);

impl<T> Shortened<T> {
    pub fn of(rows: impl ExactSizeIterator<Item = T>) -> Self {
        Self { more: rows.len().saturating_sub(MOST_ROWS), rows: rows.take(MOST_ROWS).collect() }
    }
}
