//! How the commit at a branch's tip got there.

use std::collections::BTreeSet;
use std::thread;
use std::time::Duration;

use super::GitLab;
use crate::base::{Error, Oid, RepoPath, Result};
use crate::change::{ChangedFile, Commit, Repo, Span};
use crate::forge::{Arrival, ProjectId, RECORDING_PAUSES, Request, RequestState};
use crate::forge::{below_copies, fetch_head, may_be_copy};
use crate::http::found;

/// GitLab records a merge within this many seconds of making its commit.
const MERGE_SECONDS: i64 = 60;

/// A branch, as a checkout and GitLab each know it.
#[derive(Debug, Clone, Copy)]
pub struct Mainline<'a> {
    pub repo: &'a Repo,
    pub gitlab: &'a GitLab,
    pub project: ProjectId,
    pub branch: &'a str,
}

impl Mainline<'_> {
    pub fn arrival(&self, tip: &Commit) -> Result<Arrival> {
        let mut arrival = Arrival::Pushed;
        for request in self.merged_requests(&tip.id)? {
            if let Some((request, before)) = self.merged_by_gitlab(&request, tip)? {
                return Ok(Arrival::Merged { request, before });
            }
            if request.merge_commit.as_ref() == Some(&tip.id) {
                arrival = Arrival::MergedLocally(request);
            }
        }
        Ok(arrival)
    }

    /// After a fast-forward GitLab names the request's head, even where a train or an automatic
    /// rebase landed a copy of it. That copy is found on the branch, and GitLab confirms it.
    pub fn landed_commit(&self, request: &Request) -> Result<Option<Oid>> {
        let Some(named) = request.named_commit() else { return Ok(None) };
        let copy = if is_fast_forward(request) { self.rebased_copy(request)? } else { None };
        Ok(Some(copy.unwrap_or_else(|| named.clone())))
    }

    fn rebased_copy(&self, request: &Request) -> Result<Option<Oid>> {
        let Some(tip) = found(self.gitlab.tip(self.project, self.branch))? else { return Ok(None) };
        let Some(head) = self.head_of(request) else { return Ok(None) };
        let [tip] = self.repo.fetch([tip.as_str()])?;
        let originals = self.repo.commits(Some(&tip), &head)?;
        if originals.is_empty() {
            return Ok(None);
        }
        for commit in self.repo.commits(Some(&head), &tip)? {
            if originals.iter().any(|original| may_be_copy(&commit, original))
                && self.merged_requests(&commit.id)?.iter().any(|it| it.id == request.id)
            {
                return Ok(Some(commit.id));
            }
        }
        Ok(None)
    }

    pub fn landed(&self, request: &Request, tip: &Oid) -> Result<Span> {
        let [tip] = self.repo.fetch([tip.as_str()])?;
        let is_own_head = request.head.as_ref() == Some(&tip);
        let commit = self.repo.commit(&tip)?;
        let before = match &commit.parents[..] {
            _ if !is_own_head && is_fast_forward(request) => {
                self.below_rebased(request, &commit)?
            }
            [before] if !is_own_head => Some(before.clone()),
            [before, side] if !is_own_head && self.is_work_of(request, before, side)? => {
                Some(before.clone())
            }
            _ => None,
        };
        let (before, head) = match before {
            Some(before) => (before, tip),
            None => (self.base_of(request)?, self.head_of(request).unwrap_or(tip)),
        };
        Ok(Span::landed(self.branch, before, head))
    }

    fn head_of(&self, request: &Request) -> Option<Oid> {
        fetch_head(self.repo, request, &head_ref(request))
    }

    fn merged_requests(&self, commit: &Oid) -> Result<Vec<Request>> {
        let mut pauses = RECORDING_PAUSES.into_iter();
        loop {
            let mut requests = self.gitlab.merge_requests_of(self.project, commit)?;
            requests.retain(|r| r.target_branch == self.branch);
            let Some(locked) = requests.iter().find(|r| r.state == RequestState::Locked) else {
                requests.retain(|request| request.state == RequestState::Merged);
                return Ok(requests);
            };
            let pause = pauses.next().ok_or_else(|| locked.id.still_merging())?;
            thread::sleep(Duration::from_millis(pause));
        }
    }

    /// The request in full and the branch's tip before it, if GitLab's merge of it ended in `tip`.
    fn merged_by_gitlab(&self, listed: &Request, tip: &Commit) -> Result<Option<(Request, Oid)>> {
        let request = self.gitlab.merge_request(listed.id)?;
        let before = match (&request.merge_commit, &request.squash_commit, &tip.parents[..]) {
            // GitLab's own fast-forward has no merge commit; a pushed one is recorded as its own.
            (Some(merge), _, [before, side])
                if *merge == tip.id && request.head.as_ref() != Some(merge) =>
            {
                let is_gitlabs = self.is_worded_by_gitlab(&request, tip)?
                    && self.is_work_of(&request, before, side)?
                    && !self.has_stowaway(before, side, &tip.id)?;
                is_gitlabs.then(|| before.clone())
            }
            (None, Some(squash), [before]) if *squash == tip.id => Some(before.clone()),
            (None, None, _) if request.head.as_ref() == Some(&tip.id) => {
                Some(self.base_of(&request)?)
            }
            (None, None, _) => self.below_rebased(&request, tip)?,
            _ => None,
        };
        Ok(before.map(|before| (request, before)))
    }

    /// GitLab records a pushed merge commit exactly as it records its own, so only the commit can
    /// tell them apart. A project's own template may leave out everything but the title.
    fn is_worded_by_gitlab(&self, request: &Request, merge: &Commit) -> Result<bool> {
        let message = self.repo.message(&merge.id)?;
        let has_number_after = |sign: &str| {
            let reference = format!("{sign}{}", request.id.number);
            let mut after = message.split(&reference).skip(1);
            after.any(|rest| !rest.starts_with(|c: char| c.is_ascii_digit()))
        };
        // Git's own wording has no quotes around the second name.
        let heading = format!("Merge branch '{}' into '{}'", request.source_branch, self.branch);
        let is_prompt = request.merged_at.is_some_and(|at| {
            at.timestamp().saturating_sub(merge.committed_at).saturating_abs() <= MERGE_SECONDS
        });
        let is_titled = !message.starts_with("Merge ") && message.contains(request.title.trim());
        let is_numbered = has_number_after("!") || has_number_after("/merge_requests/");
        Ok(is_numbered || message.starts_with(&heading) || is_prompt && is_titled)
    }

    /// Whether the side of a merge is the request: as it was, squashed, or rebased by GitLab.
    fn is_work_of(&self, request: &Request, before: &Oid, side: &Oid) -> Result<bool> {
        Ok([&request.head, &request.squash_commit].into_iter().flatten().any(|id| id == side)
            || self.below_rebased(request, &self.repo.commit(side)?)?.as_ref() == Some(before))
    }

    /// Whether a merge commit changes a file that neither of its sides accounts for.
    fn has_stowaway(&self, before: &Oid, side: &Oid, merge: &Oid) -> Result<bool> {
        let Some(base) = self.repo.merge_base(before, side)? else { return Ok(false) };
        let files =
            |from, to| self.repo.read_diff(from, to, |_, _| ()).map(|(change, _)| change.files);
        let paths = |files: &[ChangedFile]| -> BTreeSet<RepoPath> {
            files.iter().flat_map(ChangedFile::paths).cloned().collect()
        };
        let unlike_both = &paths(&files(side, merge)?) & &paths(&files(before, merge)?);
        if unlike_both.is_empty() {
            return Ok(false);
        }
        let mut expected = paths(&files(&base, before)?);
        // An edit on the branch follows a file that the request has renamed.
        for file in files(&base, side)? {
            if file.paths().any(|path| expected.contains(path)) {
                expected.insert(file.path);
            }
        }
        Ok(!unlike_both.is_subset(&expected))
    }

    fn base_of(&self, request: &Request) -> Result<Oid> {
        let base = request.base.as_ref();
        let base = base.filter(|base| request.head.as_ref() != Some(base)).ok_or_else(|| {
            Error::new(format_args!("GitLab does not say where !{} began", request.id.number))
                .remedy("review it, and name its last commit as `guard.baseline` in the charter")
        })?;
        let [base] = self.repo.fetch([base.as_str()])?;
        Ok(base)
    }

    /// Trains and automatic rebasing land copies of the request's commits, and GitLab names none of
    /// them. Gives the commit below the copies that end in `tip`.
    fn below_rebased(&self, request: &Request, tip: &Commit) -> Result<Option<Oid>> {
        let Some(head) = self.head_of(request) else { return Ok(None) };
        below_copies(self.repo, &head, tip)
    }
}

/// Of a merged request: it has neither a merge commit nor a squash commit.
pub fn is_fast_forward(request: &Request) -> bool {
    request.merge_commit.is_none() && request.squash_commit.is_none()
}

pub fn head_ref(request: &Request) -> String {
    format!("refs/merge-requests/{}/head", request.id.number)
}
