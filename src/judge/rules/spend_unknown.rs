//! `spend-unknown`

use crate::base::Rule;
use crate::judge::case::Case;
use crate::judge::{Breach, BudgetState};

pub fn check(case: &Case<'_>) -> Vec<Breach> {
    let limited = |state: BudgetState| {
        matches!(state, BudgetState::Unknown | BudgetState::Within | BudgetState::Over)
    };
    let budget = case.budgets.iter().find(|budget| budget.is_spend() && limited(budget.state));
    let (Some(budget), Some(cost)) = (budget, &case.cost) else { return Vec::new() };
    (cost.unknown.iter())
        .map(|unknown| {
            let remedy = match &unknown.charter_lines {
                Some(lines) => format!("{}:\n{lines}", unknown.remedy),
                None => unknown.remedy.clone(),
            };
            Breach::new(Rule::SpendUnknown, &unknown.problem, remedy)
                .set_by(budget.line.and_then(|line| case.charter_line(line)))
        })
        .collect()
}
