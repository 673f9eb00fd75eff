//! What is behind a receipt's figures: calls, tokens and rates; energy and grid.

use rust_decimal::Decimal;
use serde::Serialize;

use super::html::{at_least, credits, dollars};
use crate::base::figure::with_cents;
use crate::base::text::count;
use crate::judge::Spend;
use crate::ledger::Pricing;
use crate::render::cost::{rough, thousands};
use crate::spend::carbon::{Basis, Coefficient, Part};
use crate::spend::{
    self, Batch, Carbon, Cost, Line, Quote, Quoted, RateSource, Tokens, UsageSource,
};

/// In the order of [`Tokens::buckets`].
const BUCKETS: [&str; 5] = ["input", "cache-write", "one-hour cache-write", "cache-read", "output"];

#[derive(Serialize)]
pub struct Workings<'a> {
    lines: Vec<PricedLine<'a>>,
    /// Credits and dollars.
    total: [String; 2],
    usd_per_credit: Decimal,
    tables: &'a str,
    /// Why the figures are unknown or too low.
    cautions: Vec<&'a str>,
    notes: &'a [String],
    carbon: Option<CarbonWorkings<'a>>,
}

#[derive(Serialize)]
struct PricedLine<'a> {
    model: &'a str,
    source: &'a UsageSource,
    standing: &'static str,
    /// Each quantity, with its rate where it has one.
    uses: Vec<String>,
    priced: Option<String>,
    amounts: [String; 2],
}

#[derive(Serialize)]
struct CarbonWorkings<'a> {
    /// Each name and basis, then energy, grid, hardware and carbon.
    parts: Vec<(&'a str, String, [String; 4])>,
    total: String,
    range: [String; 2],
    coefficients: &'a [Coefficient],
}

impl<'a> Workings<'a> {
    pub fn new(cost: &'a Cost, pricing: Option<&Pricing>) -> Self {
        let mut quotes = pricing.and_then(|it| quotes(it, cost)).into_iter().flatten();
        let lines =
            cost.lines.iter().map(|it| PricedLine::new(it, &quotes.next().unwrap_or_default()));
        let gaps = cost.unknown.iter().chain(&cost.missing).map(|gap| gap.problem.as_str());
        let running = cost.provisional.then_some("a session was still running");
        let carbon = cost.carbon.as_ref().filter(|carbon| !carbon.parts.is_empty());
        Self {
            lines: lines.collect(),
            total: amounts(cost.known_part(), cost.at_least || cost.usd.is_none()),
            usd_per_credit: with_cents(cost.usd_per_credit),
            tables: &cost.tables,
            cautions: gaps.chain(running).collect(),
            notes: &cost.notes,
            carbon: carbon.map(|carbon| CarbonWorkings::new(carbon, cost.at_least)),
        }
    }
}

fn quotes<'a>(pricing: &'a Pricing, cost: &Cost) -> Option<Vec<Quoted<'a>>> {
    let Spend::Run(run) = &pricing.spend else { return None };
    // Most runs are at list price, and reading every charter would double the time.
    let is_listed = |line: &Line| line.rate.is_none_or(|rate| rate == RateSource::List);
    Some(match cost.lines.iter().all(is_listed) {
        true => spend::quotes(run, &Default::default(), cost),
        false => spend::quotes(run, &pricing.charter.load().ok()?.prices, cost),
    })
}

fn amounts((in_credits, in_usd): (Decimal, Decimal), is_floor: bool) -> [String; 2] {
    [at_least(in_credits, is_floor.into(), credits), at_least(in_usd, is_floor.into(), dollars)]
}

impl<'a> PricedLine<'a> {
    fn new(line: &'a Line, quotes: &Quoted<'_>) -> Self {
        let uses = match &quotes[..] {
            [] => unpriced(line.calls, line.tokens),
            _ => quotes.iter().flat_map(|(batch, quote)| priced(batch, *quote)).collect(),
        };
        let priced = line.rate.map(|rate| match (rate, &line.priced_as) {
            (RateSource::List, _) => "list price".to_owned(),
            (RateSource::Charter, _) => "the charter's rate".to_owned(),
            (RateSource::Fallback, _) => "the charter's fallback rate".to_owned(),
            (RateSource::Predecessor, Some(model)) => format!("the rate of `{model}`"),
            (RateSource::Predecessor, None) => "an earlier model's rate".to_owned(),
            (RateSource::Log, _) => "the cost that the log states".to_owned(),
        });
        let known = line.credits.zip(line.usd);
        Self {
            model: line.model.as_str(),
            source: &line.source,
            standing: line.standing.describe(),
            uses,
            priced,
            amounts: amounts(known.unwrap_or_default(), line.at_least || known.is_none()),
        }
    }
}

fn unpriced(calls: Option<u64>, tokens: Option<Tokens>) -> Vec<String> {
    let calls = calls.filter(|calls| *calls > 0).map(|calls| count(calls, "call"));
    calls.into_iter().chain(buckets(tokens).map(|(_, words)| words)).collect()
}

fn priced(batch: &Batch, quote: Quote) -> Vec<String> {
    let Batch { calls, tokens, .. } = *batch;
    match quote {
        Quote::CallsPerCredit(rate) => {
            let calls = count(calls.unwrap_or_default(), "call");
            let calls = format!("{calls} at {} a credit", rate.normalize());
            [calls].into_iter().chain(unpriced(None, tokens)).collect()
        }
        Quote::PerToken { usd_per_million, factor, usd_per_search } => {
            let price = |usd: Decimal| with_cents(usd.saturating_mul(factor));
            let buckets = buckets(tokens)
                .map(|(at, words)| format!("{words} at ${} a million", price(usd_per_million[at])));
            let searches = tokens.map(|it| it.web_searches).filter(|searches| *searches > 0);
            let fee = with_cents(usd_per_search);
            let searches =
                searches.map(|searches| format!("web searches: {searches} at ${fee} each"));
            unpriced(calls, None).into_iter().chain(buckets).chain(searches).collect()
        }
        Quote::Stated(_) => unpriced(calls, tokens),
    }
}

/// Those that are not empty, each with its place among the five.
fn buckets(tokens: Option<Tokens>) -> impl Iterator<Item = (usize, String)> {
    let named = tokens.unwrap_or_default().buckets().into_iter().zip(BUCKETS).enumerate();
    let used = named.filter(|(_, (tokens, _))| *tokens > 0);
    used.map(|(at, (tokens, kind))| (at, format!("{} {kind} tokens", thousands(tokens))))
}

impl<'a> CarbonWorkings<'a> {
    fn new(carbon: &'a Carbon, is_floor: bool) -> Self {
        let part = |part: &'a Part| {
            let basis = match part.basis {
                Basis::Calls(calls) => count(calls, "call"),
                Basis::OutputEquivalents(tokens) => {
                    format!("as much work as {} output tokens", thousands(tokens.round() as u64))
                }
                Basis::Jobs { count: jobs, seconds, .. } => {
                    format!("{}, {seconds:.0} seconds", count(jobs, "job"))
                }
            };
            let figures = [
                format!("{} Wh", rough(part.wh)),
                format!("{} g/kWh", part.g_per_kwh),
                format!("{} g", rough(part.embodied_g)),
                format!("{} g", rough(part.g())),
            ];
            (part.name.as_str(), basis, figures)
        };
        Self {
            parts: carbon.parts.iter().map(part).collect(),
            total: format!("{}{} g", if is_floor { "≥ " } else { "" }, rough(carbon.g)),
            range: [carbon.low_g, carbon.high_g].map(rough),
            coefficients: &carbon.coefficients,
        }
    }
}
