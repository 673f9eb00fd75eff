//! A merge request's pipelines, and which commit each of them tested.

use crate::base::{Oid, Result};
use crate::gitlab::{GitLab, MergeRequest, Pipeline, PipelineSource, PipelineSummary};

#[derive(Debug, Clone)]
pub struct RequestPipeline {
    pub pipeline: Pipeline,
    /// The request's own commit, even where the pipeline ran on a merged result. `None` once that
    /// temporary commit is gone, and for a train, which holds other requests too.
    pub commit: Option<Oid>,
}

impl RequestPipeline {
    pub fn is_train(&self) -> bool {
        is_train(&self.pipeline.summary)
    }
}

pub fn is_train(pipeline: &PipelineSummary) -> bool {
    is_request_ref(pipeline, "/train")
}

fn is_request_ref(pipeline: &PipelineSummary, ending: &str) -> bool {
    pipeline
        .git_ref
        .as_deref()
        .is_some_and(|name| name.starts_with("refs/merge-requests/") && name.ends_with(ending))
}

/// Oldest first. A commit status and a flow's own job make pipelines that test nothing, and those
/// are left out.
pub fn request_pipelines(gitlab: &GitLab, request: &MergeRequest) -> Result<Vec<RequestPipeline>> {
    let tests_code = |listed: &PipelineSummary| {
        !matches!(listed.source, Some(PipelineSource::External | PipelineSource::DuoWorkflow))
    };
    let mut pipelines = Vec::new();
    for listed in gitlab.merge_request_pipelines(request)?.into_iter().rev().filter(tests_code) {
        let known = request.head_pipeline.clone().filter(|head| head.summary.id == listed.id);
        let pipeline = match known.map_or_else(|| gitlab.pipeline(listed.project_id, listed.id), Ok)
        {
            // A fork's pipeline may be closed to us, and a fork is never merged.
            Err(error) if error.is_denied() && listed.project_id != request.project_id => continue,
            pipeline => pipeline?,
        };
        pipelines.push(RequestPipeline { commit: tested_commit(gitlab, &listed)?, pipeline });
    }
    Ok(pipelines)
}

fn tested_commit(gitlab: &GitLab, pipeline: &PipelineSummary) -> Result<Option<Oid>> {
    if is_train(pipeline) {
        return Ok(None);
    }
    if !is_request_ref(pipeline, "/merge") {
        return Ok(Some(pipeline.sha.clone()));
    }
    match gitlab.commit(pipeline.project_id, pipeline.sha.as_str()) {
        Err(error) if error.status() == Some(404) => Ok(None),
        merged_result => Ok(merged_result?.parent_ids.get(1).cloned()),
    }
}
