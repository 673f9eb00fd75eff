//! Reverting commits on a branch, and opening its merge request. Any number of runs may do so at
//! once, and any may be killed: each step starts from what GitLab has.

use serde::de::IgnoredAny;
use serde_json::json;

use super::GitLab;
use super::address::Route;
use super::merge_requests::{MergeRequest, list_requests};
use crate::base::{Error, Oid};
use crate::change::Repo;
use crate::forge::{NewRequest, ProjectId, Request};
use crate::http::{Result, found, segment};

/// Beyond one round for each commit: for lost answers, and for another run's steps.
const SPARE_ROUNDS: usize = 4;

impl GitLab {
    pub(super) fn revert_commits(
        &self,
        repo: &Repo,
        new: NewRequest<'_>,
        commits: &[Oid],
    ) -> Result<Option<Oid>> {
        let NewRequest { project, branch, target, .. } = new;
        for _ in 0..commits.len() + SPARE_ROUNDS {
            let tip = self.made_branch(project, branch, target)?;
            let [tip, base] = repo.fetch([tip.as_str(), self.tip(project, target)?.as_str()])?;
            let done = repo.commits(Some(&base), &tip)?.len();
            let Some(next) = commits.get(done) else { return Ok(Some(tip)) };
            let call = self.post(project.route(format_args!("repository/commits/{next}/revert")));
            let Err(error) = call.json(json!({"branch": branch})).send_now::<IgnoredAny>() else {
                continue;
            };
            if found(self.tip(project, branch))?.as_ref() != Some(&tip) {
                continue;
            }
            if done == 0 {
                let route = project.route(format_args!("repository/branches/{}", segment(branch)));
                found(self.delete(route).run())?;
            }
            let is_conflict = error.status() == Some(400) && error.detail.contains("cannot revert");
            return if is_conflict { Ok(None) } else { Err(error) };
        }
        Err(Error::new(format_args!("`{branch}` keeps changing, or GitLab keeps failing")).into())
    }

    /// The branch's tip. One that is missing starts at the tip of `target`.
    fn made_branch(&self, project: ProjectId, branch: &str, target: &str) -> Result<Oid> {
        let existing = || found(self.tip(project, branch));
        if let Some(tip) = existing()? {
            return Ok(tip);
        }
        // By its id, since a tag of the same name would hide the branch.
        let start = self.tip(project, target)?;
        let call = self.post(project.route("repository/branches"));
        match call.json(json!({"branch": branch, "ref": start})).run() {
            Ok(()) => Ok(start),
            Err(error) => existing()?.ok_or(error),
        }
    }

    /// Oldest first, in any state.
    pub(super) fn own_requests_from(
        &self,
        project: ProjectId,
        branch: &str,
    ) -> Result<Vec<Request>> {
        let own = self.current_user()?.id;
        let call = self.get(project.route("merge_requests")).query("source_branch", branch);
        let mut requests = list_requests(call.query("state", "all"))?;
        requests.retain(|it| it.author.as_ref().is_some_and(|author| author.id == own));
        requests.sort_by_key(|it| it.id);
        Ok(requests)
    }

    pub(super) fn open_once(&self, new: NewRequest<'_>) -> Result<Request> {
        let ours = || self.own_requests_from(new.project, new.branch);
        if let Some(first) = ours()?.into_iter().next() {
            return Ok(first);
        }
        let create = self.post(new.project.route("merge_requests")).json(json!({
            "source_branch": new.branch, "target_branch": new.target, "title": new.title,
            "description": new.description, "remove_source_branch": true,
        }));
        // GitLab refuses a second open request from one branch, but for two at the same moment.
        let created = create.send_at_most_once::<MergeRequest>().map(Request::from);
        match (created, ours()?.into_iter().next()) {
            (Ok(late), Some(first)) if first.id < late.id => {
                self.put(late.id.base()).json(json!({"state_event": "close"})).run()?;
                Ok(first)
            }
            (created, first) => first.map_or(created, Ok),
        }
    }
}
