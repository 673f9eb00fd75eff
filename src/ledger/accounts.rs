//! What runs cost, summed by project, agent, model or month. Nothing is priced again: the sums are
//! of the figures that the receipts show.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Dimension, LedgerContents, Period, Sums, Unreadable};

#[derive(Debug, Serialize)]
pub struct Statement<'a> {
    pub by: &'a [Dimension],
    #[serde(flatten)]
    pub period: Period,
    pub rows: Vec<Account>,
    pub total: Sums,
    pub unreadable: &'a [Unreadable],
}

#[derive(Debug, Serialize)]
pub struct Account {
    #[serde(flatten)]
    pub names: BTreeMap<Dimension, String>,
    #[serde(flatten)]
    pub sums: Sums,
}

impl<'a> Statement<'a> {
    pub fn new(contents: &'a LedgerContents, by: &'a [Dimension], period: Period) -> Self {
        let mut accounts: BTreeMap<Vec<&str>, Sums> = BTreeMap::new();
        let mut total = Sums::default();
        for run in contents.runs.iter().filter(|run| period.includes(run.day())) {
            for (names, sums) in run.split(by) {
                accounts.entry(names).or_default().add(&sums);
            }
            total.add(&run.sums);
        }
        let account = |(names, sums): (Vec<&str>, _)| Account {
            names: by.iter().copied().zip(names.into_iter().map(str::to_owned)).collect(),
            sums,
        };
        let rows = accounts.into_iter().map(account).collect();
        Self { by, period, rows, total, unreadable: &contents.unreadable }
    }
}
