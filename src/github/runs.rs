//! Workflow runs.

use serde::Deserialize;

use super::GitHub;
use super::accounts::Actor;
use crate::base::Oid;
use crate::forge::{Pipeline, PipelineId, PipelineSource, ProjectId, Status, Time};
use crate::http::{Call, Failure, Result};

/// GitHub ends a filtered list of runs here, and does not say so.
const MOST_RUNS: usize = 1_000;

/// Of a run, a job or a check run.
#[derive(Debug, Clone, Deserialize)]
pub struct State {
    status: Option<String>,
    conclusion: Option<String>,
}

impl State {
    pub fn status(&self) -> Status {
        match (self.status.as_deref(), self.conclusion.as_deref()) {
            (Some("waiting" | "action_required"), _)
            | (Some("completed"), Some("action_required")) => Status::Manual,
            (Some("completed"), Some("success")) => Status::Success,
            (Some("completed"), Some("skipped" | "neutral")) => Status::Skipped,
            (Some("completed"), Some("cancelled" | "stale")) => Status::Canceled,
            (Some("completed"), _) => Status::Failed,
            (Some("in_progress"), _) => Status::Running,
            _ => Status::Pending,
        }
    }
}

#[derive(Debug, Clone, Deserialize)]
pub struct Run {
    pub id: u64,
    name: Option<String>,
    pub path: String,
    pub workflow_id: u64,
    pub check_suite_id: Option<u64>,
    pub event: String,
    #[serde(flatten)]
    state: State,
    pub head_sha: Oid,
    pub head_branch: Option<String>,
    pub head_repository: Option<Numbered>,
    pub html_url: String,
    pub run_attempt: Option<u64>,
    /// Whose event started it.
    pub actor: Option<Actor>,
    /// Who started its last attempt.
    pub triggering_actor: Option<Actor>,
    pub created_at: Time,
    /// Of its last attempt.
    pub run_started_at: Option<Time>,
    pub updated_at: Time,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Numbered {
    pub id: u64,
}

/// What a run of a request's head is to that request.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    Own,
    /// It may have tested a merge with another target.
    InDoubt,
    /// The same commit on another branch. It can only count against the request.
    OfOtherBranch,
}

impl Run {
    pub fn status(&self) -> Status {
        self.state.status()
    }

    pub fn name(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.path)
    }

    pub fn is_on(&self, branch: &str) -> bool {
        self.head_branch.as_deref() == Some(branch)
    }
}

/// The worst of these, and that something still runs before all else.
pub fn overall(statuses: impl Iterator<Item = Status> + Clone) -> Status {
    use Status::*;
    let worst = [Running, Pending, Failed, Manual, Canceled, Success];
    worst.into_iter().find(|status| statuses.clone().any(|it| it == *status)).unwrap_or(Skipped)
}

impl GitHub {
    pub(super) fn runs(&self, project: ProjectId) -> Result<Call<'_>> {
        let call = self.get(project, "actions/runs")?.query("exclude_pull_requests", true);
        Ok(call.items_in("workflow_runs"))
    }

    /// Newest first.
    pub(super) fn runs_of(&self, project: ProjectId, commit: &Oid) -> Result<Vec<Run>> {
        self.all_runs(self.runs(project)?.query("head_sha", commit))
    }

    /// Newest first. Schedules, comments and the gate itself run on a branch's tip too, and say
    /// nothing of it.
    pub(super) fn runs_after(
        &self,
        event: &str,
        project: ProjectId,
        commit: &Oid,
    ) -> Result<Vec<Run>> {
        self.all_runs(self.runs(project)?.query("head_sha", commit).query("event", event))
    }

    fn all_runs(&self, call: Call<'_>) -> Result<Vec<Run>> {
        let mut runs: Vec<Run> = call.clone().list()?;
        if runs.len() >= MOST_RUNS {
            return Err(call.error(
                Failure::Unusable,
                "the number of runs of the commit is over the limit of 1000",
            ));
        }
        runs.sort_by_key(|run| std::cmp::Reverse(run.id));
        runs.dedup_by_key(|run| run.id);
        Ok(runs)
    }

    /// One for each commit and ref, in the order of the runs.
    pub(super) fn to_pipelines(&self, project: ProjectId, runs: &[Run]) -> Result<Vec<Pipeline>> {
        let (path, mut pipelines) = (self.path(project)?, Vec::<Pipeline>::new());
        for Run { id, head_sha, head_branch, .. } in runs {
            if pipelines.iter().any(|it| it.sha == *head_sha && it.git_ref == *head_branch) {
                continue;
            }
            let same =
                runs.iter().filter(|it| it.head_sha == *head_sha && it.head_branch == *head_branch);
            pipelines.push(Pipeline {
                id: PipelineId(*id),
                project_id: project,
                sha: head_sha.clone(),
                git_ref: head_branch.clone(),
                status: overall(same.clone().map(Run::status)),
                source: Some(PipelineSource::Push),
                web_url: self.settings.api_url.page(&format!("{path}/commit/{head_sha}/checks")),
                created_at: same.clone().map(|it| it.created_at).min(),
                updated_at: same.map(|it| it.updated_at).max(),
                user: None,
            });
        }
        Ok(pipelines)
    }

    /// What a commit's arrival on a branch, and its tags and releases, have started. Newest first.
    pub(super) fn delivering_runs(&self, project: ProjectId, commit: &Oid) -> Result<Vec<Run>> {
        let mut runs = self.runs_after("push", project, commit)?;
        runs.extend(self.runs_after("release", project, commit)?);
        runs.sort_by_key(|run| std::cmp::Reverse(run.id));
        Ok(runs)
    }
}
