//! The six `budget-` rules.

use rust_decimal::Decimal;

use crate::base::Rule;
use crate::base::figure::{short_beside, with_cents};
use crate::judge::case::Case;
use crate::judge::{Breach, Budget, BudgetState, Scope};
use crate::spend::Cost;

pub fn check(case: &Case<'_>) -> Vec<Breach> {
    let is_partial = |cost: &Cost| cost.at_least || !cost.unknown.is_empty();
    let bound = if case.cost.as_ref().is_some_and(is_partial) { "at least " } else { "" };
    let is_estimate = case.cost.as_ref().is_some_and(Cost::has_estimated_price);
    let basis = if is_estimate { " at an estimated price" } else { "" };
    (case.budgets.iter())
        .filter_map(|budget| {
            let (exact, limit) = (overdrawn(case, budget)?, budget.limit?);
            let show = |amount: Decimal| match budget.rule {
                Rule::BudgetUsd => format!("${}", with_cents(amount)),
                _ => amount.to_string(),
            };
            let used = show(short_beside(exact, Some(limit)));
            let (what, remedy) = match budget.rule {
                Rule::BudgetCredits => (format!("the run cost {bound}{used} credits{basis}"), "have an owner review it; give the agent smaller tasks"),
                Rule::BudgetUsd => (format!("the run cost {bound}{used}{basis}"), "have an owner review it; give the agent smaller tasks"),
                Rule::BudgetCarbon => (format!("the run emitted {bound}{used} gCO2e"), "have an owner review it; use fewer calls, a smaller model or less CI"),
                Rule::BudgetRisk => (format!("the risk score is {used}"), "shrink the largest part of the score, or have a person review the change"),
                Rule::BudgetFiles => (format!("{used} files changed"), "split the change, or have a person review it"),
                _ => (format!("{used} lines changed"), "split the change, or have a person review it; list generated files under `paths.uncounted`"),
            };
            let scope = budget.scope.as_ref().map(|it| format!(" {it}")).unwrap_or_default();
            let message = format!("{what}, over the limit of {}{scope}", show(limit));
            let breach = (Breach::new(budget.rule, message, remedy).value(exact).limit(limit))
                .set_by(budget.line.and_then(|line| case.charter_line(line)));
            Some(match &budget.scope {
                Some(Scope::Area(name)) => Breach { area: Some(name.clone()), ..breach.cause(name) },
                Some(Scope::Elsewhere) | None => breach,
            })
        })
        .collect()
}

/// What was used, if that is over the limit. A session that still runs must be stopped as soon as
/// the part of its spend that is known is over.
fn overdrawn(case: &Case<'_>, budget: &Budget) -> Option<Decimal> {
    let known = || case.cost.as_ref().filter(|cost| cost.provisional).map(Cost::known_part);
    let used = match (budget.state, budget.rule) {
        (BudgetState::Over, _) => return budget.used,
        (BudgetState::Unknown, Rule::BudgetCredits) => known()?.0,
        (BudgetState::Unknown, Rule::BudgetUsd) => known()?.1,
        _ => return None,
    };
    (used > budget.limit?).then_some(used)
}
