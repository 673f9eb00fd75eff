//! Reads a change file by file, so that memory does not grow with its content.

use rayon::prelude::*;

use super::blobs::Blobs;
use super::file::{DigestOf, Scanned};
use super::listing::{Listing, Surplus};
use super::pair::Pair;
use super::{Change, ChangedFile, Content, FileKind, Repo, Span, digest, file};
use crate::base::{Oid, Result, limits};

/// The most files that one thread reads in a row.
const BATCH: usize = 24;

/// Up to this many files, a second thread and its git cost more than they save.
const SMALL_CHANGE: usize = 16;

impl Repo {
    /// The change, and what `scan` made of each of its files, in the same order.
    pub fn read_change<T: Send>(
        &self,
        span: &Span,
        scan: impl Fn(&ChangedFile, Content) -> T + Sync,
    ) -> Result<(Change, Vec<T>)> {
        let most = limits::COMMITS.max + 1;
        let mut bases = vec![span.base.clone()];
        let mut commits = self.commits_above(&bases, &span.head, most)?;
        // Only a merge can give the head a second base.
        if commits.iter().any(|commit| commit.parents.len() > 1) {
            let all = self.merge_bases(&span.target, &span.head)?;
            if all.len() > 1 && all.contains(&span.base) {
                bases = all;
            }
            commits = self.commits_above(&bases, &span.head, most)?;
        }
        let mut listing = self.pairs_across(&span.target, &bases, &span.head)?;
        for base in &bases {
            self.follow_moves(base, &span.target, &mut listing.to_read)?;
            self.take_along(base, span, &mut listing.to_read)?;
        }
        let (change, scanned) = self.read_pairs(listing, &scan)?;
        Ok((Change { commits, ..change }, scanned))
    }

    /// Like [`Repo::read_change`], from any one commit to another, and with no list of commits.
    pub fn read_diff<T: Send>(
        &self,
        base: &Oid,
        head: &Oid,
        scan: impl Fn(&ChangedFile, Content) -> T + Sync,
    ) -> Result<(Change, Vec<T>)> {
        self.read_pairs(self.pairs(base, head)?, &scan)
    }

    fn read_pairs<T: Send>(
        &self,
        Listing { to_read, surplus }: Listing,
        scan: &(impl Fn(&ChangedFile, Content) -> T + Sync),
    ) -> Result<(Change, Vec<T>)> {
        let read_batch = |batch: &[Pair]| {
            let mut blobs = Blobs::new(self, batch.iter().flat_map(Pair::blobs));
            let read = |pair| file::read(self, &mut blobs, pair, DigestOf::Lines, scan);
            batch.iter().map(read).collect()
        };
        let batches: Vec<Vec<_>> = if to_read.len() <= SMALL_CHANGE {
            to_read.chunks(BATCH).map(read_batch).collect::<Result<_>>()?
        } else {
            // Short enough for the threads to end together.
            let batch = (to_read.len() / SMALL_CHANGE).min(BATCH);
            to_read.par_chunks(batch).map(read_batch).collect::<Result<_>>()?
        };
        Ok(assemble(batches.into_iter().flatten().collect(), surplus, scan))
    }
}

/// The change that the files make up, and what was made of each, in the order of their paths.
pub(super) fn assemble<T>(
    mut files: Vec<Scanned<T>>,
    surplus: Option<Surplus>,
    scan: impl Fn(&ChangedFile, Content) -> T,
) -> (Change, Vec<T>) {
    files.extend(surplus.iter().flat_map(|surplus| &surplus.named).map(|pair| {
        let file = file::describe(pair, FileKind::Text, &[]);
        let scanned = scan(&file, Content::NONE);
        (file, digest::of_blobs(pair), scanned)
    }));
    files.sort_by(|(a, ..), (b, ..)| a.path.cmp(&b.path));
    let rest = surplus.as_ref().map(|surplus| &surplus.digest);
    let digest = digest::of_change(files.iter().map(|(file, digest, _)| (file, digest)), rest);
    let (files, scanned) = files.into_iter().map(|(file, _, scanned)| (file, scanned)).unzip();
    let too_large = surplus.map(|surplus| surplus.too_large);
    (Change { files, commits: Vec::new(), digest, too_large }, scanned)
}
