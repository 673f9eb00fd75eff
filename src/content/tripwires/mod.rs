//! Finds malicious code and silenced checks in what a change adds. One match is called a shape.
//!
//! A rule finds its shapes in one version of one file. What the change adds is what the new version
//! has and the old one lacks, so reformatting adds nothing, while uncommenting a block, repointing
//! an import or renaming a fixture into code adds a shape on a line that the diff does not show.

mod calls;
mod multiset;
mod rules;
mod shell;
mod sighting;
mod source;
mod suite;
#[cfg(test)]
mod testing;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use self::multiset::Multiset;
use self::rules::Shape;
pub use self::sighting::Sighting;
use self::source::{SourceFile, fingerprint};
pub use self::suite::Rewrite;
use crate::base::{RepoPath, Rule};
use crate::change::role::Role;
use crate::change::{ChangedFile, Content, FileKind};

/// One sighting is enough to refuse a change; a few more help to mend it.
const SIGHTINGS_PER_FILE_AND_RULE: usize = 5;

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
    /// The expected values and snapshots that the change rewrites. They are no breach.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rewritten: Vec<Rewrite>,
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
    // A merge may give the file a name that makes it a script or product code, so it is scanned
    // under that name too.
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
    let old = SourceFile::new(old_path, content.old, file.kind);
    let new = SourceFile::new(new_path, content.new, file.kind);
    for &(rule, find) in rules::ALL {
        let identity = |source: &SourceFile<'_>, shape: &Shape| {
            (rule, source.role, fingerprint((shape.what, shape.content)))
        };
        let mut after: Vec<_> =
            find(&new).into_iter().map(|shape| (shape.place(&new, file), shape)).collect();
        // The old version is scanned only to recognise shapes that were already there, in this file
        // or before they moved to another.
        if after.is_empty() && file.deleted == 0 {
            continue;
        }
        let mut before: Multiset<_> =
            find(&old).iter().map(|shape| identity(&old, shape)).collect();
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
    scan.suite = suite::Delta::of(&old, &new, file, content.hunks);
    scan
}

pub fn combine(mut files: Vec<FileScan>) -> Scan {
    files.sort_by(|a, b| a.path.cmp(&b.path));
    let mut moved: Multiset<_> = files.iter().flat_map(|file| &file.lost).collect();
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
    let tests_changed = files.iter().any(|file| file.suite.grew);
    Scan { sightings, tests_changed, rewritten: suite::rewrites(&suites) }
}
