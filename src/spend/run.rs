//! What is priced, and what keeps a price from being known.

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use super::{CiJob, Usage};
use crate::tables::{CarbonSettings, Tables};

/// All that the cost of a run depends on, besides the charter.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub usage: Usage,
    pub jobs: Vec<CiJob>,
    /// The day whose rates apply.
    pub date: NaiveDate,
    pub tables: Tables,
}

impl Run {
    pub fn new(usage: Usage, jobs: Vec<CiJob>, date: NaiveDate, carbon: &CarbonSettings) -> Self {
        let batches = usage.sources.iter().flat_map(|source| &source.batches);
        let tables = Tables::select(batches.map(|batch| &batch.model), date, carbon);
        Self { usage, jobs, date, tables }
    }
}

/// Why a cost cannot be worked out.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Unknown {
    pub problem: String,
    pub remedy: String,
    /// Lines to add to the charter, where that is the remedy.
    pub charter_lines: Option<String>,
}
