//! A first risk limit, from what the branch's recent changes would have scored.

use super::ci_file;
use super::fit::RECENT_CHANGES;
use crate::base::{Oid, Result};
use crate::change::{Branch, Repo};
use crate::gather;
use crate::history::{Replay, backtest};
use crate::policy::Charter;

const FEWEST_CHANGES: usize = 50;

/// About the score of 40 lines of source with their tests. A history of smaller changes than that
/// is no reason to stop them.
const LOWEST: u32 = 16;

#[derive(Debug, Clone, Copy)]
pub struct RiskLimit {
    pub points: u32,
    /// How many changes it rests on.
    pub changes: usize,
}

impl RiskLimit {
    /// The limit that passes 99 in 100 of the changes that `draft` would merge, so it is never
    /// above the draft's own. None if they are too few. History has no findings or coverage, which
    /// add points to a real change, so a lower limit would stop ordinary work.
    pub fn from_history(repo: &Repo, head: &Oid, draft: &Charter) -> Result<Option<Self>> {
        let branch = Branch { name: "HEAD".into(), tip: head.clone() };
        let mut replay = Replay::new(repo, branch, RECENT_CHANGES)?;
        if replay.commits().count() < FEWEST_CHANGES {
            return Ok(None);
        }
        replay.ci_files = gather::ci_files(repo, head, ci_file::NAME)?;
        let changes = backtest(&replay, draft, None, || ())?.changes;
        // Docs, translations and version bumps count no file, and say nothing about the code.
        let rulings = changes.iter().map(|row| &row.ruling);
        let counted = rulings.filter(|ruling| ruling.merges() && ruling.files > Some(0));
        let mut scores: Vec<_> = counted.filter_map(|ruling| ruling.risk).collect();
        scores.sort_unstable();
        let changes = scores.len();
        let usual = scores.get(changes * 99 / 100).filter(|_| changes >= FEWEST_CHANGES);
        Ok(usual.map(|&points| Self { points: points.max(LOWEST), changes }))
    }
}
