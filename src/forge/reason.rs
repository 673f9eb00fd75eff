//! Why a request stands where it does. `render::reason` puts it into words.

use chrono::NaiveDate;

use super::{Awaited, CheckState, RequestId, RequestState};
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
    RevertRequest,
    NoListedAgent,
    DismissedByAgent(super::Dismissal),
    CharterLacks(Vec<&'static str>),
    ChecksNotRequired,
    /// The way in which the host would merge it, which might merge more than the judged commit.
    CannotPin(String),
    NeedsPush {
        hold: String,
        branch: String,
    },
    RedTarget {
        branch: String,
        failed: Option<super::FailedCheck>,
    },
    Closed(Closure),
    /// A cap on merges, in words, and the day on which its next period starts.
    MergeCap {
        cap: String,
        until: NaiveDate,
    },
    /// What it needs, a deploy freeze or the ledger, cannot be read.
    CannotTell(Error),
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
    /// An owner whose acceptance would fit, but for a flaw of its comment.
    pub voided_by: Option<(Username, super::Flaw)>,
    pub suspensions: Vec<Suspension>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Suspension {
    pub agent: Username,
    pub bad_merges: Vec<RequestId>,
    /// Only the floor's owners resume it.
    pub of_floor: bool,
}

/// A time without merges.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Closure {
    /// Otherwise it is outside the charter's windows.
    pub is_freeze: bool,
    /// On the clocks of the zone that sets it. `None` if no time in the next year is open.
    pub until: Option<String>,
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
