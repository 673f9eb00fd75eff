//! Chooses the risk and size limits at which a given share of changes would merge.

use super::Row;
use super::stats::Rate;
use crate::base::Rule;
use crate::judge::risk::GRAVE;

/// How far the size budgets may stretch to reach a target, in halves.
const STRETCHES: [u64; 4] = [2, 3, 4, 6];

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

    /// History has no scanner findings, so it cannot justify a risk limit that would let a secret
    /// through.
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
