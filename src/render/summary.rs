//! A verdict in words, shared by the terminal and by notes. Nothing here is escaped yet.

use rust_decimal::Decimal;
use serde::Serialize;

use super::cost::rough;
use crate::base::Rule;
use crate::base::figure::{short_beside, with_cents};
use crate::base::text::count;
use crate::evidence::Finding;
use crate::judge::{Breach, Budget, BudgetState, CharterLine, Outcome, Verdict};
use crate::policy::FILE_NAME;

#[derive(Debug, Serialize)]
pub struct BudgetRow {
    pub name: &'static str,
    pub used: String,
    pub limit: Option<String>,
    pub state: BudgetState,
    /// What the figure is made of, or why there is none.
    pub detail: String,
}

/// Breaches that differ only in place and message.
#[derive(Debug, Serialize)]
pub struct BreachGroup<'a> {
    pub rule: Rule,
    pub set_by: Option<CharterLine>,
    /// It may hold several lines: after the first come lines to add to the charter.
    pub remedy: &'a str,
    pub items: Vec<BreachItem<'a>>,
}

#[derive(Debug, Serialize)]
pub struct BreachItem<'a> {
    pub place: Option<String>,
    pub message: &'a str,
}

pub(super) fn breach_count(verdict: &Verdict) -> String {
    match verdict.breaches.len() {
        1 => "1 breach".to_owned(),
        n => format!("{n} breaches"),
    }
}

pub fn headline(verdict: &Verdict) -> String {
    let breaches = breach_count(verdict);
    match (verdict.outcome, &verdict.accepted) {
        (Outcome::Pass, _) => "inside the charter".to_owned(),
        (_, Some(_)) => {
            let names = Vec::from_iter(verdict.acceptances().map(|said| said.by.as_str()));
            format!("{breaches}, accepted by {}", names.join(" and "))
        }
        _ => format!("{breaches} for a person to look at"),
    }
}

/// For a change that may be a colleague's, and is held to the limits of agents.
pub fn advice_on_humans(verdict: &Verdict) -> Option<String> {
    let email = verdict.missing_from_humans.as_ref()?;
    (verdict.outcome == Outcome::Escalate).then(|| {
        format!(
            "`{email}` is not under `humans`, so the limits for agents apply. If this is a person, an owner can add the address to `humans` in `{FILE_NAME}`."
        )
    })
}

pub(super) fn budget_name(budget: &Budget) -> &'static str {
    match budget.rule {
        Rule::BudgetCredits => "credits",
        Rule::BudgetUsd => "dollars",
        Rule::BudgetCarbon => "gCO2e",
        Rule::BudgetRisk => "risk",
        Rule::BudgetFiles => "files",
        _ => "lines",
    }
}

pub(super) fn amount(budget: &Budget, amount: Decimal) -> String {
    let amount = if budget.rule == Rule::BudgetUsd { with_cents(amount) } else { amount };
    amount.to_string()
}

pub fn budget_rows(verdict: &Verdict) -> Vec<BudgetRow> {
    let lacks_a_part = verdict.cost.as_ref().is_some_and(|cost| !cost.missing.is_empty());
    let row = |budget: &Budget| BudgetRow {
        name: budget_name(budget),
        used: match (
            budget.used.map(|it| amount(budget, short_beside(it, budget.limit))),
            budget.state,
        ) {
            (Some(used), _) if budget.is_spend() && verdict.spend.at_least => {
                format!("at least {used}")
            }
            (Some(used), _) => used,
            (None, BudgetState::Deferred) => "deferred".to_owned(),
            (None, _) => "unknown".to_owned(),
        },
        limit: budget.limit.map(|limit| amount(budget, limit)),
        state: match budget.state {
            BudgetState::Within if budget.is_spend() && lacks_a_part => BudgetState::Unknown,
            state => state,
        },
        detail: match &budget.scope {
            Some(scope) if budget.rule == Rule::BudgetRisk => {
                format!("the limit {scope}; {}", detail(verdict, budget))
            }
            Some(scope) => scope.to_string(),
            None => detail(verdict, budget),
        },
    };
    verdict.budgets.iter().map(row).collect()
}

fn detail(verdict: &Verdict, budget: &Budget) -> String {
    let size = verdict.change.size;
    let parts = || verdict.risk.parts.iter().map(|part| format!("{} {}", part.signal, part.points));
    let detail = match budget.rule {
        _ if budget.state == BudgetState::Deferred => Some("decided by the gate".to_owned()),
        _ if budget.used.is_none() => None,
        Rule::BudgetCredits | Rule::BudgetUsd if verdict.spend.estimated => {
            Some("a model has no listed price, so its price is estimated".to_owned())
        }
        Rule::BudgetCredits => verdict.spend.calls.map(|calls| count(calls, "model call")),
        Rule::BudgetUsd => Some("estimated at list price".to_owned()),
        Rule::BudgetCarbon => verdict
            .carbon
            .low_g
            .zip(verdict.carbon.high_g)
            .map(|(low, high)| format!("between {} and {}", rough(low), rough(high))),
        Rule::BudgetRisk => Some(parts().collect::<Vec<_>>().join(", ")),
        Rule::BudgetFiles => {
            (size.uncounted > 0).then(|| format!("and {} uncounted", size.uncounted))
        }
        _ => Some(format!("{} added, {} deleted", size.added, size.deleted)),
    };
    detail.unwrap_or_default()
}

/// One label and sentence for each kind of report that was read.
pub fn evidence_rows(verdict: &Verdict) -> Vec<(&'static str, String)> {
    let evidence = &verdict.evidence;
    let tests = evidence.tests.as_ref().map(|tests| {
        format!(
            "{}, {} failed, {} skipped",
            count(tests.total, "test"),
            tests.failed,
            tests.skipped
        )
    });
    let findings = evidence.findings.as_ref().map(|found| {
        let rare = [
            (found.inherited, "inherited"),
            (found.unlocated, "unlocated"),
            (found.suppressed, "suppressed"),
        ];
        let rare: String =
            rare.iter().filter(|(n, _)| *n > 0).map(|(n, what)| format!(", {n} {what}")).collect();
        format!("{} in the change, {} outside the diff{rare}", found.in_diff, found.outside_diff)
    });
    let coverage = evidence.coverage.map(|lines| {
        format!("{} of {} not run by a test", lines.uncovered, count(lines.measured, "added line"))
    });
    let inputs = &verdict.inputs;
    let ignored: u64 = inputs.ignored.iter().map(|files| files.count).sum();
    let files = (ignored > 0 || !inputs.unreadable.is_empty()).then(|| {
        format!(
            "{} read, {ignored} ignored, {} unreadable",
            inputs.read.len(),
            inputs.unreadable.len()
        )
    });
    [("tests", tests), ("findings", findings), ("coverage", coverage), ("inputs", files)]
        .into_iter()
        .filter_map(|(label, text)| Some((label, text?)))
        .collect()
}

/// The gravest findings and the rewritten expectations, which add to the risk: each one's place, and
/// what it is.
pub fn finding_rows(verdict: &Verdict) -> Vec<(String, String)> {
    let row = |finding: &Finding| {
        let place = match (&finding.path, finding.line, &finding.written_path) {
            (Some(path), Some(line), _) => format!("{path}:{line}"),
            (Some(path), None, _) => path.to_string(),
            (None, _, Some(written)) => format!("unlocated {written}"),
            (None, _, None) => "unlocated".to_owned(),
        };
        (place, format!("{}: {}", finding.severity, finding.title))
    };
    let rewritten =
        verdict.risk.parts.iter().flat_map(|part| &part.places).map(|it| match it.line {
            Some(line) => {
                (format!("{}:{line}", it.path), "a test's expected value is rewritten".to_owned())
            }
            None => (it.path.to_string(), "a snapshot is rewritten".to_owned()),
        });
    verdict
        .evidence
        .findings
        .iter()
        .flat_map(|found| &found.gravest)
        .filter(|finding| !finding.inherited)
        .map(row)
        .chain(rewritten)
        .collect()
}

/// A line that only opens a list is shown with the list's entries.
fn set_by(breach: &Breach) -> Option<CharterLine> {
    const LONGEST_LIST: usize = 120;
    let mut line = breach.set_by.clone()?;
    let is_list = matches!(breach.rule, Rule::OutsideAllowed | Rule::Licence);
    if let Some(list) = breach.limit.as_ref().filter(|_| is_list && line.text.ends_with(':')) {
        let (shown, rest) = list.split_at(list.floor_char_boundary(LONGEST_LIST));
        line.text += &format!(" [{shown}{}]", if rest.is_empty() { "" } else { "…" });
    }
    Some(line)
}

pub fn breach_groups(breaches: &[Breach]) -> Vec<BreachGroup<'_>> {
    let alike =
        |a: &Breach, b: &Breach| a.rule == b.rule && a.set_by == b.set_by && a.remedy == b.remedy;
    breaches
        .chunk_by(alike)
        .filter_map(|group| {
            let first = group.first()?;
            let items = group
                .iter()
                .map(|breach| BreachItem { place: breach.place(), message: &breach.message })
                .collect();
            Some(BreachGroup {
                rule: first.rule,
                set_by: set_by(first),
                remedy: &first.remedy,
                items,
            })
        })
        .collect()
}
