//! One state for a pipeline and all that it started.
//!
//! A trigger job without `strategy: depend` succeeds at once, so a parent's own status says nothing
//! of its children.

use super::pipelines::{Bridge, PipelineTree};
use crate::forge::{Awaited, CheckState, Pipeline, PipelineId, Status, WAKE_JOB};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Progress {
    Done,
    Running,
    Blocked,
    Failed,
}

pub(super) struct Fold<'a> {
    pub tree: &'a PipelineTree,
    /// Whether the job or trigger job of this name and status has a say.
    pub counts: &'a dyn Fn(&str, Status) -> bool,
}

impl<'a> Fold<'a> {
    pub fn state(&self, root: PipelineId, status: Status) -> CheckState {
        let jobs = self.jobs(root, status);
        let named = |wanted: Progress| {
            let those = jobs.iter().filter(|(_, progress)| *progress == wanted);
            let names: Vec<String> = those.map(|(name, _)| (*name).to_owned()).collect();
            Some(names).filter(|names| !names.is_empty())
        };
        (named(Progress::Running).map(Awaited::Jobs).map(CheckState::Pending))
            .or_else(|| named(Progress::Blocked).map(CheckState::Manual))
            .or_else(|| named(Progress::Failed).map(CheckState::Red))
            .unwrap_or_else(|| match status {
                Status::Failed | Status::Canceled => CheckState::Red(Vec::new()),
                Status::Success => CheckState::Green,
                Status::Running | Status::Pending if !jobs.is_empty() => CheckState::Green,
                other => CheckState::Pending(Awaited::Pipeline(other)),
            })
    }

    pub fn has_failure(&self, root: &Pipeline) -> bool {
        self.jobs(root.id, root.status).iter().any(|(_, progress)| *progress == Progress::Failed)
    }

    /// The jobs of one pipeline, with those behind its trigger jobs.
    fn jobs(&self, pipeline: PipelineId, status: Status) -> Vec<(&'a str, Progress)> {
        let own = self.tree.jobs.iter().filter(|job| {
            job.pipeline.id == pipeline
                && job.name != WAKE_JOB
                && (self.counts)(&job.name, job.status)
        });
        let mut jobs: Vec<_> = own
            .map(|job| (&*job.name, progress(job.status, status).if_required(!job.allow_failure)))
            .collect();
        for bridge in self.bridges(pipeline) {
            let behind = self.behind(bridge, status).into_iter();
            jobs.extend(behind.map(|(name, it)| (name, it.if_required(!bridge.allow_failure))));
        }
        jobs
    }

    fn behind(&self, bridge: &'a Bridge, parent: Status) -> Vec<(&'a str, Progress)> {
        let child = bridge.downstream_pipeline.as_ref();
        let mut jobs = child.map(|child| self.jobs(child.id, child.status)).unwrap_or_default();
        // The statuses decide where no job does: in another project, or after an invalid CI file.
        let status = child.map_or(bridge.status, |child| child.status);
        if (self.counts)(&bridge.name, status) && jobs.iter().all(|(_, it)| *it == Progress::Done) {
            jobs.push(match (progress(bridge.status, parent), child) {
                (own @ Progress::Failed, _) | (own, None) => (&bridge.name, own),
                (_, Some(child)) if self.is_waking(child) => (&bridge.name, Progress::Done),
                (_, Some(child)) => (&bridge.name, progress(child.status, Status::Running)),
            });
        }
        jobs
    }

    /// A child is newer than its parent. Insisting on that ends the walk whatever GitLab answers.
    fn bridges(&self, pipeline: PipelineId) -> impl Iterator<Item = &'a Bridge> + use<'a> {
        self.tree.all_bridges().filter(move |bridge| {
            bridge.parent == Some(pipeline)
                && bridge.name != WAKE_JOB
                && bridge.downstream_pipeline.as_ref().is_none_or(|child| child.id > pipeline)
        })
    }

    fn is_waking(&self, pipeline: &Pipeline) -> bool {
        pipeline.status == Status::Running
            && self.tree.jobs.iter().any(|job| {
                job.pipeline.id == pipeline.id && job.name == WAKE_JOB && job.status.is_under_way()
            })
    }
}

impl Progress {
    /// What may fail is still waited for while it runs, because its reports count.
    fn if_required(self, is_required: bool) -> Self {
        if is_required || self == Self::Running { self } else { Self::Done }
    }
}

fn progress(status: Status, of_pipeline: Status) -> Progress {
    match status {
        Status::Success | Status::Skipped => Progress::Done,
        Status::Failed | Status::Canceled => Progress::Failed,
        Status::Manual if of_pipeline.is_finished() => Progress::Done,
        Status::Manual => Progress::Blocked,
        // It waits behind a manual job, and will not run by itself.
        Status::Created if !of_pipeline.is_under_way() => Progress::Done,
        _ => Progress::Running,
    }
}
