//! A merge request or pull request, its issues, and asking for its merge.

use serde::Deserialize;

use super::{IssueId, Pipeline, ProjectId, ProjectRef, RequestId, Time, User, UserId};
use crate::base::{Oid, Username};

/// On an escalated request and its issues.
pub const LABEL: &str = "charter::escalated";

#[derive(Debug, Clone)]
pub struct Request {
    pub id: RequestId,
    pub title: String,
    pub description: Option<String>,
    pub web_url: String,
    pub state: RequestState,
    pub draft: bool,
    pub is_fork: bool,
    pub author: Option<User>,
    pub labels: Vec<String>,
    pub source_branch: String,
    pub target_branch: String,
    /// It can lag a push.
    pub head: Option<Oid>,
    pub squash: bool,
    /// It is set to merge by itself.
    pub armed: bool,
    /// Who merged it, else who armed it.
    pub merge_user: Option<User>,
    pub merge_commit: Option<Oid>,
    pub squash_commit: Option<Oid>,
    pub hold: Option<Hold>,
    pub dismissals: Vec<Dismissal>,
    /// The host is still working out whether it can merge.
    pub is_being_checked: bool,
    pub created_at: Time,
    pub merged_at: Option<Time>,
    pub closed_at: Option<Time>,
    /// The merge base. A list may leave out this field and those below it.
    pub base: Option<Oid>,
    /// Why the last merge failed, such as a push rule's message.
    pub merge_error: Option<String>,
    /// The one that the host heeds. It may belong to an older commit.
    pub head_pipeline: Option<Pipeline>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum RequestState {
    Opened,
    Closed,
    Merged,
    /// In the middle of being merged.
    Locked,
    #[serde(other)]
    Unknown,
}

/// One of the host's own conditions, other than the checks, that keeps a request from merging.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hold {
    /// The host's word for it, such as `not_approved`.
    pub name: String,
    pub lifted_by: LiftedBy,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LiftedBy {
    /// To the request or to its target.
    Push,
    /// A review, without which the gate does not ask to merge.
    Review,
    /// The gate cannot merge it safely at all.
    Nothing,
    Other,
}

/// A reviewer asked for changes, and somebody else set that aside.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Dismissal {
    pub by: Username,
    pub reviewer: Username,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Issue {
    #[serde(flatten)]
    pub id: IssueId,
    /// Unique on the server.
    #[serde(rename = "id")]
    pub global_id: u64,
    pub web_url: String,
    #[serde(default)]
    pub labels: Vec<String>,
}

#[derive(Debug, Clone, Copy)]
pub enum Scope<'a> {
    Project(ProjectId),
    /// With its subgroups.
    Group(&'a ProjectRef),
}

#[derive(Debug, Clone, Copy, Default)]
pub struct RequestFilter<'a> {
    pub state: Option<RequestState>,
    pub target_branch: Option<&'a str>,
    pub updated_after: Option<Time>,
    pub label: Option<&'a str>,
}

/// No merge can be asked for without naming its commit.
#[derive(Debug, Clone, Copy)]
pub struct Pin<'a> {
    pub sha: &'a Oid,
    pub squash: bool,
}

/// Each request here was read after asking. The pin does not cover its target branch.
#[derive(Debug, Clone)]
pub enum MergeOutcome {
    /// The pinned commit is merged.
    Merged(Box<Request>),
    /// It will merge by itself or is in the queue, and a push would undo that.
    Armed(Box<Request>),
    /// The head is no longer the pinned commit, and nothing is armed for it.
    HeadMoved,
    /// The host can neither merge nor arm it.
    Refused(Box<Request>),
    /// A passing fault, and nothing came of asking. The pause that the host asked for is over, so
    /// whatever the decision rested on should be read again before asking again.
    AskAgain,
}

pub fn is_labelled(labels: &[String]) -> bool {
    labels.iter().any(|label| label == LABEL)
}

impl Request {
    pub fn has_ended(&self) -> bool {
        matches!(self.state, RequestState::Merged | RequestState::Closed)
    }

    pub fn held_until(&self, lifted_by: LiftedBy) -> Option<&Hold> {
        self.hold.as_ref().filter(|hold| hold.lifted_by == lifted_by)
    }

    /// Where the host does not say who armed it, it may have been this account.
    pub fn is_armed_by(&self, account: UserId) -> bool {
        self.state == RequestState::Opened
            && self.armed
            && self.merge_user.as_ref().is_none_or(|user| user.id == account)
    }

    pub fn is_merged_by(&self, account: UserId) -> bool {
        self.merge_user.as_ref().is_some_and(|user| user.id == account)
    }

    /// Who started its head pipeline.
    pub fn starter(&self) -> Option<&User> {
        self.head_pipeline.as_ref()?.user.as_ref()
    }

    /// The commit that the host says the merge left at the target's tip. It does not name a
    /// rebased copy, which [`super::Deliveries::landed_commit`] finds.
    pub fn named_commit(&self) -> Option<&Oid> {
        let candidates = [&self.merge_commit, &self.squash_commit, &self.head];
        candidates.into_iter().flatten().next().filter(|_| self.state == RequestState::Merged)
    }
}
