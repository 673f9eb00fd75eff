//! From what was read to what should become of the request. Pure.

use super::repair::{self, RepairState};
use super::snapshot::{Judged, Readiness, Snapshot};
use super::{caps, hours};
use crate::base::Username;
use crate::forge::{Awaited, CHECK_JOB, CheckState, Job, LiftedBy, Reason, Refusal, Request};
use crate::forge::{Dismissal, Flaw};
use crate::gather;
use crate::judge::{Actor, Outcome, Ownership};

#[derive(Debug, Clone)]
pub enum Decision {
    /// Not the gate's business.
    Ignore(Reason),
    /// Something is still running, or somebody must start it.
    Wait(Reason),
    /// It passes, and only a person can merge it.
    HandOver(Reason),
    /// The gate may merge it later.
    Hold(Reason),
    /// What made `charter-check` fail has since been accepted, or is gone.
    RetryCheck(Box<Job>),
    /// The number of the attempt to start.
    StartRepair(u64),
    Repairing,
    Escalate(Refusal),
    Merge,
}

pub fn decide(snapshot: &Snapshot) -> Decision {
    match &snapshot.readiness {
        Readiness::NotOurs(reason) => Decision::Ignore(reason.clone()),
        Readiness::Ended(_) => Decision::Ignore(Reason::NotOpen(snapshot.request.state)),
        Readiness::Manual(jobs) => Decision::Wait(Reason::ManualJobs(jobs.clone())),
        Readiness::Paused => Decision::Hold(Reason::Paused),
        // A host may start no CI while there is a conflict.
        Readiness::Pending(Awaited::PipelineOf(_) | Awaited::Unreported(_))
            if snapshot.concerns_agent
                && !snapshot.request.is_being_checked
                && let Some(reason) = push_needed(&snapshot.request) =>
        {
            Decision::Hold(reason)
        }
        Readiness::Pending(awaited) => wait(snapshot, awaited.clone()),
        Readiness::Judged(judged) => decide_judged(snapshot, judged),
    }
}

fn wait(snapshot: &Snapshot, on: Awaited) -> Decision {
    Decision::Wait(Reason::Waiting { on, is_overdue: snapshot.idle })
}

fn push_needed(request: &Request) -> Option<Reason> {
    let hold = request.held_until(LiftedBy::Push)?.name.clone();
    Some(Reason::NeedsPush { hold, branch: request.target_branch.clone() })
}

fn decide_judged(snapshot: &Snapshot, judged: &Judged) -> Decision {
    let Judged { verdict, target, read, .. } = judged;
    if let Some(job) = check_to_retry(snapshot, judged) {
        return Decision::RetryCheck(job.clone().into());
    }
    if verdict.actor == Actor::Human {
        return Decision::Ignore(Reason::ByPeople);
    }
    if !judged.overruns.is_empty() {
        return Decision::Escalate(Refusal { has_breaches: true, ..Refusal::default() });
    }
    let repair = repair::state(snapshot, judged);
    if repair == RepairState::UnderWay && !snapshot.idle {
        return Decision::Repairing;
    }
    if !read.unfinished.is_empty() {
        return wait(snapshot, Awaited::Spend(read.unfinished.clone()));
    }
    if !judged.standing.suspensions.is_empty() {
        let suspensions = judged.standing.suspensions.clone();
        return Decision::Escalate(Refusal { suspensions, ..refusal(judged).unwrap_or_default() });
    }
    if let Some(refusal) = refusal(judged) {
        return match repair {
            RepairState::Due(attempt) => Decision::StartRepair(attempt),
            RepairState::UnderWay => Decision::Repairing,
            RepairState::Over(why) => Decision::Escalate(Refusal { repair: Some(why), ..refusal }),
            RepairState::None => {
                Decision::Escalate(Refusal { voided_by: voided_by(snapshot, judged), ..refusal })
            }
        };
    }
    let (missing, branch) =
        (target.charter.missing_for_merging(), snapshot.request.target_branch.clone());
    let is_an_agents =
        |it: &&Dismissal| it.by.is_of_app() || target.charter.agent(&it.by).is_some();
    if snapshot.request.is_revert_request() {
        Decision::HandOver(Reason::RevertRequest)
    } else if verdict.actor != Actor::Agent {
        Decision::HandOver(Reason::NoListedAgent)
    } else if let Some(dismissal) = snapshot.request.dismissals.iter().find(is_an_agents) {
        Decision::HandOver(Reason::DismissedByAgent(dismissal.clone()))
    } else if !missing.is_empty() {
        Decision::HandOver(Reason::CharterLacks(missing))
    } else if !target.checks.are_required {
        // The host would merge at once whenever it sees no pipeline.
        Decision::HandOver(Reason::ChecksNotRequired)
    } else if let Some(why) = &judged.standing.unknown {
        Decision::HandOver(Reason::CannotTell(why.clone()))
    } else if let Some(hold) = snapshot.request.held_until(LiftedBy::Nothing) {
        Decision::HandOver(Reason::CannotPin(hold.name.clone()))
    } else if let Some(reason) = push_needed(&snapshot.request) {
        Decision::Hold(reason)
    } else if target.checks.is_red {
        Decision::Hold(Reason::RedTarget { branch, failed: target.checks.failed.clone() })
    } else if let Some(cap) = caps::merge_cap(&target.charter, &read.facts) {
        Decision::Hold(cap)
    } else {
        match hours::closure(&target.charter, &target.freezes, snapshot.now) {
            Ok(None) => Decision::Merge,
            Ok(Some(closure)) if closure.until.is_some() => Decision::Hold(Reason::Closed(closure)),
            Ok(Some(for_good)) => Decision::HandOver(Reason::Closed(for_good)),
            Err(why) => Decision::HandOver(Reason::CannotTell(why)),
        }
    }
}

/// Why it cannot merge as it is. No acceptance turns a pipeline green.
fn refusal(judged: &Judged) -> Option<Refusal> {
    let has_breaches = judged.verdict.outcome == Outcome::Escalate;
    let state = judged.checks().map_or(CheckState::Red(Vec::new()), |it| it.state.clone());
    let checks = Some(state).filter(|state| match state {
        CheckState::Green => false,
        CheckState::Red(jobs) if has_breaches => jobs.iter().any(|job| job != CHECK_JOB),
        _ => true,
    });
    let refusal = Refusal { has_breaches, checks, ..Refusal::default() };
    (refusal != Refusal::default()).then_some(refusal)
}

fn voided_by(snapshot: &Snapshot, judged: &Judged) -> Option<(Username, Flaw)> {
    let verdict = &judged.verdict;
    let said = gather::voided_acceptances(&snapshot.thread).into_iter().find(|(said, _)| {
        verdict.outcome == Outcome::Escalate
            && said.digest == verdict.change.digest
            && Ownership { charter: judged.charter(), facts: &judged.read.facts }
                .has_owner(&said.by)
    });
    said.map(|(said, flaw)| (said.by, flaw))
}

/// Once for each acceptance, and once for an agent's change that passes. The job then runs under
/// the gate's account, so nothing that the gate would not vouch for is run.
fn check_to_retry<'a>(snapshot: &Snapshot, judged: &'a Judged) -> Option<&'a Job> {
    let (verdict, checks) = (&judged.verdict, judged.checks()?);
    let job = checks.ran.jobs.iter().find(|job| {
        job.name == CHECK_JOB
            && job.fails_its_pipeline()
            && job.pipeline.project_id == snapshot.request.id.project
    })?;
    let is_ours = job.user.as_ref().is_some_and(|user| user.id == snapshot.own);
    let is_due = match &verdict.accepted {
        Some(accepted) => {
            let said = snapshot.thread.comments.iter().find(|it| it.id == accepted.note_id)?;
            // The job believes only the gate on who is a member of a group.
            !is_ours && judged.accepting_members().next().is_some()
                || job.started_at.or(job.created_at).map_or(!is_ours, |at| at < said.created_at)
        }
        None => {
            (verdict.outcome, verdict.actor) == (Outcome::Pass, Actor::Agent)
                && checks.state.is_only_our_check()
                && !is_ours
        }
    };
    is_due.then_some(job)
}
