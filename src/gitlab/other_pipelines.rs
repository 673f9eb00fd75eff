//! The pipelines of a commit that GitLab does not heed: it goes by one, and a commit can have a
//! branch pipeline, a merge request pipeline and any number that people and scripts started.

use std::collections::HashSet;

use super::GitLab;
use super::check_state::Fold;
use super::pipelines::PipelineTree;
use crate::forge::{CHECK_JOB, CheckState, Job, Pipeline, Status, Time, WAKE_JOB};
use crate::http::Result;

#[derive(Debug, Clone)]
pub(super) struct OtherPipeline {
    pub summary: Pipeline,
    pub tree: PipelineTree,
    /// Its jobs that a newer pipeline of the same ref has run again. They have no say.
    rerun: HashSet<String>,
    /// Its jobs that the head pipeline has too. They may be cancelled as duplicates.
    shared: HashSet<String>,
}

impl GitLab {
    /// `pipelines` are one commit's, newest first. Of each source, the newest stands for the rest.
    pub(super) fn other_pipelines<'a>(
        &self,
        pipelines: impl IntoIterator<Item = &'a Pipeline>,
        head: Option<(&'a Pipeline, &PipelineTree)>,
        merged_at: Option<Time>,
    ) -> Result<Vec<OtherPipeline>> {
        let shared: HashSet<_> = head.iter().flat_map(|(_, tree)| tree.names()).collect();
        let mut others: Vec<OtherPipeline> = Vec::new();
        for summary in pipelines {
            let known = || others.iter().map(|it| (&it.summary, &it.tree)).chain(head);
            if known().any(|(it, _)| it.source == summary.source) {
                continue;
            }
            let newer =
                known().filter(|(it, _)| it.id > summary.id && it.git_ref == summary.git_ref);
            let rerun = newer.flat_map(|(_, tree)| tree.names()).collect();
            let (summary, tree) = (summary.clone(), self.tree_at_merge(summary, merged_at)?);
            others.push(OtherPipeline { summary, tree, rerun, shared: shared.clone() });
        }
        Ok(others)
    }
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
            Status::Failed if self.tree.names().next().is_none() => Status::Failed,
            _ => Status::Success,
        };
        Fold { tree: &self.tree, counts: &|name, status| self.counts(name, status) }
            .state(self.summary.id, status)
    }

    /// Whatever else of it still runs. What was cancelled has not failed.
    pub fn has_failed(&self) -> bool {
        let counts = |name: &str, status| status != Status::Canceled && !self.rerun.contains(name);
        self.summary.status == Status::Failed && self.rerun.is_empty()
            || Fold { tree: &self.tree, counts: &counts }.has_failure(&self.summary)
    }

    fn counts(&self, name: &str, status: Status) -> bool {
        // The gate retries only the head pipeline's check.
        let may_differ = name == CHECK_JOB || matches!(status, Status::Canceled | Status::Manual);
        !(self.rerun.contains(name) || self.shared.contains(name) && may_differ)
    }
}
