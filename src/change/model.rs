//! What a change is made of. It holds no file content, so a receipt can store it.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::base::limits::{self, Limit};
use crate::base::{Oid, RepoPath};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    /// Ordered by path.
    pub files: Vec<ChangedFile>,
    /// The commits that the head has and the target lacks, newest first. Of too many, one more
    /// than the limit.
    pub commits: Vec<Commit>,
    /// SHA-256, in hex, of the paths, modes and changed lines: the same after a clean rebase.
    pub digest: String,
    /// There are too many files. Not all were read, and `files` may not name them all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub too_large: Option<TooLarge>,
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
    /// Where a merge may take this part of the change, because the target has moved the file or
    /// its folder.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lands_at: Vec<RepoPath>,
    /// One of its versions was not read, so its lines are not all counted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub too_large: Option<TooLarge>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct TooLarge {
    pub excess: Excess,
    /// False if all that went unread was already there: it is deleted, moved or cut down.
    pub hides_new_content: bool,
}

/// The limit that is passed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Excess {
    Text,
    Code,
    Lines,
    Files,
}

impl Excess {
    pub fn limit(self) -> Limit {
        match self {
            Self::Text => limits::CHANGED_TEXT,
            Self::Code => limits::CHANGED_CODE,
            Self::Lines => limits::CHANGED_LINES,
            Self::Files => limits::CHANGED_FILES,
        }
    }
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
    /// Only the start of its message was read.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_too_large: bool,
}

/// One file's bytes before and after the change. A scanner sees them only while the file is read.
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

impl Content<'_> {
    /// The content of a file that is not read.
    pub const NONE: Self = Self { old: &[], new: &[], hunks: &[] };
}

/// Lines of the old file, counted from 0, and the lines of the new file that replace them.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hunk {
    pub old: Range<u32>,
    pub new: Range<u32>,
}

impl ChangedFile {
    /// A text file that is edited in place, with no lines counted yet.
    pub fn modified(path: RepoPath) -> Self {
        Self {
            path,
            status: Status::Modified,
            kind: FileKind::Text,
            mode_changed: false,
            added: 0,
            deleted: 0,
            added_lines: Vec::new(),
            lands_at: Vec::new(),
            too_large: None,
        }
    }

    /// The path, for a rename the old one too, and wherever else the file may land.
    pub fn paths(&self) -> impl Iterator<Item = &RepoPath> {
        let old = Some(self.old_path()).filter(|old| **old != self.path);
        std::iter::once(&self.path).chain(old).chain(&self.lands_at)
    }

    pub fn old_path(&self) -> &RepoPath {
        match &self.status {
            Status::Renamed { from } => from,
            _ => &self.path,
        }
    }

    /// The name that the change's own commits use for one of [`Self::paths`].
    pub fn own_name<'a>(&'a self, path: &'a RepoPath) -> &'a RepoPath {
        if self.lands_at.contains(path) { &self.path } else { path }
    }

    pub fn adds_line(&self, line: u32) -> bool {
        let after = self.added_lines.partition_point(|range| range.end <= line);
        self.added_lines.get(after).is_some_and(|range| range.contains(&line))
    }
}
