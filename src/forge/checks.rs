//! What CI says of a request's last commit, and of a branch.

use std::any::Any;
use std::sync::Arc;

use super::{Pipeline, PipelineJobs, Status};
use crate::base::Oid;

/// The job that calls the gate. It cannot be waited for: it may be waiting for the gate.
pub const WAKE_JOB: &str = "charter-wake";
pub const CHECK_JOB: &str = "charter-check";

/// One of the pipelines that a request has had.
#[derive(Debug, Clone)]
pub struct RequestPipeline {
    pub pipeline: Pipeline,
    /// As the request's list showed it, which a sweep compares.
    pub listed: Pipeline,
    /// The request's own commit that it tested; `None` where that is not known.
    pub commit: Option<Oid>,
    /// The queue ran it. It holds other requests too, and was started by whoever merges.
    pub is_of_queue: bool,
}

#[derive(Debug, Clone)]
pub struct Checks {
    pub state: CheckState,
    /// The commit's main pipeline, with every job that counts, whichever pipeline ran it.
    pub ran: PipelineJobs,
    /// The jobs may have run on a merge with the target that the host does not name.
    pub may_be_of_a_merge: bool,
    /// The host's own notes, by which it tells later whether they have changed.
    pub private: Arc<dyn Any + Send + Sync>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum CheckState {
    Green,
    Pending(Awaited),
    /// Somebody must start these jobs.
    Manual(Vec<String>),
    /// The jobs that failed or were cancelled; none if the pipeline failed without running any.
    Red(Vec<String>),
    /// It failed in the queue, whatever its own jobs say.
    QueueFailed,
}

/// What must end or appear before there can be a verdict.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Awaited {
    Jobs(Vec<String>),
    /// Required checks that have not started, while nothing else runs.
    Unreported(Vec<String>),
    /// A pipeline with this status and no running job.
    Pipeline(Status),
    NewerPipeline,
    PipelineOf(Oid),
    /// What has run may have tested it against another target, with that branch's CI files.
    RunOnTarget,
    /// The host has not read the source branch yet.
    Branch,
    Merging,
    /// The sessions and agents' jobs, by name, that may yet spend more.
    Spend(Vec<String>),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FailedCheck {
    pub name: String,
    pub commit: Oid,
}

#[derive(Debug, Clone, Default)]
pub struct BranchChecks {
    /// A job has failed there and not passed since.
    pub is_red: bool,
    /// Which, on a host whose own page may show the branch as green.
    pub failed: Option<FailedCheck>,
    /// The host merges nothing into the branch without green checks.
    pub are_required: bool,
    /// The newest of those that run what a push runs, and what the very newest have started.
    pub pipelines: Vec<Pipeline>,
    /// The branch has older ones too.
    pub has_more: bool,
}

impl CheckState {
    pub fn is_red(&self) -> bool {
        matches!(self, Self::Red(_) | Self::QueueFailed)
    }

    /// Whether charter's own job is all that failed, which only repeats the verdict.
    pub fn is_only_our_check(&self) -> bool {
        matches!(self, Self::Red(jobs) if jobs == &[CHECK_JOB])
    }
}
