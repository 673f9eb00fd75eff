//! Reading merge requests.

use std::collections::HashSet;

use serde::Deserialize;

use super::GitLab;
use super::address::Route;
use crate::base::Oid;
use crate::forge::{
    Hold, Host, LiftedBy, Number, Pipeline, ProjectId, Request, RequestFilter, RequestId,
};
use crate::forge::{RequestState, Scope, Time, User};
use crate::http::{Call, Result, segment};

/// Values of `detailed_merge_status`, whose list grows with each release.
const BEING_CHECKED: [&str; 4] = ["preparing", "unchecked", "checking", "approvals_syncing"];
const NO_HOLD: [&str; 3] = ["mergeable", "ci_still_running", "ci_must_pass"];
const NEEDS_PUSH: [&str; 2] = ["conflict", "need_rebase"];

#[derive(Deserialize)]
pub(super) struct MergeRequest {
    iid: Number,
    project_id: ProjectId,
    /// `None` once a fork is deleted.
    source_project_id: Option<ProjectId>,
    title: String,
    description: Option<String>,
    web_url: String,
    state: RequestState,
    draft: bool,
    author: Option<User>,
    labels: Vec<String>,
    source_branch: String,
    target_branch: String,
    sha: Option<Oid>,
    #[serde(default)]
    squash: bool,
    merge_when_pipeline_succeeds: bool,
    merge_user: Option<User>,
    merge_commit_sha: Option<Oid>,
    squash_commit_sha: Option<Oid>,
    detailed_merge_status: Option<String>,
    merge_error: Option<String>,
    created_at: Time,
    merged_at: Option<Time>,
    closed_at: Option<Time>,
    diff_refs: Option<DiffRefs>,
    head_pipeline: Option<Pipeline>,
}

#[derive(Deserialize)]
struct DiffRefs {
    base_sha: Option<Oid>,
}

impl From<MergeRequest> for Request {
    fn from(mr: MergeRequest) -> Self {
        let status = mr.detailed_merge_status.as_deref().unwrap_or(NO_HOLD[0]);
        let is_being_checked = BEING_CHECKED.contains(&status);
        let lifted_by = if NEEDS_PUSH.contains(&status) { LiftedBy::Push } else { LiftedBy::Other };
        let hold = Hold { name: status.to_owned(), lifted_by };
        Self {
            id: Host::GitLab.request(mr.project_id, mr.iid),
            hold: (!is_being_checked && !NO_HOLD.contains(&status)).then_some(hold),
            is_being_checked,
            title: mr.title,
            description: mr.description,
            web_url: mr.web_url,
            state: mr.state,
            draft: mr.draft,
            is_fork: mr.source_project_id != Some(mr.project_id),
            author: mr.author,
            labels: mr.labels,
            source_branch: mr.source_branch,
            target_branch: mr.target_branch,
            head: mr.sha,
            squash: mr.squash,
            armed: mr.merge_when_pipeline_succeeds,
            merge_user: mr.merge_user,
            merge_commit: mr.merge_commit_sha,
            squash_commit: mr.squash_commit_sha,
            created_at: mr.created_at,
            merged_at: mr.merged_at,
            closed_at: mr.closed_at,
            base: mr.diff_refs.and_then(|refs| refs.base_sha),
            dismissals: Vec::new(),
            merge_error: mr.merge_error,
            head_pipeline: mr.head_pipeline,
        }
    }
}

pub(super) fn list_requests(call: Call) -> Result<Vec<Request>> {
    Ok(call.list::<MergeRequest>()?.into_iter().map(Request::from).collect())
}

impl GitLab {
    /// Whether an earlier request merged the same branch into the same target, after `since`.
    pub(super) fn merged_branch_between(&self, request: &Request, since: Time) -> Result<bool> {
        let call = self.get(request.id.project.route("merge_requests")).query("state", "merged");
        let merged = list_requests(call.query("source_branch", &request.source_branch))?;
        Ok(merged.iter().any(|it| {
            (&it.source_branch, &it.target_branch)
                == (&request.source_branch, &request.target_branch)
                && !it.is_fork
                && it.merged_at.is_some_and(|at| since <= at && at <= request.created_at)
        }))
    }

    pub fn merge_request(&self, id: RequestId) -> Result<Request> {
        self.get(id.base()).send::<MergeRequest>().map(Request::from)
    }

    /// Oldest first.
    pub fn merge_requests(&self, scope: Scope, filter: RequestFilter) -> Result<Vec<Request>> {
        let route = match scope {
            Scope::Project(project) => project.route("merge_requests"),
            Scope::Group(group) => format!("groups/{}/merge_requests", segment(&group.to_string())),
        };
        let call = (self.get(route))
            .query_if("state", filter.state)
            .query_if("target_branch", filter.target_branch)
            .query_if("updated_after", filter.updated_after.map(|time| time.to_rfc3339()))
            .query_if("labels", filter.label);
        let mut requests =
            list_requests(call.query("order_by", "created_at").query("sort", "asc"))?;
        // One that is reopened between two pages pushes another onto both.
        let mut seen = HashSet::new();
        requests.retain(|request| seen.insert(request.id));
        Ok(requests)
    }

    /// Every request of the project, in any state and into any branch, that merged, squashed or
    /// merely contains the commit.
    pub fn merge_requests_of(&self, project: ProjectId, commit: &Oid) -> Result<Vec<Request>> {
        let route = project.route(format_args!("repository/commits/{commit}/merge_requests"));
        let mut requests = list_requests(self.get(route))?;
        requests.retain(|request| request.id.project == project);
        Ok(requests)
    }
}
