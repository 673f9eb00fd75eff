//! The flags by which the gate project's jobs say which merge requests to look at.

use std::path::PathBuf;

use super::connect::Connect;
use super::output;
use crate::base::{Error, Result, limits, text};
use crate::forge::{Forge, ProjectList, ProjectRef, RequestId, Shard};
use crate::gather::Workspace;

#[derive(Debug, clap::Args)]
pub struct Selection {
    #[command(flatten)]
    connect: Connect,
    /// With --all: every project of this group and its subgroups, or of this GitHub organization
    #[arg(long, value_name = "GROUP", requires = "all", conflicts_with_all = ["project", "projects"])]
    group: Option<ProjectRef>,
    /// Serve only the projects in this file: one id, path or `group/*` a line
    #[arg(long, value_name = "FILE")]
    projects: Option<PathBuf>,
}

impl Selection {
    pub fn forge(&self) -> Result<Box<dyn Forge>> {
        self.connect.forge()
    }

    /// The one project that is named, if it is served.
    pub fn workspace<'a>(&self, forge: &'a dyn Forge) -> Result<Workspace<'a>> {
        let workspace = Workspace::open(forge, &self.connect.project_or_own()?)?;
        match (&self.projects, self.list(forge)?) {
            (Some(file), Some(served)) if !served.includes(&workspace.project) => Err(Error::new(
                format_args!("the project {} is not on this list", workspace.project.id),
            )
            .in_file(file.display())
            .remedy("add its id or its present path, if this gate is to serve it")),
            _ => Ok(workspace),
        }
    }

    /// What `--all` stands for.
    pub fn swept(&self, forge: &dyn Forge) -> Result<ProjectList> {
        let mut swept = ProjectList::default();
        match (&self.group, self.list(forge)?) {
            (Some(group), _) => swept.groups.push(group.clone()),
            (None, Some(served)) if self.connect.project.is_none() => return Ok(served),
            _ => swept.projects.push(self.workspace(forge)?.project.id.into()),
        }
        swept.with_group_paths(forge)
    }

    /// Says so if the request is not this job's.
    pub fn falls_to_another_job(&self, id: RequestId) -> Result<bool> {
        let is_anothers = !self.shard()?.owns(id);
        if is_anothers {
            output::note(&format!("{} falls to another of the parallel jobs", id.reference()));
        }
        Ok(is_anothers)
    }

    pub fn shard(&self) -> Result<Shard> {
        self.connect.ci().shard()
    }

    fn list(&self, forge: &dyn Forge) -> Result<Option<ProjectList>> {
        let Some(file) = &self.projects else { return Ok(None) };
        let bytes = text::read_file(file, limits::YAML_FILE)?;
        let served = ProjectList::parse(&text::decode(&bytes))
            .map_err(|error| error.in_file(file.display()))?;
        if served == ProjectList::default() {
            let remedy = "write one project a line, or `acme/*` for a group";
            output::warn(&format!("{} lists no project; {remedy}", file.display()));
        }
        served.with_group_paths(forge).map(Some)
    }
}
