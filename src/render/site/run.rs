//! One run: its row in the list, and the page of its receipt.

use serde::Serialize;

use super::folder::receipt_page;
use super::html::{at_least, dollars, grams};
use crate::base::text::printable;
use crate::base::{Oid, Stage, term};
use crate::judge::{Acceptance, Actor, Verdict};
use crate::ledger::{Ending, Entry, Link, Run, State, Sums};
use crate::policy::Mode;
use crate::render::cost::rough;
use crate::render::receipt::{headline, overall, stage_name};
use crate::render::summary::{self, BreachGroup, BudgetRow};
use crate::spend::Line;

term! {
    Fate { Unattended, Attended, Escalated, Observed, Abandoned, Open }
}

impl Fate {
    pub fn of(Entry { run, verdict }: &Entry) -> Self {
        match run.ending {
            Ending::Merged if run.is_unattended(verdict) => Self::Unattended,
            Ending::Merged => Self::Attended,
            Ending::Escalated => Self::Escalated,
            Ending::Observed => Self::Observed,
            Ending::Abandoned => Self::Abandoned,
            Ending::Open => Self::Open,
        }
    }

    pub fn words(self) -> &'static str {
        match self {
            Self::Unattended => "merged unattended",
            Self::Attended => "merged with a person",
            other => other.into(),
        }
    }
}

/// As `Run` in `site.js`, which shows the text as it is.
#[derive(Serialize)]
pub struct Row {
    pub page: String,
    title: String,
    about: String,
    ended: String,
    fate: Fate,
    result: &'static str,
    /// The stages that failed.
    failures: String,
    /// Those that it was escalated for.
    rules: String,
    risk: u64,
    spend: String,
    carbon: String,
    /// For sorting; `None` is unknown.
    usd: Option<f64>,
    grams: Option<f64>,
}

impl Row {
    pub fn new(entry: &Entry, sums: &Sums) -> Self {
        let (run, fate) = (&entry.run, Fate::of(entry));
        let failed = run.stages.iter().filter(|row| row.state == State::Failed);
        // An escalation is a failure of Govern, and its rules say more.
        let failed =
            failed.filter(|row| row.stage != Stage::Govern || run.escalated_for.is_empty());
        let failures: Vec<_> =
            failed.map(|row| format!("{} failed", stage_name(row.stage))).collect();
        let rules: Vec<&str> = run.escalated_for.iter().map(Into::into).collect();
        Self {
            page: receipt_page(run.id),
            title: printable(&run.title).into(),
            about: printable(&format!("{} · {}", run.name(), entry.team())).into(),
            ended: run.ended_at.format("%Y-%m-%d").to_string(),
            fate,
            result: fate.words(),
            failures: failures.join(", "),
            rules: rules.join(", "),
            risk: entry.verdict.risk.score.into(),
            spend: at_least(sums.usd.known(), sums.spend_unknown_runs, dollars),
            carbon: at_least(sums.carbon_g, sums.carbon_unknown_runs, grams),
            usd: (sums.spend_unknown_runs == 0).then(|| sums.usd.known().as_f64()),
            grams: (sums.carbon_unknown_runs == 0).then(|| sums.carbon_g.as_f64()),
        }
    }
}

/// It holds only what the page shows: each field is copied for every record of the ledger.
#[derive(Serialize)]
pub struct ReceiptPage<'a> {
    name: String,
    title: &'a str,
    url: &'a str,
    team: String,
    ended: String,
    headline: String,
    overall: State,
    accepted: Option<&'a Acceptance>,
    remarks: &'a [String],
    issues: &'a [Link],
    repairs: &'a [Link],
    /// Each with the percentage of its limit that was used.
    budgets: Vec<(BudgetRow, Option<u8>)>,
    stages: Vec<(String, State, &'static str, &'a str, &'a [Link])>,
    breaches: Vec<BreachGroup<'a>>,
    unplanned: Vec<String>,
    findings: Vec<(String, String)>,
    sources: Vec<Source<'a>>,
    carbon: Vec<(&'static str, String)>,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct Source<'a> {
    label: &'a str,
    url: Option<&'a str>,
    standing: &'static str,
    model: &'a str,
    /// Calls, credits and dollars.
    figures: [String; 3],
}

impl<'a> ReceiptPage<'a> {
    pub fn new(entry: &'a Entry) -> Self {
        let Entry { run, verdict } = entry;
        let cost = || verdict.cost.iter();
        let percents = verdict.budgets.iter().map(|budget| {
            let share = budget.used?.checked_div(budget.limit?)?.as_f64();
            Some((share.min(1.0) * 100.0).round() as u8)
        });
        let budgets = summary::budget_rows(verdict).into_iter().zip(percents);
        let terms = cost().flat_map(|cost| &cost.carbon).flat_map(|carbon| carbon.terms.named());
        let unplanned = run.plan.iter().flat_map(|plan| &plan.unplanned);
        Self {
            name: run.name(),
            title: &run.title,
            url: &run.url,
            team: entry.team(),
            ended: day(entry),
            headline: headline(run, verdict),
            overall: overall(run),
            accepted: run.acceptance(verdict),
            remarks: &run.remarks,
            issues: &run.issues,
            repairs: &run.repairs,
            budgets: budgets.filter(|_| verdict.actor != Actor::Human).collect(),
            stages: (run.stages.iter())
                .map(|row| {
                    (
                        stage_name(row.stage),
                        row.state,
                        row.state.words(),
                        &*row.summary,
                        &*row.proof,
                    )
                })
                .collect(),
            breaches: summary::breach_groups(&verdict.breaches),
            unplanned: unplanned.map(ToString::to_string).collect(),
            findings: summary::finding_rows(verdict),
            sources: cost().flat_map(|cost| &cost.lines).map(Source::new).collect(),
            carbon: terms.map(|(term, grams)| (term, rough(grams))).collect(),
            notes: notes(run, verdict),
        }
    }
}

impl<'a> Source<'a> {
    fn new(line: &'a Line) -> Self {
        let figures = [line.calls.map(Into::into), line.credits, line.usd];
        Self {
            label: &line.source.label,
            url: line.source.url.as_deref(),
            standing: line.standing.describe(),
            model: line.model.as_str(),
            figures: figures.map(|figure| figure.map_or("unknown".to_owned(), |n| n.to_string())),
        }
    }
}

fn notes(run: &Run, verdict: &Verdict) -> Vec<String> {
    let mut notes = Vec::new();
    if let Some(cost) = &verdict.cost {
        notes.extend(cost.unknown.iter().map(|gap| format!("Unknown: {}", gap.problem)));
        notes.push(format!(
            "Spend is at list price, and carbon is energy × grid intensity + hardware (SCI). \
             Both are estimates, from the tables of `{}`",
            cost.tables
        ));
    }
    let short = |commit: &Oid| commit.to_string().chars().take(8).collect::<String>();
    if let Some((head, target)) = verdict.head.as_ref().zip(verdict.target_branch.as_ref()) {
        let charter = run.charter_commit.as_ref().map(short);
        let charter =
            charter.map(|at| format!(", under the charter at `{at}`")).unwrap_or_default();
        let observes = if verdict.mode == Mode::Observe { ", which only observes" } else { "" };
        notes.push(format!("Judged: commit `{}` into `{target}`{charter}{observes}", short(head)));
    }
    notes.push(format!("The actor is {}: {}", verdict.actor, verdict.actor_reason));
    let (project, request) = (run.id.folder(), run.id.number);
    notes.push(format!(
        "To check the record, run `charter verify {project}/{request}.json` in the ledger"
    ));
    notes
}

pub fn day(entry: &Entry) -> String {
    entry.run.ended_at.format("%-d %B %Y").to_string()
}
