//! A verdict on planned work, with the room that it leaves.

mod outlook;

use std::collections::BTreeMap;

use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;
use serde::Serialize;

pub use self::outlook::{Month, OnModel};
use super::terminal::{BAD, STRONG, paint, table};
use super::verdict::{self, Method};
use super::{cost, summary};
use crate::base::Rule;
use crate::base::figure::short;
use crate::base::text::{count, printable};
use crate::judge::{Budget, Verdict};
use crate::spend::{Carbon, Cost};

#[derive(Debug, Serialize)]
pub struct Estimate {
    #[serde(flatten)]
    pub verdict: Verdict,
    /// By budget; `None` without a limit or a figure, and negative when overdrawn.
    headroom: BTreeMap<String, Option<Amount>>,
    /// `None` when no budget bounds them, or the cost of a call is not known.
    more_calls: Option<u64>,
    more_calls_limited_by: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub month: Option<Month>,
    /// The planned model first. Empty if it is the only one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub models: Vec<OnModel>,
}

/// As elsewhere in a verdict, money is a string and the rest are numbers.
#[derive(Debug, Serialize)]
#[serde(untagged)]
enum Amount {
    Money(Decimal),
    Whole(i64),
    Grams(f64),
}

impl Estimate {
    /// Further calls are taken to cost what the mean call of `typical` does.
    pub fn new(verdict: Verdict, typical: &Cost) -> Self {
        let headroom = verdict.budgets.iter().map(|budget| {
            let amount = budget.headroom().and_then(|room| match budget.rule {
                Rule::BudgetCredits | Rule::BudgetUsd => Some(Amount::Money(room.normalize())),
                Rule::BudgetCarbon => Some(Amount::Grams(room.as_f64())),
                _ => room.to_i64().map(Amount::Whole),
            });
            (budget.name.clone(), amount)
        });
        let limited = verdict.budgets.iter().filter(|b| b.is_spend() && b.limit.is_some());
        let fits: Option<Vec<_>> = limited
            .map(|budget| Some((calls_that_fit(budget, &verdict, typical)?, budget.name.clone())))
            .collect();
        let tightest = fits.into_iter().flatten().filter(|(calls, _)| *calls < u64::MAX).min();
        let (more_calls, more_calls_limited_by) = tightest.unzip();
        let (headroom, month, models) = (headroom.collect(), None, Vec::new());
        Self { verdict, headroom, more_calls, more_calls_limited_by, month, models }
    }

    pub fn text(&self, method: Method) -> String {
        let judged = verdict::heading(&self.verdict) + &verdict::body(&self.verdict, Vec::new());
        let cost = self.verdict.cost.as_ref();
        let (spend, working) = match method {
            Method::Shown => (None, cost.map(cost::explain)),
            Method::Hidden => {
                let has_figures = |cost: &&Cost| cost.carbon.as_ref().is_some_and(|it| it.g > 0.0);
                (cost.and_then(cost::spend), cost.filter(has_figures).map(|_| verdict::hint()))
            }
        };
        let models = (!self.models.is_empty()).then(|| outlook::comparison(&self.models));
        let month = self.month.as_ref().map(Month::text);
        let blocks = [Some(judged), spend, Some(self.room()), month, models, working];
        Vec::from_iter(blocks.into_iter().flatten().filter(|it| !it.is_empty())).join("\n")
    }

    fn room(&self) -> String {
        let is_partial = self.verdict.cost.as_ref().is_some_and(|cost| cost.at_least);
        let (least, most) = if is_partial { ("at least ", "at most ") } else { ("", "") };
        let rows = self.verdict.budgets.iter().filter_map(|budget| {
            let (least, most) = if budget.is_spend() { (least, most) } else { ("", "") };
            let room = budget.headroom()?;
            let amount = summary::amount(budget, short(room.abs()));
            let scope = budget.scope.as_ref().map(|it| format!(" {it}")).unwrap_or_default();
            let scope = printable(&scope);
            let words = if room < Decimal::ZERO {
                paint(BAD, format_args!("{least}{amount} over{scope}"))
            } else {
                format!("{most}{amount} left{scope}")
            };
            Some(vec![format!("{:8}", summary::budget_name(budget)), words])
        });
        let calls = self.more_calls.zip(self.more_calls_limited_by.as_ref()).map(|(calls, by)| {
            let fit = if calls == 1 { "fits" } else { "fit" };
            vec![
                "calls".into(),
                format!("{most}{} {fit}, limited by {by}", count(calls, "more call")),
            ]
        });
        let rows: Vec<_> = rows.chain(calls).collect();
        format!("{}\n{}", paint(STRONG, "Headroom"), table(&rows))
    }
}

/// The largest `u64` where calls are free.
fn calls_that_fit(budget: &Budget, verdict: &Verdict, typical: &Cost) -> Option<u64> {
    let calls = typical.calls.filter(|calls| *calls > 0)?;
    let (room, spent) = match budget.rule {
        Rule::BudgetCredits => (budget.headroom()?.as_f64(), typical.credits?.as_f64()),
        Rule::BudgetUsd => (budget.headroom()?.as_f64(), typical.usd?.as_f64()),
        _ => {
            let used = verdict.cost.as_ref()?.carbon.as_ref()?.unrounded_g();
            let room = budget.limit?.as_f64() + Carbon::ROUNDS_AWAY_G - used;
            (room, typical.carbon.as_ref()?.unrounded_g())
        }
    };
    // A call that lands exactly on the limit passes, whichever way the division rounded.
    let fitting = room * calls as f64 / spent + 1e-7;
    Some(if spent == 0.0 && room >= 0.0 { u64::MAX } else { fitting as u64 })
}
