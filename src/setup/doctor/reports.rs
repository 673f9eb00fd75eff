//! Whether the pipeline keeps, where the gate can read them, the reports that the charter requires.

use std::collections::BTreeSet;
use std::io::Read;

use super::{Finding, Subject};
use crate::base::{Context, EvidenceKind, Result, limits, text};
use crate::evidence::{self, Reading};
use crate::gitlab::{Archive, GitLab, Job, PipelineSummary};
use crate::setup::ci_file::report_kind;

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
    let mut jobs = gitlab.pipeline_tree(pipeline.project_id, pipeline.id)?.jobs;
    jobs.retain(|job| !job.retried);
    let mut kept = BTreeSet::new();
    for job in &jobs {
        let in_archive = kept_by(gitlab, job)?;
        let declared = job.artifacts.iter().filter_map(|artifact| report_kind(&artifact.file_type));
        for kind in declared.filter(|kind| required.iter().any(|needed| needed.kind == *kind)) {
            if !in_archive.contains(&kind) {
                found.push(Finding::stall(
                    format!("`{}` does not keep its {kind} report ({})", job.name, job.web_url),
                    "list the file under `artifacts:paths` too, with `when: always`",
                ));
                kept.insert(kind);
            }
        }
        kept.extend(in_archive);
    }
    for needed in required.iter().filter(|needed| !kept.contains(&needed.kind)) {
        let problem = format!("no job of {} produced a {} report", pipeline.web_url, needed.kind);
        let fix = "add a job that keeps one, or take it out of `evidence.require`";
        // That change may not have touched the paths that call for it.
        let finding = if needed.when_changed.is_some() { Finding::note } else { Finding::stall };
        found.push(finding(problem, fix));
    }
    Ok(())
}

fn recent_green_pipeline(subject: &Subject<'_>) -> Result<Option<PipelineSummary>> {
    let Subject { gitlab, project, .. } = subject;
    let requests = gitlab.recent_merge_requests(project.id, RECENT_REQUESTS)?;
    for listed in requests.iter().filter(|request| !request.is_fork()) {
        let pipeline = gitlab.merge_request(listed.id())?.head_pipeline.map(|head| head.summary);
        if let Some(pipeline) = pipeline.filter(|pipeline| pipeline.status.is_success()) {
            return Ok(Some(pipeline));
        }
    }
    Ok(None)
}

fn kept_by(gitlab: &GitLab, job: &Job) -> Result<BTreeSet<EvidenceKind>> {
    let mut kinds = BTreeSet::new();
    let Some(zip) = gitlab.artifacts(job)? else { return Ok(kinds) };
    Archive::open(zip)?.visit(|name, file| {
        let mut head = Vec::new();
        file.take(evidence::HEAD as u64)
            .read_to_end(&mut head)
            .context("cannot read an artifact")?;
        if evidence::may_be_report(name, &head) {
            let bytes = text::read_limited(head.chain(file), limits::REPORT)?;
            if let Reading::Report(report) = evidence::read(name, &bytes) {
                kinds.extend(report.kinds);
            }
        }
        Ok(())
    })?;
    Ok(kinds)
}
