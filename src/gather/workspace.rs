//! A project as the gate sees it: its host's records, and a scratch copy of its commits.

use crate::base::{Oid, Result};
use crate::change::Repo;
use crate::forge::{Forge, Number, Project, ProjectRef, RequestId};

pub struct Workspace<'a> {
    pub forge: &'a dyn Forge,
    pub project: Project,
    pub repo: Repo,
}

impl<'a> Workspace<'a> {
    pub fn open(forge: &'a dyn Forge, project: &ProjectRef) -> Result<Self> {
        let project = forge.project(project)?;
        Ok(Self { forge, repo: Repo::scratch(forge.remote(&project))?, project })
    }

    pub fn request_id(&self, number: Number) -> RequestId {
        self.forge.host().request(self.project.id, number)
    }

    /// The branch's tip as the host has it now, fetched.
    pub fn tip(&self, branch: &str) -> Result<Oid> {
        let tip = self.forge.branch_tip(self.project.id, branch)?;
        self.fetch(&tip)?;
        Ok(tip)
    }

    pub fn fetch(&self, commit: &Oid) -> Result<()> {
        self.repo.fetch([commit.as_str()]).map(drop)
    }
}
