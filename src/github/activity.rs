//! GitHub's record of who moved which branch.

use serde::Deserialize;

use super::GitHub;
use super::accounts::Actor;
use crate::base::Oid;
use crate::forge::{LOOK_BACK, ProjectId, Request, Time, User};
use crate::http::Result;

#[derive(Debug, Clone, Deserialize)]
pub struct Push {
    pub id: u64,
    before: Oid,
    after: Oid,
    #[serde(rename = "ref")]
    pub git_ref: String,
    #[serde(rename = "timestamp")]
    pub at: Time,
    #[serde(rename = "activity_type")]
    pub kind: String,
    actor: Option<Actor>,
}

impl Push {
    /// `None` if it made the branch.
    pub fn from(&self) -> Option<&Oid> {
        unless_zero(&self.before)
    }

    /// `None` if it deleted the branch.
    pub fn to(&self) -> Option<&Oid> {
        unless_zero(&self.after)
    }

    pub fn by(&self) -> Option<User> {
        Actor::if_any(self.actor.clone())
    }

    pub fn is_on(&self, branch: &str) -> bool {
        self.git_ref.strip_prefix("refs/heads/") == Some(branch)
    }

    /// GitHub itself made it, to merge a pull request.
    pub fn is_merge(&self) -> bool {
        matches!(&*self.kind, "pr_merge" | "merge_queue_merge")
    }
}

fn unless_zero(id: &Oid) -> Option<&Oid> {
    id.as_str().bytes().any(|digit| digit != b'0').then_some(id)
}

impl GitHub {
    /// Oldest first. It reads back until `is_last` says yes, and keeps that one too.
    pub(super) fn pushes(
        &self,
        project: ProjectId,
        branch: Option<&str>,
        mut is_last: impl FnMut(&Push) -> bool,
    ) -> Result<Vec<Push>> {
        let call = self.get(project, "activity")?.paged_by_cursor();
        let mut pushes = Vec::new();
        call.query_if("ref", branch.map(|it| format!("refs/heads/{it}"))).find(|push: Push| {
            let ends = is_last(&push);
            pushes.push(push);
            ends.then_some(())
        })?;
        pushes.reverse();
        Ok(pushes)
    }

    /// The pushes to the request's branch. Its name may have served other requests before, or since.
    pub(super) fn source_pushes(&self, request: &Request) -> Result<Vec<Push>> {
        let end = request.merged_at.or(request.closed_at);
        let is_in_time = |push: &Push| end.is_none_or(|end| push.at <= end);
        let mut pushes = self.pushes(request.id.project, Some(&request.source_branch), |push| {
            push.at <= request.created_at && push.from().is_none()
                || push.at < request.created_at - LOOK_BACK
        })?;
        pushes.retain(|push| push.to().is_some() && is_in_time(push));
        Ok(pushes)
    }
}
