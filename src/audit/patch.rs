//! What a change adds and removes, in a form that shows whether another change undoes it.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use bstr::ByteSlice;

use crate::base::{Oid, RepoPath, Result};
use crate::change::{ChangedFile, Content, FileKind, Repo, Status};

/// For each line of each file, how many more times it is there afterwards. Line numbers play no
/// part, so a revert still fits after other edits to the file.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Lines(HashMap<u64, i64>);

#[derive(Debug)]
pub struct Patch {
    pub files: Vec<ChangedFile>,
    pub lines: Lines,
}

impl Patch {
    pub fn read(repo: &Repo, base: &Oid, head: &Oid) -> Result<Self> {
        let (change, of_files) = repo.read_diff(base, head, Lines::of_file)?;
        let mut lines = Lines::default();
        of_files.iter().for_each(|file| lines.add(file));
        Ok(Self { files: change.files, lines })
    }

    pub fn touches(&self, path: &RepoPath) -> bool {
        self.files.iter().flat_map(ChangedFile::paths).any(|own| own == path)
    }
}

impl Lines {
    fn of_file(file: &ChangedFile, Content { old, new, .. }: Content<'_>) -> Self {
        let sides = [
            (file.status != Status::Added).then_some((file.old_path(), old, -1)),
            (file.status != Status::Deleted).then_some((&file.path, new, 1)),
        ];
        let mut lines = Self::default();
        for (path, text, count) in sides.iter().flatten().filter(|_| file.kind == FileKind::Text) {
            text.lines().for_each(|line| lines.count(hash((path, line)), *count));
        }
        // A file with no lines, or with the same ones in another order, counts as one line.
        if lines.is_empty() {
            for (path, bytes, count) in sides.iter().flatten() {
                lines.count(hash((path, bytes, "whole")), *count);
            }
        }
        lines
    }

    fn count(&mut self, line: u64, more: i64) {
        let count = self.0.entry(line).or_default();
        *count += more;
        if *count == 0 {
            self.0.remove(&line);
        }
    }

    pub fn add(&mut self, other: &Self) {
        other.0.iter().for_each(|(line, count)| self.count(*line, *count));
    }

    /// The part of these lines that takes back some of `other`.
    pub fn undoing(&self, other: &Self) -> Self {
        let against = |(line, count): (&u64, &i64)| {
            let theirs = other.0.get(line).filter(|theirs| theirs.signum() != count.signum())?;
            Some((*line, count.signum() * count.abs().min(theirs.abs())))
        };
        Self(self.0.iter().filter_map(against).collect())
    }

    pub fn len(&self) -> u64 {
        self.0.values().map(|count| count.unsigned_abs()).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
