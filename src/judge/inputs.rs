//! The fate of every file that reached the judge.

use serde::{Deserialize, Serialize};

use super::{Facts, Spend};
use crate::base::Error;
use crate::evidence::{IgnoredFiles, ReadFile};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Inputs {
    pub read: Vec<ReadFile>,
    pub ignored: Vec<IgnoredFiles>,
    /// Each is a breach too.
    pub unreadable: Vec<UnreadableFile>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct UnreadableFile {
    pub source: String,
    pub problem: String,
}

impl Inputs {
    pub(super) fn of(facts: &Facts) -> Self {
        let fates =
            facts.evidence.as_ref().map(|evidence| evidence.fates.clone()).unwrap_or_default();
        let reports = facts.evidence.iter().flat_map(|evidence| &evidence.unreadable);
        let unreadable = reports.chain(unreadable_logs(facts)).map(|error| UnreadableFile {
            source: error.place.as_ref().map(|place| place.file.clone()).unwrap_or_default(),
            problem: error.problem.clone(),
        });
        Self { read: fates.read, ignored: fates.ignored, unreadable: unreadable.collect() }
    }
}

/// The gaps in the spend that are the fault of one file.
pub(super) fn unreadable_logs(facts: &Facts) -> impl Iterator<Item = &Error> {
    let sources = match &facts.spend {
        Spend::Run(run) => &run.usage.sources[..],
        Spend::Deferred => &[],
    };
    sources.iter().flat_map(|source| &source.gaps).filter(|gap| gap.place.is_some())
}
