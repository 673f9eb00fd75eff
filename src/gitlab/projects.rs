//! Projects and their settings.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{GitLab, ProjectId, ProjectRef, Result};

pub(super) const MAINTAINER: &str = "the Maintainer role in the project";

/// A setting is `None` where the tier lacks it or the token's role may not see it.
#[derive(Debug, Clone, Deserialize)]
pub struct Project {
    pub id: ProjectId,
    pub path_with_namespace: String,
    pub web_url: String,
    /// `None` while the repository is empty.
    pub default_branch: Option<String>,
    /// Empty or `None` for `.gitlab-ci.yml`.
    pub ci_config_path: Option<String>,
    pub squash_option: Option<SquashOption>,
    pub merge_trains_enabled: Option<bool>,
    /// Merged results pipelines.
    pub merge_pipelines_enabled: Option<bool>,
    /// "Pipelines must succeed".
    pub only_allow_merge_if_pipeline_succeeds: Option<bool>,
    pub allow_merge_on_skipped_pipeline: Option<bool>,
    pub ci_pipeline_variables_minimum_override_role: Option<String>,
    pub restrict_user_defined_variables: Option<bool>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SquashOption {
    Never,
    Always,
    DefaultOn,
    DefaultOff,
    #[serde(other)]
    Unknown,
}

impl Project {
    /// Trains stay switched on in the settings, without effect, when merged results are off.
    pub fn uses_trains(&self) -> bool {
        self.merge_trains_enabled == Some(true) && self.merge_pipelines_enabled != Some(false)
    }

    /// Whether whoever starts a pipeline may set its variables. Not knowing counts as yes.
    pub fn allows_pipeline_variables(&self) -> bool {
        self.ci_pipeline_variables_minimum_override_role.as_deref() != Some("no_one_allowed")
            || self.restrict_user_defined_variables == Some(false)
    }
}

impl GitLab {
    /// Finds a moved project by its old path too.
    pub fn project(&self, project: &ProjectRef) -> Result<Project> {
        self.get(format_args!("projects/{}", project.segment())).send()
    }

    /// Asks nothing for a number, so that a job token, which cannot read projects, is enough.
    pub fn project_id(&self, project: &ProjectRef) -> Result<ProjectId> {
        match project {
            ProjectRef::Id(id) => Ok(*id),
            ProjectRef::Path(_) => Ok(self.project(project)?.id),
        }
    }

    pub fn has_trigger_token(&self, project: ProjectId) -> Result<bool> {
        let call = self.get(project.route("triggers")).needs(MAINTAINER);
        Ok(call.find(|_: IgnoredAny| Some(()))?.is_some())
    }
}
