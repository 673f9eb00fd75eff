//! Which rules stopped the changes of a replay, and on which paths.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::base::{RepoPath, Rule};
use crate::judge::Verdict;

const PATHS_PER_RULE: usize = 10;

#[derive(Debug, Serialize)]
pub struct Stop {
    pub rule: Rule,
    pub changes: u64,
    /// The changes that no other rule stopped.
    pub alone: u64,
    pub paths: Vec<PathCount>,
    /// Counted over the changes that no other rule stopped.
    pub paths_alone: Vec<PathCount>,
}

#[derive(Debug, Serialize)]
pub struct PathCount {
    pub path: RepoPath,
    pub changes: u64,
}

/// For each rule, all the changes that it stopped, and those that no other rule did.
#[derive(Default)]
pub struct Tally(BTreeMap<Rule, (Counts, Counts)>);

#[derive(Default)]
struct Counts {
    changes: u64,
    by_path: BTreeMap<RepoPath, u64>,
}

impl Tally {
    pub fn add(&mut self, verdict: &Verdict) {
        let mut by_rule = BTreeMap::<_, BTreeSet<_>>::new();
        for breach in &verdict.breaches {
            by_rule.entry(breach.rule).or_default().extend(&breach.path);
        }
        for (rule, paths) in &by_rule {
            let (all, alone) = self.0.entry(*rule).or_default();
            all.add(paths);
            if by_rule.len() == 1 {
                alone.add(paths);
            }
        }
    }

    /// The busiest first.
    pub fn stops(self) -> Vec<Stop> {
        let stop = |(rule, (all, alone)): (Rule, (Counts, Counts))| Stop {
            rule,
            changes: all.changes,
            alone: alone.changes,
            paths: all.busiest(),
            paths_alone: alone.busiest(),
        };
        let mut stops: Vec<_> = self.0.into_iter().map(stop).collect();
        stops.sort_by_key(|stop| Reverse(stop.changes));
        stops
    }
}

impl Counts {
    fn add(&mut self, paths: &BTreeSet<&RepoPath>) {
        self.changes += 1;
        for &path in paths {
            *self.by_path.entry(path.clone()).or_default() += 1;
        }
    }

    fn busiest(self) -> Vec<PathCount> {
        let counts = self.by_path.into_iter().map(|(path, changes)| PathCount { path, changes });
        let mut counts: Vec<_> = counts.collect();
        counts.sort_by_key(|count| Reverse(count.changes));
        counts.truncate(PATHS_PER_RULE);
        counts
    }
}
