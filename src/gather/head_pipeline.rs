//! The pipeline whose result stands for a merge request's head commit.

use std::collections::HashSet;

use super::pipeline_state::{Fold, PipelineState};
use super::pipelines::RequestPipeline;
use crate::base::Result;
use crate::gitlab::{
    GitLab, Job, JobId, MergeRequest, PipelineSource, PipelineSummary, PipelineTree, Status,
};

/// The job that calls the gate. It cannot be waited for: it may be waiting for the gate.
pub const WAKE_JOB: &str = "charter-wake";
pub const CHECK_JOB: &str = "charter-check";

#[derive(Debug, Clone)]
pub struct HeadPipeline {
    pub summary: PipelineSummary,
    pub tree: PipelineTree,
    pub state: PipelineState,
    twin: Option<Twin>,
}

/// Where a commit has both a branch and a merge request pipeline, GitLab heeds only one. This is
/// the other. The jobs that only it runs count too: often they are the tests.
#[derive(Debug, Clone)]
struct Twin {
    summary: PipelineSummary,
    tree: PipelineTree,
    /// The names of the head pipeline's jobs.
    shared: HashSet<String>,
}

impl HeadPipeline {
    /// `None` until GitLab has attached a pipeline of the head commit: the one that it names may
    /// belong to an older commit.
    pub fn read(
        gitlab: &GitLab,
        request: &MergeRequest,
        pipelines: &[RequestPipeline],
    ) -> Result<Option<Self>> {
        let Some(named) = request.head_pipeline.as_ref().map(|pipeline| &pipeline.summary) else {
            return Ok(None);
        };
        let of_head = || {
            pipelines
                .iter()
                .filter(|run| run.commit.is_some() && run.commit == request.sha)
                .map(|run| &run.pipeline.summary)
        };
        // A train tests other requests too, and GitLab itself waits for it.
        let found = if named.is_train() {
            of_head().next_back()
        } else {
            of_head().find(|run| run.id == named.id)
        };
        let Some(summary) = found.cloned() else { return Ok(None) };

        let tree = gitlab.pipeline_tree(summary.project_id, summary.id)?;
        let is_for_request =
            |run: &PipelineSummary| run.source == Some(PipelineSource::MergeRequestEvent);
        let other = of_head().rfind(|run| is_for_request(run) != is_for_request(&summary));
        let twin = other.map(|other| Twin::read(gitlab, other, &tree)).transpose()?;
        let state = if named.is_train() && named.id > summary.id && named.status == Status::Failed {
            PipelineState::Red(vec!["the merge train".to_owned()])
        } else if of_head().any(|run| run.id > summary.id && run.status.is_under_way()) {
            PipelineState::Unfinished("a newer pipeline of the same commit".to_owned())
        } else {
            state(&summary, &tree, twin.as_ref())
        };
        Ok(Some(Self { summary, tree, state, twin }))
    }

    /// Whether it is still in the same state with the same jobs. A retry changes the status of a
    /// pipeline that has ended, but in one that is running only the list of jobs shows it.
    pub fn still_holds(&self, gitlab: &GitLab) -> Result<bool> {
        let Self { summary, .. } = self;
        let tree = if summary.status.is_finished() && self.tree.bridges.is_empty() {
            self.tree.clone()
        } else {
            gitlab.pipeline_tree(summary.project_id, summary.id)?
        };
        let twin = self.twin.as_ref().map(|twin| Twin::read(gitlab, &twin.summary, &tree));
        let twin = twin.transpose()?;
        let state = state(summary, &tree, twin.as_ref());
        let now = Self { summary: summary.clone(), tree, state, twin };
        Ok(now.state == self.state && now.attempts() == self.attempts())
    }

    /// The latest attempt of each job, and of each that only the twin runs.
    pub fn jobs(&self) -> impl Iterator<Item = &Job> {
        let of_twin = (self.twin.iter())
            .flat_map(|twin| twin.tree.jobs.iter().filter(|job| twin.runs_alone(&job.name)));
        self.tree.jobs.iter().chain(of_twin).filter(|job| !job.retried)
    }

    /// Its own, and its twin's.
    pub fn trees(&self) -> impl Iterator<Item = &PipelineTree> {
        [&self.tree].into_iter().chain(self.twin.iter().map(|twin| &twin.tree))
    }

    fn attempts(&self) -> Vec<JobId> {
        self.jobs().filter(|job| job.name != WAKE_JOB).map(|job| job.id).collect()
    }
}

impl Twin {
    fn read(gitlab: &GitLab, summary: &PipelineSummary, head: &PipelineTree) -> Result<Self> {
        let jobs = head.jobs.iter().map(|job| &job.name);
        let shared = jobs.chain(head.all_bridges().map(|bridge| &bridge.name)).cloned().collect();
        let tree = gitlab.pipeline_tree(summary.project_id, summary.id)?;
        Ok(Self { summary: summary.clone(), tree, shared })
    }

    fn runs_alone(&self, name: &str) -> bool {
        !self.shared.contains(name)
    }

    fn state(&self) -> PipelineState {
        let fold = Fold { tree: &self.tree, counts: &|name| self.runs_alone(name) };
        // Its own result covers the shared jobs too, and nobody need play its manual ones.
        let is_to_come = |name: &str, status| status == Status::Created && self.runs_alone(name);
        let has_more = self
            .tree
            .jobs
            .iter()
            .any(|job| job.name != WAKE_JOB && is_to_come(&job.name, job.status))
            || self.tree.bridges.iter().any(|bridge| is_to_come(&bridge.name, bridge.status));
        let is_running = has_more && self.summary.status.is_under_way();
        fold.state(self.summary.id, if is_running { Status::Running } else { Status::Success })
    }
}

fn state(summary: &PipelineSummary, tree: &PipelineTree, twin: Option<&Twin>) -> PipelineState {
    match (Fold { tree, counts: &|_| true }.state(summary.id, summary.status), twin) {
        (PipelineState::Green, Some(twin)) => twin.state(),
        (own, _) => own,
    }
}
