//! A project as the gate sees it: GitLab's records, and a scratch copy of its commits.

use crate::base::{Oid, Result};
use crate::change::{Remote, Repo};
use crate::gitlab::{GitLab, GitRemote, Project, ProjectRef};

pub struct Workspace<'a> {
    pub gitlab: &'a GitLab,
    pub project: Project,
    pub repo: Repo,
}

impl<'a> Workspace<'a> {
    pub fn open(gitlab: &'a GitLab, project: &ProjectRef) -> Result<Self> {
        let project = gitlab.project(project)?;
        let GitRemote { url, token, ca_file } = gitlab.git_remote(&project);
        Ok(Self {
            gitlab,
            repo: Repo::scratch(Remote { url, token: Some(token), ca_file })?,
            project,
        })
    }

    /// The branch's tip as GitLab has it now, fetched.
    pub fn tip(&self, branch: &str) -> Result<Oid> {
        let tip = self.gitlab.branch(self.project.id, branch)?.commit.id;
        self.fetch(&tip)?;
        Ok(tip)
    }

    pub fn fetch(&self, commit: &Oid) -> Result<()> {
        self.repo.fetch([commit.as_str()]).map(drop)
    }

    pub fn ci_config(&self) -> Option<&str> {
        self.project.ci_config_path.as_deref()
    }
}
