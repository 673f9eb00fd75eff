//! Finds the rate of a batch of calls, and adds up money exactly.

use std::collections::BTreeMap;

use rust_decimal::{Decimal, dec};
use serde::{Deserialize, Serialize};

use super::{Batch, Billing, Region, Speed, Unknown};
use crate::base::quantity::Number;
use crate::tables::{ModelName, Options, Predecessor, PriceSettings, Rate, Tables};

/// Above any budget, and small enough that a ledger of such amounts can still be summed.
const CEILING: Decimal = dec!(1_000_000_000_000_000);

/// Where a quotient that never ends is cut. Token prices need ten.
const PLACES: u32 = 12;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RateSource {
    List,
    Charter,
    Fallback,
    /// The rate of the dearest earlier model of the same line.
    Predecessor,
    /// The cost that the agent's log states.
    Log,
}

impl RateSource {
    pub fn is_estimate(self) -> bool {
        matches!(self, Self::Predecessor | Self::Log)
    }
}

/// Calls are summed per rate and divided last, so eleven calls at 1.1 are exactly 10 credits.
#[derive(Default)]
pub(super) struct Bill {
    calls_by_rate: BTreeMap<Decimal, Decimal>,
    flat_credits: Decimal,
    pub usd: Decimal,
    pub rate: Option<RateSource>,
}

#[derive(Clone, Copy)]
pub(super) struct Amounts {
    pub credits: Decimal,
    pub usd: Decimal,
}

impl Bill {
    pub fn flat(credits: Decimal) -> Self {
        Self { flat_credits: credits, rate: Some(RateSource::List), ..Self::default() }
    }

    pub fn stated(usd: Decimal) -> Self {
        Self { usd, rate: Some(RateSource::Log), ..Self::default() }
    }

    pub fn add(&mut self, other: &Self) {
        for (rate, calls) in &other.calls_by_rate {
            let sum = self.calls_by_rate.entry(*rate).or_default();
            *sum = sum.saturating_add(*calls);
        }
        self.flat_credits = self.flat_credits.saturating_add(other.flat_credits);
        self.usd = self.usd.saturating_add(other.usd);
        self.rate = self.rate.max(other.rate);
    }

    pub fn amounts(&self, usd_per_credit: Decimal) -> Amounts {
        let divide = |a: Decimal, b| a.checked_div(b).unwrap_or(CEILING);
        let credits = self.calls_by_rate.iter().map(|(rate, calls)| divide(*calls, *rate));
        let credits = credits.fold(self.flat_credits, Decimal::saturating_add);
        let tidy = |amount: Decimal| amount.min(CEILING).round_dp(PLACES).normalize();
        Amounts {
            credits: tidy(credits.saturating_add(divide(self.usd, usd_per_credit))),
            usd: tidy(credits.saturating_mul(usd_per_credit).saturating_add(self.usd)),
        }
    }
}

/// The rate at which a batch is billed.
#[derive(Debug, Clone, Copy)]
pub enum Quote {
    CallsPerCredit(Decimal),
    PerToken {
        /// In the order of [`super::Tokens::buckets`].
        usd_per_million: [Decimal; 5],
        /// For the speed and the region.
        factor: Decimal,
        usd_per_search: Decimal,
    },
    /// There is no rate, and the log states this many dollars.
    Stated(Decimal),
}

impl Quote {
    fn bill(self, batch: &Batch) -> Bill {
        match self {
            Self::CallsPerCredit(rate) => {
                let calls_by_rate = [(rate, batch.calls.unwrap_or_default().into())].into();
                Bill { calls_by_rate, ..Bill::default() }
            }
            Self::PerToken { usd_per_million, factor, usd_per_search } => {
                let tokens = batch.tokens.unwrap_or_default();
                let millions = tokens.buckets().map(|it| Decimal::from(it) * dec!(0.000_001));
                let usd = (millions.into_iter().zip(usd_per_million))
                    .map(|(millions, price)| millions.saturating_mul(price))
                    .fold(Decimal::ZERO, Decimal::saturating_add);
                let searches = usd_per_search.saturating_mul(tokens.web_searches.into());
                Bill { usd: usd.saturating_mul(factor).saturating_add(searches), ..Bill::default() }
            }
            Self::Stated(usd) => Bill::stated(usd),
        }
    }
}

/// The bill of one model's batches.
pub(super) fn bill(
    batches: &[&Batch],
    billing: Billing,
    tables: &Tables,
    prices: &PriceSettings,
) -> Result<Bill, Unknown> {
    let mut total = Bill::default();
    for batch in batches {
        let (source, quote) =
            quote(batch, billing, tables, prices).ok_or_else(|| unpriced(batch, billing))?;
        total.add(&Bill { rate: Some(source), ..quote.bill(batch) });
    }
    Ok(total)
}

pub(super) fn quote(
    batch: &Batch,
    billing: Billing,
    tables: &Tables,
    prices: &PriceSettings,
) -> Option<(RateSource, Quote)> {
    let row = tables.models.get(&batch.model);
    // A charter's rate is taken in whichever form it has. A list price is not: what a vendor
    // charges for tokens says nothing of what GitLab charges for calls.
    let other = if billing == Billing::Calls { Billing::Tokens } else { Billing::Calls };
    let (stated, fallback) = (prices.models.get(&batch.model), prices.fallback.as_ref());
    let choices = [
        (stated, billing, RateSource::Charter),
        (row.map(|row| &row.rate), billing, RateSource::List),
        (stated, other, RateSource::Charter),
        (fallback, billing, RateSource::Fallback),
        (fallback, other, RateSource::Fallback),
        (
            predecessor(&batch.model, billing, tables).map(|it| &it.rate),
            billing,
            RateSource::Predecessor,
        ),
    ];
    let quote = choices.into_iter().find_map(|(rate, billing, source)| match billing {
        Billing::Calls => Some((source, by_call(batch, rate?)?)),
        Billing::Tokens => Some((source, by_token(batch, rate?, source, tables)?)),
    });
    // A log that names no model can have no rate, but may state what each call cost.
    let stated = batch.stated_usd.filter(|_| batch.model == ModelName::unnamed());
    quote.or(stated.map(|usd| (RateSource::Log, Quote::Stated(usd))))
}

pub(super) fn predecessor<'a>(
    model: &ModelName,
    billing: Billing,
    tables: &'a Tables,
) -> Option<&'a Predecessor> {
    let row = tables.models.get(model)?;
    match billing {
        Billing::Calls => row.per_call_as.as_ref(),
        Billing::Tokens => row.per_token_as.as_ref(),
    }
}

fn by_call(batch: &Batch, rate: &Rate) -> Option<Quote> {
    // Tokens without calls have no price per call: they would come out as free.
    batch.calls.filter(|calls| *calls > 0 || batch.tokens.is_none())?;
    rate.per_call(batch.longest_prompt).map(Quote::CallsPerCredit)
}

fn by_token(batch: &Batch, rate: &Rate, source: RateSource, tables: &Tables) -> Option<Quote> {
    let (row, usual, none) =
        (tables.models.get(&batch.model), &tables.multipliers, Options::default());
    let options = row.map_or(&none, |row| &row.options);
    let speed = match batch.service.speed {
        Speed::Standard => None,
        Speed::Fast => Some(rate.fast.or(row.and_then(|row| row.rate.fast))?),
        Speed::Priority => Some(options.priority.unwrap_or(usual.priority)),
        Speed::Flex => Some(options.flex.unwrap_or(usual.flex)),
        Speed::Ultrafast => Some(options.ultrafast.or(rate.fast)?),
    };
    let region = match batch.service.region {
        _ if batch.service.us_only => Some(usual.us_only),
        // A charter states what the team pays, in whichever region it runs.
        _ if matches!(source, RateSource::Charter | RateSource::Fallback) => None,
        Region::Global => None,
        Region::Regional => Some(options.regional.unwrap_or(usual.regional)),
        Region::Government => Some(options.government.unwrap_or(usual.government)),
    };
    let factors = [speed, region].into_iter().flatten().map(Number::exact);
    Some(Quote::PerToken {
        usd_per_million: batch.tokens.and(rate.per_token(batch.longest_prompt))?.filled(),
        factor: factors.fold(Decimal::ONE, Decimal::saturating_mul),
        usd_per_search: options.web_search.unwrap_or(usual.web_search).exact(),
    })
}

fn unpriced(batch: &Batch, billing: Billing) -> Unknown {
    const PER_CALL: &str = "calls_per_credit: <calls>";
    const PER_TOKEN: &str = "usd_per_mtok: {input: <usd>, cache_read: <usd>, output: <usd>}";
    let model = &batch.model;
    let (problem, rate) = match billing {
        Billing::Calls => (format!("`{model}` has no credit rate"), PER_CALL.to_owned()),
        Billing::Tokens if batch.tokens.is_none() => {
            (format!("a call to `{model}` was logged without its tokens"), PER_CALL.to_owned())
        }
        Billing::Tokens if matches!(batch.service.speed, Speed::Fast | Speed::Ultrafast) => {
            (format!("`{model}` has no price in fast mode"), format!("{PER_TOKEN}, fast: <factor>"))
        }
        Billing::Tokens => (format!("`{model}` has no token price"), PER_TOKEN.to_owned()),
    };
    let (problem, remedy, lines) = if *model == ModelName::unnamed() {
        let problem = "the model of some calls is not named".to_owned();
        (problem, "state a fallback rate in the charter", format!("  fallback: {{{rate}}}"))
    } else {
        let remedy = "state its rate in the charter, or a `fallback` for every such model";
        (problem, remedy, format!("  models:\n    {model}: {{{rate}}}"))
    };
    Unknown { problem, remedy: remedy.into(), charter_lines: Some(format!("prices:\n{lines}")) }
}
