//! A merge request's pipelines, and which commit each of them tested.

use crate::base::{Oid, Result};
use crate::gitlab::{GitLab, MergeRequest, Pipeline, PipelineSummary};

#[derive(Debug, Clone)]
pub struct RequestPipeline {
    pub pipeline: Pipeline,
    /// As the request's list showed it, which a sweep compares.
    pub listed: PipelineSummary,
    /// The request's own commit, even where the pipeline ran on a merged result. `None` once that
    /// temporary commit is gone, and for a train, which holds other requests too.
    pub commit: Option<Oid>,
}

impl RequestPipeline {
    pub fn is_train(&self) -> bool {
        self.listed.is_train()
    }
}

/// Newest first, without those that test nothing.
pub fn listed_pipelines(gitlab: &GitLab, request: &MergeRequest) -> Result<Vec<PipelineSummary>> {
    let mut listed = gitlab.merge_request_pipelines(request)?;
    listed.retain(PipelineSummary::tests_code);
    Ok(listed)
}

/// [`listed_pipelines`] in full, oldest first.
pub fn request_pipelines(gitlab: &GitLab, request: &MergeRequest) -> Result<Vec<RequestPipeline>> {
    let mut pipelines = Vec::new();
    for listed in listed_pipelines(gitlab, request)?.into_iter().rev() {
        let known = request.head_pipeline.clone().filter(|head| head.summary.id == listed.id);
        let pipeline = match known.map_or_else(|| gitlab.pipeline(listed.project_id, listed.id), Ok)
        {
            // A fork's pipeline may be closed to us, and a fork is never merged.
            Err(error) if error.is_denied() && listed.project_id != request.project_id => continue,
            pipeline => pipeline?,
        };
        pipelines.push(RequestPipeline {
            commit: tested_commit(gitlab, &listed)?,
            pipeline,
            listed,
        });
    }
    Ok(pipelines)
}

fn tested_commit(gitlab: &GitLab, pipeline: &PipelineSummary) -> Result<Option<Oid>> {
    if pipeline.is_train() {
        return Ok(None);
    }
    if !pipeline.is_merged_result() {
        return Ok(Some(pipeline.sha.clone()));
    }
    match gitlab.commit(pipeline.project_id, pipeline.sha.as_str()) {
        Err(error) if error.status() == Some(404) => Ok(None),
        merged_result => Ok(merged_result?.parent_ids.get(1).cloned()),
    }
}
