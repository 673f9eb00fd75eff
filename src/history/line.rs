//! The steps of a branch's first-parent line that a replay takes.

use std::collections::HashMap;

use crate::base::{Oid, Result, limits};
use crate::change::{Authorship, Repo};

/// Steps whose authors are read at once.
const PAGE: u64 = 2000;

/// One change: a merge, a squash or a plain commit.
#[derive(Debug)]
pub struct Step {
    pub base: Oid,
    pub head: Oid,
    /// What it brought onto the branch, the head first.
    pub commits: Vec<Authorship>,
    /// False for another author's change, which is read only for what it fixes or reverts.
    pub is_judged: bool,
}

impl Step {
    /// One more than the limit shows that there are too many.
    pub fn judged_commits(&self) -> impl Iterator<Item = &Oid> {
        let most = if self.is_judged { limits::COMMITS.max as usize + 1 } else { 0 };
        self.commits.iter().take(most).map(|it| &it.commit)
    }
}

/// Oldest first. The first commit of all is no change, having nothing to go onto.
pub fn last(repo: &Repo, tip: &Oid, count: u64) -> Result<Vec<Step>> {
    let commits = repo.authorship_of_last(tip, count)?;
    let mut unclaimed: HashMap<_, _> =
        commits.into_iter().map(|it| (it.commit.clone(), it)).collect();
    let first_parent = |id: &Oid| unclaimed.get(id)?.parents.first().cloned();
    let line = Vec::from_iter(std::iter::successors(Some(tip.clone()), first_parent));
    unclaimed.remove(line.last().unwrap_or(tip));
    let step = |[head, base]: &[Oid; 2]| {
        let commits = claim(&mut unclaimed, head);
        Step { base: base.clone(), head: head.clone(), commits, is_judged: true }
    };
    Ok(line.array_windows().rev().map(step).collect())
}

/// Oldest first: the last `count` changes by the author, and all that came after the first of them.
pub fn last_by(repo: &Repo, tip: &Oid, count: u64, author: &str) -> Result<Vec<Step>> {
    let author = author.trim().to_lowercase();
    let (mut steps, mut found) = (Vec::<Step>::new(), 0);
    while found < count {
        let top = steps.last().map_or(tip, |step| &step.base);
        let mut page = last(repo, top, PAGE)?;
        if page.is_empty() {
            break;
        }
        while let Some(mut step) = page.pop().filter(|_| found < count) {
            step.is_judged = step.commits.iter().any(|commit| wrote(&author, commit));
            found += u64::from(step.is_judged);
            steps.push(step);
        }
    }
    Ok(steps.into_iter().rev().skip_while(|step| !step.is_judged).collect())
}

/// Takes out the commits that `head` brought onto the branch. Older steps have taken theirs.
fn claim(unclaimed: &mut HashMap<Oid, Authorship>, head: &Oid) -> Vec<Authorship> {
    let (mut claimed, mut next) = (Vec::new(), vec![head.clone()]);
    while let Some(id) = next.pop() {
        if let Some(commit) = unclaimed.remove(&id) {
            next.extend(commit.parents.iter().cloned());
            claimed.push(commit);
        }
    }
    claimed
}

/// A merge commit names whoever merged the work, not whoever wrote it.
fn wrote(author: &str, commit: &Authorship) -> bool {
    let written = format!("{} <{}>", commit.author.name, commit.author.email);
    commit.parents.len() < 2 && written.to_lowercase().contains(author)
}
