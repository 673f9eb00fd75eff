//! What every check is given.

use chrono::NaiveDate;

use crate::base::{Error, Result, limits};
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
    pub gate_project: Option<ProjectRef>,
    pub today: NaiveDate,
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
