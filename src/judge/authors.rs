//! Whose settings a change to a path must satisfy.

use super::{Actor, Provenance};
use crate::base::RepoPath;
use crate::policy::{Agent, Charter, is_dependency_file};

pub struct Authors<'a, 'case> {
    pub charter: &'a Charter,
    pub origin: &'a Provenance,
    pub actor: Actor,
    /// Those that are known to have worked on the change.
    pub agents: &'case [&'a Agent],
}

impl<'a> Authors<'a, '_> {
    /// `None` stands for the charter's own settings.
    pub fn of(&self, path: &RepoPath) -> Vec<Option<&'a Agent>> {
        match self.actor {
            Actor::Agent if self.origin.is_unattributed(path) => vec![self.best(path)],
            Actor::Agent => {
                let accounts = self.origin.authors_of(path).into_iter();
                accounts.map(|name| self.charter.agent(name)).collect()
            }
            Actor::Human | Actor::Unknown => vec![None],
        }
    }

    /// Where the pusher cannot be seen, a file is refused only if nobody may change it. The gate
    /// sees the pusher, and holds each agent to its own paths.
    fn best(&self, path: &RepoPath) -> Option<&'a Agent> {
        let has_dependencies = is_dependency_file(path);
        let rights = |author: &Option<&Agent>| {
            let own = author.and_then(|agent| agent.paths.as_ref());
            let allowed = own.or(self.charter.paths.allow.as_ref());
            let bumps = self.charter.dependencies_of(*author).filter(|_| has_dependencies);
            (
                allowed.is_none_or(|allowed| allowed.contains(path)),
                bumps.map(|bumps| (bumps.bump.value, bumps.zero_minor)),
                author.is_some_and(|agent| agent.unprotect.contains(path)),
            )
        };
        // Of equals the last is taken, so an agent that is known to have worked on it comes last.
        let agents = self.charter.agents.iter().chain(self.agents.iter().copied());
        [None].into_iter().chain(agents.map(Some)).max_by_key(rights).flatten()
    }
}
