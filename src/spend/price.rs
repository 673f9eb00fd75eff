//! Finds the rate of a batch of calls, and adds up money exactly.

use std::collections::BTreeMap;

use rust_decimal::{Decimal, dec};
use serde::{Deserialize, Serialize};

use super::{Batch, Billing, Speed, Unknown};
use crate::tables::{ModelName, PriceSettings, Rate, Tables};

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
}

/// Calls are summed per rate and divided last, so eleven calls at 1.1 are exactly 10 credits.
#[derive(Default)]
pub(super) struct Bill {
    calls_by_rate: BTreeMap<Decimal, Decimal>,
    usd: Decimal,
    pub rate: Option<RateSource>,
}

#[derive(Clone, Copy)]
pub(super) struct Amounts {
    pub credits: Decimal,
    pub usd: Decimal,
}

impl Bill {
    pub fn add(&mut self, other: &Self) {
        for (rate, calls) in &other.calls_by_rate {
            let sum = self.calls_by_rate.entry(*rate).or_default();
            *sum = sum.saturating_add(*calls);
        }
        self.usd = self.usd.saturating_add(other.usd);
        self.rate = self.rate.max(other.rate);
    }

    pub fn amounts(&self, usd_per_credit: Decimal) -> Amounts {
        let divide = |a: Decimal, b| a.checked_div(b).unwrap_or(CEILING);
        let credits = self.calls_by_rate.iter().map(|(rate, calls)| divide(*calls, *rate));
        let credits = credits.fold(Decimal::ZERO, Decimal::saturating_add);
        let tidy = |amount: Decimal| amount.min(CEILING).round_dp(PLACES).normalize();
        Amounts {
            credits: tidy(credits.saturating_add(divide(self.usd, usd_per_credit))),
            usd: tidy(credits.saturating_mul(usd_per_credit).saturating_add(self.usd)),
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
        let listed = tables.models.get(&batch.model).map(|row| &row.rate);
        let charge = |rate: Option<&Rate>, billing| match billing {
            Billing::Calls => by_call(batch, rate?),
            Billing::Tokens => by_token(batch, rate?, listed, tables),
        };
        // A charter's rate is taken in whichever form it has. A list price is not: what a vendor
        // charges for tokens says nothing of what GitLab charges for calls.
        let other = if billing == Billing::Calls { Billing::Tokens } else { Billing::Calls };
        let (stated, fallback) = (prices.models.get(&batch.model), prices.fallback.as_ref());
        let choices = [
            (stated, billing, RateSource::Charter),
            (listed, billing, RateSource::List),
            (stated, other, RateSource::Charter),
            (fallback, billing, RateSource::Fallback),
            (fallback, other, RateSource::Fallback),
        ];
        let bill = choices.into_iter().find_map(|(rate, billing, source)| {
            Some(Bill { rate: Some(source), ..charge(rate, billing)? })
        });
        total.add(&bill.ok_or_else(|| unpriced(batch, billing))?);
    }
    Ok(total)
}

fn by_call(batch: &Batch, rate: &Rate) -> Option<Bill> {
    // Tokens without calls have no price per call: they would come out as free.
    let calls = batch.calls.filter(|calls| *calls > 0 || batch.tokens.is_none())?;
    let calls_by_rate = [(rate.per_call(batch.longest_prompt)?, calls.into())].into();
    Some(Bill { calls_by_rate, ..Bill::default() })
}

fn by_token(batch: &Batch, rate: &Rate, listed: Option<&Rate>, tables: &Tables) -> Option<Bill> {
    let multipliers = &tables.multipliers;
    let speed = match batch.service.speed {
        Speed::Standard => Decimal::ONE,
        Speed::Fast => rate.fast.or(listed.and_then(|listed| listed.fast))?.exact(),
        Speed::Priority => multipliers.priority.exact(),
        Speed::Flex => multipliers.flex.exact(),
    };
    let region = if batch.service.us_only { multipliers.us_only.exact() } else { Decimal::ONE };
    let prices = rate.per_token(batch.longest_prompt)?.filled();
    let usd = (batch.tokens?.buckets().into_iter().zip(prices))
        .map(|(tokens, price)| (Decimal::from(tokens) * dec!(0.000_001)).saturating_mul(price))
        .fold(Decimal::ZERO, Decimal::saturating_add);
    Some(Bill { usd: usd.saturating_mul(speed).saturating_mul(region), ..Bill::default() })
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
        Billing::Tokens if batch.service.speed == Speed::Fast => {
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
