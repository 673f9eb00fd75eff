//! The pipelines whose results stand for a merge request's head commit.

use std::collections::HashSet;
use std::rc::Rc;

use super::GitLab;
use super::at_merge::may_have_moved;
use super::check_state::Fold;
use super::pipelines::{PipelineTree, is_train};
use crate::forge::{Awaited, CheckState, Checks, Job, JobId, Pipeline, PipelineSource, Request};
use crate::forge::{RequestPipeline, Status, Time, WAKE_JOB};
use crate::http::Result;

/// Kept in [`Checks::private`].
#[derive(Debug, Clone)]
pub(super) struct Trees {
    head: PipelineTree,
    twin: Option<Twin>,
}

/// Where a commit has both a branch and a merge request pipeline, GitLab heeds only one. This is
/// the other. The jobs that only it runs count too: often they are the tests.
#[derive(Debug, Clone)]
struct Twin {
    summary: Pipeline,
    tree: PipelineTree,
    /// The names of the head pipeline's jobs.
    shared: HashSet<String>,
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

        let twin = of_head().rfind(|run| is_for_request(run) != is_for_request(pipeline));
        let trees = Trees::read(self, self.tree_at_merge(pipeline, merged_at)?, twin, merged_at)?;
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
        Ok(Some(Checks { state, ran, private: Rc::new(trees) }))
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
        let now = Trees::read(self, head, then.twin.as_ref().map(|twin| &twin.summary), None)?;
        Ok(now.state(pipeline) == checks.state && now.job_ids() == then.job_ids())
    }
}

impl Trees {
    pub fn of(checks: &Checks) -> Option<&Self> {
        checks.private.downcast_ref()
    }

    pub fn both(&self) -> impl Iterator<Item = &PipelineTree> {
        [&self.head].into_iter().chain(self.twin.iter().map(|twin| &twin.tree))
    }

    fn read(
        gitlab: &GitLab,
        head: PipelineTree,
        twin: Option<&Pipeline>,
        merged_at: Option<Time>,
    ) -> Result<Self> {
        Ok(Self {
            twin: twin.map(|twin| Twin::read(gitlab, twin, &head, merged_at)).transpose()?,
            head,
        })
    }

    fn jobs(&self) -> impl Iterator<Item = &Job> {
        let of_twin = (self.twin.iter())
            .flat_map(|twin| twin.tree.jobs.iter().filter(|job| twin.runs_alone(&job.name)));
        self.head.jobs.iter().chain(of_twin)
    }

    fn job_ids(&self) -> Vec<JobId> {
        self.jobs().filter(|job| job.name != WAKE_JOB).map(|job| job.id).collect()
    }

    fn state(&self, head: &Pipeline) -> CheckState {
        match (Fold { tree: &self.head, counts: &|_| true }.state(head.id, head.status), &self.twin)
        {
            (CheckState::Green, Some(twin)) => twin.state(),
            (own, _) => own,
        }
    }
}

impl Twin {
    fn read(
        gitlab: &GitLab,
        summary: &Pipeline,
        head: &PipelineTree,
        merged_at: Option<Time>,
    ) -> Result<Self> {
        let jobs = head.jobs.iter().map(|job| &job.name);
        let shared = jobs.chain(head.all_bridges().map(|bridge| &bridge.name)).cloned().collect();
        let tree = gitlab.tree_at_merge(summary, merged_at)?;
        Ok(Self { summary: summary.clone(), tree, shared })
    }

    fn runs_alone(&self, name: &str) -> bool {
        !self.shared.contains(name)
    }

    fn state(&self) -> CheckState {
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
