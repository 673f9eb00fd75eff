//! Which files differ between two commits, as `diff-tree` pairs them.

use std::collections::HashSet;

use bstr::ByteSlice;

use super::Repo;
use super::git::oid;
use super::listing::{Lister, Listing};
use super::objects::{Entry, Mode};
use super::pipe::Pipe;
use super::role::{Language, Role};
use crate::base::{Error, Oid, RepoPath, Result, limits};

macro_rules! diff_tree {
    ($($renames:literal),*) => {
        &["diff-tree", "--stdin", "-r", "-z", "--raw", "--no-abbrev", "--no-commit-id",
          "--no-ext-diff", "--no-textconv", "--ignore-submodules=none", $($renames),*]
    };
}

/// Reads no file content.
pub const EXACT_RENAMES: &[&str] = diff_tree!("-M100%");

/// Git's own defaults. Past the limit, only exact renames and moves that keep the name are found;
/// the others count as a deletion and an addition, which is never less.
pub const SIMILAR_RENAMES: &[&str] = diff_tree!("-M50%", "-l1000");

/// A file before and after. At least one side is there.
#[derive(Debug)]
pub struct Pair {
    pub path: RepoPath,
    pub renamed_from: Option<RepoPath>,
    pub old: Option<Entry>,
    pub new: Option<Entry>,
    pub lands_at: Vec<RepoPath>,
}

impl Pair {
    /// The blobs to read, old then new. A submodule has none.
    pub fn blobs(&self) -> impl Iterator<Item = &Oid> {
        let sides = self.old.iter().chain(&self.new);
        sides.filter(|side| side.mode != Mode::Submodule).map(|side| &side.id)
    }

    pub fn old_path(&self) -> &RepoPath {
        self.renamed_from.as_ref().unwrap_or(&self.path)
    }

    /// False for a deletion, and for the same bytes in the same kind of file.
    pub fn brings_new_content(&self) -> bool {
        self.new.as_ref().is_some_and(|new| {
            self.old.as_ref().is_none_or(|old| old.id != new.id) || !self.keeps_its_kind()
        })
    }

    /// False if a new name makes data a program, or a fixture or a copy the project's own code.
    pub fn keeps_its_kind(&self) -> bool {
        let kind = |path| (Language::of(path, b""), Role::of(path));
        let (old_language, old_role) = kind(self.old_path());
        self.lands_at.iter().chain([&self.path]).map(kind).all(|(language, role)| {
            let is_promoted = role != old_role && role.is_own_work();
            let is_data = matches!(language, Language::Other | Language::Prose);
            let was_data = matches!(old_language, Language::Other | Language::Prose);
            (is_data && was_data && (role != Role::Asset || old_role == role))
                || (language == old_language && !is_data && !(language.is_program() && is_promoted))
        })
    }

    pub fn paths(&self) -> impl Iterator<Item = &RepoPath> {
        std::iter::once(&self.path).chain(&self.renamed_from)
    }
}

impl Repo {
    /// In a partial clone, gets in one request the content that these diffs will need.
    pub fn fetch_diffs<'a>(
        &self,
        diffs: impl IntoIterator<Item = (&'a Oid, &'a Oid)>,
    ) -> Result<()> {
        if !self.git.is_partial() {
            return Ok(());
        }
        let diffs: Vec<_> = diffs.into_iter().collect();
        let list = || diffs.iter().map(|(base, head)| self.exact_pairs(base, head)).collect();
        let ends = diffs.iter().flat_map(|&(base, head)| [base, head]);
        let lists: Vec<_> = self.with_trees(ends, list)?;
        self.fetch_contents(lists.iter().flat_map(|list| &list.to_read).flat_map(Pair::blobs))
    }

    /// With the content that is to be read in the clone.
    pub(super) fn pairs(&self, base: &Oid, head: &Oid) -> Result<Listing> {
        let mut listing = self.with_trees([base, head], || self.exact_pairs(base, head))?;
        let pairs = &mut listing.to_read;
        self.fetch_contents(pairs.iter().flat_map(Pair::blobs))?;
        if listing.surplus.is_none() && self.may_hold_edited_renames(pairs)? {
            pairs.clear();
            self.renames.with(&self.git, |pipe| diff(pipe, base, head, |pair| pairs.push(pair)))?;
        }
        Ok(listing)
    }

    /// Needs the folders of both commits, and no content. Only exact renames are paired.
    pub(super) fn each_pair(&self, base: &Oid, head: &Oid, take: impl FnMut(Pair)) -> Result<()> {
        // Git says nothing about a commit that it lacks, which would read as an empty change.
        let (base, head) = (self.commit(base)?.id, self.commit(head)?.id);
        self.diffs.with(&self.git, |pipe| diff(pipe, &base, &head, take))
    }

    fn exact_pairs(&self, base: &Oid, head: &Oid) -> Result<Listing> {
        let mut lister = Lister::default();
        self.each_pair(base, head, |pair| lister.add(pair))?;
        Ok(lister.finish())
    }

    /// Git compares deleted and added files in memory, so it is not asked if one is too large.
    fn may_hold_edited_renames(&self, pairs: &[Pair]) -> Result<bool> {
        let added = || pairs.iter().filter(|pair| pair.old.is_none());
        let deleted = || pairs.iter().filter(|pair| pair.new.is_none());
        if added().next().is_none() || deleted().next().is_none() {
            return Ok(false);
        }
        for id in added().chain(deleted()).flat_map(Pair::blobs) {
            if self.size_of(id)? > Some(limits::CHANGED_TEXT.max) {
                return Ok(false);
            }
        }
        Ok(true)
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
            // It holds all that a merge could do.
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

fn diff(pipe: &mut Pipe, base: &Oid, head: &Oid, mut take: impl FnMut(Pair)) -> Result<()> {
    // Git echoes a line that names no commit, which marks the end of its answer.
    pipe.ask(&format!("{head} {base}\nstop\n"))?;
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
        take(Pair { path: path()?, renamed_from, old, new, lands_at: Vec::new() });
    }
    if pipe.until(b'\n')? == b"stop" { Ok(()) } else { Err(garbled()) }
}
