//! Files that a diff does not show: the whole tree of a commit, and versions that were overwritten.

use bstr::ByteSlice;

use super::blobs::Blobs;
use super::git::oid;
use super::objects::Mode;
use super::pair::Pair;
use super::pipe::ASKED_AT_ONCE;
use super::{Commit, Repo};
use crate::base::{Oid, RepoPath, Result};

/// Blobs that a partial clone gets in one request.
const FETCHED_AT_ONCE: usize = 2048;

/// A file as one commit has it.
#[derive(Debug)]
pub struct Version {
    pub path: RepoPath,
    pub blob: Oid,
}

impl Repo {
    /// Every ordinary file of the commit. No content is read.
    pub fn versions_at(&self, at: &Oid) -> Result<Vec<Version>> {
        let list = ["ls-tree", "-r", "-z", "--full-tree", at.as_str()];
        let listed = self.with_trees([at], || self.git.run(&list))?;
        let files = listed.split_str("\0").filter_map(|entry| {
            let (about, path) = entry.split_once_str("\t")?;
            let (mode, blob) = about.split_once_str(" blob ")?;
            Mode::parse(mode)?.is_regular().then_some((path, blob))
        });
        let version =
            |(path, blob)| Ok(Version { path: RepoPath::from_bytes(path), blob: oid(blob)? });
        files.map(version).collect()
    }

    /// The paths whose ordinary file `to` does not share with `from`, each with its blob in `to`.
    pub fn versions_between(&self, from: &Oid, to: &Oid) -> Result<Vec<(RepoPath, Option<Oid>)>> {
        self.with_trees([from, to], || {
            let mut changed = Vec::new();
            self.each_pair(from, to, |Pair { path, renamed_from, new, .. }| {
                changed.extend(renamed_from.map(|left| (left, None)));
                changed.push((path, new.filter(|it| it.mode.is_regular()).map(|it| it.id)));
            })?;
            Ok(changed)
        })
    }

    /// What the commits write that `head` does not have, each with its commit. Merges are left out,
    /// since what they bring is the target's or another of these commits'.
    pub fn overwritten<'a>(
        &self,
        commits: &'a [Commit],
        head: &Oid,
    ) -> Result<Vec<(&'a Commit, Version)>> {
        let earlier = || commits.iter().filter(|it| it.id != *head && it.parents.len() == 1);
        let ends = earlier().flat_map(|commit| [&commit.id, &commit.parents[0]]);
        let written = self.with_trees(ends, || {
            let mut written = Vec::new();
            for commit in earlier() {
                self.each_pair(&commit.parents[0], &commit.id, |pair| {
                    let new = pair.new.filter(|entry| entry.mode.is_regular());
                    written
                        .extend(new.map(|it| (commit, Version { path: pair.path, blob: it.id })));
                })?;
            }
            Ok(written)
        })?;
        let mut gone = Vec::new();
        for (commit, version) in written {
            if self.entry(head, &version.path)?.is_none_or(|last| last.id != version.blob) {
                gone.push((commit, version));
            }
        }
        Ok(gone)
    }

    /// For a search that may end early: the versions in rounds that grow, each cut into parts to
    /// read side by side. A partial clone has fetched a round before it is given.
    pub fn rounds_of<'a>(
        &self,
        mut versions: &'a [&'a Version],
    ) -> impl Iterator<Item = Result<Vec<&'a [&'a Version]>>> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let mut length = if self.git.is_partial() { FETCHED_AT_ONCE } else { ASKED_AT_ONCE };
        std::iter::from_fn(move || {
            let round =
                versions.split_off(..length.min(versions.len())).filter(|it| !it.is_empty())?;
            length = (2 * length).min(FETCHED_AT_ONCE);
            let parts = round.chunks(round.len().div_ceil(cores).max(ASKED_AT_ONCE)).collect();
            Some(self.fetch_contents(round.iter().map(|it| &it.blob)).map(|()| parts))
        })
    }

    /// Gives `read` the index and the content of each. Of a file that is too large to hold, it
    /// gets the start. A blob that cannot be read is an error only after the rest are read.
    pub fn read_versions(
        &self,
        versions: &[&Version],
        mut read: impl FnMut(usize, &[u8]),
    ) -> Result<()> {
        let mut outcome = Ok(());
        for (chunk, some) in versions.chunks(FETCHED_AT_ONCE).enumerate() {
            let ids = || some.iter().map(|version| &version.blob);
            self.fetch_contents(ids())?;
            let mut blobs = Blobs::new(self, ids());
            for (index, id) in (chunk * FETCHED_AT_ONCE..).zip(ids()) {
                match blobs.read(id) {
                    Ok(blob) => read(index, &blob.bytes),
                    Err(error) => outcome = Err(error),
                }
            }
        }
        outcome
    }
}
