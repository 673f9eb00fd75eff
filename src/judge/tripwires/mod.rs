//! Shapes of poisoned code and silenced checks, found in what a change adds.

use serde::{Deserialize, Serialize};

use crate::base::{RepoPath, Rule};
use crate::change::role::Role;
use crate::change::{ChangedFile, Content};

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
#[derive(Debug, Default)]
pub struct FileScan {
    sightings: Vec<Sighting>,
    tests_changed: bool,
}

/// What the whole change shows.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Scan {
    /// Ordered by path and line.
    pub sightings: Vec<Sighting>,
    /// The change adds to a test file or to inline tests.
    pub tests_changed: bool,
}

pub fn scan(file: &ChangedFile, _content: Content<'_>) -> FileScan {
    let tests_changed = file.added > 0 && Role::of(&file.path) == Role::Test;
    FileScan { sightings: Vec::new(), tests_changed }
}

pub fn combine(files: Vec<FileScan>) -> Scan {
    let tests_changed = files.iter().any(|file| file.tests_changed);
    Scan { sightings: files.into_iter().flat_map(|file| file.sightings).collect(), tests_changed }
}
