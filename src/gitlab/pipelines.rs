//! Pipelines, with their children.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::{Failure, GitLab, Job, JobId, MergeRequest, PipelineId, ProjectId, Result};
use super::{Time, TokenKind, User};
use crate::base::Oid;

/// Of a pipeline, job or deployment.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Status {
    Created,
    WaitingForResource,
    WaitingForCallback,
    Preparing,
    Pending,
    Running,
    Scheduled,
    Canceling,
    Manual,
    Blocked,
    Success,
    Failed,
    Canceled,
    Skipped,
    #[serde(other)]
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PipelineSource {
    Push,
    MergeRequestEvent,
    Schedule,
    Trigger,
    Web,
    Api,
    /// Made by posting a commit status: it ran nothing.
    External,
    DuoWorkflow,
    #[serde(other)]
    Unknown,
}

/// A pipeline as lists show it.
#[derive(Debug, Clone, Deserialize)]
pub struct PipelineSummary {
    pub id: PipelineId,
    /// For a fork's merge request, the fork.
    pub project_id: ProjectId,
    /// In a merged-results or train pipeline, the temporary merge commit.
    pub sha: Oid,
    #[serde(rename = "ref")]
    pub git_ref: Option<String>,
    pub status: Status,
    pub source: Option<PipelineSource>,
    pub web_url: String,
    pub created_at: Option<Time>,
    pub updated_at: Option<Time>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Pipeline {
    #[serde(flatten)]
    pub summary: PipelineSummary,
    /// Who started it.
    pub user: Option<User>,
}

/// A job that starts another pipeline.
#[derive(Debug, Clone, Deserialize)]
pub struct Bridge {
    pub id: JobId,
    pub name: String,
    pub status: Status,
    #[serde(default)]
    pub allow_failure: bool,
    pub downstream_pipeline: Option<PipelineSummary>,
}

/// All that one pipeline ran, in itself and in the pipelines that it started in its own project.
#[derive(Debug, Clone, Default)]
pub struct PipelineTree {
    /// Retried ones too, oldest first within each pipeline.
    pub jobs: Vec<Job>,
    pub bridges: Vec<Bridge>,
}

impl Status {
    pub fn is_success(self) -> bool {
        self == Self::Success
    }

    /// It has ended. One that waits for a person (`Manual`) has not.
    pub fn is_finished(self) -> bool {
        matches!(self, Self::Success | Self::Failed | Self::Canceled | Self::Skipped)
    }
}

impl GitLab {
    pub fn pipeline(&self, project: ProjectId, id: PipelineId) -> Result<Pipeline> {
        self.get(project.route(format_args!("pipelines/{id}"))).send()
    }

    /// Newest first, for every commit that the request has had.
    pub fn merge_request_pipelines(&self, request: &MergeRequest) -> Result<Vec<PipelineSummary>> {
        let pipelines = match self.settings.token.kind() {
            TokenKind::Job => self.pipelines_by_ref(request)?,
            _ => self.get(request.id().route("pipelines")).list()?,
        };
        Ok(newest_first(pipelines))
    }

    /// A job token cannot ask a merge request for its pipelines. Where it cannot list the
    /// project's either, only the head pipeline is known.
    fn pipelines_by_ref(&self, request: &MergeRequest) -> Result<Vec<PipelineSummary>> {
        let of_ref = |name: &str| -> Result<Vec<PipelineSummary>> {
            match self.get(request.project_id.route("pipelines")).query("ref", name).list() {
                Err(error) if error.is_denied() => Ok(Vec::new()),
                pipelines => pipelines,
            }
        };
        // The branch's name may have served other requests before this one, or since.
        let is_of_this_request = |pipeline: &PipelineSummary| {
            let while_open =
                |at| request.created_at <= at && request.merged_at.is_none_or(|end| at <= end);
            pipeline.source != Some(PipelineSource::MergeRequestEvent)
                && (request.sha.as_ref() == Some(&pipeline.sha)
                    || pipeline.created_at.is_some_and(while_open))
        };
        let mut pipelines = Vec::from_iter(request.head_pipeline.clone().map(|head| head.summary));
        for end in ["head", "merge", "train"] {
            pipelines.extend(of_ref(&format!("refs/merge-requests/{}/{end}", request.iid))?);
        }
        if !request.is_fork() {
            pipelines
                .extend(of_ref(&request.source_branch)?.into_iter().filter(is_of_this_request));
        }
        Ok(pipelines)
    }

    /// Older servers do not let a job token.
    pub fn can_list_pipelines(&self, project: ProjectId) -> Result<bool> {
        match self.get(project.route("pipelines")).query("per_page", 1).run() {
            Err(error) if error.is_denied() => Ok(false),
            listed => listed.map(|()| true),
        }
    }

    /// Newest first, without child pipelines.
    pub fn commit_pipelines(
        &self,
        project: ProjectId,
        commit: &Oid,
    ) -> Result<Vec<PipelineSummary>> {
        self.get(project.route("pipelines")).query("sha", commit).list().map(newest_first)
    }

    /// The branch's newest pipeline that `wanted` accepts.
    pub fn latest_pipeline(
        &self,
        project: ProjectId,
        branch: &str,
        wanted: impl Fn(&PipelineSummary) -> bool,
    ) -> Result<Option<PipelineSummary>> {
        let call = self.get(project.route("pipelines")).query("ref", branch);
        call.find(|pipeline| Some(pipeline).filter(&wanted))
    }

    pub fn pipeline_tree(&self, project: ProjectId, root: PipelineId) -> Result<PipelineTree> {
        /// GitLab's own limit on a hierarchy of pipelines.
        const MOST_PIPELINES: usize = 1_000;
        let mut tree = PipelineTree::default();
        let mut pipelines = vec![root];
        let mut read = 0;
        while let Some(&id) = pipelines.get(read) {
            read += 1;
            let call = self.get(project.route(format_args!("pipelines/{id}/bridges")));
            if pipelines.len() > MOST_PIPELINES {
                let why = format!("its children are over the limit of {MOST_PIPELINES}");
                return Err(call.error(Failure::Unusable, why));
            }
            tree.jobs.extend(self.jobs(project, id)?);
            let bridges: Vec<Bridge> = call.list()?;
            for child in bridges.iter().filter_map(|bridge| bridge.downstream_pipeline.as_ref()) {
                if child.project_id == project && !pipelines.contains(&child.id) {
                    pipelines.push(child.id);
                }
            }
            tree.bridges.extend(bridges);
        }
        Ok(tree)
    }
}

fn newest_first(mut pipelines: Vec<PipelineSummary>) -> Vec<PipelineSummary> {
    pipelines.sort_by_key(|pipeline| Reverse(pipeline.id));
    pipelines.dedup_by_key(|pipeline| pipeline.id);
    pipelines
}
