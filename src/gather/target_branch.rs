//! A branch that the gate may merge into: its charter and the state of its checks.

use super::parents::has_changed_parent;
use super::{TargetCharter, Workspace, ci_files};
use crate::base::threads::both;
use crate::base::{Oid, Result};
use crate::forge::{BranchChecks, Freeze, Pipeline, Reason};
use crate::policy::{Charter, FILE_NAME, Mode};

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
        Self::read_with(workspace, branch, floor, None)
    }

    /// `head` comes with the branch, in the same fetch.
    pub fn read_with(
        workspace: &Workspace<'_>,
        branch: &str,
        floor: Option<&Charter>,
        head: Option<&Oid>,
    ) -> Result<Result<Self, Reason>> {
        let Workspace { forge, project, repo } = workspace;
        let Some(default) = project.default_branch.as_deref() else {
            return Ok(Err(Reason::NoDefaultBranch));
        };
        let mut read_at = Vec::new();
        let mut charter_of = |name: &str| -> Result<Option<(Oid, Charter)>> {
            let tip = forge.branch_tip(project.id, name)?;
            if let Some(head) = head {
                repo.prefetch([&tip, head]);
            }
            workspace.fetch(&tip)?;
            let files = [FILE_NAME.into(), project.ci_file.as_str().into()];
            // With no charter, the change is never read.
            if let Some(head) = head.filter(|_| name == branch)
                && repo.has_file(&tip, &files[0])?
            {
                repo.prefetch_change(&tip, &files, head);
            }
            read_at.push((name.to_owned(), tip.clone()));
            let charter = TargetCharter::read(repo, &tip, forge)?.into_option()?;
            Ok(charter.map(|charter| (tip, charter.with_floor(floor))))
        };
        // A project that only observes must not merge anywhere.
        let opens_it =
            |(_, it): (Oid, Charter)| it.mode == Mode::Enforce && lists_branch(&it, branch);
        if branch != default && !charter_of(default)?.is_some_and(opens_it) {
            return Ok(Err(Reason::Unlisted { default: default.into(), branch: branch.into() }));
        }
        let (found, (checks, freezes)) = both(
            || charter_of(branch),
            || (forge.branch_checks(project, branch), forge.freezes(project)),
        );
        let Some((tip, charter)) = found? else {
            return Ok(Err(Reason::NoCharter { branch: branch.into() }));
        };
        let ci_files = ci_files(repo, &tip, &project.ci_file)?;
        Ok(Ok(Self { charter, tip, ci_files, checks: checks?, freezes: freezes?, read_at }))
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
