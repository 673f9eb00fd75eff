//! Looks a model up in the embedded credit and token tables.

use chrono::NaiveDate;
use rust_decimal::Decimal;
use serde::Deserialize;

use super::embedded::{names, rows_of};
use super::model_line::predecessors;
use super::prices::LongPrompt;
use super::{ModelName, Options, Rate, TokenPrices};
use crate::base::quantity::{Count, Number};

const CREDITS: &str = include_str!("data/credit-rates.csv");
const FLOWS: &str = include_str!("data/flow-rates.csv");
const TOKENS: &str = include_str!("data/token-prices.csv");

#[derive(Deserialize)]
struct CreditRow {
    _model: String,
    from: Option<NaiveDate>,
    calls_per_credit: Number,
    prompt_over: Option<Count>,
    long_calls_per_credit: Option<Number>,
}

#[derive(Deserialize)]
struct TokenRow {
    _model: String,
    prompt_over: Option<Count>,
    prices: TokenPrices,
    fast: Option<Number>,
    options: Options,
}

/// Empty for a model that neither table has.
pub(super) fn of(model: &ModelName, date: NaiveDate) -> Rate {
    let mut rate = Rate::default();
    let long = |over| LongPrompt { over, calls_per_credit: None, usd_per_mtok: None };
    let mut credits = rows_of::<CreditRow>(CREDITS, model.as_str()).into_iter();
    if let Some(row) = credits.rfind(|row| row.from.is_none_or(|from| from <= date)) {
        rate.calls_per_credit = Some(row.calls_per_credit);
        rate.long_prompt = row
            .prompt_over
            .map(|over| LongPrompt { calls_per_credit: row.long_calls_per_credit, ..long(over) });
    }
    for row in rows_of::<TokenRow>(TOKENS, model.as_str()) {
        match row.prompt_over {
            Some(over) => {
                rate.long_prompt.get_or_insert(long(over)).usd_per_mtok = Some(row.prices)
            }
            None => (rate.usd_per_mtok, rate.fast) = (Some(row.prices), row.fast),
        }
    }
    rate
}

pub(super) fn options(model: &ModelName) -> Options {
    let first = rows_of::<TokenRow>(TOKENS, model.as_str()).into_iter().next();
    first.map(|row| row.options).unwrap_or_default()
}

/// `None` unless `model` is newer than all of its line that have a price per call.
pub(super) fn dearest_per_call(model: &ModelName, date: NaiveDate) -> Option<(ModelName, Rate)> {
    earlier(model, CREDITS, date).max_by_key(|(_, rate)| rate.per_call(0).map(|calls| -calls))
}

/// `None` unless `model` is newer than all of its line that have a price per token.
pub(super) fn dearest_per_token(model: &ModelName, date: NaiveDate) -> Option<(ModelName, Rate)> {
    let dearness = |prices: &TokenPrices| {
        let [input, .., cache_read, output] = prices.filled();
        (output, input, cache_read)
    };
    earlier(model, TOKENS, date).max_by_key(|(_, rate)| rate.per_token(0).map(dearness))
}

fn earlier(
    model: &ModelName,
    table: &'static str,
    date: NaiveDate,
) -> impl Iterator<Item = (ModelName, Rate)> {
    let models = predecessors(model.as_str(), names(table)).into_iter().map(ModelName::from);
    models.map(move |model| (model.clone(), of(&model, date)))
}

pub fn models_priced_per_call() -> Vec<&'static str> {
    names(CREDITS).collect()
}

pub fn models_priced_per_token() -> Vec<&'static str> {
    names(TOKENS).collect()
}

/// What one run of a flow costs, if GitLab does not charge for its calls.
pub fn flat_credits(flow: &str) -> Option<Decimal> {
    rows_of::<(String, Number)>(FLOWS, flow).pop().map(|(_, credits)| credits.exact())
}

#[cfg(test)]
mod tests {
    use rust_decimal::dec;

    use super::*;
    use crate::tables::embedded::every_row;

    fn on(model: &str, date: &str) -> Rate {
        of(&model.into(), date.parse().unwrap())
    }

    #[test]
    fn every_row_can_be_found() {
        for name in every_row::<CreditRow>(CREDITS) {
            assert!(on(name, "2026-01-01").calls_per_credit.is_some(), "{name}");
        }
        for name in every_row::<TokenRow>(TOKENS) {
            let rate = on(name, "2026-01-01");
            assert!(rate.usd_per_mtok.is_some(), "{name}");
            // One threshold serves both tables.
            for row in rows_of::<TokenRow>(TOKENS, name).iter().skip(1) {
                assert_eq!(row.prompt_over, rate.long_prompt.as_ref().map(|long| long.over));
            }
        }
    }

    #[test]
    fn a_dated_rate_starts_on_its_day() {
        assert_eq!(on("gemini-3.8-flash", "2026-12-31").per_call(0), Some(dec!(6.7)));
        assert_eq!(on("gemini-3.8-flash", "2027-01-01").per_call(0), Some(dec!(3.3)));
    }

    #[test]
    fn a_prefix_is_no_match() {
        assert_eq!(on("gpt-5.5-max", "2027-01-01"), Rate::default());
    }
}
