//! The pipelines whose results stand for a merge request's head commit.

use std::sync::Arc;

use super::GitLab;
use super::at_merge::may_have_moved;
use super::check_state::Fold;
use super::other_pipelines::OtherPipeline;
use super::pipelines::{PipelineTree, is_train};
use crate::forge::{Awaited, CheckState, Checks, Job, JobId, Pipeline, PipelineSource, Request};
use crate::forge::{RequestPipeline, Status, Time, WAKE_JOB};
use crate::http::Result;

/// Kept in [`Checks::private`].
#[derive(Debug, Clone)]
pub(super) struct Trees {
    head: PipelineTree,
    /// Their jobs count too: often they are the tests.
    others: Vec<OtherPipeline>,
    /// They are as they stood at the merge, and not as they are.
    are_at_merge: bool,
}

impl GitLab {
    /// `None` until GitLab has attached a pipeline of the head commit: the one that it names may
    /// belong to an older commit.
    pub(super) fn read_checks(
        &self,
        request: &Request,
        pipelines: &[RequestPipeline],
    ) -> Result<Option<Checks>> {
        let Some(named) = &request.head_pipeline else { return Ok(None) };
        let of_head = || {
            (pipelines.iter().filter(|run| run.commit.is_some() && run.commit == request.head))
                .map(|run| &run.pipeline)
        };
        let is_for_request = |run: &Pipeline| run.source == Some(PipelineSource::MergeRequestEvent);
        let merged_at = request.merged_at;
        // A train tests other requests too, and GitLab itself waits for it.
        let found = if is_train(named) {
            of_head().next_back()
        } else if named.began_after(merged_at) {
            of_head().max_by_key(|run| is_for_request(run))
        } else {
            of_head().find(|run| run.id == named.id)
        };
        let Some(pipeline) = found else { return Ok(None) };

        let tree = self.tree_at_merge(pipeline, merged_at)?;
        let trees = Trees::read(self, (pipeline, tree), of_head().rev(), merged_at)?;
        let state = if is_train(named) && named.id > pipeline.id && named.status == Status::Failed {
            CheckState::QueueFailed
        } else if of_head().any(|run| run.id > pipeline.id && run.status.is_under_way()) {
            CheckState::Pending(Awaited::NewerPipeline)
        } else if may_have_moved(pipeline, merged_at) {
            trees.state(&Pipeline { status: Status::Success, ..pipeline.clone() })
        } else {
            trees.state(pipeline)
        };
        let mut ran = trees.head.clone().into_jobs(pipeline);
        ran.jobs = trees.jobs().cloned().collect();
        Ok(Some(Checks { state, ran, may_be_of_a_merge: false, private: Arc::new(trees) }))
    }

    /// A retry changes the status of a pipeline that has ended, but in one that is running only
    /// the list of jobs shows it.
    pub(super) fn recheck(
        &self,
        request: &Request,
        pipelines: &[RequestPipeline],
        checks: &Checks,
    ) -> Result<bool> {
        let listed = self.merge_request_pipelines(request)?;
        let is_same =
            listed.iter().rev().map(|it| it.id).eq(pipelines.iter().map(|it| it.listed.id));
        let Some(then) = Trees::of(checks).filter(|_| is_same) else { return Ok(false) };
        let pipeline = &checks.ran.pipeline;
        let head = if pipeline.status.is_finished() && then.head.bridges.is_empty() {
            then.head.clone()
        } else {
            self.pipeline_tree(pipeline)?
        };
        let now =
            Trees::read(self, (pipeline, head), then.others.iter().map(|it| &it.summary), None)?;
        Ok(now.state(pipeline) == checks.state && now.job_ids() == then.job_ids())
    }
}

impl Trees {
    pub fn of(checks: &Checks) -> Option<&Self> {
        checks.private.downcast_ref()
    }

    pub fn all(&self) -> impl Iterator<Item = &PipelineTree> {
        [&self.head].into_iter().chain(self.others.iter().map(|other| &other.tree))
    }

    pub fn of_other(&self, pipeline: &Pipeline) -> Option<&PipelineTree> {
        let other = self.others.iter().find(|other| other.summary.id == pipeline.id);
        Some(&other.filter(|_| !self.are_at_merge)?.tree)
    }

    fn read<'a>(
        gitlab: &GitLab,
        (pipeline, head): (&'a Pipeline, PipelineTree),
        newest_first: impl Iterator<Item = &'a Pipeline>,
        merged_at: Option<Time>,
    ) -> Result<Self> {
        let others = gitlab.other_pipelines(newest_first, Some((pipeline, &head)), merged_at)?;
        Ok(Self { head, others, are_at_merge: merged_at.is_some() })
    }

    fn jobs(&self) -> impl Iterator<Item = &Job> {
        self.head.jobs.iter().chain(self.others.iter().flat_map(OtherPipeline::own_jobs))
    }

    fn job_ids(&self) -> Vec<JobId> {
        self.jobs().filter(|job| job.name != WAKE_JOB).map(|job| job.id).collect()
    }

    fn state(&self, head: &Pipeline) -> CheckState {
        let own = Fold { tree: &self.head, counts: &|_, _| true }.state(head.id, head.status);
        let mut states = [own].into_iter().chain(self.others.iter().map(OtherPipeline::state));
        states.find(|state| *state != CheckState::Green).unwrap_or(CheckState::Green)
    }
}
