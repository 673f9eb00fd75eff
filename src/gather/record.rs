//! All that a run's record is made from, for the gate and the receipt alike.

use super::RequestFacts;
use crate::base::Result;
use crate::forge::{CHECK_JOB, CheckState, Checks, Forge, Marker, Project, Request, Thread};
use crate::http::or_default;
use crate::ledger::{CharterInForce, Ending, PlanNote, Record, RecordInput, Trail};

/// It holds nothing of a merge or of what followed one. A receipt adds that.
#[expect(clippy::too_many_arguments, reason = "each is one part of the record")]
pub fn record_input<'a>(
    forge: &'a dyn Forge,
    project: &'a Project,
    request: &'a Request,
    thread: &'a Thread,
    in_force: CharterInForce,
    RequestFacts { mut facts, checks, issues, sessions, .. }: RequestFacts,
    ending: Ending,
    earlier: Option<&'a Record>,
) -> Result<RecordInput<'a>> {
    let gate = forge.account()?.id;
    // A receipt holds the run to the caps as the gate saw them, not as later runs have left them.
    if facts.other_runs.is_not_asked() {
        let noted = thread.noted(Marker::Caps, gate).and_then(|it| serde_json::from_str(it).ok());
        let recorded = earlier.map(|it| it.facts.other_runs.clone());
        facts.other_runs = noted.or(recorded).unwrap_or_default();
    }
    let mut plans = PlanNote::all(forge, thread, &request.web_url);
    for issue in &issues {
        let thread = or_default(forge.thread(issue.id.into()))?;
        plans.extend(PlanNote::all(forge, &thread, &issue.web_url));
    }
    let failed = checks.as_ref().map(failed_jobs).unwrap_or_default();
    let (sessions, tested) = (sessions.found, checks.map(|checks| checks.ran));
    Ok(RecordInput {
        forge,
        gate,
        project,
        request,
        thread,
        in_force,
        facts,
        trail: Trail { issues, plans, sessions, tested, failed, ..Trail::default() },
        ending,
        landed: None,
        later: Default::default(),
        is_provisional: false,
        earlier,
    })
}

/// Without charter's own job, which only repeats the verdict.
fn failed_jobs(Checks { state, ran, .. }: &Checks) -> Vec<String> {
    match state {
        CheckState::Red(jobs) if !jobs.is_empty() => {
            jobs.iter().filter(|job| *job != CHECK_JOB).cloned().collect()
        }
        CheckState::Red(_) => vec![format!("pipeline {}", ran.pipeline.id)],
        CheckState::QueueFailed => vec!["merge queue".to_owned()],
        _ => Vec::new(),
    }
}
