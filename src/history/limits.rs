//! Chooses budgets: from what owners have accepted, and for a share of changes to merge.

use rust_decimal::Decimal;

use super::Row;
use super::stats::Rate;
use crate::base::{Oid, Rule};
use crate::judge::risk::GRAVE;

/// Fewer escalations than this over one budget say nothing about it.
const FEWEST_OVERRUNS: u64 = 5;
const NEARLY_ALWAYS: f64 = 0.8;

/// How far the size budgets may stretch to reach a target, in halves.
const STRETCHES: [u64; 4] = [2, 3, 4, 6];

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

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Limits {
    pub risk: u64,
    pub files: u64,
    pub lines: u64,
}

impl Limits {
    pub fn merged(self, changes: &[Row]) -> Rate {
        let merges = |Row { ruling, .. }: &Row| {
            let lines = ruling.added.zip(ruling.deleted).map(|(added, deleted)| added + deleted);
            let used = [
                (ruling.risk.map(u64::from), self.risk),
                (ruling.files, self.files),
                (lines, self.lines),
            ];
            used.iter().all(|(used, limit)| used.is_some_and(|used| used <= *limit))
                && ruling.rules.iter().all(|rule| is_tuned(*rule))
        };
        changes.iter().map(merges).collect()
    }

    /// The lowest risk limit that merges the share, with the size budgets stretched no further
    /// than that needs.
    pub fn reaching(self, share: f64, changes: &[Row]) -> Option<Self> {
        self.candidates().find(|limits| limits.merged(changes).share() >= Some(share))
    }

    /// The most that [`Self::reaching`] would ever allow.
    pub fn loosest(self) -> Self {
        self.candidates().last().unwrap_or(self)
    }

    /// Git holds no findings, so history cannot speak for a limit that would let a secret through.
    fn candidates(self) -> impl Iterator<Item = Self> {
        let highest = self.risk.clamp(GRAVE as u64 - 1, 100);
        STRETCHES.into_iter().flat_map(move |halves| {
            let [files, lines] =
                [self.files, self.lines].map(|limit| limit.saturating_mul(halves) / 2);
            (0..=highest).map(move |risk| Self { risk, files, lines })
        })
    }
}

/// Whether [`Limits`] holds the rule's budget.
pub fn is_tuned(rule: Rule) -> bool {
    matches!(rule, Rule::BudgetRisk | Rule::BudgetFiles | Rule::BudgetLines)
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
