//! What must be true of the project that the gate's own job runs in.

use super::GitLab;
use crate::base::{Error, Result};
use crate::forge::ProjectRef;

/// Any merge request can read the trigger token. If a trigger may also set variables, it can
/// point this job, with the merge token in it, at another server or another command.
pub fn refuse_open_trigger(gitlab: &GitLab, gate_project: &ProjectRef) -> Result<()> {
    let cannot_tell = |error| {
        let error = Error::from(error);
        Error::new(format_args!("cannot tell whether the gate project is safe to run in: {error}"))
            .remedy("give the account of CHARTER_TOKEN the Maintainer role in the gate project")
    };
    let project = gitlab.project_settings(gate_project).map_err(cannot_tell)?;
    if !project.allows_pipeline_variables()
        || !gitlab.has_trigger_token(project.id).map_err(cannot_tell)?
    {
        return Ok(());
    }
    Err(Error::new(format_args!("{} has a trigger token and allows pipeline variables", project.path_with_namespace))
        .remedy("in Settings > CI/CD > Variables, set the minimum role to use pipeline variables to \"No one allowed\"; or delete the trigger token and run on a schedule"))
}
