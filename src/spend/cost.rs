//! From a run's usage to its cost. [`cost`] reads no embedded table and no clock.

use std::collections::BTreeMap;

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

use super::carbon::{self, Carbon};
use super::price::{self, Bill, Quote, RateSource};
use super::tokens::is_default;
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
    /// The parts that the logs lack. With any, the figures cannot prove that a budget was kept.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub missing: Vec<Unknown>,
    /// The figures are lower bounds. `missing`, `provisional` or a note says why.
    #[serde(default, skip_serializing_if = "is_default")]
    pub at_least: bool,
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
    /// The model whose rate was taken, where `rate` is that of a predecessor.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub priced_as: Option<ModelName>,
    /// Its source may have used more than it shows.
    #[serde(default, skip_serializing_if = "is_default")]
    pub at_least: bool,
}

impl Cost {
    /// The credits and the dollars of the lines that have a price, whatever else is unknown.
    pub fn known_part(&self) -> (Decimal, Decimal) {
        let sum = |figure: fn(&Line) -> Option<Decimal>| {
            self.lines.iter().filter_map(figure).fold(Decimal::ZERO, Decimal::saturating_add)
        };
        (sum(|line| line.credits), sum(|line| line.usd))
    }

    /// Whether a model's price is an estimate, for want of a listed one.
    pub fn has_estimated_price(&self) -> bool {
        self.lines.iter().any(|line| line.rate.is_some_and(RateSource::is_estimate))
    }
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

/// One model's batches in one source, and their bill unless they have no price.
struct Item<'a> {
    source: &'a Source,
    model: ModelName,
    batches: Vec<&'a Batch>,
    bill: Result<Bill, Unknown>,
}

fn items<'a>(source: &'a Source, run: &Run, prices: &PriceSettings) -> Vec<Item<'a>> {
    let mut by_model: BTreeMap<ModelName, Vec<&Batch>> = BTreeMap::new();
    for batch in &source.batches {
        by_model.entry(batch.model.clone()).or_default().push(batch);
    }
    if source.flat_credits.is_some() && by_model.is_empty() {
        by_model.insert(ModelName::unnamed(), Vec::new());
    }
    let item = |(index, (model, batches)): (usize, (ModelName, Vec<&'a Batch>))| {
        let bill = match source.flat_credits {
            Some(credits) => Ok(Bill::flat(if index == 0 { credits } else { Decimal::ZERO })),
            None => price::bill(&batches, source.billing, &run.tables, prices),
        };
        Item { source, model, batches, bill }
    };
    by_model.into_iter().enumerate().map(item).collect()
}

/// A predecessor's rate is only a guess, so it gives way to a higher cost that the logs state. One
/// log may state the cost of calls that another lists, so the comparison spans all sources.
fn raise_to_stated(items: &mut [Item<'_>]) {
    let mut shortfalls: BTreeMap<ModelName, (usize, Decimal)> = BTreeMap::new();
    for (index, Item { source, model, batches, bill }) in items.iter().enumerate() {
        if let Ok(bill) = bill
            && (source.billing, bill.rate) == (Billing::Tokens, Some(RateSource::Predecessor))
        {
            let stated = batches.iter().filter_map(|batch| batch.stated_usd);
            let stated = stated.fold(Decimal::ZERO, Decimal::saturating_add);
            let (_, shortfall) = shortfalls.entry(model.clone()).or_insert((index, Decimal::ZERO));
            *shortfall = shortfall.saturating_add(stated).saturating_sub(bill.usd);
        }
    }
    for (index, shortfall) in shortfalls.into_values().filter(|(_, usd)| *usd > Decimal::ZERO) {
        items[index].bill.iter_mut().for_each(|bill| bill.add(&Bill::stated(shortfall)));
    }
}

impl Item<'_> {
    fn line(&self, run: &Run, usd_per_credit: Decimal) -> Line {
        let Self { source, model, batches, bill } = self;
        let amounts = bill.as_ref().ok().map(|bill| bill.amounts(usd_per_credit));
        let rate = bill.as_ref().ok().and_then(|bill| bill.rate);
        let predecessor = price::predecessor(model, source.billing, &run.tables)
            .filter(|_| rate == Some(RateSource::Predecessor));
        let is_estimate = rate.is_some_and(RateSource::is_estimate);
        Line {
            source: source.origin.clone(),
            standing: if is_estimate { Standing::Estimated } else { source.standing },
            billing: source.billing,
            model: model.clone(),
            calls: sum_calls(batches.iter().map(|batch| batch.calls)),
            tokens: sum_tokens(batches.iter().map(|batch| batch.tokens)),
            credits: amounts.map(|amounts| amounts.credits),
            usd: amounts.map(|amounts| amounts.usd),
            rate,
            priced_as: predecessor.map(|it| it.model.clone()),
            at_least: source.is_lower_bound(),
        }
    }
}

/// The batches of one line, each with its rate.
pub type Quoted<'a> = Vec<(&'a Batch, Quote)>;

/// The rates behind each of a stored cost's lines. A line has none unless they give its very figure,
/// which they do not for a flat price, or where another release priced it otherwise.
pub fn quotes<'a>(run: &'a Run, prices: &PriceSettings, cost: &Cost) -> Vec<Quoted<'a>> {
    let mut items = run.usage.sources.iter().flat_map(|source| items(source, run, prices));
    let quoted = |line: &Line| {
        let item = items.next().filter(|item| item.source.flat_credits.is_none())?;
        let again = item.line(run, cost.usd_per_credit);
        let quote = |batch: &&'a Batch| {
            Some((*batch, price::quote(batch, item.source.billing, &run.tables, prices)?.1))
        };
        let is_same = (&again.model, again.usd) == (&line.model, line.usd);
        item.batches.iter().map(quote).collect::<Option<_>>().filter(|_| is_same)
    };
    cost.lines.iter().map(quoted).map(Option::unwrap_or_default).collect()
}

pub fn cost(run: &Run, prices: &PriceSettings, carbon: &CarbonSettings) -> Cost {
    let sources = &run.usage.sources;
    let explain = |faults: fn(&Source) -> &[Error]| -> Vec<Unknown> {
        let of = |source| faults(source).iter().map(move |why| Unknown::gap(source, why));
        sources.iter().flat_map(of).collect()
    };
    let (mut unknown, mut missing) = (explain(|it| &it.gaps), explain(|it| &it.missing));
    unknown.extend(sources.is_empty().then(Unknown::no_source));
    let mut items: Vec<_> = sources.iter().flat_map(|source| items(source, run, prices)).collect();
    // "At least nothing" is no figure.
    if items.is_empty() {
        unknown.append(&mut missing);
    }
    let usage_known = unknown.is_empty();

    raise_to_stated(&mut items);
    let usd_per_credit = prices.usd_per_credit();
    let lines: Vec<_> = items.iter().map(|item| item.line(run, usd_per_credit)).collect();
    let (mut total, mut unpriced) = (Bill::default(), BTreeMap::new());
    for item in items {
        match item.bill {
            Ok(bill) => total.add(&bill),
            Err(why) => drop(unpriced.insert(why.problem.clone(), why)),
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
        missing,
        at_least: sources.iter().any(Source::is_lower_bound),
        provisional: sources.iter().any(|source| source.provisional),
        notes: notes.collect(),
        carbon,
        tables: run.tables.version.clone(),
    }
}
