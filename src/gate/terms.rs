//! The terms on which the gate may merge into one branch.

use crate::base::{Oid, Result};
use crate::gather::{self, TargetCharter, Workspace};
use crate::gitlab::{PipelineSource, PipelineSummary, Status};
use crate::policy::{Charter, FILE_NAME, Mode};

#[derive(Debug, Clone)]
pub struct Terms {
    pub charter: Charter,
    pub target: Oid,
    /// The branches whose charters these terms rest on, and their tips when they were read.
    pub tips: Vec<(String, Oid)>,
    pub ci_files: Vec<String>,
    pub target_is_red: bool,
    /// Unless GitLab insists on a green pipeline, it merges at once when it sees none.
    pub pipelines_must_succeed: bool,
}

impl Terms {
    /// The inner error says why the gate has no business with this branch.
    pub fn read(workspace: &Workspace<'_>, branch: &str) -> Result<Result<Self, String>> {
        let Some(default) = workspace.project.default_branch.as_deref() else {
            return Ok(Err("The project has no default branch".into()));
        };
        let mut tips = Vec::new();
        let mut charter_of = |name: &str| -> Result<Option<(Oid, Charter)>> {
            let tip = workspace.tip(name)?;
            tips.push((name.to_owned(), tip.clone()));
            Ok(TargetCharter::read(&workspace.repo, &tip)?
                .into_option()?
                .map(|charter| (tip, charter)))
        };
        let mut found = charter_of(default)?;
        if branch != default {
            // Anyone who can push can make a branch with a charter of their own on it.
            let lists = |charter: &Charter| {
                charter.mode == Mode::Enforce
                    && charter.branches.iter().any(|listed| listed.matches_exact_case(branch))
            };
            if !found.is_some_and(|(_, charter)| lists(&charter)) {
                return Ok(Err(format!(
                    "No enforcing charter on `{default}` lists `{branch}` under `branches`"
                )));
            }
            found = charter_of(branch)?;
        }
        let Some((target, charter)) = found else {
            return Ok(Err(format!("`{branch}` has no `{FILE_NAME}`")));
        };
        Ok(Ok(Self {
            ci_files: gather::ci_files(&workspace.repo, &target, workspace.ci_config())?,
            target_is_red: is_red(workspace, branch)?,
            pipelines_must_succeed: workspace.gitlab.pipelines_must_succeed(&workspace.project)?,
            charter,
            target,
            tips,
        }))
    }

    pub fn still_hold(&self, workspace: &Workspace<'_>) -> Result<bool> {
        for (branch, tip) in &self.tips {
            if workspace.gitlab.branch(workspace.project.id, branch)?.commit.id != *tip {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// By the latest pipeline that ran to its end. A schedule, a security policy or a posted status
/// runs other jobs than a push does, so none of them turns the branch red, or green again.
fn is_red(workspace: &Workspace<'_>, branch: &str) -> Result<bool> {
    use PipelineSource::{Api, Push, Trigger, Web};
    let decides = |pipeline: &PipelineSummary| {
        matches!(pipeline.status, Status::Success | Status::Failed | Status::Manual)
            && matches!(pipeline.source, None | Some(Push | Web | Api | Trigger))
    };
    let latest = workspace.gitlab.latest_pipeline(workspace.project.id, branch, decides)?;
    Ok(latest.is_some_and(|pipeline| pipeline.status == Status::Failed))
}
