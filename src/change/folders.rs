//! Finds what a commit has at a path. Folders are read once and remembered.

use std::sync::Arc;

use foldhash::HashSet;

use super::Repo;
use super::objects::{Entry, Incoming, Mode, Tree, missing, parse_tree};
use super::pipe::Pipe;
use crate::base::{Oid, RepoPath, Result};

/// No more folders than this are read ahead at one depth, so that the cache can hold them.
const READ_AHEAD: usize = 2_000;

impl Repo {
    /// Reads the folders above these paths with one wait for each depth, ahead of
    /// [`Repo::has_file`]. If it fails, each is read when it is asked for.
    pub fn read_folders<'a>(&self, at: &Oid, paths: impl IntoIterator<Item = &'a str>) {
        // Each folder, and the rest of a path below it.
        let mut level = Vec::from_iter(paths.into_iter().map(|path| (at.clone(), path)));
        while !level.is_empty() {
            let ids = HashSet::from_iter(level.iter().map(|(id, _)| id));
            let is_unread = |id: &&Oid| self.trees.get(id).is_none();
            let unread = Vec::from_iter(ids.into_iter().filter(is_unread).take(READ_AHEAD));
            if self.read_trees(&unread, drop).is_err() {
                return;
            }
            let step = |(id, path): (Oid, &'a str)| {
                let (name, rest) = path.split_once('/')?;
                let tree = self.trees.get(&id)?;
                Some((tree.get(name).filter(|it| it.mode == Mode::Folder)?.id.clone(), rest))
            };
            level = level.into_iter().filter_map(step).collect();
        }
    }

    /// The folders directly inside the root, and inside each folder above these paths.
    pub(super) fn folders_around(
        &self,
        at: &Oid,
        paths: impl Iterator<Item = RepoPath>,
    ) -> Result<Vec<Oid>> {
        let mut above = HashSet::from_iter([at.clone()]);
        for path in paths {
            for (end, _) in path.as_str().match_indices('/') {
                let entry = self.entry(at, &path.as_str()[..end].into())?;
                above.extend(entry.filter(|it| it.mode == Mode::Folder).map(|it| it.id));
            }
        }
        let mut inside = Vec::new();
        for id in &above {
            let tree = self.tree(id)?;
            inside
                .extend(tree.values().filter(|it| it.mode == Mode::Folder).map(|it| it.id.clone()));
        }
        Ok(inside)
    }

    pub(super) fn entry(&self, at: &Oid, path: &RepoPath) -> Result<Option<Entry>> {
        self.with_trees([at], || self.walk_to(at, path))
    }

    fn walk_to(&self, at: &Oid, path: &RepoPath) -> Result<Option<Entry>> {
        let mut entry = Entry { mode: Mode::Folder, id: at.clone() };
        for name in path.as_str().split('/') {
            if entry.mode != Mode::Folder {
                return Ok(None);
            }
            match self.tree(&entry.id)?.get(name) {
                Some(inner) => entry = inner.clone(),
                None => return Ok(None),
            }
        }
        Ok(Some(entry))
    }

    fn tree(&self, id: &Oid) -> Result<Arc<Tree>> {
        match self.trees.get(id) {
            Some(tree) => Ok(tree),
            None => self.read_trees(&[id], |tree| tree)?.pop().ok_or_else(|| missing(id)),
        }
    }

    fn read_trees<T>(&self, ids: &[&Oid], keep: fn(Arc<Tree>) -> T) -> Result<Vec<T>> {
        let read = |pipe: &mut Pipe, id: &Oid| {
            let incoming = Incoming::next(pipe)?.ok_or_else(|| missing(id))?;
            let tree = Arc::new(incoming.lend(|bytes| parse_tree(id, bytes))?);
            self.trees.keep(id, &tree);
            Ok(keep(tree))
        };
        self.objects.with(&self.git, |pipe| pipe.ask_each(ids, "^{tree}", read))
    }
}
