//! What a charter would have done with a branch's history.

use std::sync::{Mutex, PoisonError};

use rust_decimal::prelude::ToPrimitive;
use serde::Serialize;

use super::layout::Layout;
use super::stats::{Rate, auc};
use super::stops::{Stop, Tally};
use super::{Fate, Replay, Replayed};
use crate::base::{Oid, Result, Rule};
use crate::judge::{Facts, Outcome, Verdict};
use crate::policy::Charter;

const SCHEMA: u32 = 1;
const BAND: u32 = 5;

#[derive(Debug, Serialize)]
pub struct Backtest {
    pub schema: u32,
    pub branch: String,
    /// Whose changes were replayed; none for everybody's.
    pub author: Option<String>,
    pub charter: String,
    pub risk_limit: u32,
    /// The changes that would have merged unattended.
    pub merged: Rate,
    /// The rules that stopped the rest, the busiest first.
    pub stops: Vec<Stop>,
    /// The changes to folders that are gone, which `paths.allow` would otherwise have stopped.
    pub in_former_folders: u64,
    pub histogram: Vec<Band>,
    /// The changes whose spend was judged. Only a ledger knows it.
    pub spend_replayed: Rate,
    /// The changes whose reports were judged. Only a ledger knows them.
    pub reports_replayed: Rate,
    pub outcomes: Option<Outcomes>,
    pub comparison: Option<Comparison>,
    /// Newest first.
    pub changes: Vec<Row>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Row {
    pub commit: Oid,
    #[serde(flatten)]
    pub ruling: Ruling,
    pub title: String,
    pub committed_at: i64,
    #[serde(flatten)]
    pub fate: Option<Fate>,
    /// Why the change could not be read.
    pub error: Option<String>,
}

/// The little that is kept of a verdict. A change that could not be read has no figures.
#[derive(Debug, Clone, Serialize)]
pub struct Ruling {
    pub outcome: Outcome,
    pub risk: Option<u32>,
    pub rules: Vec<Rule>,
    pub files: Option<u64>,
    pub added: Option<u64>,
    pub deleted: Option<u64>,
}

/// The changes with a risk score in `from..=to`.
#[derive(Debug, Serialize)]
pub struct Band {
    pub from: u32,
    pub to: u32,
    pub changes: u64,
}

/// Of the settled changes alone.
#[derive(Debug, Serialize)]
pub struct Outcomes {
    pub settle_days: u32,
    pub too_recent: u64,
    pub went_wrong: Rate,
    pub auc: Option<f64>,
    pub auc_of_lines_added: Option<f64>,
    pub trade: Vec<Trade>,
}

/// What one risk limit would have done, with the rest of the charter as it is.
#[derive(Debug, Serialize)]
pub struct Trade {
    pub risk_limit: u32,
    pub merged: Rate,
    /// Of the changes that went wrong.
    pub stopped: Rate,
    /// Of the changes that would have merged.
    pub merged_and_wrong: Rate,
}

#[derive(Debug, Serialize)]
pub struct Comparison {
    pub charter: String,
    pub merged: Rate,
    /// The changes with another outcome, as the other charter judges them.
    pub differences: Vec<Row>,
}

impl Ruling {
    const UNREAD: Self = Self {
        outcome: Outcome::Escalate,
        risk: None,
        rules: Vec::new(),
        files: None,
        added: None,
        deleted: None,
    };

    pub(super) fn of(verdict: &Verdict) -> Self {
        let mut rules: Vec<_> = verdict.breaches.iter().map(|breach| breach.rule).collect();
        rules.sort_unstable();
        rules.dedup();
        let size = verdict.change.size;
        Self {
            outcome: verdict.outcome,
            risk: Some(verdict.risk.score),
            rules,
            files: Some(size.files),
            added: Some(size.added),
            deleted: Some(size.deleted),
        }
    }

    pub fn merges(&self) -> bool {
        self.outcome == Outcome::Pass
    }

    pub(super) fn merges_at(&self, risk_limit: u32) -> bool {
        self.risk.is_some_and(|risk| risk <= risk_limit)
            && self.rules.iter().all(|rule| *rule == Rule::BudgetRisk)
    }
}

impl Row {
    pub(super) fn new<T>(change: &Replayed<T>, rule: impl FnOnce(&T) -> Ruling) -> Self {
        Self {
            commit: change.commit.clone(),
            ruling: change.kept.as_ref().map_or(Ruling::UNREAD, rule),
            title: change.title.clone(),
            committed_at: change.committed_at,
            fate: change.fate.clone(),
            error: change.kept.as_ref().err().map(ToString::to_string),
        }
    }

    pub(super) fn label(&self) -> Option<bool> {
        self.fate.as_ref()?.label()
    }
}

struct Judged {
    ruling: Ruling,
    other: Option<Ruling>,
    risk_limit: Option<u32>,
    in_former_folder: bool,
    spend_replayed: bool,
    reports_replayed: bool,
}

pub fn backtest(
    replay: &Replay<'_>,
    charter: &Charter,
    other: Option<&Charter>,
    tick: impl Fn() + Sync,
) -> Result<Backtest> {
    let files = replay.files()?;
    let layout = Layout::new(&files, charter);
    let other = other.map(|other| (other, Layout::new(&files, other)));
    let tally = Mutex::new(Tally::default());
    let keep = |facts: Facts| {
        let (verdict, in_former_folder) = layout.judge(charter, &facts);
        tally.lock().unwrap_or_else(PoisonError::into_inner).add(&verdict);
        let risk = verdict.budgets.iter().find(|budget| budget.rule == Rule::BudgetRisk);
        Judged {
            ruling: Ruling::of(&verdict),
            other: other.as_ref().map(|(other, layout)| Ruling::of(&layout.judge(other, &facts).0)),
            in_former_folder,
            risk_limit: risk.and_then(|budget| budget.limit?.to_u32()),
            spend_replayed: verdict.cost.is_some(),
            reports_replayed: facts.evidence.is_some(),
        }
    };
    let mut replayed = replay.run(keep, tick)?;
    replayed.reverse();
    let changes: Vec<_> =
        replayed.iter().map(|change| Row::new(change, |kept| kept.ruling.clone())).collect();
    let judged = || replayed.iter().map(|change| change.kept.as_ref().ok());
    let risk_limit = judged().flatten().find_map(|kept| kept.risk_limit).unwrap_or_default();
    let compare = |(other, _): (&Charter, _)| {
        let rows = replayed
            .iter()
            .map(|change| Row::new(change, |kept| kept.other.clone().unwrap_or(Ruling::UNREAD)));
        let differences =
            rows.clone().zip(&changes).filter(|(a, b)| a.ruling.outcome != b.ruling.outcome);
        Comparison {
            charter: other.name.clone(),
            merged: rows.map(|row| row.ruling.merges()).collect(),
            differences: differences.map(|(row, _)| row).collect(),
        }
    };
    Ok(Backtest {
        schema: SCHEMA,
        branch: replay.branch.name.clone(),
        author: replay.author.clone(),
        charter: charter.name.clone(),
        risk_limit,
        merged: changes.iter().map(|row| row.ruling.merges()).collect(),
        stops: tally.into_inner().unwrap_or_else(PoisonError::into_inner).stops(),
        in_former_folders: judged().flatten().filter(|kept| kept.in_former_folder).count() as u64,
        histogram: histogram(&changes, risk_limit),
        spend_replayed: judged().map(|kept| kept.is_some_and(|kept| kept.spend_replayed)).collect(),
        reports_replayed: judged()
            .map(|kept| kept.is_some_and(|kept| kept.reports_replayed))
            .collect(),
        outcomes: replay
            .labelling
            .map(|labelling| outcomes(&changes, labelling.settle_days, risk_limit)),
        comparison: other.map(compare),
        changes,
    })
}

/// Every fifth score up to the highest seen, and the limit itself.
fn steps(changes: &[Row], limit: u32) -> Vec<u32> {
    let highest = changes.iter().filter_map(|row| row.ruling.risk).max().unwrap_or(0);
    let mut steps: Vec<_> = (1..=highest.div_ceil(BAND)).map(|n| n * BAND).chain([limit]).collect();
    steps.sort_unstable();
    steps.dedup();
    steps
}

/// No band lies on both sides of the limit.
fn histogram(changes: &[Row], limit: u32) -> Vec<Band> {
    let mut next = 0;
    let band = |to| {
        let from = std::mem::replace(&mut next, to + 1);
        let inside = |row: &&Row| row.ruling.risk.is_some_and(|risk| (from..=to).contains(&risk));
        Band { from, to, changes: changes.iter().filter(inside).count() as u64 }
    };
    steps(changes, limit).into_iter().map(band).collect()
}

/// The AUC of one figure over the settled changes.
pub(super) fn auc_of(changes: &[Row], figure: impl Fn(&Ruling) -> Option<u64>) -> Option<f64> {
    auc(changes.iter().filter_map(|row| figure(&row.ruling).zip(row.label())))
}

fn outcomes(changes: &[Row], settle_days: u32, limit: u32) -> Outcomes {
    let settled = || changes.iter().filter_map(|row| Some((&row.ruling, row.label()?)));
    let trade = |risk_limit| {
        let merged = || settled().map(|(ruling, wrong)| (ruling.merges_at(risk_limit), wrong));
        Trade {
            risk_limit,
            merged: merged().map(|(merges, _)| merges).collect(),
            stopped: merged().filter(|(_, wrong)| *wrong).map(|(merges, _)| !merges).collect(),
            merged_and_wrong: merged()
                .filter(|(merges, _)| *merges)
                .map(|(_, wrong)| wrong)
                .collect(),
        }
    };
    Outcomes {
        settle_days,
        too_recent: (changes.len() - settled().count()) as u64,
        went_wrong: settled().map(|(_, wrong)| wrong).collect(),
        auc: auc_of(changes, |ruling| ruling.risk.map(u64::from)),
        auc_of_lines_added: auc_of(changes, |ruling| ruling.added),
        trade: steps(changes, limit).into_iter().map(trade).collect(),
    }
}
