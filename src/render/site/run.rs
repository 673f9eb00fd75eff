//! One run: its row in the list, and the page of its receipt.

use rust_decimal::Decimal;
use serde::Serialize;

use super::folder::receipt_page;
use super::html::{at_least, dollars, grams};
use crate::base::text::printable;
use crate::base::{Oid, Rule, Stage, term};
use crate::judge::{Actor, Verdict};
use crate::ledger::{Ending, Entry, Run, State, Sums};
use crate::policy::Mode;
use crate::render::receipt::{ReceiptView, bad_result, stage_name};
use crate::render::summary::{self, BreachGroup, BudgetRow};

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
    project: String,
    ended: String,
    fate: Fate,
    result: &'static str,
    /// How a bad merge ended, and the stages that failed.
    failures: String,
    /// Those that it was escalated for.
    rules: String,
    risk: u64,
    spend: String,
    carbon: String,
    /// For sorting: the known part, or `None` if no part is known.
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
        let failed = failed.map(|row| format!("{} failed", stage_name(row.stage)));
        let failures: Vec<_> =
            bad_result(run).map(str::to_owned).into_iter().chain(failed).collect();
        let rules: Vec<&str> = run.escalated_for.iter().map(Into::into).collect();
        Self {
            page: receipt_page(run.id),
            title: printable(&run.title).into(),
            about: printable(&format!("{} · {}", run.name(), entry.team())).into(),
            project: printable(&run.project).into(),
            ended: run.ended_at.format("%Y-%m-%d").to_string(),
            fate,
            result: fate.words(),
            failures: failures.join(", "),
            rules: rules.join(", "),
            risk: entry.verdict.risk.score.into(),
            spend: at_least(sums.usd.known(), sums.spend_unknown_runs, dollars),
            carbon: at_least(sums.carbon_g, sums.carbon_unknown_runs, grams),
            usd: known_part(sums.usd.known(), sums.spend_unknown_runs),
            grams: known_part(sums.carbon_g, sums.carbon_unknown_runs),
        }
    }
}

fn known_part(known: Decimal, unknown_runs: u64) -> Option<f64> {
    (unknown_runs == 0 || !known.is_zero()).then(|| known.as_f64())
}

/// Not the whole verdict: each field is copied for every record of the ledger.
#[derive(Serialize)]
pub struct ReceiptPage<'a> {
    #[serde(flatten)]
    receipt: ReceiptView<'a>,
    name: String,
    team: String,
    /// Each with the percentage of its limit that was used.
    budgets: Vec<(BudgetRow, Option<u8>)>,
    breaches: Vec<BreachGroup<'a>>,
    /// The rules that it was escalated for, and that its last verdict does not breach.
    mended: Vec<Rule>,
    /// As a terminal shows them, with odd bytes spelled out.
    unplanned: Vec<String>,
    findings: Vec<(String, String)>,
    notes: Vec<String>,
}

impl<'a> ReceiptPage<'a> {
    pub fn new(entry: &'a Entry) -> Self {
        let Entry { run, verdict } = entry;
        let percents = verdict.budgets.iter().map(|budget| {
            let share = budget.used?.checked_div(budget.limit?)?.as_f64();
            Some((share.min(1.0) * 100.0).round() as u8)
        });
        let budgets = summary::budget_rows(verdict).into_iter().zip(percents);
        let unplanned = run.plan.iter().flat_map(|plan| &plan.unplanned);
        let is_mended = |rule: &Rule| verdict.breaches.iter().all(|it| it.rule != *rule);
        Self {
            receipt: ReceiptView::new(run, verdict),
            name: run.name(),
            team: entry.team(),
            budgets: budgets.filter(|_| verdict.actor != Actor::Human).collect(),
            breaches: summary::breach_groups(&verdict.breaches),
            mended: run.escalated_for.iter().copied().filter(is_mended).collect(),
            unplanned: unplanned.map(ToString::to_string).collect(),
            findings: summary::finding_rows(verdict),
            notes: notes(run, verdict),
        }
    }
}

fn notes(run: &Run, verdict: &Verdict) -> Vec<String> {
    let mut notes = Vec::new();
    if let Some(cost) = &verdict.cost {
        notes.extend(cost.unknown.iter().map(|gap| format!("Unknown: {}", gap.problem)));
        notes.extend(cost.missing.iter().map(|gap| format!("Missing: {}", gap.problem)));
        notes.push(format!(
            "Spend is at list price, and carbon is energy × grid intensity + hardware (SCI). \
             Both are estimates, from the tables of `{}`",
            cost.tables
        ));
    }
    if let Some((head, target)) = verdict.head.as_ref().zip(verdict.target_branch.as_ref()) {
        let under = |commit: &Oid| format!(", under the charter at `{}`", commit.short());
        let (head, charter) =
            (head.short(), run.charter_commit.as_ref().map_or_else(String::new, under));
        let observes = if verdict.mode == Mode::Observe { ", which only observes" } else { "" };
        notes.push(format!("Judged: commit `{head}` into `{target}`{charter}{observes}"));
    }
    notes.push(format!("The actor is {}: {}", verdict.actor, verdict.actor_reason));
    let (project, request) = (run.id.folder(), run.id.number);
    notes.push(format!(
        "To check the record, run this in the ledger: \
         `charter verify {project}/{request}.json --allowed-signers FILE`"
    ));
    notes
}
