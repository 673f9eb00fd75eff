//! What became of a request in one round.

use serde::Serialize;

use super::action::{Action, Cause};
use super::decide::Decision;
use super::plan::Step;
use super::snapshot::{Judged, Snapshot};
use crate::forge::{
    CHECK_JOB, Checks, Host, Number, Project, Reason, Refusal, Request, RequestState,
};
use crate::judge::Verdict;
use crate::render::reason::words;

#[derive(Debug, Serialize)]
pub struct Report {
    pub action: Action,
    pub reason: String,
    /// In observe mode, what an enforcing gate would have done.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub would_have: Option<Action>,
    pub project: String,
    pub mr: Number,
    /// The writes of the last round; in a dry run, those that were left out.
    pub steps: Vec<Step>,
    pub dry_run: bool,
    /// `None` if the gate did not get as far as judging, or a sweep found nothing changed.
    pub verdict: Option<Verdict>,
    #[serde(skip)]
    pub host: Host,
    /// Worth waiting for within this run.
    #[serde(skip)]
    pub(super) may_change_soon: bool,
    /// Why the owners are called in, if they are.
    #[serde(skip)]
    pub(super) call: Option<Cause>,
    /// For the ledger.
    #[serde(skip)]
    pub(super) snapshot: Option<Box<Snapshot>>,
}

impl Report {
    pub fn new(project: &Project, request: &Request, action: Action, reason: &Reason) -> Self {
        Self {
            action,
            reason: words(reason, request.id.host, None),
            would_have: None,
            project: project.path.clone(),
            mr: request.id.number,
            steps: Vec::new(),
            dry_run: false,
            verdict: None,
            host: request.id.host,
            may_change_soon: false,
            call: None,
            snapshot: None,
        }
    }

    /// What the round ends in if every step goes as planned.
    pub fn expected(snapshot: &Snapshot, decision: &Decision) -> Self {
        let is_merged = snapshot.request.state == RequestState::Merged;
        let (action, reason) = match decision.clone() {
            Decision::Ignore(reason) if is_merged => (Action::Merged, reason),
            Decision::Ignore(reason) | Decision::HandOver(reason) => (Action::Left, reason),
            Decision::Wait(reason) | Decision::Hold(reason) => (Action::Waiting, reason),
            Decision::RetryCheck(_) if snapshot.is_by_people() => {
                (Action::Left, Reason::CheckRunsAgain)
            }
            Decision::RetryCheck(_) => (Action::Waiting, Reason::CheckRunsAgain),
            Decision::StartRepair(_) | Decision::Repairing => {
                (Action::Repairing, Reason::Repairing)
            }
            Decision::Escalate(refusal) => (Action::Escalated, Reason::Refused(refusal)),
            Decision::Merge => (Action::Armed, Reason::Armed(None)),
        };
        let mut report = Self::new(&snapshot.project, &snapshot.request, action, &reason);
        report.verdict = snapshot.judged().map(|judged| judged.verdict.clone());
        if snapshot.observing && !matches!(decision, Decision::Ignore(_) | Decision::Wait(_)) {
            report.would_have = Some(action);
            report.set(Action::Left, &Reason::Observed(reason.into()));
        } else {
            report.may_change_soon = action == Action::Waiting
                && !snapshot.idle
                && matches!(reason, Reason::Waiting { .. } | Reason::CheckRunsAgain);
            report.call = call(snapshot, decision);
            report.set(action, &reason);
        }
        report
    }

    pub fn set(&mut self, action: Action, reason: &Reason) {
        (self.action, self.reason) = (action, words(reason, self.host, self.verdict.as_ref()));
    }
}

fn call(snapshot: &Snapshot, decision: &Decision) -> Option<Cause> {
    match decision {
        Decision::Escalate(Refusal { suspensions, has_breaches: false, checks: None, .. })
            if !suspensions.is_empty() =>
        {
            Some(Cause::Suspended)
        }
        Decision::Escalate(_) => snapshot.judged().map(refused),
        _ if !snapshot.concerns_agent => None,
        Decision::Wait(Reason::ManualJobs(_)) => Some(Cause::ManualJob),
        Decision::Hold(Reason::NeedsPush { .. }) => Some(Cause::NeedsPush),
        Decision::HandOver(_) => Some(Cause::OnlyAPersonMerges),
        // Such a wait ends by itself, at the time that the note gives.
        Decision::Hold(Reason::Closed(_) | Reason::MergeCap { .. }) => None,
        Decision::Wait(_) | Decision::Hold(_) | Decision::Merge => {
            snapshot.idle.then_some(Cause::Overdue)
        }
        Decision::Ignore(_)
        | Decision::RetryCheck(_)
        | Decision::StartRepair(_)
        | Decision::Repairing => None,
    }
}

fn refused(Judged { verdict, read, .. }: &Judged) -> Cause {
    let unaccepted = verdict.breaches.iter().filter(|_| verdict.accepted.is_none());
    let lapsed = verdict.lapsed.as_ref().and_then(|lapse| {
        read.facts.acceptances.iter().rfind(|said| said.by == lapse.by).map(|said| said.note_id)
    });
    let failed =
        read.checks.as_ref().filter(|it| it.state.is_red() && !it.state.is_only_our_check());
    let names = |checks: &Checks| {
        let jobs =
            checks.ran.jobs.iter().filter(|job| job.name != CHECK_JOB && job.fails_its_pipeline());
        jobs.map(|job| job.family().to_owned()).collect()
    };
    Cause::Refused {
        breaches: unaccepted.map(|breach| (breach.rule, breach.path.clone())).collect(),
        failed_jobs: failed.map(names),
        lapsed,
    }
}
