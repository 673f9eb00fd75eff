//! Pairs the change's findings with those that the target has too. Each of the target's excuses
//! one, so a second finding of the same rule in the same file is new.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::rc::Rc;

use bstr::ByteSlice;

use super::Tested;
use crate::base::{EvidenceKind, Oid, RepoPath, Result};
use crate::change::{ChangedFile, FileKind};
use crate::evidence::{Locator, Report, Reported, Spot};

pub struct Located<'a> {
    pub finding: &'a Reported,
    pub spot: Rc<Spot<'a>>,
    /// The target's report of the same job and name, whose findings are then the only excuse.
    pub namesake: Option<usize>,
    /// The same scan ran on the target.
    pub has_baseline: bool,
    /// The scanner found it in one of the change's own commits.
    pub is_own: bool,
    pub is_on_target: bool,
}

/// Whether the target has a whole report of the same scan. Otherwise every old finding would look new.
pub fn covers(of_target: &[Report], report: &Report, tested: &Tested<'_>) -> bool {
    of_target.iter().any(|old| {
        (old.format, &old.tool) == (report.format, &report.tool)
            && (old.kinds == report.kinds
                || old.kinds.iter().any(|kind| report.kinds.contains(kind)))
            && old.defect.is_none()
            && (!tested.names_jobs || old.job == report.job)
    })
}

pub fn namesake(of_target: &[Report], report: &Report) -> Option<usize> {
    let name =
        |report: &Report| (report.job.clone(), report.path.rsplit('/').next().map(str::to_owned));
    let mut same =
        (0..).zip(of_target).filter(|(_, old)| old.is_scan() && name(old) == name(report));
    same.clone()
        .find(|(_, old)| old.path == report.path)
        .or_else(|| same.next().filter(|_| same.next().is_none()))
        .map(|(at, _)| at)
}

/// How alike two findings of one rule in one file must be.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Likeness<'a> {
    /// Their lines read the same, wherever they are.
    Text(u64),
    /// In a file that the change leaves alone, they have the same line.
    Line(Option<u32>),
    /// The change touched neither line. A scan of the history also names the commit.
    Rule(Option<&'a Oid>),
}

pub fn mark_inherited(
    found: &mut [Located<'_>],
    of_target: &[Report],
    tested: &Tested<'_>,
) -> Result<()> {
    if found.is_empty() || of_target.is_empty() {
        return Ok(());
    }
    let mut index =
        Index { tested, hasher: RandomState::new(), texts: HashMap::new(), old: HashMap::new() };
    let mut is_used = vec![false; index.add_all(of_target)?];

    // Of two equal lines, the one that the change adds is the new one.
    let is_added = |found: &Located<'_>| {
        (found.finding.line.is_some() || found.finding.kind == EvidenceKind::Secrets)
            && found.finding.package.is_none()
            && found.spot.changed.iter().any(|path| tested.touches(found.finding, path))
    };
    let mut order: Vec<(bool, &mut Located<'_>)> =
        found.iter_mut().filter(|it| !it.is_own).map(|it| (is_added(it), it)).collect();
    order.sort_by_key(|(is_added, _)| *is_added);
    for by_rule in [false, true] {
        for (is_added, found) in &mut order {
            if found.is_on_target || by_rule && *is_added && found.spot.is_settled() {
                continue;
            }
            for path in places(&found.spot) {
                let likeness = match by_rule {
                    true => Likeness::Rule(found.finding.commit.as_deref()),
                    false => index.likeness(found.finding, path, &tested.span.head),
                };
                let key = (index.key(found.finding, path, likeness), found.namesake);
                let mut candidates = std::iter::from_fn(|| index.old.get_mut(&key)?.pop());
                if let Some(old) = candidates.find(|old| !is_used[*old]) {
                    (is_used[old], found.is_on_target) = (true, true);
                    break;
                }
            }
        }
    }
    Ok(())
}

/// `None` stands for an unlocated finding.
fn places<'s>(spot: &'s Spot<'_>) -> impl Iterator<Item = Option<&'s RepoPath>> {
    spot.files().map(Some).chain(spot.is_unlocated().then_some(None))
}

/// The target's findings, each under every key that may find it.
struct Index<'a> {
    tested: &'a Tested<'a>,
    hasher: RandomState,
    /// A changed file's lines at a commit, by the path that it has after the change.
    texts: HashMap<(&'a Oid, RepoPath), Rc<Lines>>,
    /// By key, and by the report that has them or `None` for any.
    old: HashMap<(u64, Option<usize>), Vec<usize>>,
}

struct Lines {
    /// The sum of the hashes of the lines before each, and then of all.
    sums: Vec<u64>,
    all: HashSet<u64>,
}

impl Lines {
    /// A hash of the lines from `first`, counted from 1, to `last` or the file's end.
    fn text(&self, first: u32, last: u32) -> Option<u64> {
        let (first, count) = (first as usize, self.sums.len() - 1);
        let through = self.sums.get((last as usize).min(count).max(first))?;
        Some(through.wrapping_sub(*self.sums.get(first.checked_sub(1)?)?))
    }
}

impl<'a> Index<'a> {
    /// Gives their number.
    fn add_all(&mut self, of_target: &[Report]) -> Result<usize> {
        let tested = self.tested;
        let new_paths: HashMap<_, _> =
            tested.changed_paths().map(|path| (tested.old_path(path), path)).collect();
        let exists = |path: &_| tested.exists(path);
        let changed = tested.files.iter().flat_map(ChangedFile::paths);
        let mut locator = Locator::new(changed, tested.checkout.as_deref(), &exists);
        let mut count = 0;
        for (from, report) in of_target.iter().enumerate() {
            locator.turn_to(report);
            for finding in report.findings() {
                let spot = finding.path.as_ref().map(|path| locator.locate(path)).transpose()?;
                for path in places(&spot.unwrap_or_default()) {
                    let path = path.map(|old| new_paths.get(old).copied().unwrap_or(old));
                    self.add((count, from), finding, path);
                }
                count += 1;
            }
        }
        Ok(count)
    }

    fn add(
        &mut self,
        (number, report): (usize, usize),
        finding: &Reported,
        path: Option<&RepoPath>,
    ) {
        let (tested, mut is_gone) = (self.tested, true);
        let mut likenesses = Vec::new();
        for commit in tested.baseline_commits() {
            likenesses.push(self.likeness(finding, path, commit));
            let changed =
                path.filter(|path| tested.file(path).is_some() && finding.package.is_none());
            is_gone &= changed.zip(finding.line).is_some_and(|(path, line)| {
                let text = self.lines(commit, path).text(line, line);
                text.is_some_and(|text| !self.lines(&tested.span.head, path).all.contains(&text))
            });
        }
        // A finding that the change has mended excuses no other.
        likenesses.extend((!is_gone).then_some(Likeness::Rule(finding.commit.as_deref())));
        for likeness in likenesses {
            let key = self.key(finding, path, likeness);
            for scope in [None, Some(report)] {
                self.old.entry((key, scope)).or_default().push(number);
            }
        }
    }

    fn key(&self, finding: &Reported, path: Option<&RepoPath>, likeness: Likeness<'_>) -> u64 {
        let rule = (finding.kind, &finding.title, path, likeness);
        match &finding.package {
            // Advisories are rated anew, and an image's name changes with each commit.
            Some(package) => self.hasher.hash_one((rule, &package.name, &package.version)),
            None => {
                let is_named = path.is_none() && finding.kind != EvidenceKind::Container;
                let written = finding.path.as_ref().filter(|_| is_named).map(|it| &it.path);
                self.hasher.hash_one((rule, finding.severity, written))
            }
        }
    }

    fn likeness(
        &mut self,
        finding: &Reported,
        path: Option<&RepoPath>,
        at: &'a Oid,
    ) -> Likeness<'static> {
        let changed =
            path.filter(|path| self.tested.file(path).is_some() && finding.package.is_none());
        let text = changed.and_then(|path| {
            let has_lines = self.tested.file(path).is_some_and(|file| file.kind == FileKind::Text);
            let lines = self.lines(at, path);
            // Another key between the same first and last line is another secret.
            match (finding.kind, finding.line) {
                (EvidenceKind::Secrets, Some(first)) if has_lines => {
                    lines.text(first, finding.end_line.unwrap_or(first))
                }
                (EvidenceKind::Secrets, _) => lines.text(1, u32::MAX),
                (_, line) => lines.text(line?, line?),
            }
        });
        text.map_or(Likeness::Line(finding.line), Likeness::Text)
    }

    fn lines(&mut self, commit: &'a Oid, path: &RepoPath) -> Rc<Lines> {
        let new = match self.texts.entry((commit, path.clone())) {
            Entry::Occupied(known) => return Rc::clone(known.get()),
            Entry::Vacant(new) => new,
        };
        let is_head = *commit == self.tested.span.head;
        let bytes =
            self.tested.content(commit, if is_head { path } else { self.tested.old_path(path) });
        // Indenting or reformatting a line leaves it the same line.
        let hash = |line: &[u8]| self.hasher.hash_one(line.fields().flatten().collect::<Vec<_>>());
        let mut lines = Lines { sums: vec![0], all: HashSet::new() };
        let mut sum = 0_u64;
        for line in bytes.lines().map(hash) {
            sum = sum.wrapping_add(line);
            lines.sums.push(sum);
            lines.all.insert(line);
        }
        Rc::clone(new.insert(lines.into()))
    }
}
