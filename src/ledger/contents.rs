//! The whole ledger, read for summing.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use chrono::NaiveDate;
use rayon::prelude::*;
use serde::Serialize;

use super::{Entry, Ledger};
use crate::base::text::count;
use crate::base::{Error, Result};

pub struct LedgerContents {
    /// Newest first.
    pub entries: Vec<Entry>,
    /// Whoever shows a total of `entries` must show these beside it.
    pub unreadable: Vec<Unreadable>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Unreadable {
    /// Its path inside the ledger.
    pub record: String,
    pub error: Error,
}

/// Days in UTC, both ends included. A run belongs to the day on which it ended.
#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Period {
    pub since: Option<NaiveDate>,
    pub until: Option<NaiveDate>,
}

impl LedgerContents {
    pub fn read(ledger: &Ledger) -> Result<Self> {
        let read: Vec<_> = ledger.ids()?.into_par_iter().map(|id| (id, ledger.entry(id))).collect();
        let mut contents = Self { entries: Vec::with_capacity(read.len()), unreadable: Vec::new() };
        for (id, entry) in read {
            match entry {
                Ok(entry) => contents.entries.extend(entry),
                Err(error) => {
                    let record = format!("{}/{}.json", id.folder(), id.number);
                    contents.unreadable.push(Unreadable { record, error });
                }
            }
        }
        contents.entries.sort_by_cached_key(|entry| Reverse((entry.run.ended_at, entry.run.id)));
        Ok(contents)
    }

    /// The project of each entry. One that has moved goes by its latest path.
    pub fn project_paths(&self) -> Vec<&str> {
        let mut latest = BTreeMap::new();
        let runs = self.entries.iter().map(|entry| &entry.run);
        runs.map(|run| *latest.entry(run.id.project_on_host()).or_insert(&*run.project)).collect()
    }

    /// What to say of the totals, unless they are whole.
    pub fn shortfall(&self) -> Option<String> {
        let records = count(self.unreadable.len() as u64, "record");
        (!self.unreadable.is_empty())
            .then(|| format!("the totals leave out {records} that cannot be read"))
    }
}

impl Period {
    pub fn holds(self, entry: &Entry) -> bool {
        self.includes(entry.run.ended_at.date_naive())
    }

    pub fn includes(self, day: NaiveDate) -> bool {
        self.since.is_none_or(|since| since <= day) && self.until.is_none_or(|until| day <= until)
    }
}
