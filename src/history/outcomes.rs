//! Marks the changes that went wrong: those reverted, and those whose lines a later fix rewrote.
//!
//! Walking from old to new, it keeps for each file which change wrote each run of lines. That is
//! `git blame --first-parent`, for the price of the diffs that the replay makes anyway.

use std::collections::{HashMap, HashSet};

use bstr::ByteSlice;
use serde::Serialize;

use super::intent::Intent;
use crate::base::{Oid, RepoPath, term};
use crate::change::role::Role;
use crate::change::{ChangedFile, Content, FileKind, Hunk, Status};

/// A fix that rewrites more lines than this is too broad to blame any one change.
const LARGEST_FIX: usize = 200;

const DAY: i64 = 24 * 60 * 60;

#[derive(Debug, Clone, Copy)]
pub struct Labelling {
    /// A change this many days older than the newest has had its chance to be fixed.
    pub settle_days: u32,
    pub blame: Blame,
}

/// Which of a fix's files point at the cause.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Blame {
    /// Not the tests, docs and generated files that come along with it.
    Code,
    AnyFile,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Fate {
    pub went_wrong: Option<WentWrong>,
    /// False for a change too recent to have been fixed, which no rate counts.
    pub settled: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct WentWrong {
    pub how: Mishap,
    pub by: Oid,
}

term! {
    Mishap { Reverted, Fixed }
}

impl Fate {
    /// Whether it went wrong, once it is settled.
    pub fn label(&self) -> Option<bool> {
        self.settled.then_some(self.went_wrong.is_some())
    }
}

/// What one change did to the lines of one file.
#[derive(Debug)]
pub struct Edit {
    from: RepoPath,
    /// None if the file ends up with no lines to follow.
    to: Option<RepoPath>,
    hunks: Vec<Hunk>,
    /// The old lines that are gone, other than blank, comment and re-indented ones. Of a fix only.
    rewritten: Vec<u32>,
}

impl Edit {
    pub fn of(file: &ChangedFile, content: Content<'_>, intent: &Intent) -> Self {
        let has_lines = file.status != Status::Deleted && file.kind == FileKind::Text;
        Self {
            from: file.old_path().clone(),
            to: has_lines.then(|| file.path.clone()),
            hunks: content.hunks.to_vec(),
            rewritten: if intent.repairs { rewritten(content) } else { Vec::new() },
        }
    }
}

fn rewritten(content: Content<'_>) -> Vec<u32> {
    let [old, new] = [content.old, content.new]
        .map(|side| side.lines().map(<[u8]>::trim_ascii).collect::<Vec<_>>());
    let is_remark = |line: &[u8]| {
        line.is_empty()
            || ["//", "/*", "* ", "*/", "# "].iter().any(|start| line.starts_with_str(start))
    };
    let mut lines = Vec::new();
    for hunk in content.hunks {
        let kept = new.get(hunk.new.start as usize..hunk.new.end as usize).unwrap_or_default();
        let kept: HashSet<_> = kept.iter().collect();
        let is_gone = |n: &u32| {
            old.get(*n as usize).is_some_and(|line| !is_remark(line) && !kept.contains(line))
        };
        lines.extend(hunk.old.clone().filter(is_gone));
    }
    lines
}

/// Lines `start..end` of a file, which the change with that index wrote.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct Run {
    start: u32,
    end: u32,
    author: usize,
}

#[derive(Debug)]
pub struct Tracker {
    labelling: Labelling,
    /// In line order. Lines older than the replay are in no run.
    files: HashMap<RepoPath, Vec<Run>>,
    by_commit: HashMap<Oid, usize>,
    by_title: HashMap<String, usize>,
    changes: Vec<(i64, Option<WentWrong>)>,
}

impl Tracker {
    pub fn new(labelling: Labelling) -> Self {
        let (files, by_commit, by_title, changes) = Default::default();
        Self { labelling, files, by_commit, by_title, changes }
    }

    /// Changes come oldest first. `edits` is none for one that could not be read.
    pub fn add(&mut self, commit: &Oid, time: i64, intent: &Intent, edits: Option<Vec<Edit>>) {
        let by_id = intent.reverted_commits.iter().filter_map(|id| self.by_commit.get(id));
        let by_title = intent.reverted_title.as_ref().and_then(|title| self.by_title.get(title));
        let mut reverted: Vec<usize> = by_id.copied().collect();
        reverted.extend(by_title.filter(|_| reverted.is_empty()));
        for &index in &reverted {
            self.changes[index].1 = Some(WentWrong { how: Mishap::Reverted, by: commit.clone() });
        }
        match edits {
            Some(edits) => {
                for index in if reverted.is_empty() { self.authors(&edits) } else { Vec::new() } {
                    let fixed = || WentWrong { how: Mishap::Fixed, by: commit.clone() };
                    self.changes[index].1.get_or_insert_with(fixed);
                }
                self.apply(edits);
            }
            // The change may have moved any line, so what is known about authors is dropped.
            None => self.files.clear(),
        }
        self.by_commit.insert(commit.clone(), self.changes.len());
        self.by_title.insert(intent.title.clone(), self.changes.len());
        self.changes.push((time, None));
    }

    /// In the order in which the changes came.
    pub fn fates(self) -> impl Iterator<Item = Fate> {
        let newest = self.changes.last().map_or(0, |(time, _)| *time);
        let cutoff = newest.saturating_sub(i64::from(self.labelling.settle_days) * DAY);
        self.changes
            .into_iter()
            .map(move |(time, went_wrong)| Fate { went_wrong, settled: time <= cutoff })
    }

    /// The changes that wrote the lines that these edits rewrite.
    fn authors(&self, edits: &[Edit]) -> Vec<usize> {
        let is_code = |edit: &Edit| Role::of(&edit.from).is_own_work();
        let any_file = self.labelling.blame == Blame::AnyFile || !edits.iter().any(is_code);
        let causes = || edits.iter().filter(|edit| any_file || is_code(edit));
        if causes().map(|edit| edit.rewritten.len()).sum::<usize>() > LARGEST_FIX {
            return Vec::new();
        }
        let author = |edit: &Edit, line: u32| {
            let runs = self.files.get(&edit.from)?;
            let run = runs.get(runs.partition_point(|run| run.end <= line))?;
            (run.start <= line).then_some(run.author)
        };
        causes()
            .flat_map(|edit| edit.rewritten.iter().filter_map(|line| author(edit, *line)))
            .collect()
    }

    fn apply(&mut self, edits: Vec<Edit>) {
        // All old names are removed first, because one file may be renamed to the old name of
        // another.
        let taken: Vec<_> = edits.iter().map(|edit| self.files.remove(&edit.from)).collect();
        for (edit, runs) in edits.into_iter().zip(taken) {
            if let Some(path) = edit.to {
                self.files.insert(
                    path,
                    moved(&runs.unwrap_or_default(), &edit.hunks, self.changes.len()),
                );
            }
        }
    }
}

/// The runs of a file after `author` has made these hunks.
fn moved(runs: &[Run], hunks: &[Hunk], author: usize) -> Vec<Run> {
    let end_of_file = Hunk { old: u32::MAX..u32::MAX, new: 0..0 };
    let mut after = Vec::with_capacity(runs.len() + hunks.len());
    let (mut old, mut new) = (0, 0);
    for hunk in hunks.iter().chain([&end_of_file]) {
        let reaching = &runs[runs.partition_point(|run| run.end <= old)..];
        after.extend(reaching.iter().take_while(|run| run.start < hunk.old.start).map(|run| Run {
            start: run.start.max(old) - old + new,
            end: run.end.min(hunk.old.start).saturating_sub(old) + new,
            author: run.author,
        }));
        after.push(Run { start: hunk.new.start, end: hunk.new.end, author });
        (old, new) = (hunk.old.end, hunk.new.end);
    }
    after.retain(|run| run.start < run.end);
    after
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_follow_their_lines_through_random_edits() {
        let mut random = fastrand::Rng::with_seed(8);
        let mut lines = vec![None; 20];
        let mut runs = Vec::new();
        for author in 0..500 {
            let (mut hunks, mut after, mut old) = (Vec::new(), Vec::new(), 0);
            while old < lines.len() {
                if random.u8(..8) == 0 {
                    let (gone, come) =
                        (random.usize(..3).min(lines.len() - old), random.usize(..3));
                    let range = |start: usize, length: usize| start as u32..(start + length) as u32;
                    hunks.push(Hunk { old: range(old, gone), new: range(after.len(), come) });
                    after.extend(vec![Some(author); come]);
                    old += gone;
                }
                after.extend(lines.get(old));
                old += 1;
            }
            (runs, lines) = (moved(&runs, &hunks, author), after);
            let mut followed = vec![None; lines.len()];
            for run in &runs {
                followed[run.start as usize..run.end as usize].fill(Some(run.author));
            }
            assert_eq!(followed, lines);
        }
    }
}
