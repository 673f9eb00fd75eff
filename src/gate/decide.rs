//! From what was read to what should become of the request. Pure.

use super::calls::Cause;
use super::repair::{self, Prospect};
use super::report::{A_PERSONS, Action, Ending, PAUSED};
use super::survey::{Judged, Situation, Standing};
use crate::gather::{self, CHECK_JOB, PipelineState};
use crate::gitlab::{Job, MrState, Status};
use crate::judge::{Actor, Outcome};
use crate::render::summary::headline;

/// Each text is a sentence for the note and the job's log.
#[derive(Debug, Clone)]
pub enum Decision {
    /// Not the gate's business.
    Ignore(String),
    /// Something is still running.
    Wait(String),
    /// Somebody must start a manual job.
    Blocked(String),
    /// It passes, and only a person can merge it.
    HandOver(String),
    /// It passes, and the gate may merge it later.
    Hold(String),
    /// It passes, and has a conflict or needs a rebase.
    NeedsPush(String),
    /// What made `charter-check` fail has since been accepted, or is gone.
    RetryCheck(Box<Job>),
    /// The number of the attempt to start.
    StartRepair(u64),
    Repairing,
    Escalate(String),
    Merge,
}

pub fn decide(situation: &Situation) -> Decision {
    match &situation.standing {
        Standing::Aside(reason) => Decision::Ignore(reason.clone()),
        Standing::Ended(_) => Decision::Ignore(format!("It is {}", situation.request.state)),
        Standing::Blocked(jobs) => {
            Decision::Blocked(format!("Waiting for somebody to start {jobs}"))
        }
        Standing::Paused => Decision::Hold(PAUSED.into()),
        Standing::Unready(what) => wait(situation, what),
        Standing::Judged(judged) => decide_judged(situation, judged),
    }
}

fn wait(situation: &Situation, what: &str) -> Decision {
    if situation.idle {
        Decision::Wait(format!("It has waited more than a day for {what}"))
    } else {
        Decision::Wait(format!("Waiting for {what}"))
    }
}

fn decide_judged(situation: &Situation, judged: &Judged) -> Decision {
    let Judged { verdict, terms, traces, .. } = judged;
    if let Some(job) = check_to_retry(situation, judged) {
        return Decision::RetryCheck(job.clone().into());
    }
    if verdict.actor == Actor::Human {
        return Decision::Ignore(A_PERSONS.into());
    }
    let prospect = repair::prospect(situation, judged);
    if prospect == Prospect::UnderWay && !situation.idle {
        return Decision::Repairing;
    }
    if !traces.unfinished.is_empty() {
        return wait(
            situation,
            &format!("{}, which may yet spend more", traces.unfinished.join(", ")),
        );
    }
    if let Some(refusal) = refusal(judged) {
        return match prospect {
            Prospect::Start(attempt) => Decision::StartRepair(attempt),
            Prospect::Exhausted(why) => Decision::Escalate(format!("{refusal}. {why}")),
            Prospect::UnderWay => Decision::Repairing,
            Prospect::None => Decision::Escalate(refusal + &voided(situation, judged)),
        };
    }
    let missing = terms.charter.missing_for_merging();
    if verdict.actor != Actor::Agent {
        Decision::HandOver("The gate merges only what GitLab attributes to a listed agent, so a person merges this".into())
    } else if !missing.is_empty() {
        Decision::HandOver(format!(
            "The gate merges nothing until the charter states `{}`",
            missing.join("`, `")
        ))
    } else if !terms.pipelines_must_succeed {
        Decision::HandOver("The gate merges nothing until `Pipelines must succeed` is on in the project's merge request settings".into())
    } else if let Some(hold) = situation.request.hold().filter(|_| situation.request.needs_push()) {
        Decision::NeedsPush(format!(
            "GitLab holds it: `{hold}`. Bring it up to date with `{}`",
            situation.request.target_branch
        ))
    } else if terms.target_is_red {
        Decision::Hold(format!(
            "Merges are held while the pipeline of `{}` is red",
            situation.request.target_branch
        ))
    } else {
        Decision::Merge
    }
}

/// Why it cannot merge as it is. No acceptance turns a pipeline green.
fn refusal(judged: &Judged) -> Option<String> {
    let breaches = (judged.verdict.outcome == Outcome::Escalate)
        .then(|| format!("It has {}", headline(&judged.verdict)));
    let failed = |jobs: &[String]| match jobs {
        [] => "The pipeline did not succeed".to_owned(),
        _ => format!("The pipeline failed in `{}`", jobs.join("`, `")),
    };
    match (breaches, judged.head.as_ref().map(|head| &head.state)) {
        (breaches, Some(PipelineState::Green)) => breaches,
        (Some(breaches), Some(PipelineState::Red(jobs)))
            if jobs.iter().any(|job| job != CHECK_JOB) =>
        {
            Some(format!("{breaches}. {}", failed(jobs)))
        }
        (Some(breaches), _) => Some(breaches),
        (None, Some(PipelineState::Red(jobs))) => Some(failed(jobs)),
        (None, _) => Some(failed(&[])),
    }
}

fn refused(Judged { verdict, facts, head, .. }: &Judged) -> Cause {
    let unaccepted = verdict.breaches.iter().filter(|_| verdict.accepted.is_none());
    let lapsed = verdict.lapsed.as_ref().and_then(|lapse| {
        facts.acceptances.iter().rfind(|said| said.by == lapse.by).map(|said| said.note_id)
    });
    Cause::Refused {
        breaches: unaccepted.map(|breach| (breach.rule, breach.path.clone())).collect(),
        pipeline_failed: head.as_ref().is_some_and(|head| match &head.state {
            PipelineState::Red(jobs) => jobs != &[CHECK_JOB],
            _ => false,
        }),
        lapsed,
    }
}

/// A sentence for an owner whose line would fit, were its note untouched; else nothing.
fn voided(situation: &Situation, judged: &Judged) -> String {
    let verdict = &judged.verdict;
    let said = gather::voided_acceptances(&situation.notes).into_iter().find(|said| {
        verdict.outcome == Outcome::Escalate
            && said.digest == verdict.change.digest
            && judged.charter().is_owner(&said.by)
    });
    said.map_or_else(String::new, |said| format!(
        ". The line by `{}` does not count, since it was edited, reacted to or replied to; post it again",
        said.by
    ))
}

/// Once for each acceptance, and once for an agent's change that passes. The job then runs under
/// the gate's account, so nothing that the gate would not vouch for is run.
fn check_to_retry<'a>(situation: &Situation, judged: &'a Judged) -> Option<&'a Job> {
    let (verdict, head) = (&judged.verdict, judged.head.as_ref()?);
    let job = head.jobs().find(|job| {
        job.name == CHECK_JOB
            && job.status == Status::Failed
            && !job.allow_failure
            && job.pipeline.project_id == situation.request.project_id
    })?;
    let is_ours = job.user.as_ref().is_some_and(|user| user.id == situation.own);
    let is_due = match &verdict.accepted {
        Some(accepted) => {
            let note = situation.notes.iter().find(|note| note.id == accepted.note_id)?;
            job.started_at.or(job.created_at).map_or(!is_ours, |began| began < note.created_at)
        }
        None => {
            (verdict.outcome, verdict.actor) == (Outcome::Pass, Actor::Agent)
                && head.state == PipelineState::Red(vec![CHECK_JOB.to_owned()])
                && !is_ours
        }
    };
    is_due.then_some(job)
}

impl Decision {
    /// What the round ends in if every step goes as planned.
    pub fn ending(&self, situation: &Situation) -> Ending {
        let (action, reason) = match self {
            Self::Ignore(reason) if situation.request.state == MrState::Merged => {
                (Action::Merged, reason.clone())
            }
            Self::Ignore(reason) | Self::HandOver(reason) => (Action::Left, reason.clone()),
            Self::Wait(reason)
            | Self::Blocked(reason)
            | Self::NeedsPush(reason)
            | Self::Hold(reason) => (Action::Waiting, reason.clone()),
            Self::RetryCheck(_) => (
                if situation.is_a_persons() { Action::Left } else { Action::Waiting },
                format!("What made `{CHECK_JOB}` fail is accepted or gone, so it runs again"),
            ),
            Self::StartRepair(_) | Self::Repairing => {
                (Action::Repairing, "The pipeline failed, and a flow is repairing it".to_owned())
            }
            Self::Escalate(reason) => (Action::Escalated, reason.clone()),
            Self::Merge => {
                (Action::Armed, "Auto-merge is set for this commit and no other".to_owned())
            }
        };
        let may_change_soon = action == Action::Waiting
            && !situation.idle
            && matches!(self, Self::Wait(_) | Self::RetryCheck(_));
        if situation.observing
            && !matches!(self, Self::Ignore(_) | Self::Wait(_) | Self::Blocked(_))
        {
            let would = if action == Action::Armed { "It would have merged" } else { &reason };
            return Ending {
                action: Action::Left,
                reason: format!("The charter only observes. {would}"),
                would_have: Some(action),
                may_change_soon: false,
                call: None,
            };
        }
        Ending { action, reason, would_have: None, may_change_soon, call: self.call(situation) }
    }

    fn call(&self, situation: &Situation) -> Option<Cause> {
        match self {
            Self::Escalate(_) => situation.judged().map(refused),
            _ if !situation.concerns_agent => None,
            Self::Blocked(_) => Some(Cause::ManualJob),
            Self::NeedsPush(_) => Some(Cause::NeedsPush),
            Self::HandOver(_) => Some(Cause::OnlyAPersonMerges),
            Self::Wait(_) | Self::Hold(_) | Self::Merge => situation.idle.then_some(Cause::Overdue),
            Self::Ignore(_) | Self::RetryCheck(_) | Self::StartRepair(_) | Self::Repairing => None,
        }
    }
}
