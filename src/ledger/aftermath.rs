//! How a merge ended.

use serde::{Deserialize, Serialize};

use crate::base::{Oid, term};

term! {
    MergeResult {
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
    /// The commit that takes the merge back, while that commit stands.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reverted_by: Option<Oid>,
}

impl Aftermath {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn result(&self) -> Option<MergeResult> {
        self.reverted_by.as_ref().map(|_| MergeResult::Reverted).or(self.pipeline)
    }
}
