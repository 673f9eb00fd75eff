//! What each commit of a change does by itself, which the change's final diff can hide.

use std::collections::{BTreeMap, BTreeSet};

use super::{Commit, Repo};
use crate::base::{Oid, RepoPath, Result};

/// Commits whose folders a treeless clone gets in one request.
const COMMITS_AT_ONCE: usize = 512;

impl Repo {
    /// Each path that the commits add, edit or delete, and which of them do, in the order given.
    /// A merge touches only what differs from all of its parents. No file content is read.
    pub fn paths_touched_by(&self, commits: &[Commit]) -> Result<BTreeMap<RepoPath, Vec<Oid>>> {
        let mut touched = BTreeMap::<_, Vec<_>>::new();
        for some in commits.chunks(COMMITS_AT_ONCE) {
            let ends = some.iter().flat_map(|commit| commit.parents.iter().chain([&commit.id]));
            let each = || some.iter().map(|commit| self.own_paths(commit)).collect();
            let paths: Vec<_> = self.with_trees(ends, each)?;
            for (commit, paths) in some.iter().zip(paths) {
                for path in paths {
                    touched.entry(path).or_default().push(commit.id.clone());
                }
            }
        }
        Ok(touched)
    }

    fn own_paths(&self, commit: &Commit) -> Result<BTreeSet<RepoPath>> {
        let mut common: Option<BTreeSet<RepoPath>> = None;
        for parent in &commit.parents {
            let mut paths = BTreeSet::new();
            self.each_pair(parent, &commit.id, |pair| {
                let is_common = |path: &&_| common.as_ref().is_none_or(|all| all.contains(*path));
                paths.extend(pair.paths().filter(is_common).cloned());
            })?;
            common = Some(paths);
        }
        common.map_or_else(|| Ok(self.list_files(&commit.id)?.into_iter().collect()), Ok)
    }
}
