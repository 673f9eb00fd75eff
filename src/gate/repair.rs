//! When a failed pipeline is handed to a flow rather than a person. Each attempt has a note, and
//! those notes are the only record of it.

use chrono::TimeDelta;

use super::snapshot::{Judged, Snapshot};
use crate::base::{Oid, Result, Rule};
use crate::forge::{CHECK_JOB, FlowStart, Forge, Marker, RepairEnd, Request, Started};
use crate::judge::{Actor, Budget, Outcome};
use crate::render::note::{self, RepairWords};

/// How long a started session may take to show among the request's links.
const GRACE: TimeDelta = TimeDelta::minutes(10);

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum RepairState {
    /// Repair is off, or not the answer to what is wrong.
    None,
    /// The number of the attempt to start.
    Due(u64),
    UnderWay,
    Over(RepairEnd),
}

pub fn state(snapshot: &Snapshot, judged: &Judged) -> RepairState {
    let (Some(repair), Some(head)) = (&judged.charter().repair, &judged.verdict.head) else {
        return RepairState::None;
    };
    let claim = snapshot.thread.marked(&Marker::Repair.with(head), snapshot.own);
    // What a running session has spent is not known yet, and is no reason to call a person.
    if claim.is_some() && !judged.read.unfinished.is_empty() {
        return RepairState::UnderWay;
    }
    if !only_the_pipeline_is_wrong(judged) {
        return RepairState::None;
    }
    if let Some(claim) = claim {
        let has_shown_up =
            Marker::Sessions.find(&claim.body) != Some(&judged.read.sessions.count.to_string());
        return if Marker::Refused.find(&claim.body).is_some() {
            RepairState::Over(RepairEnd::NotStarted)
        } else if !has_shown_up && snapshot.now - claim.created_at < GRACE {
            RepairState::UnderWay
        } else {
            RepairState::Over(RepairEnd::NoFix)
        };
    }
    let made = snapshot.thread.repair_notes(snapshot.own).count() as u64;
    let is_spent = |budget: &Budget| {
        budget.is_spend()
            && budget.limit.is_some()
            && budget.used.is_none_or(|used| Some(used) >= budget.limit)
    };
    if made >= repair.attempts.whole() {
        RepairState::Over(RepairEnd::Attempts(repair.attempts.whole()))
    } else if judged.verdict.budgets.iter().any(is_spent) {
        RepairState::Over(RepairEnd::NoBudget)
    } else {
        RepairState::Due(made + 1)
    }
}

fn only_the_pipeline_is_wrong(judged: &Judged) -> bool {
    let (verdict, Some(checks)) = (&judged.verdict, judged.checks()) else { return false };
    let a_job_failed =
        checks.ran.jobs.iter().any(|job| job.fails_its_pipeline() && job.name != CHECK_JOB);
    let tests_failed = verdict.breaches.iter().any(|breach| breach.rule == Rule::TestsFailed);
    let follows_from_it =
        |rule: Rule| rule == Rule::TestsFailed || rule == Rule::EvidenceMissing && a_job_failed;
    verdict.actor == Actor::Agent
        && verdict.outcome != Outcome::Accepted
        && judged.charter().missing_for_merging().is_empty()
        && checks.state.is_red()
        && (a_job_failed || tests_failed)
        && verdict.breaches.iter().all(|breach| follows_from_it(breach.rule))
}

/// `false` if the host refused, which the note then says for the next round to find.
pub fn start(
    forge: &dyn Forge,
    request: &Request,
    judged: &Judged,
    head: &Oid,
    attempt: u64,
) -> Result<bool> {
    let (Some(repair), Some(checks)) = (&judged.charter().repair, judged.checks()) else {
        return Ok(true);
    };
    let (pipeline, marker) = (&checks.ran.pipeline, &Marker::Repair.with(head));
    let mut words = RepairWords {
        flow: repair.flow.value.clone(),
        attempt,
        attempts: repair.attempts.whole(),
        commit: head.short().to_owned(),
        pipeline_url: pipeline.web_url.clone(),
        refusal: None,
    };
    let sessions = Marker::Sessions.with(judged.read.sessions.count);
    let text = &format!("{}\n{sessions}", note::repair(&words)?);
    let goal =
        &format!("Merge request IID: {}\nFailed pipeline ID: {}", request.id.number, pipeline.id);
    let start = FlowStart { policy: judged.charter(), flow: &repair.flow, goal, marker, text };
    let Started::Refused(why) = forge.start_flow(request, start)? else { return Ok(true) };
    words.refusal = Some(why);
    let text = format!("{}\n{}", note::repair(&words)?, Marker::Refused.line());
    forge.upsert_comment(request.id.into(), marker, &text)?;
    Ok(false)
}
