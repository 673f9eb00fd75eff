//! What every check is given.

use chrono::NaiveDate;

use crate::base::{Error, Result, Username, limits};
use crate::forge::ProjectRef;
use crate::gitlab::GitLab;
use crate::gitlab::projects::ProjectSettings;
use crate::policy::Charter;

pub struct Subject<'a> {
    pub gitlab: &'a GitLab,
    pub project: ProjectSettings,
    pub default_branch: String,
    /// The built-in one where the project has none that is valid.
    pub charter: Charter,
    /// The gate's account.
    pub gate: Username,
    pub gate_project: Option<ProjectRef>,
    pub today: NaiveDate,
}

impl Subject<'_> {
    pub fn agents(&self) -> Vec<Username> {
        self.charter.agents.iter().map(|agent| agent.username.value.clone()).collect()
    }

    pub fn has_gates_token(&self) -> Result<bool> {
        Ok(self.gitlab.current_user()?.username == self.gate)
    }
}

pub fn default_branch(project: &ProjectSettings) -> Result<&str> {
    project.default_branch.as_deref().ok_or_else(|| {
        Error::new(format_args!("{} is empty", project.path_with_namespace))
            .remedy("push the files that `charter init` wrote")
    })
}

pub fn read_file(
    gitlab: &GitLab,
    project: &ProjectSettings,
    path: &str,
) -> Result<Option<Vec<u8>>> {
    let tip = gitlab.tip(project.id, default_branch(project)?)?;
    Ok(gitlab.raw_file(project.id, tip.as_str(), path, limits::YAML_FILE)?)
}
