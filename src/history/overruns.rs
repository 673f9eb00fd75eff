//! Raises a budget that owners nearly always let a run exceed.

use rust_decimal::Decimal;

use super::stats::Rate;
use crate::base::{Oid, Rule};

/// Fewer escalations than this over one budget say nothing about it.
const FEWEST_OVERRUNS: u64 = 5;
const NEARLY_ALWAYS: f64 = 0.8;

/// One run that a budget sent to a person, as the ledger has it.
#[derive(Debug, Clone)]
pub struct Overrun {
    pub rule: Rule,
    /// None if the run was then brought within the budget.
    pub used: Option<Decimal>,
    /// It was merged as it was.
    pub accepted: bool,
    pub landed: Option<Oid>,
}

/// A budget whose overruns owners nearly always accept, with none known to have gone wrong, only
/// costs them time. Gives the median of what they accepted, and how often they did.
pub fn accepted_limit(
    rule: Rule,
    limit: Decimal,
    overruns: &[Overrun],
    went_wrong: impl Fn(&Oid) -> bool,
) -> Option<(Decimal, Rate)> {
    let over = || {
        overruns.iter().filter(|run| run.rule == rule && run.used.is_none_or(|used| used > limit))
    };
    let rate: Rate = over().map(|run| run.accepted).collect();
    let accepted = || over().filter(|run| run.accepted);
    let is_needless = rate.of >= FEWEST_OVERRUNS
        && rate.share() >= Some(NEARLY_ALWAYS)
        && !accepted().filter_map(|run| run.landed.as_ref()).any(went_wrong);
    let mut used: Vec<_> = accepted().filter_map(|run| run.used).collect();
    used.sort_unstable();
    used.get(used.len() / 2).filter(|_| is_needless).map(|median| (median.ceil(), rate))
}
