//! The page of one receipt.

use serde::Serialize;

use super::signature::Signature;
use super::workings::Workings;
use crate::base::{Oid, Rule};
use crate::judge::{Actor, Verdict};
use crate::ledger::{Entry, Record, Run};
use crate::policy::Mode;
use crate::render::receipt::ReceiptView;
use crate::render::summary::{self, BreachGroup, BudgetRow};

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
    workings: Option<Workings<'a>>,
    signature: &'a Signature,
    /// Its path inside the ledger.
    record: String,
}

impl<'a> ReceiptPage<'a> {
    pub fn new(entry: &'a Entry, record: Option<&'a Record>, signature: &'a Signature) -> Self {
        let (run, verdict) =
            record.map_or((&entry.run, &entry.verdict), |it| (&it.run, &it.verdict));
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
            workings: verdict.cost.as_ref().map(|cost| Workings::new(cost, record)),
            signature,
            record: format!("{}/{}.json", run.id.folder(), run.id.number),
        }
    }
}

fn notes(run: &Run, verdict: &Verdict) -> Vec<String> {
    let mut notes = Vec::new();
    if let Some((head, target)) = verdict.head.as_ref().zip(verdict.target_branch.as_ref()) {
        let under = |commit: &Oid| format!(", under the charter at `{}`", commit.short());
        let (head, charter) =
            (head.short(), run.charter_commit.as_ref().map_or_else(String::new, under));
        let observes = if verdict.mode == Mode::Observe { ", which only observes" } else { "" };
        notes.push(format!("Judged: commit `{head}` into `{target}`{charter}{observes}"));
    }
    notes.push(format!("The actor is {}: {}", verdict.actor, verdict.actor_reason));
    notes
}
