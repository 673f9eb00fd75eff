//! What must be true of the gate's own token and workflow.

use super::GitHub;
use crate::base::{Error, Result};
use crate::forge::{CiVariables, Forge};

pub fn refuse_open_workflow(github: &GitHub, ci: &CiVariables) -> Result<()> {
    if github.account()?.username.as_str() == "github-actions[bot]" {
        return Err(Error::new(
            "CHARTER_TOKEN is a workflow's own token, and any pull request can write as its account",
        )
        .remedy("give the gate the token of an App or a bot account of its own"));
    }
    let Some(own) = ci.project.as_ref().filter(|_| ci.job.is_some()) else { return Ok(()) };
    if ci.branch.is_some() && ci.branch == github.project(&own.parse()?)?.default_branch {
        return Ok(());
    }
    Err(Error::new("this workflow has the merge token, and does not come from the default branch").remedy(
        "keep the key in an environment that only the default branch may use, and replace the key",
    ))
}
