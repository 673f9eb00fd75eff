//! Pairs a new version with the one that it replaces, where a lockfile holds several.

use std::collections::HashSet;

use crate::content::dependencies::release::Release;

pub struct Versions<'a> {
    /// Lowest first.
    before: Vec<Release<'a>>,
    /// One that is no number, such as a branch.
    unordered: Option<&'a str>,
    after: HashSet<&'a str>,
    highest_has_gone: bool,
}

impl<'a> Versions<'a> {
    pub fn new(
        before: impl Iterator<Item = &'a str> + Clone,
        after: impl Iterator<Item = &'a str>,
    ) -> Self {
        let unordered = before.clone().find(|version| Release::parse(version).is_none());
        let mut before: Vec<_> = before.filter_map(Release::parse).collect();
        before.sort_by(Release::order);
        let after: HashSet<_> = after.collect();
        let highest_has_gone = before.last().is_some_and(|highest| {
            after.iter().filter_map(|it| Release::parse(it)).all(|it| it.order(highest).is_lt())
        });
        Self { before, unordered, after, highest_has_gone }
    }

    /// The nearest version below. But where that one stays and the highest has gone, the new one
    /// has taken the place of the highest.
    pub fn replaced_by(&self, version: &str) -> Option<&'a str> {
        let count_below = Release::parse(version)
            .map_or(0, |new| self.before.partition_point(|old| old.order(&new).is_le()));
        let replaced = match self.before[..count_below].last() {
            Some(below) if self.highest_has_gone && self.after.contains(below.text) => {
                self.before.last()
            }
            below => below.or(self.before.first()),
        };
        replaced.map(|release| release.text).or(self.unordered)
    }
}
