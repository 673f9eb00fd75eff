//! Reads all that a receipt rests on. Nothing here writes.

use chrono::Utc;

use super::expiry;
use super::subject::{Found, Search, Subject};
use crate::gate::survey::{is_labelled, own_note};
use crate::gate::{asked, repair_notes};
use crate::gather::{
    self, DeliveryOutline, HeadPipeline, PipelineState, RunSources, WAKE_JOB, Workspace,
};
use crate::gitlab::{Issue, Job, MergeRequest, MrState, Note, Session, Status};
use crate::judge::{Facts, Spend};
use crate::ledger::{Delivery, Dossier, Ending, LaterWork, Ran, Record, Trail};
use crate::policy::{Charter, Mode};

pub struct Audit {
    pub record: Record,
    pub charter: Charter,
    pub issues: Vec<Issue>,
    /// A session or job may end without a trace that a sweep would see.
    pub is_unsettled: bool,
}

pub fn audit(search: &Search<'_>, notes: &[Note], outline: DeliveryOutline) -> Found<Audit> {
    let &Search { workspace, request, earlier, .. } = search;
    let Workspace { gitlab, project, .. } = workspace;
    let own = gitlab.current_user()?.id;
    let Subject { law, span, pipelines, mut facts } =
        match search.subject(gather::acceptances(notes, Some(own)))? {
            Ok(subject) => subject,
            Err(why) => return Ok(Err(why)),
        };
    let charter = law.charter;
    let mut head = HeadPipeline::read(gitlab, request, &pipelines)?;
    let tested = head.as_ref().map(Ran::from);
    let issues = gitlab.closes_issues(request.id())?;
    let delivery = outline.with_jobs(gitlab)?;
    let later_jobs = later_jobs(request, head.as_mut(), &delivery);
    let sources = RunSources {
        request,
        issues: &issues,
        pipelines: &pipelines,
        head: head.as_ref(),
        more_jobs: &later_jobs,
        date: request
            .merged_at
            .or(request.closed_at)
            .filter(|_| request.state != MrState::Opened)
            .unwrap_or_else(Utc::now)
            .date_naive(),
    };
    let traces = gather::add_run(workspace, &charter, &span, &sources, &mut facts)?;
    let (later_sessions, sessions): (Vec<_>, Vec<_>) = (traces.sessions.found.into_iter())
        .partition(|session| {
            request.merged_at.zip(session.created_at).is_some_and(|(end, at)| at > end)
        });
    let still_later = later_sessions.iter().filter(|session| !session.status.is_finished()).count();
    let mut later = LaterWork {
        sessions: count_later(&later_sessions, &mut facts),
        jobs: later_jobs.len(),
        job_ids: later_jobs.iter().map(|job| job.id.0).collect(),
    };
    let plans = gather::plan_notes(gitlab, request, notes, &issues)?;
    let trail = Trail { issues: issues.clone(), plans, sessions, tested, delivery };
    if let Some(earlier) = earlier {
        expiry::restore(&mut facts, &mut later, &trail.tested_by(), &charter, earlier);
    }

    let is_testing = match &head {
        Some(head) => {
            matches!(head.state, PipelineState::Unfinished(_))
                && head.summary.status != Status::Manual
        }
        None => request.state == MrState::Opened,
    };
    let was_escalated = is_labelled(&request.labels);
    let mut remarks = Vec::new();
    if request.state == MrState::Merged {
        remarks.extend(asked::differences(request, &charter, notes, own));
        remarks.extend(late_acceptance(request, &facts, notes, &charter));
        if law.commit.is_none() {
            remarks.push(
                "The charter was gone or broken at the merge, so its last valid version applies"
                    .to_owned(),
            );
        }
    }
    let record = Dossier {
        project: &project.path_with_namespace,
        request,
        ending: match request.state {
            MrState::Merged => Ending::Merged,
            MrState::Closed => Ending::Abandoned,
            _ if charter.mode == Mode::Observe => Ending::Observed,
            _ if was_escalated => Ending::Escalated,
            _ => Ending::Open,
        },
        landed: search.landed.clone(),
        charter: &charter,
        charter_commit: law.commit,
        facts,
        later,
        trail,
        gate: own,
        gate_note: own_note(notes, own),
        repair_notes: repair_notes(notes, own).collect(),
        was_escalated,
        is_provisional: is_testing || traces.unfinished.len() > still_later,
        is_astray: law.is_astray,
        remarks,
        earlier,
    }
    .into_record();
    let is_unsettled = record.run.is_running() || !traces.unfinished.is_empty();
    Ok(Ok(Audit { record, charter, issues, is_unsettled }))
}

impl From<&HeadPipeline> for Ran {
    fn from(head: &HeadPipeline) -> Self {
        Self { pipeline: head.summary.clone(), tree: head.tree.clone() }
    }
}

/// The jobs that the gate could not count: the one that woke it, which is taken out of `head`, and
/// those after the merge. One that is still running is counted when it ends.
fn later_jobs(
    request: &MergeRequest,
    head: Option<&mut HeadPipeline>,
    delivery: &Delivery,
) -> Vec<Job> {
    let mut jobs = Vec::new();
    if let Some(head) = head.filter(|_| request.state == MrState::Merged) {
        jobs.extend(head.tree.jobs.extract_if(.., |job| job.name == WAKE_JOB));
    }
    jobs.extend(delivery.pipelines.iter().flat_map(|ran| ran.tree.jobs.iter().cloned()));
    jobs.retain(|job| job.status.is_finished() && job.duration.is_some());
    jobs
}

/// The labels of the sessions that began after the merge. One that is still running has no figure
/// yet, and is left out until it ends.
fn count_later(sessions: &[Session], facts: &mut Facts) -> Vec<String> {
    let label = |session: &Session| format!("Duo session {}", session.id);
    let (ended, running): (Vec<_>, Vec<_>) =
        sessions.iter().partition(|session| session.status.is_finished());
    if let Spend::Run(run) = &mut facts.spend {
        run.usage
            .sources
            .retain(|source| !running.iter().any(|session| label(session) == source.origin.label));
    }
    ended.into_iter().map(label).collect()
}

fn late_acceptance(
    request: &MergeRequest,
    facts: &Facts,
    notes: &[Note],
    charter: &Charter,
) -> Option<String> {
    let mut by_owners =
        facts.acceptances.iter().filter(|said| charter.is_owner(&said.by)).peekable();
    by_owners.peek()?;
    let is_late =
        |id| notes.iter().any(|note| note.id == id && Some(note.created_at) > request.merged_at);
    by_owners
        .all(|said| is_late(said.note_id))
        .then(|| "An owner answered only after the merge".to_owned())
}
