//! Tells whether a lockfile or manifest already held a version of a package before the change.
//!
//! Whatever is not parsed, or not proved to have been there, counts as added.

use std::collections::{BTreeSet, HashMap};

use super::{Dependency, Ecosystem, Listing, Version, parse};
use crate::base::RepoPath;
use crate::evidence::Package;

/// One file, before and after a change.
pub struct Lockfile(Option<Comparison>);

struct Comparison {
    ecosystem: Ecosystem,
    /// By [`Ecosystem::key`].
    packages: HashMap<String, Sides>,
    same_settings: bool,
    /// The change adds or alters a dependency, which may bring in others.
    may_bring_in_more: bool,
}

#[derive(Default)]
struct Sides {
    before: BTreeSet<Dependency>,
    after: BTreeSet<Dependency>,
}

impl Lockfile {
    pub fn new(path: &RepoPath, before: &[u8], after: &[u8]) -> Self {
        let sides = parse(path, before).and_then(|before| Ok((before, parse(path, after)?)));
        Self(sides.ok().map(|(before, after)| Comparison::new(before, after)))
    }

    pub fn already_held(&self, package: &Package) -> bool {
        self.0.as_ref().is_some_and(|comparison| comparison.already_held(package))
    }
}

impl Comparison {
    fn new((ecosystem, before): (Ecosystem, Listing), (_, after): (Ecosystem, Listing)) -> Self {
        let mut packages = HashMap::<String, Sides>::new();
        for entry in before.dependencies {
            packages.entry(ecosystem.key(&entry.name)).or_default().before.insert(entry);
        }
        for entry in after.dependencies {
            packages.entry(ecosystem.key(&entry.name)).or_default().after.insert(entry);
        }
        let mut new = packages.values().flat_map(|sides| sides.after.difference(&sides.before));
        let may_bring_in_more = new.any(|entry| !entry.is_constraint);
        let same_settings = before.settings == after.settings;
        Self { ecosystem, packages, same_settings, may_bring_in_more }
    }

    fn already_held(&self, package: &Package) -> bool {
        let mut keys = self.ecosystem.keys_of_printed(&package.name).into_iter();
        let Some(sides) = keys.find_map(|key| self.packages.get(&key)) else { return false };
        let [before, after] = [&sides.before, &sides.after].map(|side| {
            let is_meant =
                |entry: &&Dependency| self.ecosystem.may_mean(&package.name, &entry.name);
            side.iter().filter(is_meant).collect::<Vec<_>>()
        });
        let is_untouched = self.same_settings && before == after;
        let was_needed = !self.may_bring_in_more || before.iter().any(|entry| !entry.is_constraint);
        let allows = |entry: &&Dependency| self.ecosystem.allows(&entry.version, &package.version);
        if is_untouched && was_needed && before.iter().any(allows) {
            return true;
        }
        // Where each environment had a version of its own, the condition says who gets this one.
        let has_choices = before.len() > 1;
        // A fork or a workspace's own package does not vouch for its namesake in a registry.
        let [old, new] = [before, after].map(|side| {
            let resolved = side.into_iter().filter(|entry| self.resolves(entry, &package.version));
            resolved
                .map(|entry| (entry.identity(), entry.condition.as_ref().filter(|_| has_choices)))
                .collect::<BTreeSet<_>>()
        });
        !old.is_empty() && new.is_subset(&old)
    }

    fn resolves(&self, entry: &Dependency, version: &str) -> bool {
        !entry.is_constraint
            && matches!(entry.version, Version::Exact(_))
            && self.ecosystem.allows(&entry.version, version)
    }
}
