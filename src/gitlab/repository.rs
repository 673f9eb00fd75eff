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
