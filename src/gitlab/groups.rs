//! Groups, and the settings that their projects inherit.

use serde::Deserialize;

use super::GitLab;
use crate::forge::{Project, ProjectRef};
use crate::http::{Result, segment};

#[derive(Debug, Clone, Deserialize)]
pub struct Group {
    pub full_path: String,
    only_allow_merge_if_pipeline_succeeds: Option<bool>,
}

impl GitLab {
    /// `None` for a user's namespace, and for a group that the token may not see.
    pub fn group(&self, group: &ProjectRef) -> Result<Option<Group>> {
        let call = self.get(format_args!("groups/{}", segment(&group.to_string())));
        match call.query("with_projects", false).send() {
            Err(error) if error.is_denied() => Ok(None),
            group => group.map(Some),
        }
    }

    /// Whether "Pipelines must succeed" binds the project. Its own setting does not show that a
    /// group above it has turned it on.
    pub fn pipelines_must_succeed(&self, project: &Project) -> Result<bool> {
        if project.requires_checks {
            return Ok(true);
        }
        let mut path = project.path.as_str();
        while let Some((parent, _)) = path.rsplit_once('/') {
            let group = self.group(&ProjectRef::Path(parent.to_owned()))?;
            if group.is_some_and(|group| group.only_allow_merge_if_pipeline_succeeds == Some(true))
            {
                return Ok(true);
            }
            path = parent;
        }
        Ok(false)
    }
}
