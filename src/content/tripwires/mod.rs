//! Finds malicious code, silenced checks and costly edits in a change. One match is called a shape.
//!
//! A rule finds its shapes in one version of one file. What the change adds is what the new version
//! has and the old one lacks, so reformatting adds nothing, while uncommenting a block, repointing
//! an import or renaming a fixture into code adds a shape on a line that the diff does not show.
//!
//! The rules in [`COMPARISONS`] are about what was there before, and see both versions at once.

mod calls;
mod edit;
mod hosts;
mod multiset;
mod review;
mod rules;
mod safeguards;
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

use self::edit::code::Code;
use self::edit::{Edit, Finding, Findings};
pub use self::hosts::{Outbound, all_in as hosts_in};
use self::multiset::Multiset;
use self::rules::Shape;
use self::safeguards::Guards;
use self::sighting::Identity;
pub use self::sighting::Sighting;
use self::source::{Readings, SourceFile, fingerprint};
pub use self::suite::Rewrite;
use crate::base::{RepoPath, Rule};
use crate::change::{ChangedFile, Content, FileKind};

/// One sighting is enough to refuse a change; a few more help to mend it.
pub const SIGHTINGS_PER_FILE_AND_RULE: usize = 5;

/// What is known of one version of a file.
#[derive(Default)]
pub struct Memory {
    readings: Readings,
    code: Option<Code>,
    shapes: Option<Vec<Identity>>,
    tests: Option<suite::Inventory>,
}

type Comparison = fn(&Edit<'_>) -> Findings;

const COMPARISONS: [(Rule, Comparison); 4] = [
    (Rule::NeedsReview, review::compare),
    (Rule::SafeguardRemoved, safeguards::compare),
    (Rule::TestWeakened, suite::gherkin::compare),
    (Rule::TestWeakened, suite::text_blocks::compare),
];

/// What one file shows, before it is compared with the rest of the change.
#[derive(Debug)]
pub struct FileScan {
    path: RepoPath,
    gained: Vec<Gained>,
    lost: Vec<Identity>,
    suite: suite::Delta,
    guards: Guards,
    hosts: Vec<Outbound>,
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
    /// The hosts that files gain. They are a breach unless the target names them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hosts: Vec<Outbound>,
}

#[derive(Debug)]
struct Gained {
    identity: Identity,
    line: Option<u32>,
    what: &'static str,
}

/// `memory` brings what is known of the old version, and takes what is learnt of the new one.
pub fn scan(file: &ChangedFile, content: Content<'_>, memory: &mut Memory) -> FileScan {
    let mut scan = scan_as(file, [file.old_path(), &file.path], content, memory);
    // A merge may give the file a name that makes it a script or product code, so it is scanned
    // under that name too.
    for path in &file.lands_at {
        let seen: HashSet<_> = scan.gained.iter().map(|it| (it.identity.0, it.line)).collect();
        let FileScan { gained, guards, hosts, .. } =
            scan_as(file, [path, path], content, &mut Memory::default());
        let unseen = gained.into_iter().filter(|it| !seen.contains(&(it.identity.0, it.line)));
        scan.gained.extend(unseen);
        if !scan.guards.loses_any() && guards.loses_any() {
            scan.guards = guards;
        }
        if scan.hosts.is_empty() {
            scan.hosts = hosts;
        }
    }
    scan
}

fn scan_as(
    file: &ChangedFile,
    [old_path, new_path]: [&RepoPath; 2],
    content: Content<'_>,
    memory: &mut Memory,
) -> FileScan {
    let Memory { readings, code, shapes: remembered, mut tests } = std::mem::take(memory);
    let path = file.path.clone();
    let (gained, lost, suite, guards, hosts) = Default::default();
    let mut scan = FileScan { path, gained, lost, suite, guards, hosts };
    if file.kind == FileKind::Submodule {
        return scan;
    }
    let absent = readings.absent();
    let mut old = SourceFile::new(old_path, content.old, file.kind).with(readings);
    let mut new = SourceFile::new(new_path, content.new, file.kind);
    if file.kind == FileKind::Text {
        source::link([&mut old, &mut new], content.hunks, &absent);
    }
    let mut in_new = Vec::new();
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
        let mut before: Multiset<_> = match &remembered {
            Some(shapes) => shapes.iter().filter(|shape| shape.0 == rule).copied().collect(),
            None => find(&old).iter().map(|shape| identity(&old, shape)).collect(),
        };
        // Of several equal shapes, the old ones are those on lines that the change left alone.
        after.sort_by_key(|&(line, _)| line.is_some_and(|line| file.adds_line(line)));
        for (line, shape) in after {
            let identity = identity(&new, &shape);
            in_new.push(identity);
            if !before.take(&identity) {
                scan.gained.push(Gained { identity, line, what: shape.what });
            }
        }
        scan.lost.extend(before.into_rest());
    }
    scan.suite = suite::Delta::of(&old, &new, file, content.hunks, &mut tests);

    let mut edit = Edit::new(&old, &new, content.hunks);
    edit.old.set_code(code);
    for (rule, compare) in COMPARISONS {
        let Findings { raised, excuses } = compare(&edit);
        let identity = |key| (rule, new.role, key);
        let gained = |Finding { what, line, key }| Gained { identity: identity(key), line, what };
        scan.gained.extend(raised.into_iter().map(gained));
        scan.lost.extend(excuses.into_iter().map(identity));
    }
    scan.guards = Guards::of(&edit);
    scan.hosts = hosts::gained(&edit, &file.path);
    let code = edit.new.into_code();
    *memory = Memory { readings: new.into_readings(), code, shapes: Some(in_new), tests };
    scan
}

/// A fingerprint and a description of each secret in one version of a file.
pub fn secrets_in(path: &RepoPath, content: &[u8]) -> Vec<(u64, &'static str)> {
    let kind = if content.contains(&0) { FileKind::Binary } else { FileKind::Text };
    let secrets = rules::secret::find(&SourceFile::new(path, content, kind));
    secrets.iter().map(|shape| (shape.content, shape.what)).collect()
}

pub fn combine(mut files: Vec<FileScan>) -> Scan {
    files.sort_by(|a, b| a.path.cmp(&b.path));
    let mut moved: Multiset<_> = files.iter().flat_map(|file| &file.lost).collect();
    let mut sightings = Vec::new();
    let dropped = safeguards::dropped(&Vec::from_iter(files.iter().map(|file| &file.guards)));
    for (file, dropped) in files.iter().zip(dropped) {
        let mut shown: HashMap<Rule, Vec<Option<u32>>> = HashMap::new();
        let gained = (file.gained.iter().filter(|gained| !moved.take(&&gained.identity)))
            .map(|gained| (gained.identity.0, gained.line, gained.what));
        let dropped = dropped.into_iter().map(|(line, what)| (Rule::SafeguardRemoved, line, what));
        for (rule, line, what) in gained.chain(dropped) {
            let lines = shown.entry(rule).or_default();
            if lines.len() < SIGHTINGS_PER_FILE_AND_RULE && !lines.contains(&line) {
                lines.push(line);
                let (path, what) = (file.path.clone(), what.to_owned());
                sightings.push(Sighting { rule, path, line, what });
            }
        }
    }
    let suites: Vec<_> = files.iter().map(|file| (&file.path, &file.suite)).collect();
    sightings.extend(suite::losses(&suites));
    sightings.sort_by(|a, b| (&a.path, a.line, a.rule).cmp(&(&b.path, b.line, b.rule)));
    let tests_changed = files.iter().any(|file| file.suite.grew);
    let rewritten = suite::rewrites(&suites);
    let hosts = files.into_iter().flat_map(|file| file.hosts).collect();
    Scan { sightings, tests_changed, rewritten, hosts }
}
