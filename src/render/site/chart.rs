//! A trend as bars, each in front of its budget. Heights are percentages of the chart's.

use chrono::NaiveDate;
use rust_decimal::Decimal;
use serde::Serialize;

use super::html::at_least;
use crate::ledger::trend::{Interval, Trend, Use, Uses};

/// With fewer, the bar of a single day would fill the chart.
const FEWEST_SLOTS: usize = 7;

#[derive(Serialize)]
pub struct Chart {
    title: &'static str,
    step: Interval,
    /// What the chart's full height stands for.
    top: String,
    slots: usize,
    bars: Vec<Bar>,
    has_other: bool,
}

#[derive(Serialize)]
struct Bar {
    label: String,
    used: String,
    budget: String,
    unknown_runs: u64,
    is_empty: bool,
    is_over: bool,
    used_height: f64,
    budgeted_height: f64,
    budget_height: f64,
}

impl Chart {
    pub fn new(
        title: &'static str,
        trend: &Trend,
        pick: fn(&Uses) -> Use,
        show: fn(Decimal) -> String,
    ) -> Self {
        let uses = || trend.steps.values().map(pick);
        let top = uses().map(|each| each.used().max(each.budget)).max().unwrap_or_default();
        let height = |value: Decimal| {
            let share = value.checked_div(top).unwrap_or_default();
            share.saturating_mul(Decimal::ONE_HUNDRED).round_dp(1).as_f64()
        };
        let bar = |(start, each): (&NaiveDate, Use)| Bar {
            label: label(*start, trend.step),
            used: at_least(each.used(), each.unknown_runs, show),
            budget: if each.budget.is_zero() { "none".to_owned() } else { show(each.budget) },
            unknown_runs: each.unknown_runs,
            is_empty: each.used().is_zero() && each.budget.is_zero() && each.unknown_runs == 0,
            is_over: each.budgeted > each.budget,
            used_height: height(each.used()),
            budgeted_height: height(each.budgeted),
            budget_height: height(each.budget),
        };
        Self {
            title,
            step: trend.step,
            top: show(top),
            slots: trend.steps.len().max(FEWEST_SLOTS),
            bars: trend.steps.keys().zip(uses()).map(bar).collect(),
            has_other: uses().any(|each| !each.other.is_zero()),
        }
    }
}

fn label(start: NaiveDate, step: Interval) -> String {
    let pattern = match step {
        Interval::Day | Interval::Week => "%-d %b",
        Interval::Month => "%b %Y",
        Interval::Year => "%Y",
    };
    start.format(pattern).to_string()
}
