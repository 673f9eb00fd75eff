//! Gets the folders and files that a partial clone lacks, in as few requests as it can.

use std::collections::BTreeSet;

use bstr::ByteSlice;

use super::Repo;
use super::fetch::NO_CONTENT;
use super::git::oid;
use super::objects::missing;
use crate::base::threads::locked;
use crate::base::{Oid, Result};

/// The list of blobs that the clone has starts again when it is this long.
const REMEMBERED_BLOBS: usize = 50_000;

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
        let absent = self.lacking(blobs);
        self.fetch_blobs(&absent)?;
        self.lacking(absent).first().map_or(Ok(()), |id| Err(missing(id)))
    }

    fn lacking<'a>(&self, blobs: impl IntoIterator<Item = &'a Oid>) -> Vec<&'a Oid> {
        let is_doubtful = |id: &&Oid| !locked(&self.present).contains(*id);
        let doubtful = Vec::from_iter(BTreeSet::from_iter(blobs.into_iter().filter(is_doubtful)));
        // Some versions of git stop instead of saying "missing".
        let one_by_one = |_| doubtful.iter().map(|id| self.size_of(id).ok()?).collect();
        let sizes = self.sizes_of(&doubtful).unwrap_or_else(one_by_one);
        let (mut present, mut absent) = (locked(&self.present), Vec::new());
        if present.len() > REMEMBERED_BLOBS {
            present.clear();
        }
        for (id, size) in doubtful.into_iter().zip(sizes) {
            match size {
                Some(_) => _ = present.insert(id.clone()),
                None => absent.push(id),
            }
        }
        absent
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
