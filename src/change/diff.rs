//! Which files differ between two commits, as `diff-tree` pairs them.

use std::collections::HashSet;

use bstr::ByteSlice;
use rayon::prelude::*;

use super::Repo;
use super::git::oid;
use super::listing::{Lister, Listing};
use super::objects::{Entry, Mode};
use super::pair::Pair;
use super::pipe::Pipe;
use crate::base::{Error, Oid, RepoPath, Result, limits};

/// Each comparison streams two large files, so only this many are made for one change.
const LARGE_COMPARISONS: usize = 16;

/// Diffs asked of git at once. The questions fit the smallest pipe.
const DIFFS_AT_ONCE: usize = 30;

/// A base and a head.
pub type Ends<'a> = (&'a Oid, &'a Oid);

/// For each file, its index among the pairs and its size.
type Sizes = Vec<(usize, u64)>;

impl Repo {
    /// In a partial clone, gets in one request the content that these diffs will need.
    pub(super) fn fetch_diffs(&self, diffs: &[Ends]) -> Result<()> {
        if self.git.is_partial() { self.fetched_pairs(diffs).map(drop) } else { Ok(()) }
    }

    fn fetched_pairs(&self, diffs: &[Ends]) -> Result<Vec<Listing>> {
        let list =
            || diffs.par_chunks(DIFFS_AT_ONCE).map(|some| self.exact_pairs_of(some)).collect();
        let ends = diffs.iter().flat_map(|&(base, head)| [base, head]);
        let lists: Vec<Vec<_>> = self.with_trees(ends, list)?;
        let lists = Vec::from_iter(lists.into_iter().flatten());
        self.fetch_contents(lists.iter().flat_map(|list| &list.to_read).flat_map(Pair::blobs))?;
        Ok(lists)
    }

    /// Gets in one request some files of `target`, and the content of the change from there to
    /// `head`. If it fails, each is fetched when it is asked for.
    pub fn prefetch_change(&self, target: &Oid, files: &[RepoPath], head: &Oid) {
        let base = self.merge_base(target, head).ok().flatten();
        let listing = base.and_then(|base| self.exact_pairs(&base, head).ok()).unwrap_or_default();
        let files = self.blobs_at(target, files.iter());
        let _ = self.fetch_contents(listing.to_read.iter().flat_map(Pair::blobs).chain(&files));
    }

    /// The same for files alone.
    pub(super) fn prefetch_files<'a>(&self, at: &Oid, files: impl Iterator<Item = &'a RepoPath>) {
        if self.git.is_partial() {
            let _ = self.fetch_contents(&self.blobs_at(at, files));
        }
    }

    fn blobs_at<'a>(&self, at: &Oid, files: impl Iterator<Item = &'a RepoPath>) -> Vec<Oid> {
        let files = files.filter_map(|path| self.entry(at, path).ok()?);
        files.filter(|file| file.mode.is_regular()).map(|it| it.id).collect()
    }

    /// Also fetches the content of these files, if the clone lacks it.
    pub(super) fn pairs(&self, base: &Oid, head: &Oid) -> Result<Listing> {
        let exact = self.with_trees([base, head], || self.exact_pairs(base, head))?;
        self.fetch_contents(exact.to_read.iter().flat_map(Pair::blobs))?;
        self.pair_similar(base, head, exact)
    }

    /// The same for many changes, with few waits for git.
    pub(super) fn pairs_of_all(&self, diffs: &[Ends]) -> Vec<Result<Listing>> {
        match self.fetched_pairs(diffs) {
            Ok(all) => (diffs.par_iter().zip(all))
                .map(|((base, head), exact)| self.pair_similar(base, head, exact))
                .collect(),
            // Each tries for itself, so that one fault spoils one change.
            Err(_) => diffs.par_iter().map(|(base, head)| self.pairs(base, head)).collect(),
        }
    }

    fn pair_similar(&self, base: &Oid, head: &Oid, mut listing: Listing) -> Result<Listing> {
        let pairs = &mut listing.to_read;
        if listing.surplus.is_some() {
            return Ok(listing);
        }
        let (deleted, added) = self.deleted_and_added(pairs)?;
        // Git compares deleted and added files in memory, so it is not asked if one is too large.
        if deleted.iter().chain(&added).any(|(_, size)| *size > limits::CHANGED_TEXT.max) {
            self.pair_large_moves(pairs, &deleted, &added);
        } else if !added.is_empty() {
            pairs.clear();
            self.renames.with(&self.git, |pipe| {
                pipe.ask(&question(base, head))?;
                answer(pipe, |pair| pairs.push(pair))
            })?;
        }
        Ok(listing)
    }

    /// Needs the folders of both commits, and no content. Only exact renames are paired.
    pub(super) fn each_pair(&self, base: &Oid, head: &Oid, take: impl FnMut(Pair)) -> Result<()> {
        let question = self.checked_question(base, head)?;
        self.diffs.with(&self.git, |pipe| pipe.ask(&question).and_then(|()| answer(pipe, take)))
    }

    fn exact_pairs(&self, base: &Oid, head: &Oid) -> Result<Listing> {
        let mut lister = Lister::default();
        self.each_pair(base, head, |pair| lister.add(pair))?;
        Ok(lister.finish())
    }

    /// No more than [`DIFFS_AT_ONCE`].
    fn exact_pairs_of(&self, diffs: &[Ends]) -> Result<Vec<Listing>> {
        self.read_commits(diffs.iter().flat_map(|&(base, head)| [base, head]));
        let questions = diffs.iter().map(|(base, head)| self.checked_question(base, head));
        let questions: String = questions.collect::<Result<_>>()?;
        self.diffs.with(&self.git, |pipe| {
            pipe.ask(&questions)?;
            let listing = |_| {
                let mut lister = Lister::default();
                answer(pipe, |pair| lister.add(pair)).map(|()| lister.finish())
            };
            diffs.iter().map(listing).collect()
        })
    }

    /// Git says nothing about a commit that it lacks, which would read as an empty change.
    fn checked_question(&self, base: &Oid, head: &Oid) -> Result<String> {
        Ok(question(&self.commit_id(base)?, &self.commit_id(head)?))
    }

    /// The deleted and the added files. Both are empty if either is, since nothing has moved then.
    fn deleted_and_added(&self, pairs: &[Pair]) -> Result<(Sizes, Sizes)> {
        let (is_deleted, is_added) = (|it: &Pair| it.new.is_none(), |it: &Pair| it.old.is_none());
        let (mut deleted, mut added) = (Sizes::new(), Sizes::new());
        if pairs.iter().any(is_deleted) && pairs.iter().any(is_added) {
            let candidates =
                pairs.iter().enumerate().filter(|(_, it)| is_deleted(it) || is_added(it));
            for (index, pair) in candidates {
                let size = pair.blobs().next().map_or(Ok(None), |id| self.size_of(id))?;
                let list = if is_added(pair) { &mut added } else { &mut deleted };
                list.push((index, size.unwrap_or(0)));
            }
        }
        Ok((deleted, added))
    }

    /// Makes one rename of a large deleted file and an added one that is most of its lines.
    fn pair_large_moves(&self, pairs: &mut Vec<Pair>, deleted: &Sizes, added: &Sizes) {
        let large = deleted.iter().filter(|(_, size)| *size > limits::CHANGED_TEXT.max);
        let candidates = large.flat_map(|&(old, size)| {
            let smaller = added.iter().filter(move |(_, new)| (size / 2..size).contains(new));
            smaller.map(move |&(new, _)| (old, new))
        });
        for (old, new) in candidates.take(LARGE_COMPARISONS) {
            let moved = Pair {
                renamed_from: Some(pairs[old].path.clone()),
                ..Pair::new(pairs[new].path.clone(), pairs[old].old.clone(), pairs[new].new.clone())
            };
            if pairs[new].old.is_none() && self.only_drops_lines(&moved) {
                (pairs[new], pairs[old].old) = (moved, None);
            }
        }
        pairs.retain(|pair| pair.old.is_some() || pair.new.is_some());
    }

    /// After criss-cross merges no one base shows all that a merge would do: the head may undo
    /// what only the other base brought. Files on which the bases disagree are therefore compared
    /// with the target itself.
    pub(super) fn pairs_across(&self, target: &Oid, bases: &[Oid], head: &Oid) -> Result<Listing> {
        let Some((base, others)) = bases.split_first() else { return self.pairs(target, head) };
        let from_base = self.pairs(base, head)?;
        if others.is_empty() {
            return Ok(from_base);
        }
        let from_target = self.pairs(target, head)?;
        if from_base.surplus.is_some() || from_target.surplus.is_some() {
            // The difference from the target includes everything that a merge could change.
            return Ok(from_target);
        }
        let (mut pairs, from_target) = (from_base.to_read, from_target.to_read);
        let mut disputed = self.with_trees(bases, || {
            let mut paths = HashSet::new();
            for other in others {
                self.each_pair(base, other, |pair| paths.extend(pair.paths().cloned()))?;
            }
            Ok(paths)
        })?;
        let touches =
            |pair: &Pair, paths: &HashSet<_>| pair.paths().any(|path| paths.contains(path));
        // Both ends of a rename must come from the same comparison.
        let mut settled = 0;
        while settled < disputed.len() {
            settled = disputed.len();
            for pair in pairs.iter().chain(&from_target) {
                if touches(pair, &disputed) {
                    disputed.extend(pair.paths().cloned());
                }
            }
        }
        pairs.retain(|pair| !touches(pair, &disputed));
        pairs.extend(from_target.into_iter().filter(|pair| touches(pair, &disputed)));
        Ok(Listing { to_read: pairs, surplus: None })
    }
}

/// Git echoes a line that names no commit, which marks the end of its answer.
fn question(base: &Oid, head: &Oid) -> String {
    format!("{head} {base}\nstop\n")
}

fn answer(pipe: &mut Pipe, mut take: impl FnMut(Pair)) -> Result<()> {
    let garbled = || Error::new("cannot read git's list of changed files");
    while pipe.peek()? == Some(b':') {
        let header = pipe.until(0)?;
        let fields: Vec<_> = header[1..].split_str(" ").collect();
        let [old_mode, new_mode, old_id, new_id, status] = fields[..] else {
            return Err(garbled());
        };
        let side = |mode, id| {
            Mode::parse(mode).map(|mode| oid(id).map(|id| Entry { mode, id })).transpose()
        };
        let mut path = || pipe.until(0).map(|name| RepoPath::from_bytes(&name));
        let renamed_from = status.starts_with(b"R").then(&mut path).transpose()?;
        let (old, new) = (side(old_mode, old_id)?, side(new_mode, new_id)?);
        take(Pair { renamed_from, ..Pair::new(path()?, old, new) });
    }
    if pipe.until(b'\n')? == b"stop" { Ok(()) } else { Err(garbled()) }
}
