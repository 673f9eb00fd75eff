//! The writes that bring GitLab in line with a decision, as data. Pure.

use serde::Serialize;

use super::decide::Decision;
use super::survey::{Situation, Standing, is_labelled};
use crate::gather::WAKE_JOB;
use crate::gitlab::{IssueId, Job, MrState, Status};

#[derive(Debug, Clone, Serialize, strum::Display)]
#[serde(into = "String")]
#[strum(serialize_all = "kebab-case")]
pub enum Step {
    CancelMerge,
    WithdrawApproval,
    Label,
    Unlabel,
    LabelIssue(IssueId),
    UnlabelIssue(IssueId),
    RetryCheck(Box<Job>),
    /// GitLab does not run it again by itself, and the merge would wait for the schedule.
    RetryWake(Box<Job>),
    StartRepair(u64),
    Approve,
    /// Replaces an escalation before a merge, after which the gate never comes back.
    ClearNote,
    Merge,
    Note,
}

impl From<Step> for String {
    fn from(step: Step) -> Self {
        step.to_string()
    }
}

/// What stops a merge comes first and the note last, so that wherever a run is killed, nothing
/// refused is left armed and no note claims what was not done.
pub fn plan(situation: &Situation, decision: &Decision) -> Vec<Step> {
    if let Standing::Ended(issues) = &situation.standing {
        return issues.iter().copied().map(Step::UnlabelIssue).collect();
    }
    if situation.request.state != MrState::Opened {
        return Vec::new();
    }
    let mut steps = Vec::from_iter(retractions(situation, decision));
    if situation.observing {
        return steps;
    }
    let was_escalated = situation.own_note().is_some() && is_labelled(&situation.request.labels);
    let passes = situation.judged().is_some();
    match decision {
        Decision::Escalate(_) => steps.extend(labels(situation, true).chain([Step::Note])),
        Decision::Merge => {
            steps.extend(
                was_escalated
                    .then_some(Step::ClearNote)
                    .into_iter()
                    .chain(labels(situation, false)),
            );
            steps.extend((approves(situation) && !situation.approved).then_some(Step::Approve));
            steps.extend([Step::Merge, Step::Note]);
        }
        Decision::HandOver(_) | Decision::Hold(_) | Decision::NeedsPush(_) if passes => {
            steps.extend(labels(situation, false).chain([Step::Note]))
        }
        Decision::Ignore(_) if situation.is_a_persons() && was_escalated => {
            steps.extend([Step::Note, Step::Unlabel])
        }
        Decision::Wait(_) | Decision::Blocked(_) if situation.concerns_agent => {
            steps.push(Step::Note)
        }
        Decision::RetryCheck(job) => {
            steps.push(Step::RetryCheck(job.clone()));
            steps.extend(
                wake_job(situation)
                    .filter(|_| !situation.is_a_persons())
                    .map(|job| Step::RetryWake(job.clone().into())),
            );
        }
        Decision::StartRepair(attempt) => steps.push(Step::StartRepair(*attempt)),
        _ => {}
    }
    // A note that is there must stay true.
    if situation.own_note().is_some() && !steps.iter().any(|step| matches!(step, Step::Note)) {
        steps.push(Step::Note);
    }
    steps
}

fn wake_job(situation: &Situation) -> Option<&Job> {
    let mut jobs = situation.judged()?.head.as_ref()?.jobs();
    jobs.find(|job| job.name == WAKE_JOB && matches!(job.status, Status::Success | Status::Failed))
}

fn approves(situation: &Situation) -> bool {
    situation.judged().is_some_and(|judged| judged.charter().approve)
}

fn retractions(situation: &Situation, decision: &Decision) -> impl Iterator<Item = Step> {
    let merges = matches!(decision, Decision::Merge) && !situation.observing;
    // A person's own auto-merge is theirs to keep, unless the change is refused.
    let refuses =
        matches!(decision, Decision::Escalate(_) | Decision::StartRepair(_) | Decision::Repairing)
            && !situation.observing;
    let cancel = !merges && (situation.is_armed_by_us() || refuses && situation.request.armed);
    let withdraw = situation.approved && !(merges && approves(situation));
    cancel
        .then_some(Step::CancelMerge)
        .into_iter()
        .chain(withdraw.then_some(Step::WithdrawApproval))
}

fn labels(situation: &Situation, wanted: bool) -> impl Iterator<Item = Step> {
    let issues = situation.judged().into_iter().flat_map(|judged| &judged.issues);
    let on_issues =
        issues.filter(move |issue| is_labelled(&issue.labels) != wanted).map(move |issue| {
            if wanted { Step::LabelIssue(issue.id()) } else { Step::UnlabelIssue(issue.id()) }
        });
    let on_request = (is_labelled(&situation.request.labels) != wanted).then_some(if wanted {
        Step::Label
    } else {
        Step::Unlabel
    });
    on_request.into_iter().chain(on_issues)
}
