//! From a run's usage to its cost. [`cost`] reads no embedded table and no clock.

use std::collections::BTreeMap;

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

use super::carbon::{self, Carbon};
use super::price::{self, Bill, RateSource};
use super::usage::{sum_calls, sum_tokens};
use super::{Batch, Billing, Run, Source, Standing, Tokens, Unknown, UsageSource};
use crate::base::Error;
use crate::tables::{CarbonSettings, ModelName, PriceSettings};

/// An estimate at list price. `credits` and `usd` are each the whole spend, in two currencies.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Cost {
    /// `None` alone is no fault: some logs give tokens but no calls.
    pub calls: Option<u64>,
    /// `None` exactly when `unknown` has an entry.
    pub credits: Option<Decimal>,
    pub usd: Option<Decimal>,
    pub usd_per_credit: Decimal,
    pub lines: Vec<Line>,
    pub unknown: Vec<Unknown>,
    /// A session was still running, so the figures may yet grow.
    pub provisional: bool,
    pub notes: Vec<String>,
    /// `None` when the usage is not known; a model that only lacks a price still has a figure.
    pub carbon: Option<Carbon>,
    /// The version of the tables.
    pub tables: String,
}

/// One model's use in one source.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Line {
    pub source: UsageSource,
    pub standing: Standing,
    pub billing: Billing,
    pub model: ModelName,
    pub calls: Option<u64>,
    pub tokens: Option<Tokens>,
    pub credits: Option<Decimal>,
    pub usd: Option<Decimal>,
    pub rate: Option<RateSource>,
}

impl Unknown {
    fn no_source() -> Self {
        Self {
            problem: "no Duo session and no usage log was found".into(),
            remedy: "give the agent's log with --usage or a `Charter-Usage: <job URL>` commit \
                     trailer; if the agent uses no model, say so in the charter"
                .into(),
            charter_lines: Some("agents:\n  - {username: <the agent>, spend: none}".into()),
        }
    }

    fn gap(source: &Source, gap: &Error) -> Self {
        let problem = match gap.place {
            Some(_) => gap.to_string(),
            None => format!("{}: {gap}", source.origin.label),
        };
        let remedy = gap.remedy.as_deref().unwrap_or("give charter the whole log");
        Self { problem, remedy: remedy.to_owned(), charter_lines: None }
    }
}

pub fn cost(run: &Run, prices: &PriceSettings, carbon: &CarbonSettings) -> Cost {
    let sources = &run.usage.sources;
    let mut unknown: Vec<_> = sources
        .iter()
        .flat_map(|source| source.gaps.iter().map(|gap| Unknown::gap(source, gap)))
        .chain(sources.is_empty().then(Unknown::no_source))
        .collect();
    let usage_known = unknown.is_empty();

    let usd_per_credit = prices.usd_per_credit();
    let (mut total, mut lines) = (Bill::default(), Vec::new());
    let mut unpriced = BTreeMap::new();
    for source in sources {
        let mut by_model: BTreeMap<&ModelName, Vec<&Batch>> = BTreeMap::new();
        for batch in &source.batches {
            by_model.entry(&batch.model).or_default().push(batch);
        }
        for (model, batches) in by_model {
            let bill = price::bill(&batches, source.billing, &run.tables, prices)
                .map_err(|why| unpriced.insert(why.problem.clone(), why))
                .ok();
            bill.iter().for_each(|bill| total.add(bill));
            let amounts = bill.as_ref().map(|bill| bill.amounts(usd_per_credit));
            lines.push(Line {
                source: source.origin.clone(),
                standing: source.standing,
                billing: source.billing,
                model: model.clone(),
                calls: sum_calls(batches.iter().map(|batch| batch.calls)),
                tokens: sum_tokens(batches.iter().map(|batch| batch.tokens)),
                credits: amounts.map(|amounts| amounts.credits),
                usd: amounts.map(|amounts| amounts.usd),
                rate: bill.and_then(|bill| bill.rate),
            });
        }
    }
    unknown.extend(unpriced.into_values());

    let carbon = usage_known
        .then(|| carbon::estimate(run, carbon))
        .and_then(|estimate| estimate.map_err(|why| unknown.push(why)).ok());
    let amounts = unknown.is_empty().then(|| total.amounts(usd_per_credit));
    let notes = sources.iter().flat_map(|source| {
        source.notes.iter().map(|note| format!("{}: {note}", source.origin.label))
    });
    Cost {
        calls: sum_calls(lines.iter().map(|line| line.calls)).filter(|_| usage_known),
        credits: amounts.map(|amounts| amounts.credits),
        usd: amounts.map(|amounts| amounts.usd),
        usd_per_credit,
        lines,
        unknown,
        provisional: sources.iter().any(|source| source.provisional),
        notes: notes.collect(),
        carbon,
        tables: run.tables.version.clone(),
    }
}
