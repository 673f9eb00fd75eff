//! Names calls, sessions and models while logs are matched up.

use std::hash::{DefaultHasher, Hash, Hasher};

/// A hash in place of a name, so that a million calls fit in memory. It is never stored.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id(u64);

impl Id {
    pub fn of(name: impl Hash) -> Self {
        let mut hasher = DefaultHasher::new();
        name.hash(&mut hasher);
        Self(hasher.finish())
    }

    /// The id of a session that has this name in any log.
    pub fn session(name: &str) -> Self {
        Self::of(Some(name))
    }

    /// Stands for the totals of this session, which a log may have or lack.
    pub fn totals(self) -> Self {
        Self::of(("totals", self))
    }
}
