//! Shapes of poisoned code and silenced checks, found in what a change adds.
//!
//! A rule finds its shapes in one version of one file. What the change adds is what the new version
//! has and the old one lacks, so reformatting adds nothing, while uncommenting a block, repointing
//! an import or renaming a fixture into code adds a shape on a line that the diff does not show.

mod calls;
mod rules;
mod shell;
mod source;
mod suite;
#[cfg(test)]
mod testing;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use serde::{Deserialize, Serialize};

use self::rules::Shape;
use self::source::{Source, fingerprint};
use crate::base::{RepoPath, Rule};
use crate::change::role::Role;
use crate::change::{ChangedFile, Content, FileKind};

/// One sighting is enough to refuse a change; a few more help to mend it.
const SIGHTINGS_PER_FILE_AND_RULE: usize = 5;

/// One shape, found in one place.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sighting {
    pub rule: Rule,
    pub path: RepoPath,
    /// Counted from 1 in the new file; none when the whole file is meant.
    pub line: Option<u32>,
    /// Names the shape. It never quotes the line, which could hold a secret.
    pub what: String,
}

/// What one file shows, before it is compared with the rest of the change.
#[derive(Debug)]
pub struct FileScan {
    path: RepoPath,
    gained: Vec<Gained>,
    lost: Vec<Identity>,
    suite: suite::Delta,
}

/// What the whole change shows.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Scan {
    /// Ordered by path and line.
    pub sightings: Vec<Sighting>,
    /// The change adds to a test file or to inline tests.
    pub tests_changed: bool,
}

/// Equal for a shape that was only moved or reformatted, between files of one role.
type Identity = (Rule, Role, u64);

#[derive(Debug)]
struct Gained {
    identity: Identity,
    line: Option<u32>,
    what: &'static str,
}

pub fn scan(file: &ChangedFile, content: Content<'_>) -> FileScan {
    let mut scan = scan_as(file, [file.old_path(), &file.path], content);
    // Under the name at which it lands, a note may be a script, or a fixture the product.
    for path in &file.lands_at {
        let seen: HashSet<_> = scan.gained.iter().map(|it| (it.identity.0, it.line)).collect();
        let gained = scan_as(file, [path, path], content).gained.into_iter();
        scan.gained.extend(gained.filter(|it| !seen.contains(&(it.identity.0, it.line))));
    }
    scan
}

fn scan_as(
    file: &ChangedFile,
    [old_path, new_path]: [&RepoPath; 2],
    content: Content<'_>,
) -> FileScan {
    let path = file.path.clone();
    let mut scan = FileScan { path, gained: vec![], lost: vec![], suite: Default::default() };
    if file.kind == FileKind::Submodule {
        return scan;
    }
    let old = Source::new(old_path, content.old, file.kind);
    let new = Source::new(new_path, content.new, file.kind);
    for &(rule, find) in rules::ALL {
        let identity = |source: &Source<'_>, shape: &Shape| {
            (rule, source.role, fingerprint((shape.what, shape.content)))
        };
        let mut after: Vec<_> =
            find(&new).into_iter().map(|shape| (shape.place(&new, file), shape)).collect();
        // The old version only excuses shapes: those of this file, and those moved out of it.
        if after.is_empty() && file.deleted == 0 {
            continue;
        }
        let mut before: Stock<_> = find(&old).iter().map(|shape| identity(&old, shape)).collect();
        // Of several equal shapes, the old ones are those on lines that the change left alone.
        after.sort_by_key(|&(line, _)| line.is_some_and(|line| file.adds_line(line)));
        for (line, shape) in after {
            let identity = identity(&new, &shape);
            if !before.take(&identity) {
                scan.gained.push(Gained { identity, line, what: shape.what });
            }
        }
        scan.lost.extend(before.into_rest());
    }
    scan.suite = suite::Delta::between(&old, &new, file);
    scan
}

pub fn combine(mut files: Vec<FileScan>) -> Scan {
    files.sort_by(|a, b| a.path.cmp(&b.path));
    let mut moved: Stock<_> = files.iter().flat_map(|file| &file.lost).collect();
    let mut sightings = Vec::new();
    for file in &files {
        let mut shown: HashMap<Rule, Vec<Option<u32>>> = HashMap::new();
        for gained in file.gained.iter().filter(|gained| !moved.take(&&gained.identity)) {
            let (rule, line) = (gained.identity.0, gained.line);
            let lines = shown.entry(rule).or_default();
            if lines.len() < SIGHTINGS_PER_FILE_AND_RULE && !lines.contains(&line) {
                lines.push(line);
                let (path, what) = (file.path.clone(), gained.what.to_owned());
                sightings.push(Sighting { rule, path, line, what });
            }
        }
    }
    let suites: Vec<_> = files.iter().map(|file| (&file.path, &file.suite)).collect();
    sightings.extend(suite::losses(&suites));
    sightings.sort_by(|a, b| (&a.path, a.line, a.rule).cmp(&(&b.path, b.line, b.rule)));
    Scan { sightings, tests_changed: files.iter().any(|file| file.suite.grew) }
}

/// A multiset, for pairing what is lost with what is gained one for one.
struct Stock<T>(HashMap<T, usize>);

impl<T: Hash + Eq + Clone> Stock<T> {
    fn take(&mut self, item: &T) -> bool {
        self.0.get_mut(item).filter(|left| **left > 0).map(|left| *left -= 1).is_some()
    }

    fn into_rest(self) -> impl Iterator<Item = T> {
        self.0.into_iter().flat_map(|(item, left)| std::iter::repeat_n(item, left))
    }
}

impl<T: Hash + Eq> FromIterator<T> for Stock<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut counts = HashMap::new();
        for item in items {
            *counts.entry(item).or_default() += 1;
        }
        Self(counts)
    }
}
