//! The figures of one run or of many, and how they add up.

use rust_decimal::Decimal;
use rust_decimal::prelude::FromPrimitive;
use serde::Serialize;

use super::Merges;
use crate::spend::{Line, Standing};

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

impl Sums {
    /// Adds other runs.
    pub fn add(&mut self, other: &Self) {
        self.join(other, u64::saturating_add);
        self.merges.add(&other.merges);
    }

    /// Adds another part of the same run.
    pub(super) fn add_part(&mut self, other: &Self) {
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
    pub(super) fn of(line: &Line, figure: Option<Decimal>) -> Self {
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

pub(super) fn plus(a: Decimal, b: Decimal) -> Decimal {
    a.saturating_add(b).normalize()
}

pub(super) fn hundredths(grams: f64) -> Decimal {
    Decimal::from_f64(grams).unwrap_or(Decimal::MAX).round_dp(2)
}
