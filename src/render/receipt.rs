//! A receipt as a note and for a terminal, and the result of verifying one.

use chrono::NaiveDate;
use serde::Serialize;

use super::cost::rough;
use super::markdown;
use super::note::{PARTS, VerdictView};
use super::terminal::{BAD, CAUTION, FAINT, GOOD, STRONG, paint, table};
use super::verdict::{Method, below_a_result};
use crate::base::figure::{short, with_cents};
use crate::base::text::{count, printable};
use crate::base::{Error, Result, Stage};
use crate::judge::{Acceptance, Actor, Outcome, Verdict};
use crate::ledger::verify::{Check, Finding, Verification};
use crate::ledger::{Ending, MergeResult, Merger, Run, StageResult, State};
use crate::policy::Mode;
use crate::spend::Line;

const NOTE: (&str, &str) = ("receipt.md", include_str!("../../templates/receipt.md.j2"));
const METHOD: (&str, &str) = ("method.md", include_str!("../../templates/receipt-method.md.j2"));
const CHRONICLE: (&str, &str) =
    ("chronicle.md", include_str!("../../templates/receipt-chronicle.md.j2"));

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Whole,
    /// No title, file name or other text from the project.
    Figures,
}

/// The state that stands for the whole run: its worst stage's, else its ending's or its verdict's.
pub(super) fn overall(run: &Run) -> State {
    let govern = run.stages.iter().find(|row| row.stage == Stage::Govern);
    match run.ending {
        _ if run.is_bad_merge() => State::Failed,
        _ if run.stages.iter().any(|row| row.state == State::Failed) => State::Failed,
        _ if run.is_running() => State::Running,
        Ending::Open | Ending::Escalated => State::Running,
        Ending::Abandoned => State::Skipped,
        Ending::Merged | Ending::Observed => govern.map_or(State::NoEvidence, |row| row.state),
    }
}

/// The cost and the stages in one line. A stage for which a project has no job is no fault.
fn gist(run: &Run, verdict: &Verdict) -> String {
    let about = match (verdict.spend.at_least, verdict.spend.estimated) {
        (true, true) => "at least an estimated",
        (true, false) => "at least",
        (false, true) => "an estimated",
        (false, false) => "about",
    };
    let cost = match (verdict.spend.usd.map(|usd| with_cents(short(usd))), verdict.carbon.g) {
        (Some(usd), Some(grams)) => {
            format!("It cost {about} {usd} dollars and {} gCO2e", rough(grams))
        }
        (Some(usd), None) => format!("It cost {about} {usd} dollars"),
        (None, _) => "Its cost is not known".to_owned(),
    };
    let stages = match run.stages.iter().filter(|row| row.state == State::Failed).count() {
        0 if overall(run) == State::Running => "no stage has failed so far".to_owned(),
        0 => "no stage failed".to_owned(),
        failed => format!("{} failed", count(failed as u64, "stage")),
    };
    format!("{cost}; {stages}")
}

/// How the run ended and how it stands, in a few words. Not escaped.
pub fn headline(run: &Run, verdict: &Verdict) -> String {
    let ending = match (run.ending, run.merge.as_ref().map(|merge| &merge.by)) {
        (_, Some(Merger::Gate)) if run.is_unattended(verdict) => "Merged automatically",
        (_, Some(Merger::Gate)) => "Merged by the gate",
        (_, Some(Merger::Account(name))) => &format!("Merged by {name}"),
        (Ending::Merged, _) => "Merged",
        (Ending::Escalated, _) => "Escalated to a person",
        (Ending::Observed, _) => "Observed",
        (Ending::Abandoned, _) => "Closed without a merge",
        (Ending::Open, _) => "Still open",
    };
    let (govern, others): (Vec<_>, Vec<_>) =
        run.stages.iter().partition(|row| row.stage == Stage::Govern);
    let outcome = run.merge.as_ref().map_or(verdict.outcome, |merge| merge.outcome);
    let standing = match (govern.first().map(|row| row.state), run.acceptance(verdict)) {
        (Some(State::Passed), Some(accepted)) => {
            &format!("after {} accepted a breach", accepted.by)
        }
        (Some(State::Passed), None) if run.ending == Ending::Open => "inside the charter so far",
        (Some(State::Passed), None) => "inside the charter",
        (Some(State::Failed), None) if outcome == Outcome::Escalate => "outside the charter",
        (Some(State::Failed), _) => "but Govern failed",
        (Some(State::Running), _) => "with checks still running",
        _ => "with evidence missing",
    };
    let named = |state| -> Vec<String> {
        others.iter().filter(|row| row.state == state).map(|row| stage_name(row.stage)).collect()
    };
    let news = match (named(State::Failed), named(State::Running)) {
        (failed, _) if !failed.is_empty() => format!("; {} failed", failed.join(" and ")),
        (_, running) if !running.is_empty() => {
            format!("; {} still running", count(running.len() as u64, "stage"))
        }
        _ => String::new(),
    };
    let result = bad_result(run).map(|words| format!("; {words}")).unwrap_or_default();
    format!("{ending}, {standing}{news}{result}")
}

pub(super) fn bad_result(run: &Run) -> Option<&'static str> {
    match run.result()? {
        MergeResult::Well => None,
        MergeResult::Reverted => Some("reverted"),
        MergeResult::BrokePipeline => Some("broke the pipeline"),
        MergeResult::CanaryFailed => Some("failed the canary"),
    }
}

/// What is held against a merge, without the last full stop. Not escaped.
pub(super) fn aftermath(run: &Run) -> Option<String> {
    const MOST_JOBS: usize = 3;
    let aftermath = &run.merge.as_ref()?.aftermath;
    let jobs = aftermath.broken_jobs.iter().map(|job| format!("`{}`", job.label));
    let mut jobs: Vec<_> = jobs.collect();
    if jobs.len() > MOST_JOBS {
        let more = jobs.split_off(MOST_JOBS).len();
        jobs.push(format!("and {more} more"));
    }
    let failed = (!jobs.is_empty()).then(|| {
        format!("{} passed on the target before the merge, and failed on it", jobs.join(", "))
    });
    let reverted =
        aftermath.reverted_by.as_ref().map(|by| format!("Commit `{}` reverted it", by.short()));
    [failed, reverted].into_iter().flatten().reduce(|first, second| format!("{first}. {second}"))
}

pub fn stage_name(stage: Stage) -> String {
    format!("{stage:?}")
}

/// What the note shows of a run.
#[derive(Serialize)]
struct ReceiptView<'a> {
    run: &'a Run,
    title: String,
    overall: State,
    accepted: Option<&'a Acceptance>,
    ended: String,
    aftermath: Option<String>,
    carbon: Vec<(&'static str, String)>,
    /// Each line of the cost, and how far it can be trusted.
    sources: Vec<(&'a Line, &'static str)>,
}

impl<'a> ReceiptView<'a> {
    fn new(run: &'a Run, verdict: &'a Verdict) -> Self {
        let carbon = verdict.cost.iter().flat_map(|cost| &cost.carbon);
        let terms = carbon.flat_map(|carbon| carbon.terms.named());
        let lines = verdict.cost.iter().flat_map(|cost| &cost.lines);
        Self {
            run,
            title: headline(run, verdict),
            overall: overall(run),
            accepted: run.acceptance(verdict),
            ended: day_in_words(run.ended_at.date_naive()),
            aftermath: aftermath(run),
            carbon: terms.map(|(term, grams)| (term, rough(grams))).collect(),
            sources: lines.map(|line| (line, line.standing.describe())).collect(),
        }
    }
}

pub(super) fn day_in_words(day: NaiveDate) -> String {
    day.format("%-d %B %Y").to_string()
}

pub fn note(run: &Run, verdict: &Verdict, detail: Detail) -> Result<String> {
    #[derive(Serialize)]
    struct Note<'a> {
        #[serde(flatten)]
        verdict: VerdictView<'a>,
        #[serde(flatten)]
        receipt: ReceiptView<'a>,
        whole: bool,
        gist: String,
        observing: bool,
    }
    let note = Note {
        verdict: VerdictView::new(verdict),
        receipt: ReceiptView::new(run, verdict),
        whole: detail == Detail::Whole,
        gist: gist(run, verdict),
        observing: verdict.mode == Mode::Observe,
    };
    markdown::render(&[NOTE, METHOD, PARTS[0]], &note)
}

/// The note that claims the start of the chronicle.
pub fn chronicle(flow: &str, refusal: Option<&Error>) -> Result<String> {
    markdown::render(&[CHRONICLE], &serde_json::json!({"flow": flow, "refusal": refusal}))
}

pub fn text(run: &Run, verdict: &Verdict, method: Method) -> String {
    let style = |state| match state {
        State::Passed => GOOD,
        State::Failed => BAD,
        State::Running => CAUTION,
        _ => FAINT,
    };
    let row = |StageResult { stage, state, summary, .. }: &StageResult| {
        vec![stage_name(*stage), paint(style(*state), state.words()), printable(summary).into()]
    };
    let rows: Vec<_> = run.stages.iter().map(row).collect();
    let said = run.acceptance(verdict).map(|it| format!("Accepted by {}: {}", it.by, it.reason));
    let remarks: String = (said.iter().chain(&aftermath(run)).chain(&run.remarks))
        .map(|remark| format!("  {}\n", paint(CAUTION, printable(remark))))
        .collect();
    let gist = match verdict.actor {
        Actor::Human => String::new(),
        Actor::Agent | Actor::Unknown => format!("  {}.\n", gist(run, verdict)),
    };
    format!(
        "{}\n  {}  {}\n{gist}{remarks}\n{}\n{}",
        paint(style(overall(run)), printable(&headline(run, verdict))),
        paint(STRONG, printable(&run.name())),
        printable(&run.title),
        table(&rows),
        below_a_result(verdict, method),
    )
}

pub fn verified(report: &Verification) -> String {
    let row = |Check { name, result, detail }: &Check| {
        let style = match result {
            Finding::Passed => GOOD,
            Finding::Failed => BAD,
            Finding::Skipped => FAINT,
        };
        vec![name.to_string(), paint(style, result), printable(detail).into()]
    };
    let rows: Vec<_> = report.checks.iter().map(row).collect();
    let (answer, doubt) = match (report.valid, report.vouched_for) {
        (true, true) => (paint(GOOD, "VERIFIED"), ""),
        (true, false) => (paint(CAUTION, "CONSISTENT"), ", but who wrote it was not checked"),
        (false, _) => (paint(BAD, "FALSE"), ""),
    };
    let run = report.run.as_deref().map(|run| format!("  {}", printable(run))).unwrap_or_default();
    format!("{answer}{run}{doubt}\n{}", table(&rows))
}
