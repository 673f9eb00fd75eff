//! Reading merge requests.

use std::collections::HashSet;
use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use super::{Commit, GitLab, Iid, MrId, Noteable, Pipeline, ProjectId, ProjectRef};
use super::{Result, Status, Time, User};
use crate::base::Oid;

#[derive(Debug, Clone, Deserialize)]
pub struct MergeRequest {
    pub iid: Iid,
    /// The target project.
    pub project_id: ProjectId,
    /// `None` once a fork is deleted.
    pub source_project_id: Option<ProjectId>,
    pub title: String,
    pub description: Option<String>,
    pub web_url: String,
    pub state: MrState,
    pub draft: bool,
    pub author: Option<User>,
    pub labels: Vec<String>,
    pub source_branch: String,
    pub target_branch: String,
    /// The head of the latest version, which lags a push.
    pub sha: Option<Oid>,
    #[serde(default)]
    pub squash: bool,
    /// Auto-merge is set.
    #[serde(rename = "merge_when_pipeline_succeeds")]
    pub armed: bool,
    /// Who merged it, else who armed it.
    pub merge_user: Option<User>,
    pub merge_commit_sha: Option<Oid>,
    pub squash_commit_sha: Option<Oid>,
    pub detailed_merge_status: Option<MergeStatus>,
    /// Why the last merge failed, such as a push rule's message. Never in lists.
    pub merge_error: Option<String>,
    pub created_at: Time,
    pub merged_at: Option<Time>,
    pub closed_at: Option<Time>,
    /// Never in lists.
    pub diff_refs: Option<DiffRefs>,
    /// Never in lists. It may belong to an older commit, or to a merged result.
    pub head_pipeline: Option<Pipeline>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum MrState {
    Opened,
    Closed,
    Merged,
    /// In the middle of being merged.
    Locked,
    #[serde(other)]
    Unknown,
}

/// GitLab's word for what holds a merge, such as `not_approved`. The list grows with each release.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct MergeStatus(String);

#[derive(Debug, Clone, Deserialize)]
pub struct DiffRefs {
    /// The merge base.
    pub base_sha: Option<Oid>,
}

#[derive(Debug, Clone, Copy)]
pub enum Scope<'a> {
    Project(ProjectId),
    /// With its subgroups.
    Group(&'a ProjectRef),
}

#[derive(Debug, Clone, Copy, Default)]
pub struct MrFilter<'a> {
    pub state: Option<MrState>,
    pub target_branch: Option<&'a str>,
    pub updated_after: Option<Time>,
}

impl MergeRequest {
    pub fn id(&self) -> MrId {
        MrId { project: self.project_id, iid: self.iid }
    }

    pub fn has_ended(&self) -> bool {
        matches!(self.state, MrState::Merged | MrState::Closed)
    }

    pub fn is_fork(&self) -> bool {
        self.source_project_id != Some(self.project_id)
    }

    /// Whether its head pipeline is of a train that it has been taken off.
    pub fn has_left_train(&self) -> bool {
        let head = self.head_pipeline.as_ref().map(|pipeline| &pipeline.summary);
        !self.armed
            && head.is_some_and(|head| {
                head.is_train() && matches!(head.status, Status::Canceled | Status::Canceling)
            })
    }

    /// Which of GitLab's own checks, other than the pipeline, keeps it from merging.
    pub fn hold(&self) -> Option<&MergeStatus> {
        self.detailed_merge_status.as_ref().filter(|status| {
            !status.is_transient()
                && !matches!(status.as_str(), "mergeable" | "ci_still_running" | "ci_must_pass")
        })
    }

    /// Nothing can merge it until someone pushes, to it or to its target.
    pub fn needs_push(&self) -> bool {
        self.hold().is_some_and(|hold| matches!(hold.as_str(), "conflict" | "need_rebase"))
    }

    /// The commit that the merge left at the target's tip.
    pub fn landed_commit(&self) -> Option<&Oid> {
        let candidates = [&self.merge_commit_sha, &self.squash_commit_sha, &self.sha];
        candidates.into_iter().flatten().next().filter(|_| self.state == MrState::Merged)
    }
}

impl MergeStatus {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// GitLab is still working it out.
    pub fn is_transient(&self) -> bool {
        matches!(self.as_str(), "preparing" | "unchecked" | "checking" | "approvals_syncing")
    }
}

impl Display for MergeStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl GitLab {
    pub fn merge_request(&self, id: MrId) -> Result<MergeRequest> {
        self.get(Noteable::from(id).route()).send()
    }

    /// Oldest first.
    pub fn merge_requests(&self, scope: Scope, filter: MrFilter) -> Result<Vec<MergeRequest>> {
        self.labelled_merge_requests(scope, filter, None)
    }

    /// With a `label`, only those that have it.
    pub fn labelled_merge_requests(
        &self,
        scope: Scope,
        filter: MrFilter,
        label: Option<&str>,
    ) -> Result<Vec<MergeRequest>> {
        let route = match scope {
            Scope::Project(project) => project.route("merge_requests"),
            Scope::Group(group) => format!("groups/{}/merge_requests", group.segment()),
        };
        let mut requests: Vec<MergeRequest> = (self.get(route))
            .query_if("state", filter.state)
            .query_if("target_branch", filter.target_branch)
            .query_if("updated_after", filter.updated_after.map(|time| time.to_rfc3339()))
            .query_if("labels", label)
            .query("order_by", "created_at")
            .query("sort", "asc")
            .list()?;
        // One that is reopened between two pages pushes another onto both.
        let mut seen = HashSet::new();
        requests.retain(|request| seen.insert(request.id()));
        Ok(requests)
    }

    pub fn merge_request_commits(&self, id: MrId) -> Result<Vec<Commit>> {
        self.get(id.route("commits")).list()
    }

    /// The author's and the committer's email of each of its commits.
    pub fn merge_request_emails(&self, id: MrId) -> Result<Vec<String>> {
        let commits = self.merge_request_commits(id)?;
        Ok(commits.iter().flat_map(Commit::emails).map(str::to_owned).collect())
    }

    /// Every request, in any state and into any branch, that merged, squashed or merely contains
    /// the commit.
    pub fn merge_requests_of(&self, project: ProjectId, commit: &Oid) -> Result<Vec<MergeRequest>> {
        self.get(project.route(format_args!("repository/commits/{commit}/merge_requests"))).list()
    }
}
