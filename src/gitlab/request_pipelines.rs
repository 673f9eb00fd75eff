//! The pipelines of a merge request and of its target, and which commit each of them tested.

use super::GitLab;
use super::other_pipelines::OtherPipeline;
use super::pipelines::{is_merged_result, is_train, runs_usual_jobs};
use crate::base::Oid;
use crate::forge::{
    BranchChecks, Job, Pipeline, PipelineSource, Project, Request, RequestPipeline, Status,
};
use crate::http::{Result, found};

/// One page of them.
const NEWEST_PIPELINES: usize = 100;
/// Each task of an agent can add a pipeline to the same commit.
const BASELINE_PIPELINES: usize = 10;

impl GitLab {
    pub(super) fn request_pipelines(&self, request: &Request) -> Result<Vec<RequestPipeline>> {
        let mut pipelines = Vec::new();
        for listed in self.merge_request_pipelines(request)?.into_iter().rev() {
            let known = request.head_pipeline.clone().filter(|head| head.id == listed.id);
            let home = listed.project_id;
            let pipeline = match known.map_or_else(|| self.pipeline(home, listed.id), Ok) {
                // A fork's pipeline may be closed to us, and a fork is never merged.
                Err(error) if error.is_denied() && home != request.id.project => continue,
                pipeline => pipeline?,
            };
            let (commit, is_of_queue) = (self.tested_commit(request, &listed)?, is_train(&listed));
            pipelines.push(RequestPipeline { pipeline, listed, commit, is_of_queue });
        }
        Ok(pipelines)
    }

    /// A merged result is a temporary commit whose second parent is the request's.
    fn tested_commit(&self, request: &Request, pipeline: &Pipeline) -> Result<Option<Oid>> {
        if !is_merged_result(pipeline) {
            return Ok((!is_train(pipeline)).then(|| pipeline.sha.clone()));
        }
        let merged = found(self.read_commit(pipeline.project_id, pipeline.sha.as_str()))?;
        let Some(merged) = merged else { return self.head_during(request, pipeline) };
        Ok(merged.parent_ids.get(1).cloned())
    }

    pub fn checks_of_branch(&self, project: &Project, branch: &str) -> Result<BranchChecks> {
        let mut pipelines = self.newest_pipelines(project.id, Some(branch), NEWEST_PIPELINES)?;
        let has_more = pipelines.len() == NEWEST_PIPELINES;
        pipelines.retain(runs_usual_jobs);
        let decides = |pipeline: &Pipeline| {
            matches!(pipeline.status, Status::Success | Status::Failed | Status::Manual)
                && runs_usual_jobs(pipeline)
        };
        let latest = match pipelines.iter().find(|pipeline| decides(pipeline)) {
            None if has_more => self.latest_pipeline(project.id, branch, decides)?,
            found => found.cloned(),
        };
        // A newer pipeline may have a failed job while its other jobs run.
        let is_recent = |it: &&Pipeline| {
            latest.as_ref().is_none_or(|last| it.id > last.id || it.sha == last.sha)
        };
        let older = latest.iter().filter(|last| pipelines.iter().all(|it| it.id != last.id));
        let recent = pipelines.iter().filter(is_recent).chain(older);
        let recent = self.other_pipelines(recent, None, None)?;
        let is_red = recent.iter().any(OtherPipeline::has_failed);
        let bridges = recent.into_iter().flat_map(|it| it.tree.bridges);
        pipelines.extend(bridges.filter_map(|bridge| bridge.downstream_pipeline));
        let are_required = self.pipelines_must_succeed(project)?;
        Ok(BranchChecks { is_red, failed: None, are_required, pipelines, has_more })
    }

    /// Each job from the first pipeline in which it kept files. The push's pipeline comes first,
    /// since the others may run only a few jobs. A pipeline of another ref could be anybody's.
    pub(super) fn baseline_jobs(&self, request: &Request, commit: &Oid) -> Result<Vec<Job>> {
        let mut pipelines = self.commit_pipelines(request.id.project, commit)?;
        pipelines.retain(|it| it.git_ref.as_ref() == Some(&request.target_branch));
        pipelines.retain(|it| runs_usual_jobs(it) && !it.began_after(request.merged_at));
        pipelines.retain(|it| it.status != Status::Canceled);
        pipelines.sort_by_key(|it| it.source != Some(PipelineSource::Push));
        let mut jobs: Vec<Job> = Vec::new();
        for pipeline in pipelines.iter().take(BASELINE_PIPELINES) {
            let mut more = self.tree_at_merge(pipeline, request.merged_at)?.jobs;
            more.retain(|job| job.has_archive() && jobs.iter().all(|it| it.name != job.name));
            jobs.append(&mut more);
        }
        Ok(jobs)
    }
}
