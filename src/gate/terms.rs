//! The terms on which the gate may merge into one branch.

use crate::base::{Oid, Result};
use crate::gather::{self, TargetCharter, Workspace};
use crate::gitlab::{PipelineSource, PipelineSummary, Status};
use crate::policy::{Charter, FILE_NAME, Mode};

/// One page of them.
const NEWEST_PIPELINES: usize = 100;

#[derive(Debug, Clone)]
pub struct Terms {
    pub charter: Charter,
    pub target: Oid,
    /// The branches whose charters these terms rest on, and their tips when they were read.
    pub tips: Vec<(String, Oid)>,
    pub ci_files: Vec<String>,
    pub target_is_red: bool,
    /// The target's newest.
    pipelines: Vec<PipelineSummary>,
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
        let pipelines = workspace.gitlab.newest_pipelines(
            workspace.project.id,
            Some(branch),
            NEWEST_PIPELINES,
        )?;
        Ok(Ok(Self {
            ci_files: gather::ci_files(&workspace.repo, &target, workspace.ci_config())?,
            target_is_red: is_red(workspace, branch, &pipelines)?,
            pipelines,
            pipelines_must_succeed: workspace.gitlab.pipelines_must_succeed(&workspace.project)?,
            charter,
            target,
            tips,
        }))
    }

    /// The target's pipelines whose reports a change from `base` is compared with: those of `base`,
    /// else those of the tip. A base that is older than the newest pipelines has long finished.
    pub fn baseline_pipelines(&self, base: &Oid) -> Vec<&PipelineSummary> {
        let of = |commit: &Oid| -> Vec<_> {
            self.pipelines.iter().filter(|it| it.sha == *commit && runs_usual_jobs(it)).collect()
        };
        let of_base = of(base);
        let has_none = of_base.is_empty() && self.pipelines.len() < NEWEST_PIPELINES;
        if has_none { of(&self.target) } else { of_base }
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

/// By the latest pipeline that ran to its end.
fn is_red(workspace: &Workspace<'_>, branch: &str, newest: &[PipelineSummary]) -> Result<bool> {
    let decides = |pipeline: &PipelineSummary| {
        matches!(pipeline.status, Status::Success | Status::Failed | Status::Manual)
            && runs_usual_jobs(pipeline)
    };
    let latest = match newest.iter().find(|pipeline| decides(pipeline)) {
        None if newest.len() == NEWEST_PIPELINES => {
            workspace.gitlab.latest_pipeline(workspace.project.id, branch, decides)?
        }
        found => found.cloned(),
    };
    Ok(latest.is_some_and(|pipeline| pipeline.status == Status::Failed))
}

/// A schedule, a security policy or a posted status runs other jobs than a push does.
fn runs_usual_jobs(pipeline: &PipelineSummary) -> bool {
    use PipelineSource::{Api, Push, Trigger, Web};
    matches!(pipeline.source, None | Some(Push | Web | Api | Trigger))
}
