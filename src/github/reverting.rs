//! The branch and the pull request that revert a merge. Any number of runs may make them at once.

use serde::Deserialize;
use serde_json::json;

use super::GitHub;
use super::projects::Object;
use crate::base::{Error, Oid};
use crate::change::Repo;
use crate::forge::{NewRequest, ProjectId, Request, RequestFilter};
use crate::http::{Failure, Result, found};

const WRITES: &str = "write access to contents and pull requests";

impl GitHub {
    /// GitHub has no call that reverts onto a named branch. So the branch starts at the merge, with
    /// one commit that has the files of before it, and the pull request shows any conflict.
    pub(super) fn revert_branch(
        &self,
        repo: &Repo,
        new: NewRequest,
        newest_first: &[Oid],
    ) -> Result<Oid> {
        #[derive(Deserialize)]
        struct Before {
            tree: Object,
        }
        let NewRequest { project, branch, title, .. } = new;
        if found(self.tip(project, branch))?.is_none() {
            let oldest = newest_first.last().map(|it| repo.commit(it)).transpose()?;
            let (Some(landed), Some(before)) =
                (newest_first.first(), oldest.as_ref().and_then(|it| it.parents.first()))
            else {
                return Err(Error::new("the merge changed nothing that could be reverted").into());
            };
            let Before { tree } =
                self.get(project, format_args!("git/commits/{before}"))?.send()?;
            let message = format!("{title}\n\nThis reverts commit {landed}.");
            let commit = json!({"message": message, "tree": tree.oid, "parents": [landed]});
            let commit: Object =
                self.post(project, "git/commits")?.needs(WRITES).json(commit).send()?;
            let made = json!({"ref": format!("refs/heads/{branch}"), "sha": commit.oid});
            if let Err(error) = self.post(project, "git/refs")?.needs(WRITES).json(made).run() {
                found(self.tip(project, branch))?.ok_or(error)?;
            }
        }
        let [tip] = repo.fetch([self.tip(project, branch)?.as_str()])?;
        Ok(tip)
    }

    pub(super) fn first_own_pull(
        &self,
        project: ProjectId,
        branch: &str,
    ) -> Result<Option<Request>> {
        let own = self.current_account()?.id;
        let mut all = self.pulls(project, RequestFilter::default(), Some(branch))?.into_iter();
        Ok(all.find(|it| it.author.as_ref().is_some_and(|author| author.id == own)))
    }

    /// GitHub refuses a second open request between two branches, so it is safe to ask again.
    pub(super) fn open_once(&self, new: NewRequest) -> Result<Request> {
        let NewRequest { project, branch, target, title, description } = new;
        if let Some(first) = self.first_own_pull(project, branch)? {
            return Ok(first);
        }
        let call = self.post(project, "pulls")?.needs(WRITES);
        let call =
            call.json(json!({"head": branch, "base": target, "title": title, "body": description}));
        let opened = call.run();
        match self.first_own_pull(project, branch)? {
            Some(request) => Ok(request),
            None => opened.and(Err(call.error(Failure::Withheld, "the pull request is not there"))),
        }
    }
}
