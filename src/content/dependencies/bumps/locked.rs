//! The versions that a lockfile installs, in little room: a replay holds them for many changes.

use std::ops::Range;

use super::sums::OF_GO_MOD;
use crate::content::dependencies::Ecosystem;
use crate::content::dependencies::outline::Outline;

#[derive(Debug)]
pub struct LockedVersions {
    text: String,
    /// Where each name starts in `text`, where its version starts, and where that ends.
    entries: Vec<[u32; 3]>,
}

impl LockedVersions {
    pub fn of(ecosystem: Ecosystem, outline: &Outline) -> Self {
        let packages = outline.packages.iter().map(|it| (&it.name, &it.version));
        let hashed = outline.sums.keys().filter(|(_, version)| !version.ends_with(OF_GO_MOD));
        let all = packages.chain(hashed.map(|(name, version)| (name, version)));
        let mut all = Vec::from_iter(all.map(|(name, it)| (ecosystem.identity(name), it)));
        all.sort();
        all.dedup();
        let mut text = String::with_capacity(all.iter().map(|(a, b)| a.len() + b.len()).sum());
        let mut push = |part: &str| {
            text.push_str(part);
            text.len() as u32
        };
        let entries = all.iter().map(|(name, version)| [push(""), push(name), push(version)]);
        Self { entries: entries.collect(), text }
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// `name` is as [`Ecosystem::identity`] gives it.
    pub fn of_package(&self, name: &str) -> impl Iterator<Item = &str> {
        let part = |it: Range<u32>| self.text.get(it.start as usize..it.end as usize).unwrap_or("");
        let first = self.entries.partition_point(|&[start, end, _]| part(start..end) < name);
        let named = self.entries[first..].iter().take_while(move |it| part(it[0]..it[1]) == name);
        named.map(move |&[_, start, end]| part(start..end))
    }
}
