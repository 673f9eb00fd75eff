//! What a change is made of. It holds no file content, so a receipt can store it.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::base::{Oid, RepoPath};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    /// Ordered by path.
    pub files: Vec<ChangedFile>,
    /// The commits that the head has and the target lacks, newest first.
    pub commits: Vec<Commit>,
    /// SHA-256, in hex, of the paths, modes and changed lines: the same after a clean rebase.
    pub digest: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ChangedFile {
    /// Where the file is after the change, or where it was if the change deletes it.
    pub path: RepoPath,
    pub status: Status,
    pub kind: FileKind,
    /// The change makes the file executable, or takes that away.
    pub mode_changed: bool,
    pub added: u64,
    pub deleted: u64,
    /// The numbers, from 1, of the lines that the change adds.
    pub added_lines: Vec<Range<u32>>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Added,
    Modified,
    Deleted,
    Renamed { from: RepoPath },
}

/// A file that is a symlink or a submodule on either side of the change has that kind.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FileKind {
    Text,
    Binary,
    Symlink,
    Submodule,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Commit {
    pub id: Oid,
    pub parents: Vec<Oid>,
    pub author_email: String,
    pub committer_email: String,
    /// Seconds since the Unix epoch.
    pub committed_at: i64,
    pub subject: String,
    /// The values of its `Charter-Usage` trailers.
    pub usage_links: Vec<String>,
}

/// One file's bytes before and after, lent to a scanner while the change is read.
///
/// UTF-16 has become UTF-8 and a lone CR an LF, so splitting text at LF gives the hunks' lines.
#[derive(Debug, Clone, Copy)]
pub struct Content<'a> {
    /// Empty when the change adds the file.
    pub old: &'a [u8],
    /// Empty when the change deletes the file. Of a very large binary, only the start.
    pub new: &'a [u8],
    /// In file order; none if the file ends up as a binary, a symlink or a submodule.
    pub hunks: &'a [Hunk],
}

/// Lines of the old file, counted from 0, and the lines of the new file that replace them.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hunk {
    pub old: Range<u32>,
    pub new: Range<u32>,
}

impl ChangedFile {
    /// The path, and for a rename the old one too.
    pub fn paths(&self) -> impl Iterator<Item = &RepoPath> {
        let old = match &self.status {
            Status::Renamed { from } => Some(from),
            _ => None,
        };
        std::iter::once(&self.path).chain(old)
    }

    pub fn adds_line(&self, line: u32) -> bool {
        let after = self.added_lines.partition_point(|range| range.end <= line);
        self.added_lines.get(after).is_some_and(|range| range.contains(&line))
    }
}
