//! `spend-unknown`

use crate::base::Rule;
use crate::base::figure::{short, with_cents};
use crate::judge::case::Case;
use crate::judge::inputs::unreadable_logs;
use crate::judge::{Breach, BudgetState};
use crate::policy::Measure;
use crate::spend::Unknown;

pub fn check(case: &Case<'_>) -> Vec<Breach> {
    let Some(cost) = &case.cost else { return Vec::new() };
    let limited = |state: BudgetState| {
        matches!(state, BudgetState::Unknown | BudgetState::Within | BudgetState::Over)
    };
    let budget = case.budgets.iter().find(|budget| budget.is_spend() && limited(budget.state));
    let cap = case.charter.caps.iter().find(|cap| cap.measure != Measure::Merges);
    let unreadable: Vec<String> = unreadable_logs(case.facts).map(ToString::to_string).collect();
    // No budget is held against a figure that is unknown. So an acceptance of the gap must lapse
    // when the part that is known grows.
    let known: Vec<_> = cost
        .lines
        .iter()
        .map(|line| (line.model.as_str(), line.calls, line.tokens.map(|it| it.total())))
        .collect();
    // A lower bound settles the matter only when it is over a budget already.
    let is_over = case.budgets.iter().any(|it| it.is_spend() && it.state == BudgetState::Over);
    let lower_bounds = cost.missing.iter().filter(|_| !is_over).map(|missing| Unknown {
        problem: match cost.usd {
            Some(usd) => {
                let usd = with_cents(short(usd));
                format!("the run cost at least ${usd}, and maybe more: {}", missing.problem)
            }
            None => missing.problem.clone(),
        },
        ..missing.clone()
    });
    (cost.unknown.iter().cloned().chain(lower_bounds))
        .filter(|unknown| {
            budget.is_some() || cap.is_some() || unreadable.contains(&unknown.problem)
        })
        .map(|unknown| {
            let remedy = match &unknown.charter_lines {
                Some(lines) => format!("{}:\n{lines}", unknown.remedy),
                None => unknown.remedy.clone(),
            };
            Breach::new(Rule::SpendUnknown, &unknown.problem, remedy)
                .cause(format_args!("{} {known:?}", unknown.problem))
                .set_by(
                    budget
                        .and_then(|it| it.line)
                        .or(cap.map(|it| it.line))
                        .and_then(|it| case.charter_line(it)),
                )
        })
        .collect()
}
