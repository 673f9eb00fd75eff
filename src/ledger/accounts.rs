//! What runs cost, summed by project, agent, model or month. Nothing is priced again: the sums are
//! of the figures that the receipts show.

use std::collections::{BTreeMap, BTreeSet};

use rust_decimal::Decimal;
use rust_decimal::prelude::FromPrimitive;
use serde::Serialize;

use super::{Entry, LedgerContents, Merges, Period, Unreadable};
use crate::base::{Username, term};
use crate::judge::Actor;
use crate::spend::carbon::{Basis, Carbon};
use crate::spend::{Line, Standing};

/// In brackets, which no account's or model's name has.
const UNKNOWN: &str = "(unknown)";
const PEOPLE: &str = "(people)";
const NO_MODEL: &str = "(none)";
const CI_JOBS: &str = "(CI jobs)";

term! {
    Dimension { Project, Agent, Model, Month }
}

#[derive(Debug, Serialize)]
pub struct Statement<'a> {
    pub by: &'a [Dimension],
    #[serde(flatten)]
    pub period: Period,
    pub rows: Vec<Account>,
    pub total: Sums,
    pub unreadable: &'a [Unreadable],
}

#[derive(Debug, Serialize)]
pub struct Account {
    #[serde(flatten)]
    pub names: BTreeMap<Dimension, String>,
    #[serde(flatten)]
    pub sums: Sums,
}

/// The figures hold what is known, so they are floors wherever a count of unknown runs is not 0.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Sums {
    pub runs: u64,
    pub credits: Amount,
    pub usd: Amount,
    pub carbon_g: Decimal,
    pub spend_unknown_runs: u64,
    pub carbon_unknown_runs: u64,
    pub merges: Merges,
}

#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Amount {
    /// Counted from the host's own records.
    pub measured: Decimal,
    /// The agent's own word.
    pub reported: Decimal,
    /// Inferred, where a session's records did not hold the count.
    pub estimated: Decimal,
}

/// The part of one run that falls to one agent and model. Its sums count one run.
struct Charge<'a> {
    agent: String,
    model: &'a str,
    sums: Sums,
}

impl<'a> Statement<'a> {
    pub fn new(contents: &'a LedgerContents, by: &'a [Dimension], period: Period) -> Self {
        let mut accounts: BTreeMap<Vec<String>, Sums> = BTreeMap::new();
        let mut total = Sums::default();
        let paths = contents.project_paths();
        for (entry, project) in contents.entries.iter().zip(paths).filter(|it| period.holds(it.0)) {
            let of_run: BTreeMap<Vec<String>, Sums> = Sums::split(entry, |charge| {
                let name = |dimension: &Dimension| match dimension {
                    Dimension::Project => project.to_owned(),
                    Dimension::Agent => charge.agent.clone(),
                    Dimension::Model => charge.model.to_owned(),
                    Dimension::Month => entry.month(),
                };
                by.iter().map(name).collect()
            });
            let merges = Merges::of(entry);
            let mut whole = Sums { merges, ..Sums::default() };
            for (names, sums) in of_run {
                whole.add_part(&sums);
                accounts.entry(names).or_default().add(&sums);
            }
            total.add(&whole);
        }
        let account =
            |(names, sums)| Account { names: by.iter().copied().zip(names).collect(), sums };
        let rows = accounts.into_iter().map(account).collect();
        Self { by, period, rows, total, unreadable: &contents.unreadable }
    }
}

impl Sums {
    pub fn of(entry: &Entry) -> Self {
        let mut sums = Self { merges: Merges::of(entry), ..Self::default() };
        charges(entry).iter().for_each(|charge| sums.add_part(&charge.sums));
        sums
    }

    /// The run's part in each row of a statement by agent.
    pub fn by_agent(entry: &Entry) -> BTreeMap<String, Self> {
        Self::split(entry, |charge| charge.agent.clone())
    }

    /// Each part counts the run and its merge once.
    fn split<K: Ord>(entry: &Entry, key: impl Fn(&Charge<'_>) -> K) -> BTreeMap<K, Self> {
        let (mut parts, merges) = (BTreeMap::new(), Merges::of(entry));
        for charge in charges(entry) {
            let part = parts.entry(key(&charge)).or_insert(Self { merges, ..Self::default() });
            part.add_part(&charge.sums);
        }
        parts
    }

    /// Adds other runs.
    pub fn add(&mut self, other: &Self) {
        self.join(other, u64::saturating_add);
        self.merges.add(&other.merges);
    }

    /// Adds another part of the same run.
    fn add_part(&mut self, other: &Self) {
        self.join(other, u64::max);
    }

    fn join(&mut self, other: &Self, count: fn(u64, u64) -> u64) {
        *self = Self {
            runs: count(self.runs, other.runs),
            credits: self.credits.plus(other.credits),
            usd: self.usd.plus(other.usd),
            carbon_g: plus(self.carbon_g, other.carbon_g),
            spend_unknown_runs: count(self.spend_unknown_runs, other.spend_unknown_runs),
            carbon_unknown_runs: count(self.carbon_unknown_runs, other.carbon_unknown_runs),
            merges: self.merges,
        };
    }
}

impl Amount {
    fn of(line: &Line, figure: Option<Decimal>) -> Self {
        let figure = figure.unwrap_or_default();
        match line.standing {
            Standing::Measured => Self { measured: figure, ..Self::default() },
            Standing::Reported => Self { reported: figure, ..Self::default() },
            Standing::Estimated => Self { estimated: figure, ..Self::default() },
        }
    }

    pub fn known(self) -> Decimal {
        plus(plus(self.measured, self.reported), self.estimated)
    }

    fn plus(self, other: Self) -> Self {
        Self {
            measured: plus(self.measured, other.measured),
            reported: plus(self.reported, other.reported),
            estimated: plus(self.estimated, other.estimated),
        }
    }
}

impl Entry {
    /// Such as `2026-11`.
    pub fn month(&self) -> String {
        self.run.ended_at.format("%Y-%m").to_string()
    }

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
fn charges<'a>(entry: &'a Entry) -> Vec<Charge<'a>> {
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

    let of_line = |line: &'a Line| Charge {
        agent: entry.agent_of([line]),
        model: line.model.as_str(),
        sums: Sums {
            credits: Amount::of(line, line.credits),
            usd: Amount::of(line, line.usd),
            ..doubtful.clone()
        },
    };
    let mut charges: Vec<_> = lines.iter().map(of_line).collect();
    for (model, carbon_g) in carbon.into_iter().flat_map(carbon_by_model) {
        let agent = entry.agent_of(lines.iter().filter(|line| line.model.as_str() == model));
        charges.push(Charge { agent, model, sums: Sums { carbon_g, ..one.clone() } });
    }
    let is_doubtful = doubtful.spend_unknown_runs + doubtful.carbon_unknown_runs > 0;
    if lines.is_empty() && is_doubtful || charges.is_empty() {
        let model = if is_doubtful { UNKNOWN } else { NO_MODEL };
        charges.push(Charge { agent: entry.team(), model, sums: doubtful });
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

pub(super) fn plus(a: Decimal, b: Decimal) -> Decimal {
    a.saturating_add(b).normalize()
}

pub(super) fn hundredths(grams: f64) -> Decimal {
    Decimal::from_f64(grams).unwrap_or(Decimal::MAX).round_dp(2)
}
