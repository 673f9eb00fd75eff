//! The flags by which the gate project's jobs say which merge requests to look at.

use std::path::PathBuf;

use super::connect::Connect;
use crate::base::{Error, Result, env, limits, text};
use crate::gate::{Served, Shard, refuse_open_trigger};
use crate::gather::Workspace;
use crate::gitlab::{GitLab, ProjectRef};

#[derive(Debug, clap::Args)]
pub struct Selection {
    #[command(flatten)]
    connect: Connect,
    /// With --all: every project of this group and its subgroups
    #[arg(long, value_name = "GROUP", requires = "all", conflicts_with_all = ["project", "projects"])]
    group: Option<ProjectRef>,
    /// Serve only the projects in this file: one id, path or `group/*` a line
    #[arg(long, value_name = "FILE")]
    projects: Option<PathBuf>,
}

impl Selection {
    /// In CI, it first makes sure that the job's own project is fit to hold the token.
    pub fn gitlab(&self) -> Result<GitLab> {
        let gitlab = self.connect.gitlab()?;
        if let Some(own) = env::var("CI_PROJECT_ID") {
            refuse_open_trigger(&gitlab, &own.parse()?)?;
        }
        Ok(gitlab)
    }

    /// The one project that is named, if it is served.
    pub fn workspace<'a>(&self, gitlab: &'a GitLab) -> Result<Workspace<'a>> {
        let workspace = Workspace::open(gitlab, &self.connect.project_or_own()?)?;
        match (&self.projects, self.list(gitlab)?) {
            (Some(file), Some(served)) if !served.includes(&workspace.project) => Err(Error::new(
                format_args!("the project {} is not on this list", workspace.project.id),
            )
            .in_file(file.display())
            .remedy("add its id or its present path, if this gate is to serve it")),
            _ => Ok(workspace),
        }
    }

    /// What `--all` stands for.
    pub fn swept(&self, gitlab: &GitLab) -> Result<Served> {
        match (&self.group, self.list(gitlab)?) {
            (Some(group), _) => {
                Served { groups: vec![group.clone()], ..Served::default() }.with_group_paths(gitlab)
            }
            (None, Some(served)) if self.connect.project.is_none() => Ok(served),
            _ => Ok(Served {
                projects: vec![self.workspace(gitlab)?.project.id.into()],
                ..Served::default()
            }),
        }
    }

    /// This job's share, by `CI_NODE_INDEX` and `CI_NODE_TOTAL`.
    pub fn shard(&self) -> Result<Shard> {
        let (Some(index), Some(total)) = (env::var("CI_NODE_INDEX"), env::var("CI_NODE_TOTAL"))
        else {
            return Ok(Shard::WHOLE);
        };
        let shard = index
            .parse()
            .ok()
            .zip(total.parse().ok())
            .and_then(|(index, total)| Shard::new(index, total));
        shard.ok_or_else(|| {
            Error::new(format_args!("CI_NODE_INDEX is `{index}` and CI_NODE_TOTAL is `{total}`"))
                .remedy("leave both to GitLab's `parallel:`")
        })
    }

    fn list(&self, gitlab: &GitLab) -> Result<Option<Served>> {
        let Some(file) = &self.projects else { return Ok(None) };
        let bytes = text::read_file(file, limits::YAML_FILE)?;
        let served =
            Served::parse(&text::decode(&bytes)).map_err(|error| error.in_file(file.display()))?;
        served.with_group_paths(gitlab).map(Some)
    }
}
