//! What GitHub remembers. Accounts are referred to by their REST login, and all else by id.

use serde_json::{Map, Value};

use super::settings::Role;
use crate::fixtures::ci::Job;
use crate::world::records::{MergeOutcome, Time};

#[derive(Clone, Debug)]
pub struct Account {
    pub id: u64,
    /// An App's ends in `[bot]`.
    pub login: String,
    pub email: String,
    /// In every repository whose settings do not say otherwise.
    pub role: Role,
}

impl Account {
    /// The name of the App that it is, if it is one.
    pub fn app(&self) -> Option<&str> {
        self.login.strip_suffix("[bot]")
    }

    pub fn kind(&self) -> &'static str {
        if self.app().is_some() { "Bot" } else { "User" }
    }
}

#[derive(Clone, Debug)]
pub struct Token {
    pub secret: String,
    pub user: String,
    pub read_only: bool,
    /// The requests that it lacks the permission for, such as `*/memberships/*`.
    pub lacks: Vec<&'static str>,
    pub rest: Allowance,
    /// In points.
    pub graphql: Allowance,
    /// When it made each write, by the machine's clock.
    pub writes: Vec<Time>,
}

/// A primary rate limit.
#[derive(Clone, Copy, Debug)]
pub struct Allowance {
    pub limit: u64,
    pub used: u64,
    /// When `used` starts again, by the machine's clock.
    pub reset: Time,
}

#[derive(Clone, Debug)]
pub struct TeamMember {
    /// `org/slug`.
    pub team: String,
    pub login: String,
    /// `active` or `pending`.
    pub state: &'static str,
}

/// An issue or a pull request. The two share their numbers.
#[derive(Clone, Debug, Default)]
pub struct Topic {
    pub id: u64,
    pub number: u64,
    pub project: u64,
    pub title: String,
    pub body: String,
    pub author: String,
    /// `open`, `closed` or `merged`.
    pub state: &'static str,
    pub labels: Vec<String>,
    /// Oldest first.
    pub timeline: Vec<Event>,
    pub created_at: Time,
    pub updated_at: Time,
    pub closed_at: Option<Time>,
    pub pull: Option<Pull>,
}

/// An item of a timeline, comments and reviews included.
#[derive(Clone, Debug, Default)]
pub struct Event {
    pub id: u64,
    /// Its GraphQL type, such as `IssueComment`.
    pub kind: &'static str,
    pub author: String,
    pub created_at: Time,
    pub body: String,
    /// Who last edited it, and when.
    pub edited: Option<(String, Time)>,
    /// A review's `APPROVED`, `CHANGES_REQUESTED`, `COMMENTED` or `DISMISSED`.
    pub state: &'static str,
    /// The commit that was reviewed.
    pub commit: String,
    /// The App that posted it in its author's name.
    pub via: Option<String>,
    /// The review that was dismissed, and its state until then.
    pub dismissed: Option<(u64, &'static str)>,
    /// The pull request that refers to this issue.
    pub source: u64,
}

pub(crate) const COMMENT: &str = "IssueComment";
pub(crate) const REVIEW: &str = "PullRequestReview";

impl Topic {
    pub(crate) fn events(&self, kind: &str) -> impl DoubleEndedIterator<Item = &Event> {
        self.timeline.iter().filter(move |event| event.kind == kind)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Pull {
    pub branch: String,
    /// It can lag behind the branch.
    pub head: String,
    pub base: String,
    /// The base's tip when the head or the base was last set. It does not follow the base.
    pub base_sha: String,
    pub fork: Option<u64>,
    /// The account that made the first commit.
    pub pusher: String,
    pub draft: bool,
    /// The ids of the issues that it closes.
    pub closes: Vec<u64>,
    /// Who turned on auto-merge, which is pinned to no commit.
    pub auto_merge: Option<String>,
    /// Who put it in the merge queue.
    pub queued: Option<String>,
    /// The size of its stack.
    pub stack: Option<u64>,
    /// GitHub has not worked out whether it can merge.
    pub mergeability_unknown: bool,
    /// A rule that is not modelled holds the merge, with this message.
    pub blocked_by: Option<&'static str>,
    /// The agent's log, which each run keeps.
    pub log: Option<String>,
    pub merged: Option<Merged>,
}

#[derive(Clone, Debug)]
pub struct Merged {
    pub user: String,
    pub at: Time,
    pub method: String,
    /// What it added to the base's first-parent line, oldest first.
    pub commits: Vec<String>,
}

impl Pull {
    /// The commit that the base moved to.
    pub fn landed(&self) -> Option<&str> {
        self.merged.as_ref()?.commits.last().map(String::as_str)
    }
}

/// A change of a branch. With no `before` it made the branch, and with no `after` it deleted it.
#[derive(Clone, Debug)]
pub struct Activity {
    pub id: u64,
    pub kind: &'static str,
    pub actor: Option<String>,
    pub branch: String,
    pub before: Option<String>,
    pub after: Option<String>,
    pub at: Time,
}

/// A workflow run, which is also a check suite.
#[derive(Clone, Debug, Default)]
pub struct RunRecord {
    pub id: u64,
    pub project: u64,
    /// Its file is `.github/workflows/NAME.yml`.
    pub workflow: String,
    pub event: String,
    pub sha: String,
    pub branch: String,
    pub request: Option<u64>,
    pub actor: String,
    /// Who started the latest attempt.
    pub triggering_actor: String,
    pub attempt: u64,
    /// Of every attempt, oldest first.
    pub jobs: Vec<u64>,
    /// A status or conclusion other than the one that follows from the jobs.
    pub state: Option<&'static str>,
    /// The artifacts that belong to no job.
    pub uploads: Vec<Artifact>,
    pub created_at: Time,
    pub started_at: Time,
    pub updated_at: Time,
}

/// A job, which is also a check run.
#[derive(Clone, Debug)]
pub struct JobRecord {
    pub id: u64,
    pub run: u64,
    pub attempt: u64,
    /// It did not run again: a re-run of another job carried it into the new attempt.
    pub copied: bool,
    pub created_at: Time,
    pub started_at: Time,
    pub job: Job,
}

#[derive(Clone, Debug)]
pub struct Artifact {
    pub id: u64,
    pub at: Time,
    /// Its name, files and expiry.
    pub of: Job,
    /// Its one file was uploaded as it is.
    pub unzipped: bool,
}

impl Artifact {
    pub(crate) fn bytes(&self) -> Vec<u8> {
        if self.unzipped { self.of.archive[0].1.clone() } else { self.of.zip() }
    }
}

/// A check run of any App, or a commit status of any account.
#[derive(Clone, Debug)]
pub struct Check {
    pub id: u64,
    pub name: String,
    /// An App's name, or for a status a login.
    pub by: String,
    /// A check run's status, or once it has ended its conclusion. A status's state.
    pub state: String,
    pub suite: u64,
    pub at: Time,
}

impl Check {
    /// Whether it satisfies a rule that requires it.
    pub(crate) fn passes(&self) -> bool {
        matches!(&*self.state, "success" | "neutral" | "skipped")
    }
}

#[derive(Clone, Debug)]
pub struct Release {
    pub id: u64,
    pub tag: String,
    pub name: String,
    pub body: String,
    pub sha: String,
    pub draft: bool,
    pub author: String,
    pub at: Time,
}

#[derive(Clone, Debug)]
pub struct Deployment {
    pub id: u64,
    pub environment: String,
    /// As in REST: `success`, `failure`, `in_progress`, `inactive` and so on.
    pub state: String,
    pub sha: String,
    pub branch: String,
    pub job: Option<u64>,
    pub at: Time,
}

/// A call to merge, with the state of things at that moment.
#[derive(Clone, Debug)]
pub struct MergeAttempt {
    pub project: u64,
    pub number: u64,
    pub user: String,
    pub params: Map<String, Value>,
    /// The `sha` parameter, if the server heeded it.
    pub pin: Option<String>,
    pub head: String,
    pub target_branch: String,
    /// `CHARTER.yml` at the base's tip.
    pub charter: Option<String>,
    pub outcome: MergeOutcome,
}
