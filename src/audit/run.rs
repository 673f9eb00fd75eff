//! Reads all that a receipt rests on. Nothing here writes.

use chrono::Utc;

use super::subject::Subject;
use crate::base::Result;
use crate::forge::{CheckState, DeliveryOutline, Issue, Job, PipelineJobs, RequestState, Session};
use crate::forge::{Forge, Request, Status, Thread, WAKE_JOB, is_labelled};
use crate::gather::{self, RequestFacts};
use crate::judge::Spend;
use crate::ledger::{CharterInForce, Ending, LaterWork, Record, RecordInput, Trail};
use crate::policy::{Charter, Mode};

pub struct Audit {
    pub record: Record,
    pub charter: Charter,
    pub issues: Vec<Issue>,
    /// A session or job may end without a trace that a sweep would see.
    pub is_unsettled: bool,
}

pub fn audit(
    subject: &Subject<'_>,
    thread: &Thread,
    (in_force, mut read): (CharterInForce, RequestFacts),
    outline: DeliveryOutline,
) -> Result<Audit> {
    let &Subject { workspace, request, earlier, .. } = subject;
    let (forge, project) = (workspace.forge, &workspace.project);
    let charter = in_force.charter.clone();
    read.add_checks(forge, request, &charter)?;
    let DeliveryOutline { pipelines, releases, deployments } = outline;
    let pipelines: Vec<_> =
        pipelines.iter().map(|it| forge.jobs_of(it)).collect::<Result<_, _>>()?;
    let is_open = request.state == RequestState::Opened;
    let later_jobs = later_jobs(forge, request, &read, &pipelines)?;
    let ended_at = request.merged_at.or(request.closed_at).filter(|_| !is_open);
    let date = ended_at.unwrap_or_else(Utc::now).date_naive();
    read.add_run(workspace, request, &charter, &later_jobs, date)?;

    let is_later =
        |it: &mut Session| request.merged_at.zip(it.created_at).is_some_and(|(end, at)| at > end);
    let (later_sessions, running): (Vec<_>, Vec<_>) =
        read.sessions.found.extract_if(.., is_later).partition(|session| session.is_finished);
    // One that began after the merge and is still running has no figure yet.
    if let Spend::Run(run) = &mut read.facts.spend {
        run.usage
            .sources
            .retain(|it| !running.iter().any(|session| it.origin.session == Some(session.id.0)));
    }
    let is_testing = read.checks.as_ref().map_or(is_open, |checks| {
        matches!(checks.state, CheckState::Pending(_))
            && checks.ran.pipeline.status != Status::Manual
    });
    let ending = match request.state {
        RequestState::Merged => Ending::Merged,
        RequestState::Closed => Ending::Abandoned,
        _ if charter.mode == Mode::Observe => Ending::Observed,
        _ if is_labelled(&request.labels) => Ending::Escalated,
        _ => Ending::Open,
    };
    let (issues, unfinished) = (read.issues.clone(), read.unfinished.len());
    let input =
        gather::record_input(forge, project, request, thread, in_force, read, ending, earlier)?;
    let record = RecordInput {
        landed: subject.landed.clone(),
        later: LaterWork {
            session_ids: later_sessions.iter().map(|session| session.id.0).collect(),
            sessions: later_sessions.into_iter().map(|session| session.label).collect(),
            jobs: later_jobs.len(),
            job_ids: later_jobs.iter().map(|job| job.id.0).collect(),
        },
        trail: Trail { pipelines, releases, deployments, ..input.trail },
        is_provisional: is_testing || unfinished > running.len(),
        ..input
    }
    .into_record();
    let is_unsettled = record.run.is_running() || unfinished > 0;
    Ok(Audit { record, charter, issues, is_unsettled })
}

/// The jobs that the gate could not count: the one that woke it, and those after the merge. A
/// delivery that is still running is counted when it ends.
fn later_jobs(
    forge: &dyn Forge,
    request: &Request,
    read: &RequestFacts,
    deliveries: &[PipelineJobs],
) -> Result<Vec<Job>> {
    let Some(merged_at) = request.merged_at else { return Ok(Vec::new()) };
    let tested = read.checks.as_ref().map(|checks| &checks.ran);
    let others = (read.pipelines.iter().chain(&read.later_pipelines).map(|run| &run.pipeline))
        .filter(|it| it.updated_at > Some(merged_at))
        .filter(|it| tested.is_none_or(|ran| ran.pipeline.id != it.id));
    let others: Vec<_> = others.map(|it| forge.jobs_of(it)).collect::<Result<_, _>>()?;
    let own = tested.into_iter().chain(&others).flat_map(PipelineJobs::attempts);
    let is_wake = |job: &Job| job.name == WAKE_JOB && job.status.is_finished();
    let delivering = deliveries.iter().flat_map(PipelineJobs::attempts);
    let mut jobs: Vec<Job> = (own.filter(|job| is_wake(job) || job.began_after(Some(merged_at))))
        .chain(delivering.filter(|job| job.status.is_finished()))
        .filter(|job| job.duration.is_some())
        .cloned()
        .collect();
    jobs.sort_by_key(|job| job.id);
    jobs.dedup_by_key(|job| job.id);
    Ok(jobs)
}
