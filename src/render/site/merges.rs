//! How merges ended: in all, by agent and by project.

use std::cmp::Reverse;

use serde::Serialize;

use super::breakdown::{Breakdown, Shortened};
use crate::ledger::{Dimension, Merges, Results};
use crate::render::statement::observed;

#[derive(Serialize)]
pub struct MergesView<'a> {
    kinds: Vec<Kind>,
    observed: Option<String>,
    /// Each dimension, and each name in it that has a merge, those with most bad ones first.
    tables: Vec<(Dimension, Shortened<Row<'a>>)>,
}

type Row<'a> = (&'a str, Vec<Kind>);

#[derive(Serialize)]
struct Kind {
    name: &'static str,
    results: Results,
    bad: u64,
    rate: Option<String>,
}

impl<'a> MergesView<'a> {
    pub fn new(total: &Merges, breakdowns: &[Breakdown<'a>]) -> Self {
        let table = |(dimension, rows): &Breakdown<'a>| {
            let rows = rows.iter().map(|(name, sums)| (*name, &sums.merges));
            let mut rows = Vec::from_iter(rows.filter(|(_, it)| it.kinds().next().is_some()));
            rows.sort_by_key(|(_, it)| Reverse(it.unattended.bad() + it.attended.bad()));
            (*dimension, Shortened::of(rows.into_iter().map(|(name, it)| (name, kinds(it)))))
        };
        let tables = breakdowns.iter().map(table).collect();
        Self { kinds: kinds(total), observed: observed(total), tables }
    }
}

fn kinds(merges: &Merges) -> Vec<Kind> {
    let kind = |(name, results): (_, Results)| Kind {
        name,
        results,
        bad: results.bad(),
        rate: results.bad_percent(),
    };
    merges.kinds().map(kind).collect()
}
