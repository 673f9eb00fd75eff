//! What `setup` is asked for, and which projects that means.

use crate::base::{Error, Oid, Result};
use crate::forge::{Forge, Project, ProjectRef};
use crate::setup::Choices;

/// Of the gate project, where none is named.
pub const GATE_NAME: &str = "charter-gate";

pub enum Target {
    Project(ProjectRef),
    Group(ProjectRef),
}

pub struct Options {
    pub target: Target,
    pub gate_project: Option<ProjectRef>,
    pub choices: Choices,
}

pub struct Selection {
    /// The group, or the namespace of the one project.
    pub namespace: String,
    pub is_group: bool,
    pub projects: Vec<Project>,
}

impl Target {
    pub fn select(&self, forge: &dyn Forge) -> Result<Selection> {
        match self {
            Self::Project(name) => {
                let project = forge.project(name)?;
                let namespace = project.path.rsplit_once('/').unwrap_or_default().0.to_owned();
                Ok(Selection { namespace, is_group: false, projects: vec![project] })
            }
            Self::Group(name) => {
                let namespace = forge.group_path(name)?.ok_or_else(|| {
                    Error::new(format_args!("CHARTER_TOKEN sees no group `{name}`"))
                        .remedy("correct --group, or use the token of one of its owners")
                })?;
                let mut projects = forge.group_projects(name)?;
                projects.sort_by(|a, b| a.path.cmp(&b.path));
                Ok(Selection { namespace, is_group: true, projects })
            }
        }
    }
}

impl Selection {
    pub fn usual_gate(&self) -> ProjectRef {
        usual_gate(&self.namespace)
    }

    /// Whether a project at this path is in the group that is set up.
    pub fn holds(&self, path: &str) -> bool {
        self.is_group && is_below(path, &self.namespace)
    }

    /// Whether the projects are in the namespace of the one at this path, or in a subgroup of that.
    pub fn is_beside_or_below(&self, path: &str) -> bool {
        is_below(&format!("{}/", self.namespace), path.rsplit_once('/').unwrap_or_default().0)
    }

    /// The gate project is not one of those that it serves.
    pub fn leave_out(&mut self, gate: &str) -> Result<()> {
        self.projects.retain(|project| !project.path.eq_ignore_ascii_case(gate));
        if self.projects.is_empty() && !self.is_group {
            return Err(Error::new(format_args!("{gate} is the gate project"))
                .remedy("give --project the project that it is to serve"));
        }
        Ok(())
    }
}

pub fn usual_gate(namespace: &str) -> ProjectRef {
    ProjectRef::Path(format!("{namespace}/{GATE_NAME}"))
}

pub(super) fn is_below(path: &str, group: &str) -> bool {
    path.to_lowercase().starts_with(&format!("{}/", group.to_lowercase()))
}

/// `None` if there is no such branch.
pub(super) fn tip_of(forge: &dyn Forge, project: &Project, branch: &str) -> Result<Option<Oid>> {
    match forge.branch_tip(project.id, branch) {
        // A repository without commits may answer 409.
        Err(error) if matches!(error.status(), Some(404 | 409)) => Ok(None),
        tip => Ok(Some(tip?)),
    }
}

/// The default branch and its tip. `None` for a project without commits.
pub fn head_of(forge: &dyn Forge, project: &Project) -> Result<Option<(String, Oid)>> {
    let Some(branch) = &project.default_branch else { return Ok(None) };
    Ok(tip_of(forge, project, branch)?.map(|tip| (branch.clone(), tip)))
}
