//! Groups sessions whose totals overlap: a session with its forks and its sub-agents.

use std::collections::HashMap;

use super::id::Id;

/// Each session points at another of its family, and so on to the one that names the family.
#[derive(Default)]
pub struct Families(HashMap<Id, Id>);

impl Families {
    pub fn of(&self, mut session: Id) -> Id {
        while let Some(next) = self.0.get(&session) {
            session = *next;
        }
        session
    }

    /// Ids are hashes, so pointing at the smaller one keeps the chains short.
    pub fn join(&mut self, a: Id, b: Id) {
        let (a, b) = (self.of(a), self.of(b));
        if a != b {
            self.0.insert(a.max(b), a.min(b));
        }
    }
}
