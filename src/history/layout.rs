//! Judges an old change without blaming `paths.allow` for a folder or lockfile that is gone.

use std::collections::HashSet;

use crate::base::{RepoPath, Rule};
use crate::judge::{Breach, Facts, Outcome, Verdict, judge};
use crate::policy::{Charter, is_dependency_file};

/// The branch's folders today, which are the ones that a charter's `paths.allow` was written for.
#[derive(Debug)]
pub struct Layout<'a> {
    /// Folders and files.
    existing: HashSet<&'a str>,
    /// Those with an allowed file somewhere below them.
    partly_allowed: HashSet<&'a str>,
}

impl<'a> Layout<'a> {
    pub fn new(files: &'a [RepoPath], charter: &Charter) -> Self {
        let Some(allow) = &charter.paths.allow else {
            return Self { existing: HashSet::new(), partly_allowed: HashSet::new() };
        };
        let allowed = files.iter().filter(|file| allow.contains(file));
        Self {
            existing: files.iter().flat_map(|file| folders(file).chain([file.as_str()])).collect(),
            partly_allowed: allowed.flat_map(folders).collect(),
        }
    }

    /// The verdict, and whether a breach was left out of it.
    pub fn judge(&self, charter: &Charter, facts: &Facts) -> (Verdict, bool) {
        let mut verdict = judge(charter, facts);
        let mut agents = facts.origin.starters().into_iter().filter_map(|it| charter.agent(it));
        if agents.any(|agent| agent.paths.is_some()) {
            return (verdict, false);
        }
        let is_excused = |breach: &mut Breach| {
            breach.rule == Rule::OutsideAllowed
                && breach.path.as_ref().is_some_and(|path| self.is_in_a_former_place(path))
        };
        let excused = verdict.breaches.extract_if(.., is_excused).count();
        if verdict.breaches.is_empty() {
            verdict.outcome = Outcome::Pass;
        }
        (verdict, excused > 0)
    }

    /// A former folder below one in which nothing is allowed would be refused today too.
    fn is_in_a_former_place(&self, path: &RepoPath) -> bool {
        // A project that changes its package manager leaves a lockfile behind in the same way.
        if is_dependency_file(path) && path.folder().is_empty() {
            return !self.existing.contains(path.as_str());
        }
        let first_not_allowed = folders(path).find(|it| !self.partly_allowed.contains(it));
        first_not_allowed.is_some_and(|folder| !self.existing.contains(folder))
    }
}

/// The folders above a file, the outermost first.
fn folders(file: &RepoPath) -> impl Iterator<Item = &str> {
    let path = file.as_str();
    path.match_indices('/').map(|(at, _)| &path[..at])
}
