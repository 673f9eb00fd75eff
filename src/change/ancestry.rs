//! How commits descend from each other. A shallow clone is deepened until the answer is sure.

use std::collections::BTreeSet;

use bstr::ByteSlice;

use super::git::oid;
use super::{Commit, Repo};
use crate::base::{Oid, RepoPath, Result};

/// A line of commits up to this long is followed without starting another process.
const SHORT_LINE: usize = 16;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Tag {
    /// Without `refs/tags/`.
    pub name: String,
    pub commit: Oid,
}

impl Repo {
    /// None if the two have no history in common.
    pub fn merge_base(&self, target: &Oid, head: &Oid) -> Result<Option<Oid>> {
        Ok(self.merge_bases(target, head)?.into_iter().next())
    }

    /// A commit counts as its own ancestor.
    pub fn is_ancestor(&self, older: &Oid, newer: &Oid) -> Result<bool> {
        Ok(self.merge_bases(newer, older)?.contains(older))
    }

    /// The commits that `head` has and `since` lacks, newest first; with no `since`, all of them.
    pub fn commits(&self, since: Option<&Oid>, head: &Oid) -> Result<Vec<Commit>> {
        let bases = match since {
            Some(since) => self.merge_bases(since, head)?,
            None => self.deepen_while(|| self.cuts(&[head.as_str()])).map(|()| Vec::new())?,
        };
        self.commits_above(&bases, head, i32::MAX as u64)
    }

    /// Every commit in the history of `tip` that changed the file, newest first.
    pub fn file_history(&self, tip: &Oid, path: &RepoPath) -> Result<Vec<Oid>> {
        let (tip, path) = (tip.as_str(), format!(":(top,literal){}", path.as_str()));
        self.deepen_while(|| self.cuts(&[tip]))?;
        let list = ["rev-list", "--full-history", "--date-order", tip, "--", &path];
        self.with_trees_in([tip], || self.git.ids(&list))
    }

    /// The newest `count` commits on the first-parent line of `tip`, as far as the clone has them.
    pub fn first_parents(&self, tip: &Oid, count: u64) -> Result<Vec<Oid>> {
        let count = format!("--max-count={}", count.min(i32::MAX as u64));
        self.git.ids(&["rev-list", "--first-parent", &count, tip.as_str(), "--"])
    }

    /// The clone's tags; with `merged_into`, only those in the history of that commit.
    pub fn tags(&self, merged_into: Option<&Oid>) -> Result<Vec<Tag>> {
        let format = "--format=%(refname:strip=2) %(objecttype) %(objectname)";
        let merged = merged_into.map(|commit| format!("--merged={commit}"));
        let mut args = vec!["for-each-ref", format];
        args.extend(merged.as_deref().into_iter().chain(["refs/tags/"]));
        let mut tags = Vec::new();
        for line in self.git.run(&args)?.lines() {
            let [name, kind, id] = line.split_str(" ").collect::<Vec<_>>()[..] else { continue };
            let id = oid(id)?;
            let commit = if kind == b"commit" { Some(id) } else { self.resolve(id.as_str())? };
            tags.extend(commit.map(|commit| Tag { name: name.to_str_lossy().into(), commit }));
        }
        Ok(tags)
    }

    /// More than one after criss-cross merges.
    pub(super) fn merge_bases(&self, target: &Oid, head: &Oid) -> Result<Vec<Oid>> {
        if self.short_line(target, head)?.is_some() {
            return Ok(vec![target.clone()]);
        }
        self.deepen_while(|| self.cuts_between(target, head))?;
        self.git.ids(&["merge-base", "--all", target.as_str(), head.as_str()])
    }

    /// The newest `most` commits that `head` has and the bases lack.
    pub(super) fn commits_above(
        &self,
        bases: &[Oid],
        head: &Oid,
        most: u64,
    ) -> Result<Vec<Commit>> {
        if let [base] = bases
            && let Some(line) = self.short_line(base, head)?
        {
            return Ok(line);
        }
        let count = format!("--max-count={most}");
        let mut args = vec!["rev-list", "--date-order", &count, head.as_str(), "--not"];
        args.extend(bases.iter().map(Oid::as_str).chain(["--"]));
        self.git.ids(&args)?.iter().map(|id| self.commit(id)).collect()
    }

    /// The commits above `base`, if a few plain ones lead straight from it to `head`.
    fn short_line(&self, base: &Oid, head: &Oid) -> Result<Option<Vec<Commit>>> {
        let floor = self.commit(base)?.committed_at;
        let mut line = Vec::new();
        let mut next = head.clone();
        while next != *base {
            let Ok(commit) = self.commit(&next) else { return Ok(None) };
            match &commit.parents[..] {
                // An older commit is unlikely to lead to `base`; git will say if it does.
                [parent] if line.len() < SHORT_LINE && commit.committed_at >= floor => {
                    next = parent.clone();
                }
                _ => return Ok(None),
            }
            line.push(commit);
        }
        Ok(Some(line))
    }

    /// The commits at which a shallow clone must be deepened before the merge base can be trusted.
    ///
    /// A merge base that git finds in a shallow clone is not always the real one: the target may
    /// reach one of the head's commits along a path that is cut. It cannot if every cut lies
    /// below each commit from which the head's own commits branch off.
    fn cuts_between(&self, target: &Oid, head: &Oid) -> Result<Vec<Oid>> {
        let (target, head) = (target.as_str(), head.as_str());
        let listed = self.git.run(&["rev-list", "--boundary", head, "--not", target, "--"])?;
        if listed.is_empty() {
            return Ok(Vec::new());
        }
        let forks: Vec<_> = listed.lines().filter_map(|line| line.strip_prefix(b"-")).collect();
        if forks.is_empty() {
            return self.cuts(&[target, head]);
        }
        let mut cuts = BTreeSet::new();
        for fork in forks {
            cuts.extend(self.cuts(&[target, head, "--not", oid(fork)?.as_str()])?);
        }
        Ok(cuts.into_iter().collect())
    }

    /// The commits in a range that have parents which the clone does not show.
    fn cuts(&self, range: &[&str]) -> Result<Vec<Oid>> {
        let mut cuts = Vec::new();
        for root in self.git.ids(&[&["rev-list", "--max-parents=0"], range, &["--"]].concat())? {
            if !self.commit(&root)?.parents.is_empty() {
                cuts.push(root);
            }
        }
        Ok(cuts)
    }
}
