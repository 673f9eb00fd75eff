//! Commits, branches, tags and files.

use serde::Deserialize;

use super::error::found;
use super::http::segment;
use super::{GitLab, ProjectId, Result, Time};
use crate::base::Oid;
use crate::base::limits::Limit;

#[derive(Debug, Clone, Deserialize)]
pub struct Commit {
    pub id: Oid,
    #[serde(default)]
    pub parent_ids: Vec<Oid>,
    #[serde(default)]
    pub message: String,
    pub committed_date: Option<Time>,
    author_email: Option<String>,
    committer_email: Option<String>,
}

impl Commit {
    /// The author's and the committer's; empty where there is none.
    pub fn emails(&self) -> [&str; 2] {
        [&self.author_email, &self.committer_email]
            .map(|email| email.as_deref().unwrap_or_default())
    }
}

#[derive(Debug, Clone, Deserialize)]
pub struct Branch {
    pub commit: Commit,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Tag {
    pub name: String,
    /// `None` for a tag of something other than a commit.
    pub commit: Option<Commit>,
}

impl GitLab {
    /// `name` is a full or short commit id, a branch or a tag.
    pub fn commit(&self, project: ProjectId, name: &str) -> Result<Commit> {
        self.get(project.route(format_args!("repository/commits/{}", segment(name)))).send()
    }

    pub fn branch(&self, project: ProjectId, name: &str) -> Result<Branch> {
        self.get(project.route(format_args!("repository/branches/{}", segment(name)))).send()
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

    pub fn tags(&self, project: ProjectId) -> Result<Vec<Tag>> {
        self.get(project.route("repository/tags")).list()
    }

    /// `None` only when GitLab says that the file is missing, not the project or the commit.
    pub fn raw_file(
        &self,
        project: ProjectId,
        commit: &Oid,
        path: &str,
        limit: Limit,
    ) -> Result<Option<Vec<u8>>> {
        let route = project.route(format_args!("repository/files/{}/raw", segment(path)));
        match self.get(route).query("ref", commit).download(limit) {
            Err(error) if !error.detail.contains("File Not Found") => Err(error),
            file => found(file),
        }
    }
}
