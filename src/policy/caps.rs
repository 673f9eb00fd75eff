//! The `caps` and `on_failure` sections: limits on many runs together.

use std::fmt::{self, Display};

use chrono::{Datelike, Days, Months, NaiveDate};
use rust_decimal::Decimal;
use schemars::JsonSchema;
use serde::Deserialize;

use super::syntax::{or_default, stated};
use crate::base::figure::{short, with_cents};
use crate::base::quantity::{Count, Dollars, Grams, Number};
use crate::base::term;

#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(try_from = "WrittenCap")]
pub struct Cap {
    pub measure: Measure,
    #[schemars(skip)]
    pub limit: Decimal,
    pub per: Per,
    pub is_for_each_agent: bool,
}

/// A limit on all runs of a day, week or month. It states one of the four measures.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct WrittenCap {
    #[serde(default, deserialize_with = "stated")]
    credits: Option<Number>,
    #[serde(default, deserialize_with = "stated")]
    usd: Option<Dollars>,
    #[serde(default, deserialize_with = "stated")]
    carbon_g: Option<Grams>,
    /// Merges by the gate.
    #[serde(default, deserialize_with = "stated")]
    merges: Option<Count>,
    per: Per,
    /// `agent` gives every agent this much. Left out, they share it.
    #[serde(default, deserialize_with = "stated")]
    each: Option<Each>,
}

term! {
    Measure { Credits, Usd, CarbonG, Merges }
}

term! {
    /// In UTC. A week starts on Monday.
    Per { Day, Week, Month }
}

term! {
    Each { Agent }
}

/// What follows a merge that was reverted, broke the target's pipeline or failed its canary.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct OnFailure {
    /// Open a request that reverts it, for a person to merge.
    #[serde(deserialize_with = "or_default")]
    pub revert: bool,
    /// After this many in 30 days, the agent's requests go to a person until an owner resumes it.
    #[serde(deserialize_with = "at_least_one")]
    pub suspend_after: Option<Count>,
}

fn at_least_one<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Option<Count>, D::Error> {
    match Count::deserialize(from)? {
        count if count.whole() > 0 => Ok(Some(count)),
        _ => {
            Err(serde::de::Error::custom("expected 1 or more; leave the key out to suspend nobody"))
        }
    }
}

impl TryFrom<WrittenCap> for Cap {
    type Error = &'static str;

    fn try_from(cap: WrittenCap) -> Result<Self, Self::Error> {
        let limits = [
            (Measure::Credits, cap.credits.map(Number::exact)),
            (Measure::Usd, cap.usd.map(Dollars::exact)),
            (Measure::CarbonG, cap.carbon_g.map(Grams::exact)),
            (Measure::Merges, cap.merges.map(Count::exact)),
        ];
        let mut stated = limits.into_iter().filter_map(|(measure, limit)| Some((measure, limit?)));
        match (stated.next(), stated.next()) {
            (Some((measure, limit)), None) => {
                Ok(Self { measure, limit, per: cap.per, is_for_each_agent: cap.each.is_some() })
            }
            _ => {
                Err("expected exactly one of `credits`, `usd`, `carbon_g` and `merges` in each cap")
            }
        }
    }
}

/// Such as "$500 a month".
impl Display for Cap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let each = if self.is_for_each_agent { " for each agent" } else { "" };
        write!(f, "{} a {}{each}", self.measure.show_exactly(self.limit), self.per)
    }
}

impl Measure {
    pub fn show(self, amount: Decimal) -> String {
        self.show_exactly(short(amount))
    }

    pub fn show_exactly(self, amount: Decimal) -> String {
        let amount = amount.normalize();
        match self {
            Self::Credits => format!("{amount} credits"),
            Self::Usd => format!("${}", with_cents(amount)),
            Self::CarbonG => format!("{amount} gCO2e"),
            Self::Merges if amount == Decimal::ONE => "1 merge".to_owned(),
            Self::Merges => format!("{amount} merges"),
        }
    }
}

impl Per {
    /// The first day of the period that holds `day`.
    pub fn start(self, day: NaiveDate) -> NaiveDate {
        let days_in = match self {
            Self::Day => 0,
            Self::Week => day.weekday().num_days_from_monday(),
            Self::Month => day.day0(),
        };
        day.checked_sub_days(Days::new(days_in.into())).unwrap_or(day)
    }

    /// The first day of the next period.
    pub fn after(self, start: NaiveDate) -> NaiveDate {
        let next = match self {
            Self::Day => start.checked_add_days(Days::new(1)),
            Self::Week => start.checked_add_days(Days::new(7)),
            Self::Month => start.checked_add_months(Months::new(1)),
        };
        next.unwrap_or(start)
    }
}
