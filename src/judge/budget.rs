//! Each budget as used against its limit.

use std::fmt;

use rust_decimal::Decimal;
use rust_decimal::prelude::FromPrimitive;
use serde::{Deserialize, Serialize};

use crate::base::{Rule, term};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Budget {
    /// Its key under `budgets` in the charter. Further rows of one budget add their scope to it.
    pub name: String,
    pub rule: Rule,
    pub used: Option<Decimal>,
    pub limit: Option<Decimal>,
    /// The charter line that set the limit, unless it is the default.
    pub line: Option<u64>,
    /// The parent that has that line, unless the charter itself has it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    pub state: BudgetState,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scope: Option<Scope>,
}

/// The files that a limit is for, where an area of the change has a limit of its own.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    /// By the area's name.
    Area(String),
    Elsewhere,
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Area(name) => write!(f, "for `{name}`"),
            Self::Elsewhere => f.write_str("for the other files"),
        }
    }
}

term! {
    BudgetState {
        Within,
        Over,
        /// There is a limit, and no figure to hold against it.
        Unknown,
        /// Reported, with no limit.
        Unlimited,
        /// Left to the gate.
        Deferred,
        /// A person's change has no budget.
        NotApplied,
    }
}

impl Budget {
    /// Negative when the budget is overdrawn.
    pub fn headroom(&self) -> Option<Decimal> {
        self.limit?.checked_sub(self.used?)
    }

    pub fn is_spend(&self) -> bool {
        self.rule.is_about_spend()
    }
}

/// Carbon is judged as it is shown. A figure too large to hold is over any limit.
pub fn hundredths(grams: f64) -> Decimal {
    Decimal::from_f64(grams).map_or(Decimal::MAX, |grams| grams.round_dp(2).normalize())
}
