//! Each budget as used against its limit.

use rust_decimal::Decimal;
use rust_decimal::prelude::FromPrimitive;
use serde::{Deserialize, Serialize};

use super::Actor;
use super::case::Case;
use crate::base::{Rule, term};
use crate::policy::Ceiling;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Budget {
    /// Its key under `budgets` in the charter.
    pub name: String,
    pub rule: Rule,
    pub used: Option<Decimal>,
    pub limit: Option<Decimal>,
    /// The charter line that set the limit, unless it is the default.
    pub line: Option<u64>,
    pub state: BudgetState,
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

pub(super) fn all(case: &Case<'_>) -> Vec<Budget> {
    let cost = case.cost.as_ref();
    let grams =
        cost.and_then(|cost| cost.carbon.as_ref()).map(|carbon| hundredths(carbon.gated_g()));
    [
        ("credits", Rule::BudgetCredits, cost.and_then(|cost| cost.credits)),
        ("usd", Rule::BudgetUsd, cost.and_then(|cost| cost.usd)),
        ("carbon_g", Rule::BudgetCarbon, grams),
        ("risk", Rule::BudgetRisk, Some(case.risk.score.into())),
        ("files", Rule::BudgetFiles, Some(case.size.files.into())),
        (
            "lines",
            Rule::BudgetLines,
            Some(case.size.added.saturating_add(case.size.deleted).into()),
        ),
    ]
    .into_iter()
    .map(|(name, rule, used)| {
        let ceiling = ceiling(case, rule);
        let state = match (used, ceiling) {
            _ if case.actor == Actor::Human => BudgetState::NotApplied,
            _ if rule.is_about_spend() && cost.is_none() => BudgetState::Deferred,
            (_, None) => BudgetState::Unlimited,
            (None, Some(_)) => BudgetState::Unknown,
            (Some(used), Some(ceiling)) if used > ceiling.limit => BudgetState::Over,
            (Some(_), Some(_)) => BudgetState::Within,
        };
        let (limit, line) =
            (ceiling.map(|ceiling| ceiling.limit), ceiling.and_then(|ceiling| ceiling.line));
        Budget { name: name.to_owned(), rule, used, limit, line, state }
    })
    .collect()
}

/// Carbon is judged as it is shown. A figure too large to hold is over any limit.
pub(super) fn hundredths(grams: f64) -> Decimal {
    Decimal::from_f64(grams).map_or(Decimal::MAX, |grams| grams.round_dp(2).normalize())
}

/// Where several agents worked on a change the tightest limit holds, so that what one is allowed
/// loosens nothing for another.
fn ceiling(case: &Case<'_>, rule: Rule) -> Option<Ceiling> {
    let general = case.charter.budgets.ceiling(rule);
    if case.agents.is_empty() {
        return general;
    }
    case.agents
        .iter()
        .filter_map(|agent| agent.budgets.stated(rule).or(general))
        .min_by_key(|ceiling| ceiling.limit)
}
