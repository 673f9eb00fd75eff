//! The writes that bring the host in line with a decision, as data. Pure.

use serde::Serialize;

use super::decide::Decision;
use super::snapshot::{Judged, Readiness, Snapshot};
use super::standing::Notice;
use crate::forge::{IssueId, Job, Reason, RequestState, Session, Status, WAKE_JOB, is_labelled};
use crate::gather::member_marker;
use crate::judge::Membership;
use crate::ledger::journal::Event;
use crate::policy::Measure;

#[derive(Debug, Clone, Serialize, strum::Display)]
#[serde(into = "String")]
#[strum(serialize_all = "kebab-case")]
pub enum Step {
    CancelMerge,
    WithdrawApproval,
    StopSession(Box<Session>),
    Label,
    Unlabel,
    LabelIssue(IssueId),
    UnlabelIssue(IssueId),
    /// For `charter-check` and `guard`, whose tokens cannot read groups.
    ConfirmMember(Box<Membership>),
    RetryCheck(Box<Job>),
    /// The host does not run it again by itself, and the merge would wait for the schedule.
    RetryWake(Box<Job>),
    StartRepair(u64),
    /// Keeps an owner's `charter resume` in the ledger.
    Resume(Box<Event>),
    TakeShareOfCaps,
    GiveBackMerge,
    Approve,
    /// Replaces an escalation before a merge, after which the gate never comes back.
    ClearNote,
    Merge,
    Note,
    Tell(Box<Notice>),
}

impl From<Step> for String {
    fn from(step: Step) -> Self {
        step.to_string()
    }
}

/// What stops a merge comes first and the note last, so that wherever a run is killed, nothing
/// refused is left armed and no note claims what was not done.
pub fn plan(snapshot: &Snapshot, decision: &Decision) -> Vec<Step> {
    if let Readiness::Ended(issues) = &snapshot.readiness {
        return issues.iter().copied().map(Step::UnlabelIssue).collect();
    }
    if snapshot.request.state != RequestState::Opened {
        return Vec::new();
    }
    let mut steps = Vec::from_iter(retractions(snapshot, decision));
    if snapshot.observing {
        return steps;
    }
    steps.extend(snapshot.dropped_issues.iter().copied().map(Step::UnlabelIssue));
    let standing = snapshot.judged().map(|judged| &judged.standing);
    let resumes = standing.iter().flat_map(|it| &it.resumes);
    steps.extend(resumes.map(|event| Step::Resume(event.clone().into())));
    steps.extend(unconfirmed_members(snapshot).map(|it| Step::ConfirmMember(it.clone().into())));
    let was_escalated = snapshot.has_note() && is_labelled(&snapshot.request.labels);
    match decision {
        Decision::Escalate(_) => {
            let over = snapshot.judged().filter(|it| !it.overruns.is_empty());
            let running = over.into_iter().flat_map(|judged| judged.read.sessions.stoppable());
            steps.extend(running.map(|session| Step::StopSession(session.clone().into())));
            steps.extend(labels(snapshot, true).chain([Step::Note]));
        }
        Decision::Merge => {
            steps.extend(standing.and_then(|it| it.share.as_ref()).map(|_| Step::TakeShareOfCaps));
            steps.extend(was_escalated.then_some(Step::ClearNote));
            steps.extend(labels(snapshot, false));
            steps.extend((approves(snapshot) && !snapshot.approved).then_some(Step::Approve));
            steps.extend([Step::Merge, Step::Note]);
        }
        Decision::HandOver(_) | Decision::Hold(_) if snapshot.judged().is_some() => {
            steps.extend(labels(snapshot, false).chain([Step::Note]))
        }
        Decision::Ignore(_) if snapshot.is_by_people() && was_escalated => {
            steps.extend([Step::Note, Step::Unlabel])
        }
        Decision::Wait(_) if snapshot.concerns_agent => steps.push(Step::Note),
        Decision::RetryCheck(job) => {
            steps.push(Step::RetryCheck(job.clone()));
            let wake = wake_job(snapshot).filter(|_| !snapshot.is_by_people());
            steps.extend(wake.map(|job| Step::RetryWake(job.clone().into())));
        }
        Decision::StartRepair(attempt) => steps.push(Step::StartRepair(*attempt)),
        _ => {}
    }
    // A note that is there must stay true.
    if snapshot.has_note() && !steps.iter().any(|step| matches!(step, Step::Note)) {
        steps.push(Step::Note);
    }
    let wants_merge = matches!(decision, Decision::Merge | Decision::Hold(Reason::MergeCap { .. }));
    let is_true = |notice: &&Notice| {
        wants_merge || !matches!(notice, Notice::Cap(cap) if cap.measure == Measure::Merges)
    };
    let notices = standing.iter().flat_map(|it| &it.notices).filter(is_true);
    steps.extend(notices.map(|notice| Step::Tell(notice.clone().into())));
    steps
}

fn unconfirmed_members(snapshot: &Snapshot) -> impl Iterator<Item = &Membership> {
    snapshot.judged().into_iter().flat_map(Judged::accepting_members).filter(|it| {
        snapshot.thread.marked(&member_marker(&it.account, &it.group), snapshot.own).is_none()
    })
}

fn wake_job(snapshot: &Snapshot) -> Option<&Job> {
    let mut jobs = snapshot.judged()?.checks()?.ran.jobs.iter();
    jobs.find(|job| job.name == WAKE_JOB && matches!(job.status, Status::Success | Status::Failed))
}

fn approves(snapshot: &Snapshot) -> bool {
    snapshot.judged().is_some_and(|judged| judged.charter().approve)
}

fn retractions(snapshot: &Snapshot, decision: &Decision) -> impl Iterator<Item = Step> {
    let merges = matches!(decision, Decision::Merge) && !snapshot.observing;
    // A person's own auto-merge is theirs to keep, unless the change is refused.
    let refuses = matches!(
        decision,
        Decision::Escalate(_)
            | Decision::StartRepair(_)
            | Decision::Repairing
            | Decision::HandOver(Reason::DismissedByAgent(_))
    ) && !snapshot.observing;
    let cancel = !merges
        && (snapshot.request.is_armed_by(snapshot.own) || refuses && snapshot.request.armed);
    let withdraw = snapshot.approved && !(merges && approves(snapshot));
    let gives_back = !merges && snapshot.taken.is_some();
    let steps = [
        (cancel, Step::CancelMerge),
        (withdraw, Step::WithdrawApproval),
        (gives_back, Step::GiveBackMerge),
    ];
    steps.into_iter().filter_map(|(is_due, step)| is_due.then_some(step))
}

fn labels(snapshot: &Snapshot, wanted: bool) -> impl Iterator<Item = Step> {
    let issues = snapshot.judged().into_iter().flat_map(|judged| &judged.read.issues);
    let on_issue = if wanted { Step::LabelIssue } else { Step::UnlabelIssue };
    let differs = move |labels: &[String]| is_labelled(labels) != wanted;
    let on_issues = issues.filter(move |it| differs(&it.labels)).map(move |it| on_issue(it.id));
    let on_request = if wanted { Step::Label } else { Step::Unlabel };
    differs(&snapshot.request.labels).then_some(on_request).into_iter().chain(on_issues)
}
