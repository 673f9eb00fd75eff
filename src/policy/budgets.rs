//! The `budgets` section.

use rust_decimal::Decimal;
use schemars::JsonSchema;
use serde::Deserialize;

use super::At;
use super::syntax::stated;
use crate::base::Rule;
use crate::base::quantity::{Count, Dollars, Grams, Number, Points, Quantity};

/// Limits for one run: all the work on one merge request. A value equal to its limit passes.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Budgets {
    /// GitLab Credits. Left out, they are reported but not limited.
    #[serde(deserialize_with = "stated")]
    pub credits: Option<At<Number>>,
    /// US dollars at list price. Left out, they are reported but not limited.
    #[serde(deserialize_with = "stated")]
    pub usd: Option<At<Dollars>>,
    /// Grams of CO2 equivalent. Left out, they are reported but not limited.
    #[serde(deserialize_with = "stated")]
    pub carbon_g: Option<At<Grams>>,
    /// The risk score, from 0 to 100. 40 by default.
    #[serde(deserialize_with = "stated")]
    pub risk: Option<At<Points>>,
    /// Changed files. 12 by default.
    #[serde(deserialize_with = "stated")]
    pub files: Option<At<Count>>,
    /// Lines added plus lines deleted. 400 by default.
    #[serde(deserialize_with = "stated")]
    pub lines: Option<At<Count>>,
}

/// A budget's limit, and the line that set it unless it is the default.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Ceiling {
    pub limit: Decimal,
    pub line: Option<u64>,
}

impl Budgets {
    /// The limit that this section states for a budget rule.
    pub fn stated(&self, rule: Rule) -> Option<Ceiling> {
        fn ceiling<U>(at: Option<At<Quantity<U>>>) -> Option<Ceiling> {
            at.map(|at| Ceiling { limit: at.value.exact(), line: Some(at.line) })
        }
        match rule {
            Rule::BudgetCredits => ceiling(self.credits),
            Rule::BudgetUsd => ceiling(self.usd),
            Rule::BudgetCarbon => ceiling(self.carbon_g),
            Rule::BudgetRisk => ceiling(self.risk),
            Rule::BudgetFiles => ceiling(self.files),
            Rule::BudgetLines => ceiling(self.lines),
            _ => None,
        }
    }

    /// The stated limit, else the default if the budget has one.
    pub fn ceiling(&self, rule: Rule) -> Option<Ceiling> {
        let default = match rule {
            Rule::BudgetRisk => Some(40),
            Rule::BudgetFiles => Some(12),
            Rule::BudgetLines => Some(400),
            _ => None,
        };
        self.stated(rule).or(default.map(|limit: u32| Ceiling { limit: limit.into(), line: None }))
    }
}
