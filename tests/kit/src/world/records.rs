//! What GitLab remembers. Accounts are referred to by username, and everything else by id.

use chrono::{DateTime, NaiveDate, Utc};
use serde_json::{Map, Value};

use super::settings::Role;
use crate::fixtures::ci::Job;
use crate::fixtures::duo::{Link, Session};

pub type Time = DateTime<Utc>;

#[derive(Clone, Debug)]
pub struct User {
    pub id: u64,
    pub username: String,
    pub email: String,
    pub bot: bool,
    pub duo_access: bool,
    /// In every project whose settings do not say otherwise.
    pub role: Role,
    /// The top-level group whose service account it is.
    pub service_of: Option<String>,
}

/// A direct member. A group that has one exists, with or without projects.
#[derive(Clone, Debug)]
pub struct GroupMember {
    pub group: String,
    pub username: String,
    pub role: Role,
    /// The account's: `active`, `blocked` or `deactivated`.
    pub state: &'static str,
    /// `active` or `awaiting`.
    pub membership_state: &'static str,
}

#[derive(Clone, Debug)]
pub struct Token {
    pub id: u64,
    pub name: String,
    pub secret: String,
    pub user: String,
    pub scopes: Vec<String>,
    pub expires: Option<NaiveDate>,
    /// The job that it was made for, if it is a job token.
    pub job: Option<u64>,
}

#[derive(Clone, Debug)]
pub struct Note {
    pub id: u64,
    pub author: String,
    pub body: String,
    pub system: bool,
    /// It takes a place on a page but is not shown, like a reference from a private project.
    pub hidden: bool,
    pub created_at: Time,
    pub updated_at: Time,
}

#[derive(Clone, Debug)]
pub struct LabelEvent {
    pub label: String,
    pub added: bool,
    pub user: String,
    pub at: Time,
}

/// What issues and merge requests have in common.
#[derive(Clone, Debug, Default)]
pub struct Topic {
    pub id: u64,
    pub iid: u64,
    pub project: u64,
    pub title: String,
    pub description: String,
    pub author: String,
    pub state: &'static str,
    pub labels: Vec<String>,
    pub label_events: Vec<LabelEvent>,
    pub notes: Vec<Note>,
    /// Each account that a mention notified, once for each time.
    pub notified: Vec<String>,
    pub created_at: Time,
    pub updated_at: Time,
    pub closed_at: Option<Time>,
}

/// A push to a branch. With no `from` it made the branch, and with no `to` it deleted it.
#[derive(Clone, Debug)]
pub struct PushEvent {
    pub id: u64,
    pub user: String,
    pub branch: String,
    pub from: Option<String>,
    pub to: Option<String>,
    /// It was one of many refs in one push, so GitLab names neither branch nor commits.
    pub collapsed: bool,
    pub at: Time,
}

#[derive(Clone, Debug)]
pub struct DiffVersion {
    pub head: String,
    pub base: String,
    pub start: String,
    pub at: Time,
}

#[derive(Clone, Debug)]
pub struct AutoMerge {
    pub user: String,
    pub sha: String,
    /// It is to go through the merge train.
    pub train: bool,
}

#[derive(Clone, Debug)]
pub struct Merged {
    pub user: String,
    pub at: Time,
    /// An automatic merge was armed at the time.
    pub automatic: bool,
    pub merge_commit: Option<String>,
    pub squash_commit: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct RequestRecord {
    pub topic: Topic,
    pub source_project: u64,
    pub source_branch: String,
    pub target_branch: String,
    /// The account that made the first commit.
    pub pusher: String,
    pub draft: bool,
    pub squash: bool,
    /// Oldest first.
    pub versions: Vec<DiffVersion>,
    /// The ids of the issues that it closes.
    pub closes: Vec<u64>,
    /// Keys in an external tracker that it closes.
    pub closes_external: Vec<String>,
    pub pipelines: Vec<u64>,
    pub head_pipeline: Option<u64>,
    pub pipeline_being_created: bool,
    pub approvals: Vec<(String, Time)>,
    /// A `detailed_merge_status` that holds the merge, such as `discussions_not_resolved`.
    pub blocked_by: Option<&'static str>,
    /// For this many more reads the status is `checking`, and there are no `diff_refs`.
    pub checking_for: u32,
    /// The status at the last single read, which is all that lists know.
    pub checked_status: Option<&'static str>,
    pub auto_merge: Option<AutoMerge>,
    pub merged: Option<Merged>,
    /// The copies of its commits that GitLab's own rebase landed, oldest first. No field of the API
    /// names them.
    pub rebased: Vec<String>,
    /// Why the last merge failed.
    pub merge_error: Option<&'static str>,
}

impl RequestRecord {
    pub fn version(&self) -> &DiffVersion {
        self.versions.last().expect("a merge request has a version")
    }

    /// GitLab's `sha`, which can lag behind the source branch.
    pub fn sha(&self) -> &str {
        &self.version().head
    }

    /// The commit that the target branch moved to.
    pub fn landed(&self) -> Option<&str> {
        let merged = self.merged.as_ref()?;
        let made = merged.merge_commit.as_ref().or(merged.squash_commit.as_ref());
        Some(made.or(self.rebased.last()).map_or(self.sha(), String::as_str))
    }
}

#[derive(Clone, Debug, Default)]
pub struct PipelineRecord {
    pub id: u64,
    pub project: u64,
    pub sha: String,
    /// The merge request's head, which in merged results is not `sha`.
    pub source_sha: String,
    pub git_ref: String,
    pub source: String,
    pub user: String,
    pub jobs: Vec<u64>,
    /// Each trigger job's name and pipeline.
    pub bridges: Vec<(String, u64)>,
    /// The trigger jobs that have `allow_failure`.
    pub optional_bridges: Vec<String>,
    /// A status other than the one that follows from the jobs.
    pub status: Option<&'static str>,
    /// The parameters of the trigger that started it.
    pub trigger: Map<String, Value>,
    pub created_at: Time,
    pub updated_at: Time,
}

#[derive(Clone, Debug)]
pub struct JobRecord {
    pub id: u64,
    pub pipeline: u64,
    pub user: String,
    pub retried: bool,
    pub created_at: Time,
    pub job: Job,
}

#[derive(Clone, Debug)]
pub struct Release {
    pub tag: String,
    pub name: String,
    pub description: String,
    pub sha: String,
    pub author: String,
    pub at: Time,
}

#[derive(Clone, Debug)]
pub struct Deployment {
    pub id: u64,
    pub environment: String,
    pub status: String,
    pub sha: String,
    pub git_ref: String,
    pub user: String,
    pub job: Option<u64>,
    pub at: Time,
}

#[derive(Clone, Debug)]
pub struct SessionRecord {
    pub id: u64,
    pub project: u64,
    pub user: String,
    pub goal: String,
    /// The id, not the iid, of the merge request.
    pub request: Option<u64>,
    /// The id, not the iid, of the issue that it was started on.
    pub issue: Option<u64>,
    /// What the Flows API was sent, if that started it.
    pub params: Option<Map<String, Value>>,
    pub created_at: Time,
    pub updated_at: Time,
    pub session: Session,
    /// The CI job that it runs in. A chat has none.
    pub job: Option<u64>,
}

impl SessionRecord {
    /// The merge request that it was started on, as opposed to one that it opened.
    pub fn source_request(&self) -> Option<u64> {
        self.request.filter(|_| self.session.link == Link::Source)
    }
}

/// A call to merge or to join the train, with the state of things at that moment.
#[derive(Clone, Debug)]
pub struct MergeAttempt {
    pub project: u64,
    pub iid: u64,
    pub user: String,
    pub params: Map<String, Value>,
    /// The `sha` parameter, if the server heeded it.
    pub pin: Option<String>,
    pub head: String,
    pub target_branch: String,
    /// `CHARTER.yml` at the target's tip.
    pub charter: Option<String>,
    /// The status of the head's pipeline.
    pub pipeline: Option<&'static str>,
    /// The names of that pipeline's jobs that had not ended.
    pub unfinished_jobs: Vec<String>,
    pub outcome: MergeOutcome,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MergeOutcome {
    Merged,
    Armed,
    Refused(u16),
}

/// A quick action that a note set off.
#[derive(Clone, Debug, PartialEq)]
pub struct QuickAction {
    pub user: String,
    pub line: String,
}
