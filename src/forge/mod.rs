//! What charter asks of a code host, in words that fit any host.
//!
//! [`Forge`] is cut at the gate's questions, not at a host's endpoints. A small type derives
//! `Deserialize`, so that a host whose JSON has its shape needs no copy of it.

mod checks;
mod ci;
mod comments;
mod deliveries;
mod ids;
mod jobs;
mod landing;
mod marker;
mod project;
mod project_list;
mod pushed_work;
mod questions;
mod reason;
mod request;
mod sessions;
mod thread;

pub use checks::{
    Awaited, BranchChecks, CHECK_JOB, CheckState, Checks, FailedCheck, RequestPipeline, WAKE_JOB,
};
pub use ci::CiVariables;
pub use comments::{Comments, Posted, marked_body};
pub use deliveries::{Arrival, Commit, Deliveries, DeliveryIndex, DeliveryOutline, Deployment};
pub use deliveries::{Attempt, JobResult, NewRequest, revert_branch};
pub use deliveries::{DeployingJob, Environment, NewRelease, Release, Tag};
pub use ids::{Host, IssueId, JobId, Number, PipelineId, ProjectId, ProjectRef, RequestId};
pub use ids::{SessionId, Time, Topic, UserId};
pub use jobs::{Archive, Artifact, Job, JobPipeline, OwedReport, Pipeline, PipelineJobs};
pub use jobs::{JobKind, PipelineSource, Status, Trigger};
pub use landing::{RECORDING_PAUSES, below_copies, may_be_copy};
pub use marker::{Marker, short_hash, short_number};
pub use project::{Account, Freeze, Project, User};
pub use project_list::{ProjectList, Shard};
pub use pushed_work::{CLOCK_SKEW, LOOK_BACK, PushedWork, committed_at};
pub use questions::{Contributors, Forge, Pushers, Revision, SweepIndex, fetch_head, roots};
pub use reason::{Closure, Obstacle, Reason, Refusal, RepairEnd, Suspension};
pub use request::{Dismissal, LiftedBy, Scope, is_labelled};
pub use request::{Hold, Issue, LABEL, MergeOutcome, Pin, Request, RequestFilter, RequestState};
pub use sessions::{CiSession, FlowStart, Session, Sessions, Started, Stop};
pub use thread::{Comment, Event, EventKind, Flaw, Thread};
