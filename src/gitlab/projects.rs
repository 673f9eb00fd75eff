//! Projects and accounts.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::GitLab;
use super::address::Route;
use super::ci::{ci_file, is_outside};
use super::client::remembered;
use crate::forge::{Account, Project, ProjectId, ProjectRef, User, UserId};
use crate::http::{Result, or_default, segment};

pub(super) const MAINTAINER: &str = "the Maintainer role in the project";

/// A setting is `None` where the tier lacks it or the token's role may not see it.
#[derive(Debug, Clone, Deserialize)]
pub struct ProjectSettings {
    pub id: ProjectId,
    pub path_with_namespace: String,
    pub web_url: String,
    pub creator_id: Option<UserId>,
    /// `None` while the repository is empty.
    pub default_branch: Option<String>,
    /// Empty or `None` for `.gitlab-ci.yml`.
    pub ci_config_path: Option<String>,
    pub auto_devops_enabled: Option<bool>,
    pub archived: Option<bool>,
    builds_access_level: Option<String>,
    merge_requests_access_level: Option<String>,
    pub squash_option: Option<String>,
    pub merge_trains_enabled: Option<bool>,
    /// Merged results pipelines.
    pub merge_pipelines_enabled: Option<bool>,
    /// "Pipelines must succeed".
    pub only_allow_merge_if_pipeline_succeeds: Option<bool>,
    pub allow_merge_on_skipped_pipeline: Option<bool>,
    pub ci_pipeline_variables_minimum_override_role: Option<String>,
    pub restrict_user_defined_variables: Option<bool>,
}

impl ProjectSettings {
    pub fn to_project(&self) -> Project {
        Project {
            id: self.id,
            path: self.path_with_namespace.clone(),
            web_url: self.web_url.clone(),
            default_branch: self.default_branch.clone(),
            ci_file: ci_file(self.ci_config_path.as_deref()),
            always_squashes: self.squash_option.as_deref() == Some("always"),
            // Trains stay switched on in the settings, without effect, when merged results are off.
            has_queue: self.merge_trains_enabled == Some(true)
                && self.merge_pipelines_enabled != Some(false),
            requires_checks: self.only_allow_merge_if_pipeline_succeeds == Some(true),
        }
    }

    /// Why no merge request of it can get a pipeline.
    pub fn obstacle(&self) -> Option<&'static str> {
        let is_off = |level: &Option<String>| level.as_deref() == Some("disabled");
        let all = [
            (self.archived == Some(true), "is archived"),
            (is_off(&self.builds_access_level), "has CI/CD turned off"),
            (is_off(&self.merge_requests_access_level), "has merge requests turned off"),
        ];
        all.into_iter().find_map(|(applies, why)| applies.then_some(why))
    }

    /// Where its pipeline is defined, if that is another project or an address.
    pub fn outside_ci_file(&self) -> Option<&str> {
        self.ci_config_path.as_deref().filter(|path| is_outside(path))
    }

    pub fn counts_skipped_pipelines(&self) -> bool {
        self.allow_merge_on_skipped_pipeline == Some(true)
    }

    /// Whether whoever starts a pipeline may set its variables. Not knowing counts as yes.
    pub fn allows_pipeline_variables(&self) -> bool {
        self.ci_pipeline_variables_minimum_override_role.as_deref() != Some("no_one_allowed")
            || self.restrict_user_defined_variables == Some(false)
    }
}

impl GitLab {
    /// Finds a moved project by its old path too.
    pub fn project_settings(&self, project: &ProjectRef) -> Result<ProjectSettings> {
        self.get(format_args!("projects/{}", segment(&project.to_string()))).send()
    }

    pub fn current_user(&self) -> Result<&Account> {
        if let Some(account) = self.own_account.get() {
            return Ok(account);
        }
        let account = self.get("user").needs("an active sign-in").send()?;
        Ok(self.own_account.get_or_init(|| account))
    }

    /// `None` where GitLab will not say, as to a job token.
    pub(super) fn is_bot_account(&self, user: &User) -> Result<Option<bool>> {
        let call = self.get(format_args!("users/{}", user.id));
        remembered(&self.bots, &user.id, || or_default(call.send::<Account>().map(|it| it.bot)))
    }

    pub fn has_trigger_token(&self, project: ProjectId) -> Result<bool> {
        let call = self.get(project.route("triggers")).needs(MAINTAINER);
        Ok(call.find(|_: IgnoredAny| Some(()))?.is_some())
    }
}
