//! Chooses the risk and size limits at which a given share of changes would merge or be stopped.

use std::cmp::Reverse;

use rust_decimal::prelude::ToPrimitive;

use super::Row;
use super::stats::Rate;
use crate::base::Rule;
use crate::judge::risk::GRAVE;
use crate::policy::Charter;

/// How far the size budgets may stretch to reach a target, in halves.
const STRETCHES: [u64; 4] = [2, 3, 4, 6];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Limits {
    pub risk: u64,
    pub files: u64,
    pub lines: u64,
}

impl Limits {
    pub fn of(charter: &Charter) -> Self {
        let limit = |rule| {
            charter.budgets.ceiling(rule).and_then(|at| at.limit.to_u64()).unwrap_or(u64::MAX)
        };
        Self {
            risk: limit(Rule::BudgetRisk),
            files: limit(Rule::BudgetFiles),
            lines: limit(Rule::BudgetLines),
        }
    }

    fn merges(self, Row { ruling, .. }: &Row) -> bool {
        let lines = ruling.added.zip(ruling.deleted).map(|(added, deleted)| added + deleted);
        let used = [
            (ruling.risk.map(u64::from), self.risk),
            (ruling.files, self.files),
            (lines, self.lines),
        ];
        used.iter().all(|(used, limit)| used.is_some_and(|used| used <= *limit))
            && ruling.rules.iter().all(|rule| is_tuned(*rule))
    }

    pub fn merged(self, changes: &[Row]) -> Rate {
        changes.iter().map(|row| self.merges(row)).collect()
    }

    /// Of the settled changes that went wrong.
    pub fn stopped(self, changes: &[Row]) -> Rate {
        let wrong = changes.iter().filter(|row| row.label() == Some(true));
        wrong.map(|row| !self.merges(row)).collect()
    }

    /// The risk limit that merges the most while it stops the share; of equals, the lowest. The
    /// size budgets stay as they are.
    pub fn stopping(self, share: f64, changes: &[Row]) -> Option<Self> {
        let enough = self.risk_limits().filter(|it| it.stopped(changes).share() >= Some(share));
        enough.min_by_key(|limits| Reverse(limits.merged(changes).count))
    }

    /// The lowest risk limit that merges the share, with the size budgets stretched no further
    /// than that needs.
    pub fn reaching(self, share: f64, changes: &[Row]) -> Option<Self> {
        let reaches = |limits: &Self| limits.merged(changes).share() >= Some(share);
        let both = self.candidates().find(reaches)?;
        let one = [Self { files: self.files, ..both }, Self { lines: self.lines, ..both }];
        one.into_iter().find(reaches).or(Some(both))
    }

    /// The most that [`Self::reaching`] would ever allow.
    pub fn loosest(self) -> Self {
        self.candidates().last().unwrap_or(self)
    }

    fn candidates(self) -> impl Iterator<Item = Self> {
        STRETCHES.into_iter().flat_map(move |halves| {
            let [files, lines] =
                [self.files, self.lines].map(|limit| limit.saturating_mul(halves) / 2);
            Self { files, lines, ..self }.risk_limits()
        })
    }

    /// History has no scanner findings, so it cannot justify a risk limit that would let a secret
    /// through.
    fn risk_limits(self) -> impl Iterator<Item = Self> {
        (0..=self.risk.clamp(GRAVE as u64 - 1, 100)).map(move |risk| Self { risk, ..self })
    }
}

/// Whether [`Limits`] holds the rule's budget.
pub fn is_tuned(rule: Rule) -> bool {
    matches!(rule, Rule::BudgetRisk | Rule::BudgetFiles | Rule::BudgetLines)
}
