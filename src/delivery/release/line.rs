//! Finds the last version in a branch's history.
//!
//! A job token may not ask for a merge base or for the tags that hold a commit. It may read
//! single commits and their merge requests.

use std::collections::{BinaryHeap, HashMap, HashSet};

use crate::base::{Error, Oid, Result};
use crate::delivery::version::{VersionTag, Versions};
use crate::forge::{Commit, Deliveries, Forge, ProjectId, Time};

/// Each costs one request.
const MOST_COMMITS: usize = 2000;

/// A commit of a project, as something to release.
#[derive(Clone, Copy)]
pub struct Candidate<'a> {
    pub forge: &'a dyn Forge,
    pub host: &'a dyn Deliveries,
    pub project: ProjectId,
    pub commit: &'a Oid,
    /// Takes the place of the titles of what was merged since the last release.
    pub title: Option<&'a str>,
    pub tag_prefix: Option<&'a str>,
    /// Where a commit that is not merged yet is meant to go.
    pub target_branch: Option<&'a str>,
    pub is_on_default_branch: bool,
}

impl Candidate<'_> {
    /// Keeps the versions of `branch`, or with no branch those in the commit's own history.
    /// `dates` has the date of each tagged commit.
    pub(super) fn versions_of_branch(
        &self,
        versions: Versions,
        branch: Option<&str>,
        dates: &HashMap<Oid, Option<Time>>,
    ) -> Result<Versions> {
        let Some(highest) = versions.latest() else { return Ok(versions) };
        // The usual case needs no walk: the highest version was merged into this very branch.
        if let Some(branch) = branch
            && let Some(request) = self.host.request_that_landed(self.project, &highest.commit)?
            && request.target_branch == branch
        {
            return Ok(versions);
        }
        let last = self.highest_behind(self.tip(branch)?, &versions, dates)?.cloned();
        Ok(versions.on_line(self.is_on_default_branch, |tag| {
            last.as_ref().is_some_and(|last| tag.version <= last.version)
        }))
    }

    fn tip(&self, branch: Option<&str>) -> Result<Commit> {
        match branch.map(|branch| self.host.commit(self.project, branch)) {
            Some(Ok(tip)) => Ok(tip),
            Some(Err(error)) if error.status() != Some(404) => Err(error.into()),
            // There is no branch, or it has been deleted.
            _ => Ok(self.host.commit(self.project, self.commit.as_str())?),
        }
    }

    /// Walks back, newest first, until every higher version is newer than what is left.
    fn highest_behind<'v>(
        &self,
        tip: Commit,
        versions: &'v Versions,
        dates: &HashMap<Oid, Option<Time>>,
    ) -> Result<Option<&'v VersionTag>> {
        let mut highest = versions.of_commit(&tip.id);
        let mut seen = HashSet::new();
        let mut unread = BinaryHeap::from([(tip.committed_date, tip.parent_ids)]);
        while let Some((date, parents)) = unread.pop() {
            let is_too_new = |tag: &VersionTag| dates.get(&tag.commit).is_some_and(|d| *d > date);
            if highest.is_some_and(|highest| versions.above(highest).all(is_too_new)) {
                break;
            }
            for parent in parents.into_iter().filter(|parent| seen.insert(parent.clone())) {
                if let Some(tag) = versions.of_commit(&parent) {
                    highest = highest.into_iter().chain([tag]).max_by_key(|tag| &tag.version);
                } else {
                    let commit = self.host.commit(self.project, parent.as_str())?;
                    unread.push((commit.committed_date, commit.parent_ids));
                }
            }
            if seen.len() > MOST_COMMITS {
                return Err(Error::new(format_args!(
                    "this branch's last version is more than {MOST_COMMITS} commits back"
                ))
                .remedy("tag this release by hand"));
            }
        }
        Ok(highest)
    }
}
