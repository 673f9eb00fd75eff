//! Which files differ between two commits, as `diff-tree` pairs them.

use std::collections::HashSet;

use bstr::ByteSlice;

use super::Repo;
use super::git::oid;
use super::objects::{Entry, Mode};
use super::pipe::{Pipe, Pool};
use crate::base::{Error, Oid, RepoPath, Result, limits};

macro_rules! diff_tree {
    ($($renames:literal),*) => {
        &["diff-tree", "--stdin", "-r", "-z", "--raw", "--no-abbrev", "--no-commit-id",
          "--no-ext-diff", "--no-textconv", "--ignore-submodules=none", $($renames),*]
    };
}

/// Git's own defaults. Past the limit, only exact renames and moves that keep the name are found;
/// the others count as a deletion and an addition, which is never less.
pub const DIFF_TREE: &[&str] = diff_tree!("-M50%", "-l1000");
const WITHOUT_RENAMES: &[&str] = diff_tree!("--no-renames");

/// A file before and after. At least one side is there.
#[derive(Debug)]
pub struct Pair {
    pub path: RepoPath,
    pub renamed_from: Option<RepoPath>,
    pub old: Option<Entry>,
    pub new: Option<Entry>,
}

impl Pair {
    /// The blobs to read, old then new. A submodule has none.
    pub fn blobs(&self) -> impl Iterator<Item = &Oid> {
        let sides = self.old.iter().chain(&self.new);
        sides.filter(|side| side.mode != Mode::Submodule).map(|side| &side.id)
    }

    fn paths(&self) -> impl Iterator<Item = &RepoPath> {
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
        let plain = Pool::new(WITHOUT_RENAMES);
        let mut pairs = Vec::new();
        for (base, head) in diffs {
            pairs.extend(plain.with(&self.git, |pipe| diff(pipe, base, head))?);
        }
        self.fetch_contents(pairs.iter().flat_map(Pair::blobs))
    }

    /// With the content of each in the clone.
    pub(super) fn pairs(&self, base: &Oid, head: &Oid) -> Result<Vec<Pair>> {
        // Git says nothing about a commit that it lacks, which would read as an empty change.
        let (base, head) = (self.commit(base)?.id, self.commit(head)?.id);
        self.fetch_diffs([(&base, &head)])?;
        self.diffs.with(&self.git, |pipe| diff(pipe, &base, &head))
    }

    /// After criss-cross merges no one base shows all that a merge would do: the head may undo
    /// what only the other base brought. Files on which the bases disagree are therefore compared
    /// with the target itself.
    pub(super) fn pairs_across(
        &self,
        target: &Oid,
        bases: &[Oid],
        head: &Oid,
    ) -> Result<Vec<Pair>> {
        let Some((base, others)) = bases.split_first() else { return self.pairs(target, head) };
        let mut pairs = self.pairs(base, head)?;
        if others.is_empty() {
            return Ok(pairs);
        }
        let mut disputed = HashSet::new();
        for other in others {
            disputed.extend(self.pairs(base, other)?.iter().flat_map(Pair::paths).cloned());
        }
        let from_target = self.pairs(target, head)?;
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
        Ok(pairs)
    }
}

fn diff(pipe: &mut Pipe, base: &Oid, head: &Oid) -> Result<Vec<Pair>> {
    // Git echoes a line that names no commit, which marks the end of its answer.
    pipe.ask(&format!("{head} {base}\nstop\n"))?;
    let garbled = || Error::new("cannot read git's list of changed files");
    let mut pairs = Vec::new();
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
        pairs.push(Pair { path: path()?, renamed_from, old, new });
        limits::CHANGED_FILES.check(pairs.len() as u64)?;
    }
    if pipe.until(b'\n')? == b"stop" { Ok(pairs) } else { Err(garbled()) }
}
