//! Compares the packages that a lockfile installs.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashMapExt, HashSet};

use super::displaced::displaced;
use super::found::Found;
use super::model::PackageEdit;
use super::versions::Versions;
use crate::base::text::starts_with_any;
use crate::content::dependencies::Source;
use crate::content::dependencies::outline::{Locked, Need, Outline};

/// One package's entries on one side, by version. Of several with one version, the first.
type Entries<'a> = BTreeMap<&'a str, &'a Locked>;

pub fn compare<'a>(old: &'a Outline, new: &'a Outline, found: &mut Found) {
    let ecosystem = found.ecosystem;
    let name = |entry: &'a Locked| ecosystem.identity(&entry.name);
    let names = HashSet::from_iter(displaced(&old.packages, &new.packages).into_iter().map(name));
    let touched = |side: &'a Outline| side.packages.iter().filter(|it| names.contains(&name(it)));
    let known: HashSet<&Locked> = touched(old).collect();
    let mut by_package = HashMap::<_, ([Entries<'_>; 2], Vec<&Locked>)>::new();
    for (side, outline) in [old, new].into_iter().enumerate() {
        for entry in touched(outline) {
            let (sides, changed) = by_package.entry((name(entry), &entry.variant)).or_default();
            sides[side].entry(&entry.version).or_insert(entry);
            changed.extend(Some(entry).filter(|_| side == 1 && !known.contains(entry)));
        }
    }
    for ([before, after], changed) in by_package.values().filter(|(_, it)| !it.is_empty()) {
        let versions = Versions::new(before.keys().copied(), after.keys().copied());
        for &entry in changed {
            let replaced = || before.get(versions.replaced_by(&entry.version)?);
            match before.get(entry.version.as_str()) {
                Some(same) => same_version(same, entry, found),
                None => match replaced() {
                    Some(replaced) => other_version(replaced, entry, found),
                    None => found.edit(&entry.name, PackageEdit::Added),
                },
            }
        }
    }
    let loses_a_package = by_package.values().any(|([_, after], _)| after.is_empty());
    if loses_a_package || new.needs.keys().any(|name| !old.needs.contains_key(name)) {
        compare_needs(old, new, found);
    }
}

fn same_version(old: &Locked, new: &Locked, found: &mut Found) {
    if old.source != new.source {
        found.other_source(&new.name, new.source.as_ref());
    } else if old.checksums != new.checksums {
        found.compare_hashes(&new.name, &old.checksums, &new.checksums);
    } else {
        found.compare_fields(&new.name, &old.of_release, &new.of_release);
        found.compare_fields(&new.name, &old.fixed, &new.fixed);
    }
}

fn other_version(old: &Locked, new: &Locked, found: &mut Found) {
    // In git or a folder, a version is only a claim.
    if old.source != new.source || matches!(new.source, Some(Source::Git(_) | Source::Path(_))) {
        return found.other_source(&new.name, new.source.as_ref());
    }
    // Yarn has SHA-1 after a `#`.
    let is_strong = |hash: &String| !starts_with_any(hash, &["sha1-", "#"]);
    let best_hash = |entry: &Locked| entry.checksums.iter().map(is_strong).max();
    if best_hash(new) < best_hash(old) {
        found.edit(&new.name, PackageEdit::HashDropped);
    }
    found.compare_fields(&new.name, &old.fixed, &new.fixed);
    found.version_moves(&new.name, &old.version, &new.version);
}

/// A package may go together with the last need for it. One that is needed and not locked would
/// be installed at whatever version is newest.
fn compare_needs(old: &Outline, new: &Outline, found: &mut Found) {
    let ecosystem = found.ecosystem;
    let [was_locked, is_locked] = [old, new].map(|side| {
        side.packages.iter().map(|it| ecosystem.identity(&it.name)).collect::<HashSet<_>>()
    });
    let [needed, needs] = [old, new].map(|side| {
        let mut needs = HashMap::new();
        for (name, &need) in &side.needs {
            let strongest = needs.entry(ecosystem.identity(name)).or_insert(need);
            *strongest = need.max(*strongest);
        }
        needs
    });
    for name in was_locked.difference(&is_locked) {
        if !needed.contains_key(name) || needs.get(name) == Some(&Need::Always) {
            found.edit(name, PackageEdit::Removed);
        }
    }
    for (name, need) in &needs {
        if *need == Need::Always && !is_locked.contains(name) && !needed.contains_key(name) {
            found.edit(name, PackageEdit::Added);
        }
    }
}
