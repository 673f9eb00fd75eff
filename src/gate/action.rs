//! How the gate leaves a request, and why it calls the owners.

use std::collections::BTreeSet;

use crate::base::{RepoPath, Rule, term};

term! {
    Action { Armed, Merged, Escalated, Repairing, Waiting, Left }
}

/// Why the request cannot move by itself. Its hash is kept in the note, so it holds no figure
/// that a push would change.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Cause {
    Refused {
        breaches: BTreeSet<(Rule, Option<RepoPath>)>,
        /// Without the share of a parallel job. `None` unless the checks failed.
        failed_jobs: Option<BTreeSet<String>>,
        /// The note of the last acceptance, if none fits.
        lapsed: Option<u64>,
    },
    Suspended,
    Overdue,
    ManualJob,
    NeedsPush,
    MergeFailed,
    OnlyAPersonMerges,
    Error,
}

impl Action {
    pub(super) fn title(self) -> &'static str {
        match self {
            Self::Armed => "set to merge",
            Self::Merged => "merged",
            Self::Escalated => "escalated",
            Self::Repairing => "being repaired",
            Self::Waiting => "on hold",
            Self::Left => "left to people",
        }
    }
}
