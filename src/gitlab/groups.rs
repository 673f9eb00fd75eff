//! Groups, and the settings that their projects inherit.

use serde::Deserialize;

use super::GitLab;
use super::projects::ProjectSettings;
use crate::forge::{Project, ProjectRef};
use crate::http::{Result, or_default, segment};

#[derive(Debug, Clone, Deserialize)]
pub struct Group {
    #[serde(default)]
    pub id: u64,
    pub full_path: String,
    only_allow_merge_if_pipeline_succeeds: Option<bool>,
}

impl GitLab {
    /// `None` for a user's namespace, and for a group that the token may not see.
    pub fn group(&self, group: &ProjectRef) -> Result<Option<Group>> {
        let call = self.get(format_args!("groups/{}", segment(&group.to_string())));
        or_default(call.query("with_projects", false).send())
    }

    pub fn projects_below(&self, group: &ProjectRef) -> Result<Vec<ProjectSettings>> {
        let call = self.get(format_args!("groups/{}/projects", segment(&group.to_string())));
        let call = call.query("include_subgroups", true).query("with_shared", false);
        call.query("archived", false).list()
    }

    /// Whether "Pipelines must succeed" binds the project. Its own setting does not show that a
    /// group above it has turned it on.
    pub fn pipelines_must_succeed(&self, project: &Project) -> Result<bool> {
        let mut groups =
            project.path.rmatch_indices('/').filter_map(|(at, _)| project.path.get(..at));
        let mut is_on = project.requires_checks;
        while !is_on && let Some(path) = groups.next() {
            let group = self.group(&ProjectRef::Path(path.to_owned()))?;
            is_on = group.and_then(|it| it.only_allow_merge_if_pipeline_succeeds) == Some(true);
        }
        Ok(is_on)
    }
}
