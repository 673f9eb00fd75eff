//! A typed client for the parts of GitLab that charter uses, one file per resource.
//!
//! Every call has a timeout and is tried a bounded number of times. A write that must not happen
//! twice is looked up before it is sent again, or fails as [`Failure::AnswerLost`]. Lists are read
//! to their last page. Values that a newer GitLab may add parse as `Unknown`, which is never
//! success.

mod approvals;
mod artifacts;
mod client;
mod deployments;
mod duo;
mod error;
mod groups;
mod http;
mod ids;
mod issues;
mod jobs;
mod labels;
mod merge_requests;
mod merging;
mod notes;
mod pipelines;
mod projects;
mod pushes;
mod releases;
mod repository;
mod settings;
mod token;
mod users;

pub use approvals::ApprovalRule;
pub use client::{GitLab, GitRemote, Settings};
pub use deployments::{Deployable, Deployment, Environment};
pub use duo::{CatalogItem, FlowStart, LinkKind, Session, SessionLink, SessionStatus};
pub use error::{ApiError, Failure, Result};
pub use groups::Group;
pub use http::{ApiUrl, http_client, root_cause};
pub use ids::{Iid, IssueId, JobId, MrId, Noteable, PipelineId, ProjectId, ProjectRef};
pub use ids::{SessionId, UserId};
pub use issues::Issue;
pub use jobs::{Artifact, Job, JobPipeline};
pub use merge_requests::{DiffRefs, MergeRequest, MergeStatus, MrFilter, MrState, Scope};
pub use merging::{MergeOutcome, Pin};
pub use notes::Note;
pub use pipelines::{Bridge, Pipeline, PipelineSource, PipelineSummary, PipelineTree, Status};
pub use projects::{Project, SquashOption};
pub use pushes::PushEvent;
pub use releases::{NewRelease, Release};
pub use repository::{Branch, Commit, Tag};
pub use settings::{AccessLevel, BranchAccess, Member, ProtectedBranch, Variable};
pub use token::{Token, TokenKind};
pub use users::{Account, TokenInfo, User};

pub type Time = chrono::DateTime<chrono::Utc>;
