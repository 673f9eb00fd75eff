//! A branch that the gate may merge into: its charter and the state of its checks.

use super::parents::has_changed_parent;
use super::{TargetCharter, Workspace, ci_files};
use crate::base::{Oid, Result};
use crate::forge::{BranchChecks, Freeze, Pipeline, Reason};
use crate::policy::{Charter, Mode};

#[derive(Debug, Clone)]
pub struct TargetBranch {
    pub charter: Charter,
    pub tip: Oid,
    pub ci_files: Vec<String>,
    pub checks: BranchChecks,
    pub freezes: Vec<Freeze>,
    /// Each branch whose charter was read, and its tip at the time.
    read_at: Vec<(String, Oid)>,
}

/// Anyone who can push can make a branch with a charter of their own on it. So any branch but the
/// default counts only if the default branch's charter lists it, and so does a floor with `branches`.
pub fn lists_branch(of_default: &Charter, branch: &str) -> bool {
    let lists = |charter: &Charter| charter.branches.iter().any(|it| it.matches_exact_case(branch));
    lists(of_default)
        && of_default.floor().is_none_or(|it| it.line_of("branches").is_none() || lists(it))
}

impl TargetBranch {
    /// The inner error says why the gate has no business with this branch.
    pub fn read(
        workspace: &Workspace<'_>,
        branch: &str,
        floor: Option<&Charter>,
    ) -> Result<Result<Self, Reason>> {
        let Workspace { forge, project, repo } = workspace;
        let Some(default) = project.default_branch.as_deref() else {
            return Ok(Err(Reason::NoDefaultBranch));
        };
        let mut read_at = Vec::new();
        let mut charter_of = |name: &str| -> Result<Option<(Oid, Charter)>> {
            let tip = workspace.tip(name)?;
            read_at.push((name.to_owned(), tip.clone()));
            let charter = TargetCharter::read(repo, &tip, forge)?.into_option()?;
            Ok(charter.map(|charter| (tip, charter.with_floor(floor))))
        };
        let mut found = charter_of(default)?;
        if branch != default {
            // A project that only observes must not merge anywhere.
            if !found.is_some_and(|(_, it)| it.mode == Mode::Enforce && lists_branch(&it, branch)) {
                let (default, branch) = (default.into(), branch.into());
                return Ok(Err(Reason::Unlisted { default, branch }));
            }
            found = charter_of(branch)?;
        }
        let Some((tip, charter)) = found else {
            return Ok(Err(Reason::NoCharter { branch: branch.into() }));
        };
        let checks = forge.branch_checks(project, branch)?;
        let ci_files = ci_files(repo, &tip, &project.ci_file)?;
        Ok(Ok(Self { charter, tip, ci_files, checks, freezes: forge.freezes(project)?, read_at }))
    }

    /// The pipelines whose reports a change from `base` may be compared with: those of `base`, and
    /// unless one of them passed, those of the tip. A base older than the newest has long finished.
    pub fn baseline_pipelines(&self, base: &Oid) -> Vec<&Pipeline> {
        let all = || self.checks.pipelines.iter();
        let of_base = || all().filter(|it| it.sha == *base);
        let is_settled = of_base().any(|it| it.status.is_success())
            || self.checks.has_more && of_base().next().is_none();
        all().filter(|it| it.sha == *base || it.sha == self.tip && !is_settled).collect()
    }

    pub fn has_moved(&self, workspace: &Workspace<'_>) -> Result<bool> {
        for (branch, tip) in &self.read_at {
            if workspace.forge.branch_tip(workspace.project.id, branch)? != *tip {
                return Ok(true);
            }
        }
        has_changed_parent(workspace.forge, &self.charter)
    }
}
