//! Why a request stands where it does. `render::reason` puts it into words.

use super::{Awaited, CheckState, RequestState};
use crate::base::{Error, Username};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Reason {
    // Not the gate's business.
    NotOpen(RequestState),
    Draft,
    ByPeople,
    NoDefaultBranch,
    Unlisted {
        default: String,
        branch: String,
    },
    NoCharter {
        branch: String,
    },
    Unchanged,
    // Not judged yet.
    Paused,
    Waiting {
        on: Awaited,
        is_overdue: bool,
    },
    ManualJobs(Vec<String>),
    CheckRunsAgain,
    Error(Error),
    // It cannot merge as it is.
    Repairing,
    Refused(Refusal),
    // It passes.
    NoListedAgent,
    CharterLacks(Vec<&'static str>),
    ChecksNotRequired,
    NeedsPush {
        hold: String,
        branch: String,
    },
    RedTarget {
        branch: String,
    },
    KeepsChanging,
    Cleared,
    // The host was asked to merge it.
    Armed(Option<Obstacle>),
    NotMerged(Option<Obstacle>),
    MergeFailed(String),
    Merged,
    MergedElsewhere {
        branch: String,
    },
    /// What would have been the reason, if the charter did not only observe.
    Observed(Box<Reason>),
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Refusal {
    /// The verdict names them.
    pub has_breaches: bool,
    /// Where the checks add something to the breaches.
    pub checks: Option<CheckState>,
    pub repair: Option<RepairEnd>,
    /// An owner whose acceptance would fit, had its comment not changed.
    pub voided_by: Option<Username>,
}

/// Why no more repair is tried.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RepairEnd {
    NotStarted,
    NoFix,
    Attempts(u64),
    NoBudget,
}

/// What the host holds a merge for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Obstacle {
    ApprovalRules(Vec<String>),
    /// By the host's word for it.
    Other(String),
}
