//! Reads changes that follow each other, one file at a time through all its versions.
//!
//! The version that one change leaves is the one that the next starts from. So it is read and
//! searched once, and git finds the base of each of its deltas at hand.

use std::cmp::Reverse;

use rayon::prelude::*;

use super::blobs::Blobs;
use super::diff::Ends;
use super::file::{self, DigestOf};
use super::listing::Listing;
use super::pair::Pair;
use super::read::assemble;
use super::{Change, ChangedFile, Content, Repo};
use crate::base::Result;

/// A thread takes at least this many versions at once, so that git can work ahead of it.
const SHORTEST_RUN: usize = 24;

/// And at most this many, so that the threads end together.
const LONGEST_RUN: usize = 48;

/// The files of a change, before any is read.
#[derive(Debug)]
pub struct Listed(Result<Listing>);

impl Listed {
    pub fn files(&self) -> usize {
        let named = |it: &Listing| it.surplus.as_ref().map_or(0, |surplus| surplus.named.len());
        self.0.as_ref().map_or(0, |listing| listing.to_read.len() + named(listing))
    }
}

/// A file of the change with this index.
type Version<'a> = (usize, &'a Pair);

impl Repo {
    pub fn list_changes(&self, diffs: &[Ends]) -> Vec<Listed> {
        self.pairs_of_all(diffs).into_iter().map(Listed).collect()
    }

    /// What [`Repo::read_diff`] gives for each change, except that a rebase alters the digest.
    /// `scan` gets the index of the change, and a memory that it last had for the file before.
    pub fn read_series<M: Default, T: Send>(
        &self,
        changes: Vec<Listed>,
        scan: impl Fn(usize, &ChangedFile, Content, &mut M) -> T + Sync,
    ) -> Vec<Result<(Change, Vec<T>)>> {
        let listings = changes.iter().enumerate();
        let listings = listings.filter_map(|(index, it)| Some((index, it.0.as_ref().ok()?)));
        let mut versions: Vec<Version> = listings
            .flat_map(|(index, listing)| listing.to_read.iter().map(move |pair| (index, pair)))
            .collect();
        versions.sort_by_key(|(_, pair)| &pair.path);

        let read_run = |run: &[Version]| {
            let mut blobs = Blobs::new(self, run.iter().flat_map(|(_, pair)| pair.blobs()));
            let mut memory = M::default();
            Vec::from_iter(run.iter().map(|&(index, pair)| {
                let scan = |file: &_, content: Content| scan(index, file, content, &mut memory);
                (index, file::read(self, &mut blobs, pair, DigestOf::Blobs, scan))
            }))
        };
        let read: Vec<_> = runs(&versions).into_iter().par_bridge().map(read_run).collect();
        let mut files = Vec::from_iter(changes.iter().map(|it| Vec::with_capacity(it.files())));
        read.into_iter().flatten().for_each(|(index, file)| files[index].push(file));

        let finish = |(index, (Listed(listing), files)): (usize, (Listed, Vec<_>))| {
            let unread = |file: &_, content: Content| scan(index, file, content, &mut M::default());
            Ok(assemble(files.into_iter().collect::<Result<_>>()?, listing?.surplus, unread))
        };
        changes.into_par_iter().zip(files).enumerate().map(finish).collect()
    }
}

/// Cuts between files where it can. The longest come first.
fn runs<'a>(mut versions: &'a [Version<'a>]) -> Vec<&'a [Version<'a>]> {
    let mut runs = Vec::new();
    while let Some((_, last)) = versions.iter().take(SHORTEST_RUN).next_back() {
        let length = versions.partition_point(|(_, pair)| pair.path <= last.path);
        runs.extend(versions.split_off(..length.min(LONGEST_RUN)));
    }
    runs.sort_by_key(|run| Reverse(run.len()));
    runs
}
