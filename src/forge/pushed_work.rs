//! Sets a host's record of pushes against the commits of a request.

use std::collections::{HashMap, HashSet};

use chrono::{DateTime, TimeDelta};

use super::{Deliveries, Pushers, Request, Time, User};
use crate::base::Oid;
use crate::change::{Commit, Repo, Span};
use crate::http::{Result, found};

/// How long before a request was opened its branch's pushes are looked for.
pub const LOOK_BACK: TimeDelta = TimeDelta::days(90);
/// How far a committer's clock may be ahead of the host's.
pub const CLOCK_SKEW: TimeDelta = TimeDelta::hours(1);

/// Where a ref was, where a push left it, and who pushed.
pub type Move<'a> = (Option<&'a Oid>, Option<&'a Oid>, Option<&'a User>);

pub struct PushedWork<'a> {
    host: &'a dyn Deliveries,
    pub repo: &'a Repo,
    request: &'a Request,
    span: &'a Span,
    pub commits: HashMap<&'a Oid, &'a Commit>,
}

impl<'a> PushedWork<'a> {
    pub fn new(
        host: &'a dyn Deliveries,
        repo: &'a Repo,
        request: &'a Request,
        span: &'a Span,
        commits: &'a [Commit],
    ) -> Self {
        let commits = commits.iter().map(|commit| (&commit.id, commit)).collect();
        Self { host, repo, request, span, commits }
    }

    /// When the work began, by its own word.
    pub fn oldest(&self) -> Time {
        self.commits.values().copied().map(committed_at).fold(self.request.created_at, Time::min)
    }

    /// A commit's own date may be wrong, but it was not pushed before its base was made.
    pub fn base_time(&self) -> Result<Time> {
        Ok(committed_at(&self.repo.commit(&self.span.base)?))
    }

    /// A commit belongs to the first push that brought it. One that a ref held before is nobody's.
    pub fn first_pushers<'p>(
        &self,
        oldest_first: impl Iterator<Item = Move<'p>>,
    ) -> Result<Pushers> {
        let mut pushers = Pushers { is_from_pushes: true, ..Pushers::default() };
        let mut seen = HashSet::new();
        for (from, to, by) in oldest_first {
            seen.extend(self.held_by(from)?);
            for commit in self.held_by(to)? {
                if let (true, Some(user)) = (seen.insert(commit), by) {
                    pushers.of_commit.insert(commit.clone(), user.clone());
                }
            }
        }
        Ok(pushers)
    }

    /// For a former tip of the target. What was forced off it is not the work of whoever had
    /// branched from it.
    pub fn disown(&self, tip: Option<&Oid>, pushers: &mut Pushers) -> Result<()> {
        let held = self.held_by(tip.filter(|tip| self.commits.contains_key(tip)))?;
        pushers.of_commit.retain(|commit, _| !held.contains(commit));
        Ok(())
    }

    /// Whether the user, who has no commit here, had pushed work that a force push replaced.
    pub fn was_replaced(&self, tip: &Oid, user: &User, pushers: &Pushers) -> Result<bool> {
        let is_known = pushers.of_commit.values().chain(&pushers.replaced).any(|it| it == user);
        Ok(!is_known
            && !self.commits.contains_key(tip)
            && self.above_target(tip)?.is_none_or(|commits| !commits.is_empty()))
    }

    /// The request's commits that are in the history of `tip`.
    pub fn held_by(&self, tip: Option<&Oid>) -> Result<HashSet<&'a Oid>> {
        let own = |id: &Oid| self.commits.get(id).copied();
        let mut next: Vec<&Commit> = match tip.map(|tip| (tip, own(tip))) {
            None => Vec::new(),
            Some((_, Some(commit))) => vec![commit],
            Some((tip, None)) => {
                self.above_target(tip)?.iter().flatten().filter_map(|it| own(&it.id)).collect()
            }
        };
        let mut held = HashSet::new();
        while let Some(commit) = next.pop() {
            if held.insert(&commit.id) {
                next.extend(commit.parents.iter().filter_map(own));
            }
        }
        Ok(held)
    }

    /// `None` once the host has dropped the commit.
    fn above_target(&self, tip: &Oid) -> Result<Option<Vec<Commit>>> {
        let [tip] = match self.repo.resolve(tip.as_str())? {
            Some(commit) => [commit],
            None => match found(self.host.commit(self.request.id.project, tip.as_str()))? {
                Some(commit) => self.repo.fetch([commit.id.as_str()])?,
                None => return Ok(None),
            },
        };
        Ok(Some(self.repo.commits(Some(&self.span.target), &tip)?))
    }
}

pub fn committed_at(commit: &Commit) -> Time {
    DateTime::from_timestamp(commit.committed_at, 0).unwrap_or_default()
}
