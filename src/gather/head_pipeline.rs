//! The pipeline whose result stands for a merge request's head commit.

use std::collections::HashSet;

use super::pipelines::{RequestPipeline, is_train};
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
/// the other, if it runs jobs of its own: often they are the tests.
#[derive(Debug, Clone)]
struct Twin {
    summary: PipelineSummary,
    tries: Vec<JobId>,
    /// Of the jobs that the head pipeline does not run.
    state: PipelineState,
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
        let is_for_request =
            |run: &PipelineSummary| run.source == Some(PipelineSource::MergeRequestEvent);
        let other = of_head().rfind(|run| is_for_request(run) != is_for_request(&summary));
        let twin = other.map(|other| Twin::read(gitlab, other, &tree)).transpose()?.flatten();
        let state = if is_train(named) && named.id > summary.id && named.status == Status::Failed {
            PipelineState::Red(vec!["the merge train".to_owned()])
        } else if of_head().any(|run| run.id > summary.id && is_under_way(run.status)) {
            PipelineState::Unfinished("a newer pipeline of the same commit".to_owned())
        } else {
            match (state(summary.status, &tree), &twin) {
                (PipelineState::Green, Some(twin)) => twin.state.clone(),
                (own, _) => own,
            }
        };
        Ok(Some(Self { summary, tree, state, twin }))
    }

    /// Whether it is held up by another pipeline, which can change with no sign on the request.
    pub fn is_held_by_twin(&self) -> bool {
        self.twin.as_ref().is_some_and(|twin| twin.state != PipelineState::Green)
    }

    /// Whether it is still green with the same jobs. A retry changes the status of a pipeline that
    /// has ended, but in one that is running only the list of jobs shows it.
    pub fn still_holds(&self, gitlab: &GitLab) -> Result<bool> {
        if let Some(twin) = &self.twin {
            let now = Twin::read(gitlab, &twin.summary, &self.tree)?;
            if now.is_none_or(|now| now.tries != twin.tries || now.state != twin.state) {
                return Ok(false);
            }
        }
        if self.summary.status.is_finished() && self.tree.bridges.is_empty() {
            return Ok(true);
        }
        let tree = gitlab.pipeline_tree(self.summary.project_id, self.summary.id)?;
        Ok(tries(&tree) == tries(&self.tree) && state(self.summary.status, &tree) == self.state)
    }

    /// The latest attempt of each job.
    pub fn jobs(&self) -> impl Iterator<Item = &Job> {
        self.tree.jobs.iter().filter(|job| !job.retried)
    }
}

impl Twin {
    fn read(
        gitlab: &GitLab,
        summary: &PipelineSummary,
        head: &PipelineTree,
    ) -> Result<Option<Self>> {
        let jobs = head.jobs.iter().map(|job| &job.name);
        let shared: HashSet<_> = jobs.chain(head.bridges.iter().map(|it| &it.name)).collect();
        let is_its_own = |name: &String| name != WAKE_JOB && !shared.contains(name);
        let mut tree = gitlab.pipeline_tree(summary.project_id, summary.id)?;
        tree.jobs.retain(|job| is_its_own(&job.name));
        tree.bridges.retain(|bridge| is_its_own(&bridge.name));
        if tree.jobs.is_empty() && tree.bridges.is_empty() {
            return Ok(None);
        }
        // Its own result covers the shared jobs too, and nobody need play its manual ones.
        let status = if is_under_way(summary.status) { Status::Running } else { Status::Success };
        Ok(Some(Self {
            summary: summary.clone(),
            tries: tries(&tree),
            state: state(status, &tree),
        }))
    }
}

fn tries(tree: &PipelineTree) -> Vec<JobId> {
    tree.jobs.iter().filter(|job| job.name != WAKE_JOB).map(|job| job.id).collect()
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
