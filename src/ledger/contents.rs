//! The whole ledger, read for summing.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use chrono::NaiveDate;
use rayon::prelude::*;
use serde::Serialize;

use super::{Ledger, RunSummary};
use crate::base::text::count;
use crate::base::{Error, Result};
use crate::forge::RequestId;

pub struct LedgerContents {
    /// Newest first. A project that has moved goes by its latest path.
    pub runs: Vec<RunSummary>,
    /// Whoever shows a total of `runs` must show these beside it.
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
        let summarise = |id| Ok(ledger.entry(id)?.map(|entry| (RunSummary::of(&entry), ())));
        Ok(Self::read_by(ledger, summarise)?.0)
    }

    /// For a caller that needs more of each record than its summary. That comes back in the
    /// order of `runs`. An error of `read` means that the record cannot be read.
    pub fn read_by<T: Send>(
        ledger: &Ledger,
        read: impl Fn(RequestId) -> Result<Option<(RunSummary, T)>> + Sync,
    ) -> Result<(Self, Vec<T>)> {
        let read: Vec<_> = ledger.ids()?.into_par_iter().map(|id| (id, read(id))).collect();
        let mut unreadable = Vec::new();
        let readable = read.into_iter().filter_map(|(id, run)| {
            run.unwrap_or_else(|error| {
                let record = format!("{}/{}.json", id.folder(), id.number);
                unreadable.push(Unreadable { record, error });
                None
            })
        });
        let mut readable = Vec::from_iter(readable);
        readable.sort_by_cached_key(|(run, _)| Reverse((run.ended_at, run.id)));
        let (mut runs, more): (Vec<_>, _) = readable.into_iter().unzip();
        let mut latest = BTreeMap::new();
        for RunSummary { id, project, .. } in &mut runs {
            let path = latest.entry(id.project_on_host()).or_insert_with(|| project.clone());
            project.clone_from(path);
        }
        Ok((Self { runs, unreadable }, more))
    }

    /// What to say of the totals, unless they are whole.
    pub fn shortfall(&self) -> Option<String> {
        let records = count(self.unreadable.len() as u64, "record");
        (!self.unreadable.is_empty())
            .then(|| format!("the totals leave out {records} that cannot be read"))
    }
}

impl Period {
    pub fn includes(self, day: NaiveDate) -> bool {
        self.since.is_none_or(|since| since <= day) && self.until.is_none_or(|until| day <= until)
    }
}
