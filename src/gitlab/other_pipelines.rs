//! The pipelines of a commit that GitLab does not heed: it goes by one, and a commit can have a
//! branch pipeline, a merge request pipeline and any number that people and scripts started.

use std::collections::{HashMap, HashSet};

use super::GitLab;
use super::check_state::Fold;
use super::pipelines::PipelineTree;
use crate::forge::{CHECK_JOB, CheckState, Job, Pipeline, PipelineSource, Status, Time, WAKE_JOB};
use crate::http::Result;

#[derive(Debug, Clone)]
pub(super) struct OtherPipeline {
    pub summary: Pipeline,
    pub tree: PipelineTree,
    /// Its jobs that have since run to their end in another pipeline of the ref. They have no say.
    rerun: HashSet<String>,
    /// Its jobs that the head pipeline or a newer one has too. They may be cancelled as duplicates.
    shared: HashSet<String>,
    is_newest_of_ref: bool,
}

impl GitLab {
    /// `pipelines` are newest first, and may include the head pipeline.
    pub(super) fn other_pipelines<'a>(
        &self,
        pipelines: impl IntoIterator<Item = &'a Pipeline>,
        head: Option<(&Pipeline, &PipelineTree)>,
        merged_at: Option<Time>,
    ) -> Result<Vec<OtherPipeline>> {
        let pipelines = Vec::from_iter(pipelines);
        let others = pipelines.iter().copied().filter(|it| {
            head.is_none_or(|(head, _)| head.id != it.id)
                && !pipelines.iter().any(|newer| replaces(newer, it))
        });
        let read = |summary| Ok((summary, self.tree_at_merge(summary, merged_at)?));
        let others: Vec<_> = others.map(read).collect::<Result<_>>()?;
        let all = || others.iter().map(|(summary, tree)| (*summary, tree)).chain(head);
        let mut last_results = HashMap::new();
        for (summary, tree) in all() {
            for (id, name, status) in tree.entries() {
                if matches!(status, Status::Success | Status::Failed) {
                    let last = last_results.entry((&summary.git_ref, name)).or_insert(id);
                    *last = id.max(*last);
                }
            }
        }
        let names = |tree: &PipelineTree| Vec::from_iter(tree.entries().map(|it| it.1.to_owned()));
        let mut shared: HashSet<_> = head.iter().flat_map(|(_, tree)| names(tree)).collect();
        let describe = |&(summary, ref tree): &(&Pipeline, PipelineTree)| {
            let own: HashSet<_> = tree.entries().map(|(id, ..)| id).collect();
            let rerun = tree.entries().filter(|(id, name, _)| {
                let last = last_results.get(&(&summary.git_ref, name));
                last.is_some_and(|last| last > id && !own.contains(last))
            });
            let other = OtherPipeline {
                summary: summary.clone(),
                tree: tree.clone(),
                rerun: rerun.map(|(_, name, _)| name.to_owned()).collect(),
                shared: shared.clone(),
                is_newest_of_ref: !all()
                    .any(|(it, _)| it.id > summary.id && it.git_ref == summary.git_ref),
            };
            shared.extend(names(tree));
            other
        };
        Ok(others.iter().map(describe).collect())
    }
}

/// A push or a merge request runs all of its jobs each time. A person or a script may choose a few.
fn replaces(newer: &Pipeline, older: &Pipeline) -> bool {
    let runs_the_same = match newer.source {
        Some(PipelineSource::MergeRequestEvent) => true,
        None | Some(PipelineSource::Push) => newer.sha == older.sha,
        _ => false,
    };
    newer.id > older.id && newer.source == older.source && runs_the_same
}

impl OtherPipeline {
    /// Those whose reports the head pipeline lacks.
    pub fn own_jobs(&self) -> impl Iterator<Item = &Job> {
        let is_own = |name| !self.shared.contains(name) && !self.rerun.contains(name);
        self.tree.jobs.iter().filter(move |job| is_own(&job.name))
    }

    /// Nobody need play its manual jobs, unless other jobs wait behind them.
    pub fn state(&self) -> CheckState {
        let jobs = self.tree.jobs.iter().map(|job| (&job.name, job.status));
        let mut jobs = jobs.chain(self.tree.bridges.iter().map(|it| (&it.name, it.status)));
        let has_more = jobs.any(|(name, status)| {
            let is_awaited = self.summary.status.is_under_way() || !self.shared.contains(name);
            status == Status::Created && name != WAKE_JOB && is_awaited && self.counts(name, status)
        });
        let status = match self.summary.status {
            status if has_more && !status.is_finished() => status,
            _ if self.failed_without_a_job() => Status::Failed,
            _ => Status::Success,
        };
        Fold { tree: &self.tree, counts: &|name, status| self.counts(name, status) }
            .state(self.summary.id, status)
    }

    /// Whatever else of it still runs. What was cancelled has not failed.
    pub fn has_failed(&self) -> bool {
        let counts = |name: &str, status| status != Status::Canceled && !self.rerun.contains(name);
        self.failed_without_a_job()
            || Fold { tree: &self.tree, counts: &counts }.has_failure(&self.summary)
    }

    /// As after an invalid CI file.
    fn failed_without_a_job(&self) -> bool {
        let is_explained = self.tree.entries().any(|(.., status)| status == Status::Failed);
        self.summary.status == Status::Failed && self.is_newest_of_ref && !is_explained
    }

    fn counts(&self, name: &str, status: Status) -> bool {
        // The gate retries only the head pipeline's check.
        let may_differ = name == CHECK_JOB || matches!(status, Status::Canceled | Status::Manual);
        !(self.rerun.contains(name) || self.shared.contains(name) && may_differ)
    }
}
