//! Pipelines, with their children.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::{Failure, GitLab, Job, JobId, MergeRequest, PipelineId, ProjectId, Result};
use super::{Time, TokenKind, User};
use crate::base::{Oid, Username};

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
    /// The pipeline that it is a job of. Known only in a [`PipelineTree`].
    #[serde(skip)]
    pub parent: Option<PipelineId>,
}

/// All that one pipeline ran, in itself and in the pipelines that it started in its own project.
#[derive(Debug, Clone, Default)]
pub struct PipelineTree {
    /// Retried ones too, oldest first within each pipeline.
    pub jobs: Vec<Job>,
    pub bridges: Vec<Bridge>,
    /// Those of the pipelines that it started in other projects, whose jobs are not read.
    foreign_bridges: Vec<Bridge>,
}

impl PipelineTree {
    /// In any project.
    pub fn all_bridges(&self) -> impl Iterator<Item = &Bridge> {
        self.bridges.iter().chain(&self.foreign_bridges)
    }
}

impl PipelineSummary {
    pub fn is_train(&self) -> bool {
        self.is_on_request_ref("/train")
    }

    pub fn is_merged_result(&self) -> bool {
        self.is_on_request_ref("/merge")
    }

    /// A commit status and a flow's own job make pipelines that test nothing.
    pub fn tests_code(&self) -> bool {
        !matches!(self.source, Some(PipelineSource::External | PipelineSource::DuoWorkflow))
    }

    /// Whether it ran on the request's source branch or on one of the request's own refs.
    pub fn is_of(&self, request: &MergeRequest) -> bool {
        let own = format!("refs/merge-requests/{}/", request.iid);
        (self.git_ref.as_ref())
            .is_some_and(|name| *name == request.source_branch || name.starts_with(&own))
    }

    fn is_on_request_ref(&self, ending: &str) -> bool {
        (self.git_ref.as_ref())
            .is_some_and(|name| name.starts_with("refs/merge-requests/") && name.ends_with(ending))
    }
}

impl Status {
    pub fn is_success(self) -> bool {
        self == Self::Success
    }

    /// It has not ended, and does not wait for a person.
    pub fn is_under_way(self) -> bool {
        !self.is_finished() && self != Self::Manual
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

    /// At most `count`, newest first, without child pipelines.
    pub fn newest_pipelines(
        &self,
        project: ProjectId,
        branch: Option<&str>,
        count: usize,
    ) -> Result<Vec<PipelineSummary>> {
        let mut newest = Vec::new();
        self.get(project.route("pipelines")).query_if("ref", branch).find(|pipeline| {
            newest.push(pipeline);
            (newest.len() >= count).then_some(())
        })?;
        Ok(newest)
    }

    /// Without child pipelines.
    pub fn pipelines_started_by(
        &self,
        project: ProjectId,
        account: &Username,
        since: Time,
    ) -> Result<Vec<PipelineSummary>> {
        let call = self.get(project.route("pipelines")).query("username", account);
        call.query("updated_after", since.to_rfc3339()).list()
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
        // Each with its project, and whether it was reached without leaving the root's.
        let mut pipelines = vec![(root, project, true)];
        let mut read = 0;
        while let Some(&(id, home, is_own)) = pipelines.get(read) {
            read += 1;
            let call = self.get(home.route(format_args!("pipelines/{id}/bridges")));
            if pipelines.len() > MOST_PIPELINES {
                let why = format!("its children are over the limit of {MOST_PIPELINES}");
                return Err(call.error(Failure::Unusable, why));
            }
            if is_own {
                tree.jobs.extend(self.jobs(home, id)?);
            }
            let bridges: Vec<Bridge> = match call.list() {
                // Its status is known from the bridge that started it.
                Err(error) if error.is_denied() && !is_own => Vec::new(),
                bridges => bridges?,
            };
            for child in bridges.iter().filter_map(|bridge| bridge.downstream_pipeline.as_ref()) {
                if pipelines.iter().all(|(known, ..)| *known != child.id) {
                    pipelines.push((
                        child.id,
                        child.project_id,
                        is_own && child.project_id == home,
                    ));
                }
            }
            let list = if is_own { &mut tree.bridges } else { &mut tree.foreign_bridges };
            list.extend(bridges.into_iter().map(|bridge| Bridge { parent: Some(id), ..bridge }));
        }
        Ok(tree)
    }
}

fn newest_first(mut pipelines: Vec<PipelineSummary>) -> Vec<PipelineSummary> {
    pipelines.sort_by_key(|pipeline| Reverse(pipeline.id));
    pipelines.dedup_by_key(|pipeline| pipeline.id);
    pipelines
}
