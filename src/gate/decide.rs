//! From what was read to what should become of the request. Pure.

use super::repair::{self, Prospect};
use super::report::{Action, Ending};
use super::survey::{Judged, Situation, Standing};
use crate::gather::{CHECK_JOB, PipelineState};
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
    /// It passes, and only a person can merge it.
    HandOver(String),
    /// It passes, and the gate may merge it later.
    Hold(String),
    /// An acceptance came after `charter-check` had failed.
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
        Standing::Paused => Decision::Hold("`CHARTER_PAUSED` is set on the gate project".into()),
        Standing::Unready(what) => Decision::Wait(format!("Waiting for {what}")),
        Standing::Judged(judged) => decide_judged(situation, judged),
    }
}

fn decide_judged(situation: &Situation, judged: &Judged) -> Decision {
    let Judged { verdict, terms, traces, .. } = judged;
    if let Some(job) = check_to_retry(situation, judged) {
        return Decision::RetryCheck(job.clone().into());
    }
    if verdict.actor == Actor::Human {
        return Decision::Ignore("It is a person's change".into());
    }
    let prospect = repair::prospect(situation, judged);
    if prospect == Prospect::UnderWay {
        return Decision::Repairing;
    }
    if !traces.unfinished.is_empty() {
        return Decision::Wait(format!(
            "Waiting for {}, which may yet spend more",
            traces.unfinished.join(", ")
        ));
    }
    if let Some(refusal) = refusal(judged) {
        return match prospect {
            Prospect::Start(attempt) => Decision::StartRepair(attempt),
            Prospect::Exhausted(why) => Decision::Escalate(format!("{refusal}. {why}")),
            Prospect::None | Prospect::UnderWay => Decision::Escalate(refusal),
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
        .then(|| format!("Not merged: {}", headline(&judged.verdict)));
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

/// Once only: an attempt that we started, or that began after the note, has already seen it.
fn check_to_retry<'a>(situation: &Situation, judged: &'a Judged) -> Option<&'a Job> {
    let accepted = judged.verdict.accepted.as_ref()?;
    let note = situation.notes.iter().find(|note| note.id == accepted.note_id)?;
    let job =
        judged.head.as_ref()?.jobs().find(|job| {
            job.name == CHECK_JOB && job.status == Status::Failed && !job.allow_failure
        })?;
    let has_seen_it = job.user.as_ref().is_some_and(|user| user.id == situation.own)
        || job.started_at.is_some_and(|started| started > note.created_at);
    (!has_seen_it).then_some(job)
}

impl Decision {
    /// What the round ends in if every step goes as planned.
    pub fn ending(&self, situation: &Situation) -> Ending {
        let is_human =
            situation.judged().is_some_and(|judged| judged.verdict.actor == Actor::Human);
        let (action, reason) = match self {
            Self::Ignore(reason) if situation.request.state == MrState::Merged => {
                (Action::Merged, reason.clone())
            }
            Self::Ignore(reason) | Self::HandOver(reason) => (Action::Left, reason.clone()),
            Self::Wait(reason) | Self::Hold(reason) => (Action::Waiting, reason.clone()),
            Self::RetryCheck(_) => (
                if is_human { Action::Left } else { Action::Waiting },
                format!("An owner accepted it, so `{CHECK_JOB}` runs again"),
            ),
            Self::StartRepair(_) | Self::Repairing => {
                (Action::Repairing, "The pipeline failed, and a flow is repairing it".to_owned())
            }
            Self::Escalate(reason) => (Action::Escalated, reason.clone()),
            Self::Merge => {
                (Action::Armed, "Auto-merge is set for this commit and no other".to_owned())
            }
        };
        let may_change_soon =
            action == Action::Waiting && matches!(self, Self::Wait(_) | Self::RetryCheck(_));
        if situation.observing && !matches!(self, Self::Ignore(_) | Self::Wait(_)) {
            let would = if action == Action::Armed { "It would have merged" } else { &reason };
            return Ending {
                action: Action::Left,
                reason: format!("The charter only observes. {would}"),
                would_have: Some(action),
                may_change_soon: false,
            };
        }
        Ending { action, reason, would_have: None, may_change_soon }
    }
}
