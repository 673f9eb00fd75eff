//! A receipt as a note and for a terminal, and the result of verifying one.

use serde::Serialize;

use super::cost::rough;
use super::markdown;
use super::note::{PARTS, VerdictView};
use super::terminal::{BAD, CAUTION, FAINT, GOOD, STRONG, paint, table};
use crate::base::text::{count, printable};
use crate::base::{Error, Result, Stage};
use crate::judge::{Acceptance, Outcome, Verdict};
use crate::ledger::verify::{Finding, Verification};
use crate::ledger::{Ending, Merger, Run, State};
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
pub fn overall(run: &Run) -> State {
    let govern = run.stages.iter().find(|row| row.stage == Stage::Govern);
    match run.ending {
        _ if run.stages.iter().any(|row| row.state == State::Failed) => State::Failed,
        _ if run.is_running() => State::Running,
        Ending::Open | Ending::Escalated => State::Running,
        Ending::Abandoned => State::Skipped,
        Ending::Merged | Ending::Observed => govern.map_or(State::NoEvidence, |row| row.state),
    }
}

/// The cost and the stages in one line.
fn gist(run: &Run, verdict: &Verdict) -> String {
    let cost = match (verdict.spend.usd.map(|usd| usd.round_dp(2)), verdict.carbon.g) {
        (Some(usd), Some(grams)) => {
            format!("It cost about {usd:.2} dollars and {} gCO2e", rough(grams))
        }
        (Some(usd), None) => format!("It cost about {usd:.2} dollars"),
        (None, _) => "Its cost is not known".to_owned(),
    };
    let used = run.stages.iter().filter(|row| row.state != State::NotUsed);
    let passed = used.clone().filter(|row| row.state == State::Passed).count();
    format!("{cost}; {passed} of {} passed", count(used.count() as u64, "stage"))
}

/// How the run ended and how it stands, in a few words. Not escaped.
pub fn headline(run: &Run, verdict: &Verdict) -> String {
    let ending = match (run.ending, run.merge.as_ref().map(|merge| &merge.by)) {
        (_, Some(Merger::Gate)) if run.is_unattended(verdict) => "Merged automatically".to_owned(),
        (_, Some(Merger::Gate)) => "Merged by the gate".to_owned(),
        (_, Some(Merger::Account(name))) => format!("Merged by {name}"),
        (Ending::Merged, _) => "Merged".to_owned(),
        (Ending::Escalated, _) => "Escalated to a person".to_owned(),
        (Ending::Observed, _) => "Observed".to_owned(),
        (Ending::Abandoned, _) => "Closed without a merge".to_owned(),
        (Ending::Open, _) => "Still open".to_owned(),
    };
    let (govern, others): (Vec<_>, Vec<_>) =
        run.stages.iter().partition(|row| row.stage == Stage::Govern);
    let outcome = run.merge.as_ref().map_or(verdict.outcome, |merge| merge.outcome);
    let standing = match (govern.first().map(|row| row.state), run.acceptance(verdict)) {
        (Some(State::Passed), Some(accepted)) => format!("after {} accepted a breach", accepted.by),
        (Some(State::Passed), None) if run.ending == Ending::Open => {
            "inside the charter so far".to_owned()
        }
        (Some(State::Passed), None) => "inside the charter".to_owned(),
        (Some(State::Failed), None) if outcome == Outcome::Escalate => {
            "outside the charter".to_owned()
        }
        (Some(State::Failed), _) => "but Govern failed".to_owned(),
        (Some(State::Running), _) => "with checks still running".to_owned(),
        _ => "with evidence missing".to_owned(),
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
    format!("{ending}, {standing}{news}")
}

pub fn stage_name(stage: Stage) -> String {
    format!("{stage:?}")
}

pub fn note(run: &Run, verdict: &Verdict, detail: Detail) -> Result<String> {
    #[derive(Serialize)]
    struct Note<'a> {
        #[serde(flatten)]
        view: VerdictView<'a>,
        run: &'a Run,
        whole: bool,
        title: String,
        gist: String,
        overall: State,
        accepted: Option<&'a Acceptance>,
        observing: bool,
        ended: String,
        carbon: Vec<(&'static str, String)>,
        sources: Vec<(&'a Line, &'static str)>,
    }
    let carbon =
        verdict.cost.iter().flat_map(|cost| &cost.carbon).flat_map(|carbon| carbon.terms.named());
    let lines = verdict.cost.iter().flat_map(|cost| &cost.lines);
    let note = Note {
        view: VerdictView::new(verdict),
        run,
        whole: detail == Detail::Whole,
        title: headline(run, verdict),
        gist: gist(run, verdict),
        overall: overall(run),
        accepted: run.acceptance(verdict),
        observing: verdict.mode == Mode::Observe,
        ended: run.ended_at.format("%-d %B %Y").to_string(),
        carbon: carbon.map(|(term, grams)| (term, rough(grams))).collect(),
        sources: lines.map(|line| (line, line.standing.describe())).collect(),
    };
    markdown::render(&[NOTE, METHOD, PARTS[0]], &note)
}

/// The note that claims the start of the chronicle.
pub fn chronicle(flow: &str, refusal: Option<&Error>) -> Result<String> {
    markdown::render(&[CHRONICLE], &serde_json::json!({"flow": flow, "refusal": refusal}))
}

pub fn text(run: &Run, verdict: &Verdict) -> String {
    let style = |state| match state {
        State::Passed => GOOD,
        State::Failed => BAD,
        State::Running => CAUTION,
        _ => FAINT,
    };
    let rows: Vec<Vec<String>> = (run.stages.iter())
        .map(|row| {
            let state = paint(style(row.state), row.state.words());
            vec![stage_name(row.stage), state, printable(&row.summary).into_owned()]
        })
        .collect();
    let said = run.acceptance(verdict).map(|it| format!("Accepted by {}: {}", it.by, it.reason));
    let remarks: String = (said.iter().chain(&run.remarks))
        .map(|remark| format!("  {}\n", paint(CAUTION, printable(remark))))
        .collect();
    format!(
        "{}\n  {}  {}\n{remarks}\n{}\n{}",
        paint(style(overall(run)), printable(&headline(run, verdict))),
        paint(STRONG, printable(&run.name())),
        printable(&run.title),
        table(&rows),
        super::verdict::text(verdict),
    )
}

pub fn verified(report: &Verification) -> String {
    let rows: Vec<Vec<String>> = (report.checks.iter())
        .map(|check| {
            let style = match check.result {
                Finding::Passed => GOOD,
                Finding::Failed => BAD,
                Finding::Skipped => FAINT,
            };
            vec![
                check.name.to_owned(),
                paint(style, check.result),
                printable(&check.detail).into_owned(),
            ]
        })
        .collect();
    let answer = if report.valid { paint(GOOD, "VERIFIED") } else { paint(BAD, "FALSE") };
    let run = report.run.as_deref().map(|run| format!("  {}", printable(run))).unwrap_or_default();
    format!("{answer}{run}\n{}", table(&rows))
}
