//! A merged request's pipelines as they stood at the merge. GitLab only shows them as they are
//! today, and anybody can retry a job afterwards.

use std::mem;

use super::GitLab;
use super::pipelines::PipelineTree;
use super::pushers::{pushes_around, source_pushes};
use crate::base::Oid;
use crate::forge::{Pipeline, Request, Status, Time};
use crate::http::Result;

impl GitLab {
    /// An attempt that began after the merge keeps its duration, but has no result and no reports,
    /// and replaces no attempt from before.
    pub(super) fn tree_at_merge(&self, root: &Pipeline, at: Option<Time>) -> Result<PipelineTree> {
        let mut tree = self.pipeline_tree(root)?;
        if at.is_none() {
            return Ok(tree);
        }
        let mut attempts = mem::take(&mut tree.earlier_attempts);
        attempts.reverse();
        attempts.append(&mut tree.jobs);
        for job in attempts.iter_mut().filter(|job| job.began_after(at)) {
            (job.status, job.artifacts, job.artifacts_expire_at) = (Status::Skipped, vec![], None);
        }
        attempts.sort_by_key(|job| !job.began_after(at));
        tree.add(attempts);
        for bridge in &mut tree.bridges {
            match bridge.downstream_pipeline.as_mut().filter(|child| may_have_moved(child, at)) {
                Some(child) if child.project_id == root.project_id => {
                    (bridge.status, child.status) = (Status::Success, Status::Success);
                }
                // Its jobs are not read, so nothing says how it stood.
                Some(_) => bridge.allow_failure = true,
                None => {}
            }
        }
        Ok(tree)
    }

    /// What the request's branch held when the pipeline began, for a merged result that GitLab has
    /// dropped since the merge.
    pub(super) fn head_during(&self, request: &Request, run: &Pipeline) -> Result<Option<Oid>> {
        if request.merged_at.is_none() || request.is_fork || self.has_job_token() {
            return Ok(None);
        }
        let pushes = pushes_around(self, request, request.created_at)?;
        let mut own = source_pushes(&pushes, request).into_iter();
        Ok(own.rfind(|it| Some(it.created_at) <= run.created_at).and_then(|it| it.moved.to.clone()))
    }
}

/// Whether its status can differ from what its jobs said at the merge. Then they alone decide.
pub(super) fn may_have_moved(pipeline: &Pipeline, merged_at: Option<Time>) -> bool {
    merged_at.is_some() && (pipeline.updated_at > merged_at || !pipeline.status.is_finished())
}
