//! How a merge ended.

use serde::{Deserialize, Serialize};

use super::Link;
use crate::base::{Oid, term};

term! {
    MergeResult {
        /// Nothing is held against it.
        Well,
        Reverted,
        /// A job that passed on the target before the merge fails on it.
        BrokePipeline,
        /// The same, for a job of the Monitor stage.
        CanaryFailed,
    }
}

/// What followed a merge on its target. A revert can be undone, so it is kept apart from the rest.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Aftermath {
    /// What the target's pipeline says. `None` until it has ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pipeline: Option<MergeResult>,
    /// The jobs that are held against it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub broken_jobs: Vec<Link>,
    /// It is well so far, and a manual job holds up the rest of its pipeline.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub awaits_manual_job: bool,
    /// The charter asks for a revert request, and the gate has yet to see to it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub awaits_revert_request: bool,
    /// The commit that takes the merge back, while that commit stands.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reverted_by: Option<Oid>,
}

impl Aftermath {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// The target's pipeline or the canary failed by it.
    pub fn is_blamed(&self) -> bool {
        self.pipeline.is_some_and(|result| result != MergeResult::Well)
    }
}
