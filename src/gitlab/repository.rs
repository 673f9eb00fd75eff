//! Commits, branches and files.

use serde::Deserialize;

use super::GitLab;
use super::address::Route;
use crate::base::Oid;
use crate::base::limits::Limit;
use crate::forge::{Commit, ProjectId};
use crate::http::{Result, found, segment};

impl GitLab {
    /// `name` is a full or short commit id, a branch or a tag.
    pub fn read_commit(&self, project: ProjectId, name: &str) -> Result<Commit> {
        self.get(project.route(format_args!("repository/commits/{}", segment(name)))).send()
    }

    pub fn tip(&self, project: ProjectId, name: &str) -> Result<Oid> {
        #[derive(Deserialize)]
        struct Branch {
            commit: Commit,
        }
        let call = self.get(project.route(format_args!("repository/branches/{}", segment(name))));
        Ok(call.send::<Branch>()?.commit.id)
    }

    /// The names of the branches whose history has the commit.
    pub fn branches_with(&self, project: ProjectId, commit: &Oid) -> Result<Vec<String>> {
        #[derive(Deserialize)]
        struct Ref {
            name: String,
        }
        let call = self.get(project.route(format_args!("repository/commits/{commit}/refs")));
        let refs: Vec<Ref> = call.query("type", "branch").list()?;
        Ok(refs.into_iter().map(|branch| branch.name).collect())
    }

    /// `None` only when GitLab says that the file is missing, not the project or the commit.
    pub fn raw_file(
        &self,
        project: ProjectId,
        at: &str,
        path: &str,
        limit: Limit,
    ) -> Result<Option<Vec<u8>>> {
        let route = project.route(format_args!("repository/files/{}/raw", segment(path)));
        match self.get(route).query("ref", at).download(limit) {
            Err(error) if !error.detail.contains("File Not Found") => Err(error),
            file => found(file),
        }
    }
}
