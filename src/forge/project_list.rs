//! Which merge requests one job of the gate project looks after.

use std::collections::HashSet;

use super::{Forge, Project, ProjectRef, Request, RequestFilter, RequestId, Scope};
use crate::base::text::typed_lines;
use crate::base::threads::side_by_side;
use crate::base::{Error, Result};

/// The projects and groups of a `--projects` file.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ProjectList {
    pub projects: Vec<ProjectRef>,
    pub groups: Vec<ProjectRef>,
}

/// One of several parallel jobs. A request always falls to the same one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Shard {
    index: u64,
    total: u64,
}

impl ProjectList {
    /// One id or path a line, `group/*` for all of a group, and `#` before a comment.
    pub fn parse(text: &str) -> Result<Self> {
        let mut list = Self::default();
        for (line, number) in typed_lines(text).zip(1..) {
            let entry = line.split('#').next().unwrap_or_default().trim();
            let remedy = "write one project a line, or `acme/*` for a group";
            let parse =
                |name: &str| name.parse().map_err(|it: Error| it.at_line(number).remedy(remedy));
            match entry.strip_suffix("/*") {
                _ if entry.is_empty() => {}
                Some(group) => list.groups.push(parse(group)?),
                None => list.projects.push(parse(entry)?),
            }
        }
        Ok(list)
    }

    /// Names each group by its path, which is all that a project says of the groups above it.
    pub fn with_group_paths(mut self, forge: &dyn Forge) -> Result<Self> {
        for group in self.groups.iter_mut().filter(|group| matches!(group, ProjectRef::Id(_))) {
            if let Some(path) = forge.group_path(group)? {
                *group = ProjectRef::Path(path);
            }
        }
        Ok(self)
    }

    /// A group that is named by its id counts only after [`Self::with_group_paths`].
    pub fn includes(&self, project: &Project) -> bool {
        let path = project.path.to_lowercase();
        let is_it = |listed: &ProjectRef| {
            *listed == project.id.into() || listed.to_string().to_lowercase() == path
        };
        let holds_it = |group: &ProjectRef| {
            matches!(group, ProjectRef::Path(_))
                && path.starts_with(&format!("{group}/").to_lowercase())
        };
        self.projects.iter().any(is_it) || self.groups.iter().any(holds_it)
    }

    /// Each project once, with an error for each entry that could not be read.
    pub fn served(&self, forge: &dyn Forge, shard: Shard) -> Vec<Result<Project>> {
        let mut all = side_by_side(&self.projects, |it| Ok(forge.project(it)?));
        for group in &self.groups {
            match forge.group_projects(group) {
                Ok(projects) => all.extend(projects.into_iter().map(Ok)),
                Err(error) => all.push(Err(error.into())),
            }
        }
        let mut seen = HashSet::new();
        all.retain(|it| it.as_ref().map_or(true, |it| shard.has(it.id.0) && seen.insert(it.id)));
        all
    }

    /// Oldest first, with an error for each project or group that could not be listed.
    pub fn requests(
        &self,
        forge: &dyn Forge,
        filter: RequestFilter<'_>,
        shard: Shard,
    ) -> (Vec<Request>, Vec<Error>) {
        let list = |scope| forge.requests(scope, filter);
        let of_projects = side_by_side(&self.projects, |project| {
            list(Scope::Project(forge.project_id(project)?))
        });
        let of_groups = self.groups.iter().map(|group| list(Scope::Group(group)));
        let (mut requests, mut errors) = (Vec::new(), Vec::new());
        for listed in of_projects.into_iter().chain(of_groups) {
            match listed {
                Ok(more) => requests.extend(more),
                Err(error) => errors.push(error.into()),
            }
        }
        let mut seen = HashSet::new();
        requests.retain(|request| shard.owns(request.id) && seen.insert(request.id));
        requests.sort_by_key(|request| (request.created_at, request.id));
        (requests, errors)
    }
}

impl Shard {
    pub const WHOLE: Self = Self { index: 1, total: 1 };

    /// `index` counts from 1.
    pub fn new(index: u64, total: u64) -> Option<Self> {
        (1..=total).contains(&index).then_some(Self { index, total })
    }

    pub fn owns(self, request: RequestId) -> bool {
        self.has(request.project.0.wrapping_add(request.number.0))
    }

    fn has(self, number: u64) -> bool {
        number % self.total == self.index - 1
    }
}
