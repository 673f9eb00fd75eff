//! Whether the pipeline keeps, where the gate can read them, the reports that the charter requires.

use super::subject::Subject;
use crate::base::Result;
use crate::forge::Pipeline;
use crate::gitlab::artifacts::declared_reports;
use crate::setup::{Finding, checks};

const RECENT_REQUESTS: usize = 10;

pub fn check(subject: &Subject<'_>, found: &mut Vec<Finding>) -> Result<()> {
    let Subject { gitlab, charter, .. } = subject;
    let required = charter.evidence.require.as_deref().unwrap_or_default();
    if required.is_empty() {
        return Ok(());
    }
    let Some(pipeline) = recent_green_pipeline(subject)? else {
        let problem = "not checked: no recent merge request has a green pipeline";
        found.push(Finding::note(problem, "open one, and run this again"));
        return Ok(());
    };
    let jobs = gitlab.pipeline_tree(&pipeline)?.jobs;
    let declared = jobs.iter().flat_map(declared_reports).collect();
    checks::reports(*gitlab, charter, &pipeline, &jobs, declared, found)
}

fn recent_green_pipeline(subject: &Subject<'_>) -> Result<Option<Pipeline>> {
    let Subject { gitlab, project, .. } = subject;
    let requests = gitlab.recent_merge_requests(project.id, RECENT_REQUESTS)?;
    for listed in requests.iter().filter(|request| !request.is_fork) {
        let pipeline = gitlab.merge_request(listed.id)?.head_pipeline;
        if let Some(pipeline) = pipeline.filter(|pipeline| pipeline.status.is_success()) {
            return Ok(Some(pipeline));
        }
    }
    Ok(None)
}
