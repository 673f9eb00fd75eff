//! Expected values and snapshots that a change rewrites. A reviewer is shown them; they are no breach.

use serde::{Deserialize, Serialize};

use super::Delta;
use crate::base::RepoPath;

/// A receipt stores this many for each file.
const MOST_PER_FILE: usize = 5;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rewrite {
    pub path: RepoPath,
    /// None for a snapshot, which is meant whole.
    pub line: Option<u32>,
}

pub fn rewrites(files: &[(&RepoPath, &Delta)]) -> Vec<Rewrite> {
    let places = files.iter().flat_map(|&(path, delta)| {
        delta.rewritten.iter().take(MOST_PER_FILE).map(|&line| Rewrite { path: path.clone(), line })
    });
    places.collect()
}
