//! When a failed pipeline is handed to a flow rather than a person. Each attempt has a note, and
//! those notes are the only record of it.

use chrono::TimeDelta;

use super::flow::{Once, start_once};
use super::survey::{Judged, Situation};
use crate::base::text::count;
use crate::base::{Oid, Result, Rule};
use crate::gather::{CHECK_JOB, PipelineState, Workspace};
use crate::gitlab::{Note, Status, UserId};
use crate::judge::{Actor, Outcome};
use crate::render::note::{self, RepairWords};

const MARKER_START: &str = "<!-- charter:repair ";
const REFUSED: &str = "<!-- charter:refused -->";

/// How long a started session may take to show among the request's links.
const GRACE: TimeDelta = TimeDelta::minutes(10);

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Prospect {
    /// Repair is off, or not the answer to what is wrong.
    None,
    Start(u64),
    UnderWay,
    /// Why no more is tried.
    Exhausted(String),
}

/// One note for each attempt, oldest first.
pub fn repair_notes(notes: &[Note], own: UserId) -> impl Iterator<Item = &Note> {
    notes.iter().filter(move |note| {
        note.author.id == own && !note.system && note.body.starts_with(MARKER_START)
    })
}

fn marker(head: &Oid) -> String {
    format!("{MARKER_START}{head} -->")
}

/// Says how many sessions the run had when the attempt was claimed.
fn sessions_line(judged: &Judged) -> String {
    format!("<!-- charter:sessions {} -->", judged.traces.sessions.count)
}

pub fn prospect(situation: &Situation, judged: &Judged) -> Prospect {
    let (Some(repair), Some(head)) = (&judged.charter().repair, &judged.verdict.head) else {
        return Prospect::None;
    };
    let claim = situation.notes.iter().find(|note| note.is_marked(&marker(head), situation.own));
    // What a running session has spent is not known yet, and is no reason to call a person.
    if claim.is_some() && !judged.traces.unfinished.is_empty() {
        return Prospect::UnderWay;
    }
    if !only_the_pipeline_is_wrong(judged) {
        return Prospect::None;
    }
    if let Some(claim) = claim {
        let has_shown_up = !claim.body.contains(&sessions_line(judged));
        return if claim.body.contains(REFUSED) {
            Prospect::Exhausted("The repair flow could not be started".into())
        } else if !has_shown_up && situation.now - claim.created_at < GRACE {
            Prospect::UnderWay
        } else {
            Prospect::Exhausted("The repair flow pushed no fix".into())
        };
    }
    let made = repair_notes(&situation.notes, situation.own).count() as u64;
    let is_spent = |budget: &crate::judge::Budget| {
        budget.is_spend()
            && budget.limit.is_some()
            && budget.used.is_none_or(|used| Some(used) >= budget.limit)
    };
    if made >= repair.attempts.whole() {
        Prospect::Exhausted(format!(
            "The charter allows {}",
            count(repair.attempts.whole(), "repair attempt")
        ))
    } else if judged.verdict.budgets.iter().any(is_spent) {
        Prospect::Exhausted("No budget is left for a repair".into())
    } else {
        Prospect::Start(made + 1)
    }
}

fn only_the_pipeline_is_wrong(judged: &Judged) -> bool {
    let (verdict, Some(head)) = (&judged.verdict, &judged.head) else { return false };
    let a_job_failed = head
        .jobs()
        .any(|job| job.status == Status::Failed && !job.allow_failure && job.name != CHECK_JOB);
    let tests_failed = verdict.breaches.iter().any(|breach| breach.rule == Rule::TestsFailed);
    let follows_from_it =
        |rule: Rule| rule == Rule::TestsFailed || rule == Rule::EvidenceMissing && a_job_failed;
    verdict.actor == Actor::Agent
        && verdict.outcome != Outcome::Accepted
        && judged.charter().missing_for_merging().is_empty()
        && matches!(head.state, PipelineState::Red(_))
        && (a_job_failed || tests_failed)
        && verdict.breaches.iter().all(|breach| follows_from_it(breach.rule))
}

/// `false` if GitLab refused, which the note then says for the next round to find.
pub fn start(
    workspace: &Workspace<'_>,
    situation: &Situation,
    judged: &Judged,
    head: &Oid,
    attempt: u64,
) -> Result<bool> {
    let (gitlab, request) = (workspace.gitlab, &situation.request);
    let (Some(repair), Some(pipeline)) = (&judged.charter().repair, &judged.head) else {
        return Ok(true);
    };
    let mut words = RepairWords {
        flow: repair.flow.value.clone(),
        attempt,
        attempts: repair.attempts.whole(),
        commit: head.short().to_owned(),
        pipeline_url: pipeline.summary.web_url.clone(),
        refusal: None,
    };
    let text = format!("{}\n{}", note::repair(&words)?, sessions_line(judged));
    let goal =
        format!("Merge request IID: {}\nFailed pipeline ID: {}", request.iid, pipeline.summary.id);
    match start_once(
        gitlab,
        judged.charter(),
        &repair.flow,
        request,
        (&marker(head), &text),
        &goal,
    )? {
        Once::Started => Ok(true),
        Once::Refused(why) => {
            words.refusal = Some(why);
            gitlab.upsert_note(
                request.id(),
                &marker(head),
                &format!("{}\n{REFUSED}", note::repair(&words)?),
            )?;
            Ok(false)
        }
    }
}
