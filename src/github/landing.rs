//! How a commit got onto a branch. GitHub's record of pushes tells its own merges from a person's.

use std::thread;
use std::time::Duration;

use chrono::{TimeDelta, Utc};

use super::GitHub;
use super::activity::Push;
use super::graphql::PAGE;
use super::pulls::{head_ref, listed_fields};
use crate::base::Oid;
use crate::change::{Commit, Repo, Span};
use crate::forge::{Arrival, CLOCK_SKEW, ProjectId, RECORDING_PAUSES, Request, RequestState};
use crate::forge::{below_copies, committed_at, fetch_head};
use crate::http::Result;

/// A merge that is older has been recorded, or never will be.
const RECORDING_TIME: TimeDelta = TimeDelta::minutes(5);

impl GitHub {
    /// Oldest first.
    pub(super) fn merged_with(&self, project: ProjectId, commit: &Oid) -> Result<Vec<Request>> {
        let selection = format!(
            "object(oid: $oid) {{ ... on Commit {{
               associatedPullRequests(first: 20, after: $after) {{ {PAGE} nodes {{ {} }} }} }} }}",
            listed_fields()
        );
        let query = self.query_in(project, "a commit's pull requests", &selection)?;
        let pulls =
            query.with("oid", "GitObjectID!", commit).at("object/associatedPullRequests").list()?;
        let mut merged = Vec::from_iter(pulls.into_iter().map(|it| self.to_request(it)));
        merged.retain(|it| it.state == RequestState::Merged && it.id.project == project);
        merged.sort_by_key(|it| (it.merged_at, it.id));
        Ok(merged)
    }

    pub(super) fn arrival_of(
        &self,
        repo: &Repo,
        project: ProjectId,
        branch: &str,
        tip: &Commit,
    ) -> Result<Arrival> {
        let mut pauses = RECORDING_PAUSES.into_iter();
        loop {
            let mut merged = self.merged_with(project, &tip.id)?.into_iter();
            let request = merged
                .find(|it| it.target_branch == branch && it.merge_commit.as_ref() == Some(&tip.id));
            let push = self.push_of(repo, project, branch, tip)?;
            let is_new = Utc::now() - committed_at(tip) < RECORDING_TIME;
            let is_half_recorded =
                push.as_ref().map_or(request.is_some(), |it| it.is_merge() && request.is_none());
            match (pauses.next().filter(|_| is_new && is_half_recorded), request, push) {
                (Some(pause), ..) => thread::sleep(Duration::from_millis(pause)),
                (None, Some(request), Some(push)) if push.is_merge() => {
                    let before = self.before_merge(repo, &request, tip, Some(&push))?;
                    return Ok(Arrival::Merged { request, before });
                }
                (None, request, _) => {
                    return Ok(request.map_or(Arrival::Pushed, Arrival::MergedLocally));
                }
            }
        }
    }

    /// The first push that left the commit at the branch's tip, or the queue's that held it.
    fn push_of(
        &self,
        repo: &Repo,
        project: ProjectId,
        branch: &str,
        tip: &Commit,
    ) -> Result<Option<Push>> {
        let pushes =
            self.pushes(project, Some(branch), |push| push.at < committed_at(tip) - CLOCK_SKEW)?;
        if let Some(push) = pushes.iter().find(|push| push.to() == Some(&tip.id)) {
            return Ok(Some(push.clone()));
        }
        for push in pushes.into_iter().filter(|push| push.kind == "merge_queue_merge") {
            let (Some(from), Some(to)) = (push.from(), push.to()) else { continue };
            let [from, to] = repo.fetch([from.as_str(), to.as_str()])?;
            if repo.is_ancestor(&tip.id, &to)? {
                return Ok((!repo.is_ancestor(&tip.id, &from)?).then_some(push));
            }
        }
        Ok(None)
    }

    /// Where the branch stood before the request's merge ended in `tip`.
    fn before_merge(
        &self,
        repo: &Repo,
        request: &Request,
        tip: &Commit,
        push: Option<&Push>,
    ) -> Result<Oid> {
        let recorded = push.filter(|push| push.kind == "pr_merge").and_then(Push::from);
        let head = || fetch_head(repo, request, &head_ref(request));
        let before = match (recorded, &tip.parents[..]) {
            (Some(before), _) => Some(before.clone()),
            // Somebody pushed the request's own commits.
            (None, _) if request.head.as_ref() == Some(&tip.id) => match &request.base {
                Some(base) => repo.merge_base(&repo.fetch([base.as_str()])?[0], &tip.id)?,
                None => None,
            },
            (None, [_]) => head().map(|head| below_copies(repo, &head, tip)).transpose()?.flatten(),
            (None, _) => None,
        };
        let before = before.or(tip.parents.first().cloned()).unwrap_or_else(|| tip.id.clone());
        let [before] = repo.fetch([before.as_str()])?;
        Ok(before)
    }

    pub(super) fn landed(&self, repo: &Repo, request: &Request, landed: &Oid) -> Result<Span> {
        let [landed] = repo.fetch([landed.as_str()])?;
        let (tip, branch) = (repo.commit(&landed)?, &request.target_branch);
        let push = self.push_of(repo, request.id.project, branch, &tip)?;
        Ok(Span::landed(branch, self.before_merge(repo, request, &tip, push.as_ref())?, landed))
    }
}
