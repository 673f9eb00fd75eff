//! How merges ended: in all, by agent and by project.

use serde::Serialize;

use crate::ledger::{Dimension, LedgerContents, Merges, Period, Results, Statement};
use crate::render::statement::observed;

#[derive(Serialize)]
pub struct MergesView {
    kinds: Vec<Kind>,
    observed: Option<String>,
    /// Each dimension, and each name in it that has a merge.
    tables: [(Dimension, Vec<Row>); 2],
}

type Row = (String, Vec<Kind>);

#[derive(Serialize)]
struct Kind {
    name: &'static str,
    results: Results,
    bad: u64,
    rate: Option<String>,
}

impl MergesView {
    pub fn new(contents: &LedgerContents, total: &Merges) -> Self {
        let table = |dimension| {
            let rows = Statement::new(contents, &[dimension], Period::default()).rows.into_iter();
            let rows = rows.map(|row| (row.names.into_values().collect(), kinds(&row.sums.merges)));
            (dimension, rows.filter(|(_, kinds)| !kinds.is_empty()).collect())
        };
        let (by_agent, by_project) =
            rayon::join(|| table(Dimension::Agent), || table(Dimension::Project));
        Self { kinds: kinds(total), observed: observed(total), tables: [by_agent, by_project] }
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
