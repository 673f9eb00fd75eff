//! The pipeline whose result stands for a merge request's head commit.

use super::pipelines::{RequestPipeline, is_train};
use crate::base::Result;
use crate::gitlab::{GitLab, Job, JobId, MergeRequest, PipelineSummary, PipelineTree, Status};

/// The job that calls the gate. It cannot be waited for: it may be waiting for the gate.
pub const WAKE_JOB: &str = "charter-wake";
pub const CHECK_JOB: &str = "charter-check";

#[derive(Debug, Clone)]
pub struct HeadPipeline {
    pub summary: PipelineSummary,
    pub tree: PipelineTree,
    pub state: PipelineState,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum PipelineState {
    Green,
    /// What is being waited for, in words.
    Unfinished(String),
    /// The jobs that failed or were cancelled; none if the pipeline failed without running any.
    Red(Vec<String>),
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
        let found = if is_train(named) {
            of_head().next_back()
        } else {
            of_head().find(|run| run.id == named.id)
        };
        let Some(summary) = found.cloned() else { return Ok(None) };

        let tree = gitlab.pipeline_tree(summary.project_id, summary.id)?;
        let state = if is_train(named) && named.id > summary.id && named.status == Status::Failed {
            PipelineState::Red(vec!["the merge train".to_owned()])
        } else if of_head().any(|run| run.id > summary.id && is_under_way(run.status)) {
            PipelineState::Unfinished("a newer pipeline of the same commit".to_owned())
        } else {
            state(summary.status, &tree)
        };
        Ok(Some(Self { summary, tree, state }))
    }

    /// Whether it is still green with the same jobs. A retry changes the status of a pipeline that
    /// has ended, but in one that is running only the list of jobs shows it.
    pub fn still_holds(&self, gitlab: &GitLab) -> Result<bool> {
        if self.summary.status.is_finished() && self.tree.bridges.is_empty() {
            return Ok(true);
        }
        let tree = gitlab.pipeline_tree(self.summary.project_id, self.summary.id)?;
        let tries = |tree: &PipelineTree| -> Vec<JobId> {
            tree.jobs.iter().filter(|job| job.name != WAKE_JOB).map(|job| job.id).collect()
        };
        Ok(tries(&tree) == tries(&self.tree) && state(self.summary.status, &tree) == self.state)
    }

    /// The latest attempt of each job.
    pub fn jobs(&self) -> impl Iterator<Item = &Job> {
        self.tree.jobs.iter().filter(|job| !job.retried)
    }
}

fn is_under_way(status: Status) -> bool {
    !status.is_finished() && status != Status::Manual
}

fn state(pipeline: Status, tree: &PipelineTree) -> PipelineState {
    let jobs = tree
        .jobs
        .iter()
        .filter(|job| !job.retried)
        .map(|job| (&job.name, job.status, job.allow_failure));
    let bridges =
        tree.bridges.iter().map(|bridge| (&bridge.name, bridge.status, bridge.allow_failure));
    let steps: Vec<(&String, Status, bool)> =
        jobs.chain(bridges).filter(|(name, ..)| *name != WAKE_JOB).collect();
    let named = |wanted: &dyn Fn(Status, bool) -> bool| -> Vec<String> {
        steps
            .iter()
            .filter(|(_, status, optional)| wanted(*status, *optional))
            .map(|(name, ..)| (*name).clone())
            .collect()
    };
    let unfinished = named(&|status, optional| match status {
        Status::Manual => !optional && !pipeline.is_finished(),
        // In a pipeline that has ended, it waits behind a manual job and will not run by itself.
        Status::Created => !pipeline.is_finished(),
        _ => !status.is_finished(),
    });
    let failed =
        named(&|status, optional| matches!(status, Status::Failed | Status::Canceled) && !optional);
    match pipeline {
        _ if !unfinished.is_empty() => PipelineState::Unfinished(
            unfinished.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", "),
        ),
        _ if !failed.is_empty() => PipelineState::Red(failed),
        Status::Failed | Status::Canceled => PipelineState::Red(Vec::new()),
        Status::Success => PipelineState::Green,
        Status::Running | Status::Pending if !steps.is_empty() => PipelineState::Green,
        other => PipelineState::Unfinished(format!("a pipeline that is {other}")),
    }
}
