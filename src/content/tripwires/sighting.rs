//! What the tripwires report.

use serde::{Deserialize, Serialize};

use crate::base::{RepoPath, Rule};
use crate::change::role::Role;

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

/// Equal for a shape that was only moved or reformatted, between files of one role.
pub(super) type Identity = (Rule, Role, u64);
