//! A verdict in words, shared by the terminal and by notes. Nothing here is escaped yet.

use serde::Serialize;

use crate::base::Rule;
use crate::base::text::count;
use crate::evidence::Finding;
use crate::judge::{Breach, Budget, BudgetState, CharterLine, Outcome, Verdict};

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
    pub set_by: Option<&'a CharterLine>,
    /// It may hold several lines: after the first come lines to add to the charter.
    pub remedy: &'a str,
    pub items: Vec<BreachItem<'a>>,
}

#[derive(Debug, Serialize)]
pub struct BreachItem<'a> {
    pub place: Option<String>,
    pub message: &'a str,
}

pub fn headline(verdict: &Verdict) -> String {
    let breaches = match verdict.breaches.len() {
        1 => "1 breach".to_owned(),
        n => format!("{n} breaches"),
    };
    match (verdict.outcome, &verdict.accepted) {
        (Outcome::Pass, _) => "inside the charter".to_owned(),
        (_, Some(_)) => {
            let names = Vec::from_iter(verdict.acceptances().map(|said| said.by.as_str()));
            format!("{breaches}, accepted by {}", names.join(" and "))
        }
        _ => format!("{breaches} for a person to look at"),
    }
}

pub fn budget_rows(verdict: &Verdict) -> Vec<BudgetRow> {
    let lacks_a_part = verdict.cost.as_ref().is_some_and(|cost| !cost.missing.is_empty());
    let row = |budget: &Budget| BudgetRow {
        name: match budget.rule {
            Rule::BudgetCredits => "credits",
            Rule::BudgetUsd => "dollars",
            Rule::BudgetCarbon => "gCO2e",
            Rule::BudgetRisk => "risk",
            Rule::BudgetFiles => "files",
            _ => "lines",
        },
        used: match (budget.used, budget.state) {
            (Some(used), _) if budget.is_spend() && verdict.spend.at_least => {
                format!("at least {used}")
            }
            (Some(used), _) => used.to_string(),
            (None, BudgetState::Deferred) => "deferred".to_owned(),
            (None, _) => "unknown".to_owned(),
        },
        limit: budget.limit.map(|limit| limit.to_string()),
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
            .map(|(low, high)| format!("low {low}, high {high}")),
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
                set_by: first.set_by.as_ref(),
                remedy: &first.remedy,
                items,
            })
        })
        .collect()
}
