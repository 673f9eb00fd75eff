//! Gets the folders and files that a partial clone lacks, in as few requests as it can.

use std::collections::BTreeSet;

use bstr::ByteSlice;

use super::Repo;
use super::fetch::NO_CONTENT;
use super::git::oid;
use super::objects::missing;
use crate::base::threads::locked;
use crate::base::{Oid, Result};

const LIST_MISSING: [&str; 5] = ["rev-list", "--objects", "--quiet", "--missing=print", NO_CONTENT];

impl Repo {
    /// Runs `read`, which needs the folders of these commits. If a treeless clone makes it fail,
    /// they are fetched and it runs again, so other clones pay nothing.
    pub(super) fn with_trees<'a, T>(
        &self,
        commits: impl IntoIterator<Item = &'a Oid>,
        read: impl Fn() -> Result<T>,
    ) -> Result<T> {
        self.with_trees_in(commits.into_iter().map(Oid::as_str).chain(["--no-walk"]), read)
    }

    /// As [`Repo::with_trees`], for the commits that `rev-list` finds in `range`.
    pub(super) fn with_trees_in<'a, T>(
        &self,
        range: impl IntoIterator<Item = &'a str>,
        read: impl Fn() -> Result<T>,
    ) -> Result<T> {
        let first = read();
        if first.is_ok() || !self.git.is_partial() {
            return first;
        }
        let args: Vec<_> = LIST_MISSING.into_iter().chain(range).chain(["--"]).collect();
        let listed = self.git.run(&args)?;
        let absent = listed.lines().filter_map(|line| line.strip_prefix(b"?")).map(oid);
        self.fetch_objects(&absent.collect::<Result<Vec<_>>>()?)?;
        read()
    }

    /// In a partial clone, gets in one request those of the blobs that it lacks.
    pub(super) fn fetch_contents<'a>(
        &self,
        blobs: impl IntoIterator<Item = &'a Oid>,
    ) -> Result<()> {
        if !self.git.is_partial() {
            return Ok(());
        }
        // Some versions of git stop instead of saying "missing".
        let lacks = |id: &&Oid| !self.size_of(id).is_ok_and(|size| size.is_some());
        let absent: BTreeSet<_> = blobs.into_iter().filter(lacks).collect();
        self.fetch_blobs(&Vec::from_iter(absent.iter().copied()))?;
        absent.into_iter().find(lacks).map_or(Ok(()), |id| Err(missing(id)))
    }

    /// Git needs memory for both versions of a file when one is sent as a difference from the
    /// other. If it runs out, each half is asked for apart; one blob alone is then too large.
    fn fetch_blobs(&self, ids: &[&Oid]) -> Result<()> {
        match (self.fetch_objects(ids.iter().copied()), ids) {
            (Err(error), _) if !error.problem.contains("Out of memory") => Err(error),
            (Ok(()), _) => Ok(()),
            (Err(_), [id]) => {
                locked(&self.too_large_to_fetch).insert((*id).clone());
                Ok(())
            }
            (Err(_), _) => {
                ids.chunks(ids.len().div_ceil(2)).try_for_each(|half| self.fetch_blobs(half))
            }
        }
    }

    /// A tree comes with the trees below it, and with none of their files.
    fn fetch_objects<'a>(&self, ids: impl IntoIterator<Item = &'a Oid>) -> Result<()> {
        let no_haves = ["-c", "fetch.negotiationAlgorithm=noop"];
        self.run_fetch(&no_haves, Some(NO_CONTENT), ids.into_iter().map(Oid::to_string))
    }
}
