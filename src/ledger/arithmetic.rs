//! Whether a record agrees with itself. No rule takes part, and the prices are the record's own,
//! so these checks hold for the records of every release.

use rust_decimal::{Decimal, dec};

use super::sums::{hundredths, plus};
use super::{Ending, Record};
use crate::base::Rule;
use crate::change::ChangedFile;
use crate::judge::{Acceptance, Actor, Budget, BudgetState, Outcome, Ownership, Spend};
use crate::spend::carbon::Part;
use crate::spend::{self, Cost, Line};

/// Each figure was rounded by itself, to at least this precision.
const MONEY_ROUNDING: Decimal = dec!(0.000001);
const GRAM_ROUNDING: f64 = 0.011;
/// No sum of money is stated as more than this.
const MOST_MONEY: Decimal = dec!(1_000_000_000_000_000);

/// What is wrong when the check fails, and the check.
type Check = (&'static str, fn(&Record) -> bool);

const CHECKS: [Check; 13] = [
    ("the commits are not those of the facts", commits),
    ("the size is not that of the changed files", size),
    ("the test counts are not those of the reports", tests),
    ("the parts of the risk score do not add up to it", risk),
    ("the calls are not those of the usage", calls),
    ("the lines of the cost do not add up to the spend", spend),
    ("the cost is not that of the usage at the recorded prices", prices),
    ("the parts of the carbon do not add up to it", carbon),
    ("a budget does not fit its figure, its limit or the breaches", budgets),
    ("the charter cannot be read", |record| record.charter.load().is_ok()),
    ("a limit is not the charter's", limits),
    ("the outcome does not fit the breaches", outcome),
    ("the merge does not fit the verdict", merge),
];

pub fn faults(record: &Record) -> Vec<&'static str> {
    CHECKS.iter().filter(|(_, holds)| !holds(record)).map(|(fault, _)| *fault).collect()
}

fn commits(Record { verdict, facts, .. }: &Record) -> bool {
    let span = facts.span.as_ref();
    verdict.head.as_ref() == span.map(|span| &span.head)
        && verdict.target.as_ref() == span.map(|span| &span.target)
        && verdict.target_branch.as_ref() == span.map(|span| &span.target_name)
}

/// The record says how many files were uncounted, but not which.
fn size(Record { verdict, facts, .. }: &Record) -> bool {
    let (size, files) = (verdict.change.size, &facts.change.files);
    let is_possible = |total: u64, lines: fn(&ChangedFile) -> u64| {
        let mut lines: Vec<u64> = files.iter().map(lines).collect();
        lines.sort_unstable();
        let counted = size.files as usize;
        let least = lines.iter().take(counted).copied().fold(0, u64::saturating_add);
        let most = lines.iter().rev().take(counted).copied().fold(0, u64::saturating_add);
        (least..=most).contains(&total)
    };
    size.files.checked_add(size.uncounted) == Some(files.len() as u64)
        && is_possible(size.added, |file| file.added)
        && is_possible(size.deleted, |file| file.deleted)
}

fn tests(Record { verdict, facts, .. }: &Record) -> bool {
    let reported = facts.evidence.as_ref().and_then(|evidence| evidence.tests.as_ref());
    let [shown, reported] = [verdict.evidence.tests.as_ref(), reported]
        .map(|tests| tests.map(|tests| [tests.total, tests.failed, tests.skipped]));
    shown == reported
}

fn risk(Record { verdict, .. }: &Record) -> bool {
    let points = verdict.risk.parts.iter().map(|part| u64::from(part.points));
    points.sum::<u64>() == u64::from(verdict.risk.score)
}

fn calls(Record { verdict, facts, .. }: &Record) -> bool {
    let (Spend::Run(run), Some(cost)) = (&facts.spend, &verdict.cost) else {
        return matches!(facts.spend, Spend::Deferred) && verdict.cost.is_none();
    };
    let batches = run.usage.sources.iter().flat_map(|source| &source.batches);
    let used = sum_calls(batches.map(|batch| batch.calls));
    used == sum_calls(cost.lines.iter().map(|line| line.calls))
        && (cost.calls.is_none() || cost.calls == used)
        && verdict.spend.calls == cost.calls
}

fn sum_calls(mut calls: impl Iterator<Item = Option<u64>>) -> Option<u64> {
    calls.try_fold(0, |sum: u64, calls| Some(sum.saturating_add(calls?)))
}

fn spend(Record { verdict, .. }: &Record) -> bool {
    let totals = (verdict.spend.credits, verdict.spend.usd);
    let Some(cost) = &verdict.cost else { return totals == (None, None) };
    let slack = MONEY_ROUNDING * Decimal::from(cost.lines.len() + 1);
    let adds_up = |total: Option<Decimal>, figure: fn(&Line) -> Option<Decimal>| {
        let sum = cost.lines.iter().try_fold(Decimal::ZERO, |sum, it| Some(plus(sum, figure(it)?)));
        let Some(total) = total else { return !cost.unknown.is_empty() };
        sum.is_some_and(|sum| sum.min(MOST_MONEY).saturating_sub(total).abs() <= slack)
    };
    totals == (cost.credits, cost.usd)
        && adds_up(cost.credits, |line| line.credits)
        && adds_up(cost.usd, |line| line.usd)
}

fn prices(Record { verdict, facts, charter, .. }: &Record) -> bool {
    let (Spend::Run(run), Some(stated)) = (&facts.spend, &verdict.cost) else { return true };
    let Ok(charter) = charter.load() else { return true };
    let figures =
        |cost: &Cost| Vec::from_iter(cost.lines.iter().map(|it| (it.tokens, it.credits, it.usd)));
    figures(stated) == figures(&spend::cost(run, &charter.prices, &charter.carbon))
}

fn carbon(Record { verdict, .. }: &Record) -> bool {
    let shown = [verdict.carbon.g, verdict.carbon.low_g, verdict.carbon.high_g];
    let Some(carbon) = verdict.cost.as_ref().and_then(|cost| cost.carbon.as_ref()) else {
        return shown == [None; 3];
    };
    let totals = [carbon.g, carbon.low_g, carbon.high_g];
    let parts: [fn(&Part) -> f64; 3] = [Part::g, |part| part.low_g, |part| part.high_g];
    (shown.into_iter().zip(totals).zip(parts)).all(|((shown, total), part)| {
        shown.is_some_and(|shown| is_near(shown, total))
            && is_near(carbon.parts.iter().map(part).sum(), total)
    })
}

fn is_near(grams: f64, other: f64) -> bool {
    (grams - other).abs() <= GRAM_ROUNDING + other.abs() * 1e-9
}

fn budgets(Record { verdict, .. }: &Record) -> bool {
    let size = verdict.change.size;
    let grams = verdict.cost.as_ref().and_then(|cost| Some(cost.carbon.as_ref()?.gated_g()));
    let figures = [
        (Rule::BudgetCredits, verdict.spend.credits),
        (Rule::BudgetUsd, verdict.spend.usd),
        (Rule::BudgetCarbon, grams.map(hundredths)),
        (Rule::BudgetRisk, Some(verdict.risk.score.into())),
        (Rule::BudgetFiles, Some(size.files.into())),
        (Rule::BudgetLines, Some(size.added.saturating_add(size.deleted).into())),
    ];
    let has_true_state = |budget: &Budget| match (budget.state, budget.used, budget.limit) {
        (BudgetState::NotApplied, ..) => verdict.actor == Actor::Human,
        (BudgetState::Deferred, ..) => budget.is_spend() && verdict.cost.is_none(),
        (state, _, None) => state == BudgetState::Unlimited,
        (state, None, Some(_)) => state == BudgetState::Unknown,
        (state, Some(used), Some(limit)) if used > limit => state == BudgetState::Over,
        (state, ..) => state == BudgetState::Within,
    };
    figures.into_iter().all(|(rule, used)| {
        let is_breached = verdict.breaches.iter().any(|it| it.rule == rule && !it.of_floor);
        let rows = || verdict.budgets.iter().filter(|budget| budget.rule == rule);
        rows().next().is_some_and(|whole| whole.used == used)
            && rows().all(has_true_state)
            && is_breached == rows().any(|budget| budget.state == BudgetState::Over)
    })
}

/// Where the charter states a limit, the budget has that one or an agent's or area's own.
fn limits(Record { verdict, charter, .. }: &Record) -> bool {
    let Ok(charter) = charter.load() else { return true };
    verdict.budgets.iter().all(|budget| {
        let Some(general) = charter.budgets.stated(budget.rule) else { return true };
        let own = charter.agents.iter().filter_map(|agent| agent.budgets.stated(budget.rule));
        let of_areas =
            charter.areas.listed().iter().filter_map(|it| it.budgets.stated(budget.rule));
        own.chain(of_areas).chain([general]).any(|stated| budget.limit == Some(stated.limit))
    })
}

fn outcome(Record { verdict, facts, charter, .. }: &Record) -> bool {
    let counts = |said: &Acceptance| {
        facts.acceptances.contains(said)
            && charter.load().is_ok_and(|it| Ownership { charter: &it, facts }.has_owner(&said.by))
    };
    let due = match &verdict.accepted {
        None if verdict.breaches.is_empty() => Outcome::Pass,
        None => Outcome::Escalate,
        Some(said) if counts(said) && !verdict.breaches.is_empty() => Outcome::Accepted,
        Some(_) => return false,
    };
    verdict.outcome == due
}

/// Work after the merge adds spend, and changes nothing else.
fn merge(Record { run, verdict, facts, .. }: &Record) -> bool {
    let Some(merge) = &run.merge else { return run.ending != Ending::Merged };
    let fits = if merge.later.is_empty() {
        (merge.outcome, &merge.accepted) == (verdict.outcome, &verdict.accepted)
    } else {
        match (merge.outcome, &merge.accepted) {
            (Outcome::Pass, None) => verdict.breaches.iter().all(|it| it.rule.is_about_spend()),
            (Outcome::Accepted, Some(said)) => facts.acceptances.contains(said),
            (outcome, accepted) => outcome == Outcome::Escalate && accepted.is_none(),
        }
    };
    fits && run.ending == Ending::Merged
}
