//! The page of one receipt.

use serde::Serialize;

use super::signature::Signature;
use super::workings::Workings;
use crate::base::{Oid, Rule};
use crate::judge::{Acceptance, Actor, Verdict};
use crate::ledger::{Entry, Link, Run, SignedEntry, StageResult, State};
use crate::policy::Mode;
use crate::render::receipt::{aftermath, day_in_words, headline, overall, stage_name};
use crate::render::summary::{self, BreachGroup, BudgetRow};

/// Only what the page shows: each field is copied for every record of the ledger.
#[derive(Serialize)]
pub struct ReceiptPage<'a> {
    name: String,
    title: &'a str,
    url: &'a str,
    team: String,
    ended: String,
    issues: &'a [Link],
    headline: String,
    overall: State,
    accepted: Option<&'a Acceptance>,
    aftermath: Option<String>,
    remarks: &'a [String],
    stages: Vec<StageRow<'a>>,
    repairs: &'a [Link],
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

/// Its name, its state as a class and in words, its summary and its proof.
type StageRow<'a> = (String, State, String, &'a str, &'a [Link]);

impl<'a> ReceiptPage<'a> {
    pub fn new(signed: &'a SignedEntry, signature: &'a Signature) -> Self {
        let Entry { run, verdict } = &signed.entry;
        let stage = |StageResult { stage, state, summary, proof }: &'a StageResult| {
            (stage_name(*stage), *state, state.words(), summary.as_str(), proof.as_slice())
        };
        let percents = verdict.budgets.iter().map(|budget| {
            let share = budget.used?.checked_div(budget.limit?)?.as_f64();
            Some((share.min(1.0) * 100.0).round() as u8)
        });
        let budgets = summary::budget_rows(verdict).into_iter().zip(percents);
        let unplanned = run.plan.iter().flat_map(|plan| &plan.unplanned);
        let is_mended = |rule: &Rule| verdict.breaches.iter().all(|it| it.rule != *rule);
        Self {
            name: run.name(),
            title: &run.title,
            url: &run.url,
            team: signed.entry.team(),
            ended: day_in_words(run.ended_at.date_naive()),
            issues: &run.issues,
            headline: headline(run, verdict),
            overall: overall(run),
            accepted: run.acceptance(verdict),
            aftermath: aftermath(run),
            remarks: &run.remarks,
            stages: run.stages.iter().map(stage).collect(),
            repairs: &run.repairs,
            budgets: budgets.filter(|_| verdict.actor != Actor::Human).collect(),
            breaches: summary::breach_groups(&verdict.breaches),
            mended: run.escalated_for.iter().copied().filter(is_mended).collect(),
            unplanned: unplanned.map(ToString::to_string).collect(),
            findings: summary::finding_rows(verdict),
            notes: notes(run, verdict),
            workings: verdict
                .cost
                .as_ref()
                .map(|cost| Workings::new(cost, signed.pricing.as_ref())),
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
