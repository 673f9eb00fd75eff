//! What the sums take from one record. It is small, so reading a ledger keeps only this.

use std::collections::BTreeSet;

use chrono::NaiveDate;
use rust_decimal::Decimal;

use super::sums::{hundredths, plus};
use super::{Amount, Entry, Merges, Sums};
use crate::base::{Rule, Username, term};
use crate::forge::{RequestId, Time};
use crate::judge::{Actor, BudgetState};
use crate::spend::Line;
use crate::spend::carbon::{Basis, Carbon};

/// In brackets, which no account's or model's name has.
const UNKNOWN: &str = "(unknown)";
const PEOPLE: &str = "(people)";
const NO_MODEL: &str = "(none)";
const CI_JOBS: &str = "(CI jobs)";

term! {
    Dimension { Project, Agent, Model, Month }
}

pub struct RunSummary {
    pub id: RequestId,
    pub project: String,
    pub ended_at: Time,
    /// Such as `2026-11`.
    pub month: String,
    pub sums: Sums,
    pub(super) usd_limit: Option<Decimal>,
    pub(super) carbon_limit: Option<Decimal>,
    charges: Vec<Charge>,
}

/// The part of one run that falls to one agent and model. Its sums count one run.
struct Charge {
    agent: String,
    model: String,
    sums: Sums,
}

impl RunSummary {
    pub fn of(entry: &Entry) -> Self {
        let charges = charges(entry);
        let mut sums = Sums { merges: Merges::of(entry), ..Sums::default() };
        charges.iter().for_each(|charge| sums.add_part(&charge.sums));
        Self {
            id: entry.run.id,
            project: entry.run.project.clone(),
            ended_at: entry.run.ended_at,
            month: entry.run.ended_at.format("%Y-%m").to_string(),
            sums,
            usd_limit: usd_limit(entry),
            carbon_limit: limit(entry, Rule::BudgetCarbon),
            charges,
        }
    }

    pub fn day(&self) -> NaiveDate {
        self.ended_at.date_naive()
    }

    /// Its part in each row of a statement, in their order. Each counts the run and its merge once.
    pub fn split<'a>(&'a self, by: &[Dimension]) -> Vec<(Vec<&'a str>, Sums)> {
        let named = |charge: &'a Charge| {
            let name = |dimension: &Dimension| match dimension {
                Dimension::Project => self.project.as_str(),
                Dimension::Agent => &charge.agent,
                Dimension::Model => &charge.model,
                Dimension::Month => &self.month,
            };
            (Vec::from_iter(by.iter().map(name)), &charge.sums)
        };
        let mut charges = Vec::from_iter(self.charges.iter().map(named));
        charges.sort_by(|a, b| a.0.cmp(&b.0));
        let row = |alike: &[(Vec<&'a str>, &Sums)]| {
            let mut row = Sums { merges: self.sums.merges, ..Sums::default() };
            alike.iter().for_each(|(_, sums)| row.add_part(sums));
            Some((alike.first()?.0.clone(), row))
        };
        charges.chunk_by(|a, b| a.0 == b.0).filter_map(row).collect()
    }
}

impl Entry {
    /// Who did the work, as one name.
    pub fn team(&self) -> String {
        let names: Vec<&str> = self.run.agents.iter().map(Username::as_str).collect();
        match self.verdict.actor {
            _ if !names.is_empty() => names.join(" + "),
            Actor::Human => PEOPLE.to_owned(),
            _ => UNKNOWN.to_owned(),
        }
    }

    /// The agent that all these lines name, else the whole team.
    fn agent_of<'a>(&self, lines: impl IntoIterator<Item = &'a Line>) -> String {
        let named = |line: &Line| line.source.agent.as_deref().map(Username::from);
        let mut names: BTreeSet<_> = lines.into_iter().map(named).collect();
        match names.pop_first().flatten() {
            Some(name) if names.is_empty() && self.run.agents.contains(&name) => name.to_string(),
            _ => self.team(),
        }
    }
}

/// Splits a run by agent and model. There is always at least one part.
fn charges(entry: &Entry) -> Vec<Charge> {
    let cost = entry.verdict.cost.as_ref();
    let lines = cost.map_or(&[][..], |cost| &cost.lines);
    let carbon = cost.and_then(|cost| cost.carbon.as_ref());
    // A person's change has no usage to miss.
    let is_metered = entry.verdict.actor != Actor::Human || !lines.is_empty();
    let one = Sums { runs: 1, ..Sums::default() };
    let spend = &entry.verdict.spend;
    let doubtful = Sums {
        spend_unknown_runs: (is_metered && (spend.usd.is_none() || spend.at_least)).into(),
        carbon_unknown_runs: (is_metered && (carbon.is_none() || spend.at_least)).into(),
        ..one.clone()
    };

    let of_line = |line: &Line| Charge {
        agent: entry.agent_of([line]),
        model: line.model.as_str().to_owned(),
        sums: Sums {
            credits: Amount::of(line, line.credits),
            usd: Amount::of(line, line.usd),
            ..doubtful.clone()
        },
    };
    let mut charges = Vec::with_capacity(lines.len() + carbon.map_or(0, |it| it.parts.len()));
    charges.extend(lines.iter().map(of_line));
    for (model, carbon_g) in carbon.into_iter().flat_map(carbon_by_model) {
        let agent = entry.agent_of(lines.iter().filter(|line| line.model.as_str() == model));
        charges.push(Charge {
            agent,
            model: model.to_owned(),
            sums: Sums { carbon_g, ..one.clone() },
        });
    }
    let is_doubtful = doubtful.spend_unknown_runs + doubtful.carbon_unknown_runs > 0;
    if lines.is_empty() && is_doubtful || charges.is_empty() {
        let model = if is_doubtful { UNKNOWN } else { NO_MODEL };
        charges.push(Charge { agent: entry.team(), model: model.to_owned(), sums: doubtful });
    }
    charges
}

/// In hundredths of a gram. The largest part takes up the rounding, so that the parts add up to
/// the figure on the receipt.
fn carbon_by_model(carbon: &Carbon) -> Vec<(&str, Decimal)> {
    let mut parts: Vec<_> = (carbon.parts.iter())
        .map(|part| match part.basis {
            Basis::Jobs { .. } => (CI_JOBS, hundredths(part.g())),
            _ => (part.name.as_str(), hundredths(part.g())),
        })
        .collect();
    let sum = parts.iter().map(|(_, grams)| *grams).fold(Decimal::ZERO, plus);
    if let Some((_, largest)) = parts.iter_mut().max_by_key(|(_, grams)| *grams) {
        *largest = plus(*largest, hundredths(carbon.g).saturating_sub(sum));
    }
    parts
}

fn limit(entry: &Entry, rule: Rule) -> Option<Decimal> {
    let budget = entry.verdict.budgets.iter().find(|budget| budget.rule == rule)?;
    budget.limit.filter(|_| budget.state != BudgetState::NotApplied)
}

/// Credits and dollars limit the same spend, so the tighter one counts.
fn usd_limit(entry: &Entry) -> Option<Decimal> {
    let credits = limit(entry, Rule::BudgetCredits).zip(entry.verdict.cost.as_ref());
    let credits = credits.map(|(credits, cost)| credits.saturating_mul(cost.usd_per_credit));
    credits.into_iter().chain(limit(entry, Rule::BudgetUsd)).min()
}
