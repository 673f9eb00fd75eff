//! Sets reports against the repository and the change.

use std::cell::RefCell;
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::Path;

use crate::base::{Oid, RepoPath, Result, limits};
use crate::change::{Change, ChangedFile, Repo, Span, Status};
use crate::content::dependencies::Lockfile;
use crate::evidence::{Evidence, Package, Reading, Tree};

/// `checkout` is the folder in which the scanners saw the repository, if it is known.
pub fn place_reports(
    readings: Vec<Reading>,
    repo: &Repo,
    span: &Span,
    change: &Change,
    checkout: Option<&Path>,
) -> Result<Evidence> {
    Evidence::place(
        readings,
        &ChangedTree { repo, span, change, checkout, lockfiles: RefCell::default() },
    )
}

struct ChangedTree<'a> {
    repo: &'a Repo,
    span: &'a Span,
    change: &'a Change,
    checkout: Option<&'a Path>,
    lockfiles: RefCell<HashMap<RepoPath, Lockfile>>,
}

impl ChangedTree<'_> {
    fn file(&self, path: &RepoPath) -> Option<&ChangedFile> {
        let files = &self.change.files;
        files.get(files.binary_search_by(|file| file.path.cmp(path)).ok()?)
    }

    fn bytes(&self, commit: &Oid, path: &RepoPath) -> Result<Vec<u8>> {
        Ok(self.repo.read_file(commit, path, limits::CHANGED_TEXT)?.unwrap_or_default())
    }
}

impl Tree for ChangedTree<'_> {
    fn checkout(&self) -> Option<&Path> {
        self.checkout
    }

    fn changed_paths(&self) -> impl Iterator<Item = &RepoPath> {
        self.change.files.iter().map(|file| &file.path)
    }

    fn exists(&self, path: &RepoPath) -> Result<bool> {
        self.repo.has_file(&self.span.head, path)
    }

    fn adds_line(&self, path: &RepoPath, line: u32) -> bool {
        self.file(path).is_some_and(|file| file.adds_line(line))
    }

    fn already_held(&self, path: &RepoPath, package: &Package) -> Result<bool> {
        let mut lockfiles = self.lockfiles.borrow_mut();
        let lockfile = match lockfiles.entry(path.clone()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let old_path = match self.file(path).map(|file| &file.status) {
                    Some(Status::Renamed { from }) => from,
                    _ => path,
                };
                let before = self.bytes(&self.span.base, old_path)?;
                new.insert(Lockfile::new(path, &before, &self.bytes(&self.span.head, path)?))
            }
        };
        Ok(lockfile.already_held(package))
    }
}
