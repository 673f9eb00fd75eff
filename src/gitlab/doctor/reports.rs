//! Whether the pipeline keeps, where the gate can read them, the reports that the charter requires.

use std::collections::BTreeSet;

use super::subject::Subject;
use crate::base::Result;
use crate::forge::Pipeline;
use crate::gather::read_job;
use crate::gitlab::artifacts::declared_reports;
use crate::inputs::Intake;
use crate::setup::Finding;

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
    let kinds: Vec<_> = required.iter().map(|needed| needed.kind).collect();
    let mut produced = BTreeSet::new();
    for job in &jobs {
        produced.extend(declared_reports(job));
        let mut intake = Intake::new(false, false);
        read_job(*gitlab, job, &kinds, &mut intake)?;
        let (reports, _) = intake.finish(charter);
        produced.extend(reports.of_change.into_iter().flat_map(|report| report.kinds));
        for error in reports.unreadable {
            let problem = format!("{error} ({})", job.web_url);
            found.push(Finding::stall(problem, error.remedy.unwrap_or_default()));
        }
    }
    for needed in required.iter().filter(|needed| !produced.contains(&needed.kind)) {
        let problem = format!("no job of {} produced a {} report", pipeline.web_url, needed.kind);
        let fix = "add a job that keeps one, or take it out of `evidence.require`";
        // That change may not have touched the paths that call for it.
        let finding = if needed.when_changed.is_some() { Finding::note } else { Finding::stall };
        found.push(finding(problem, fix));
    }
    Ok(())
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
