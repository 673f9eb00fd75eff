//! The six `budget-` rules.

use crate::base::Rule;
use crate::judge::case::Case;
use crate::judge::{Breach, BudgetState};

pub fn check(case: &Case<'_>) -> Vec<Breach> {
    (case.budgets.iter())
        .filter(|budget| budget.state == BudgetState::Over)
        .filter_map(|budget| {
            let (used, limit) = (budget.used?, budget.limit?);
            let (what, remedy) = match budget.rule {
                Rule::BudgetCredits => (format!("the run cost {used} credits"), "have an owner review it; give the agent smaller tasks"),
                Rule::BudgetUsd => (format!("the run cost ${used}"), "have an owner review it; give the agent smaller tasks"),
                Rule::BudgetCarbon => (format!("the run emitted {used} gCO2e"), "have an owner review it; use fewer calls, a smaller model or less CI"),
                Rule::BudgetRisk => (format!("the risk score is {used}"), "shrink the largest part of the score, or have a person review the change"),
                Rule::BudgetFiles => (format!("{used} files changed"), "split the change, or have a person review it"),
                _ => (format!("{used} lines changed"), "split the change, or have a person review it; list generated files under `paths.uncounted`"),
            };
            Some(
                Breach::new(budget.rule, format_args!("{what}, over the limit of {limit}"), remedy)
                    .value(used)
                    .limit(limit)
                    .set_by(budget.line.and_then(|line| case.charter_line(line))),
            )
        })
        .collect()
}
