//! A branch's rules, and what has run on it.

use std::collections::HashSet;

use serde::Deserialize;

use super::GitHub;
use super::projects::Object;
use super::runs::Run;
use crate::base::Oid;
use crate::forge::{BranchChecks, Job, ProjectId, Status};
use crate::http::{Result, found, or_default, segment};

/// How many of a branch's runs are looked at. Each is a large answer.
const NEWEST_RUNS: usize = 50;

#[derive(Debug, Deserialize)]
pub struct Rule {
    #[serde(rename = "type")]
    pub kind: String,
    #[serde(default)]
    pub parameters: Parameters,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Parameters {
    required_status_checks: Vec<Pinned>,
    pub allowed_merge_methods: Option<Vec<String>>,
}

/// A required check, and the app that must report it.
#[derive(Debug, Deserialize)]
pub struct Pinned {
    context: String,
    #[serde(alias = "app_id")]
    integration_id: Option<i64>,
}

/// Those that must report the check. None if anybody may.
pub fn apps_for(pinned: &[Pinned], check: &str) -> Vec<i64> {
    let pins = pinned.iter().filter(|it| it.context.eq_ignore_ascii_case(check));
    pins.filter_map(|it| it.integration_id).filter(|id| *id > 0).collect()
}

#[derive(Deserialize)]
struct Branch {
    commit: Object,
    protection: Option<Protection>,
}

#[derive(Deserialize)]
struct Protection {
    required_status_checks: Option<Contexts>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Contexts {
    contexts: Vec<String>,
    checks: Vec<Pinned>,
}

#[derive(Default)]
pub struct Requirements {
    /// By rulesets and by branch protection.
    pub checks: Vec<String>,
    pub pinned: Vec<Pinned>,
    /// A ruleset names a workflow that must pass.
    has_workflow: bool,
    tip: Option<Oid>,
}

impl GitHub {
    /// A plan without rulesets refuses the call.
    pub(super) fn rules(&self, project: ProjectId, branch: &str) -> Result<Vec<Rule>> {
        or_default(self.get(project, format_args!("rules/branches/{}", segment(branch)))?.list())
    }

    pub(super) fn requirements(&self, project: ProjectId, branch: &str) -> Result<Requirements> {
        let call = self.get(project, format_args!("branches/{}", segment(branch)))?;
        let Some(Branch { commit, protection }) = found(call.send())? else {
            return Ok(Requirements::default());
        };
        let rules = self.rules(project, branch)?;
        let has_workflow = rules.iter().any(|rule| rule.kind == "workflows");
        let Contexts { contexts, checks: classic } =
            protection.and_then(|it| it.required_status_checks).unwrap_or_default();
        let mut pinned =
            Vec::from_iter(rules.into_iter().flat_map(|it| it.parameters.required_status_checks));
        let checks = pinned.iter().map(|it| it.context.clone()).chain(contexts).collect();
        pinned.extend(classic);
        Ok(Requirements { checks, pinned, has_workflow, tip: Some(commit.oid) })
    }

    pub(super) fn checks_of_branch(
        &self,
        project: ProjectId,
        branch: &str,
    ) -> Result<BranchChecks> {
        let (required, runs) =
            (self.requirements(project, branch)?, self.newest_runs(project, branch)?);
        let pipelines = self.to_pipelines(project, &runs)?;
        let failed = match &required.tip {
            Some(tip) => match self.failed_job(project, branch, tip, &runs)? {
                None => self.failed_outside(project, branch, tip, &required.checks)?,
                failed => failed,
            },
            None => None,
        };
        Ok(BranchChecks {
            is_red: failed.is_some(),
            failed,
            are_required: required.has_workflow || !required.checks.is_empty(),
            has_more: runs.len() == NEWEST_RUNS,
            pipelines,
        })
    }

    /// Of pushes, newest first.
    pub(super) fn newest_runs(&self, project: ProjectId, branch: &str) -> Result<Vec<Run>> {
        self.runs(project)?.query("branch", branch).query("event", "push").first(NEWEST_RUNS)
    }

    pub(super) fn baseline_uploads(
        &self,
        project: ProjectId,
        branch: &str,
        commit: &Oid,
    ) -> Result<Vec<Job>> {
        let (mut uploads, mut workflows) = (Vec::new(), HashSet::new());
        for run in self.runs_after("push", project, commit)? {
            let has_ended = matches!(run.status(), Status::Success | Status::Failed);
            if run.is_on(branch) && has_ended && workflows.insert(run.workflow_id) {
                uploads.extend(
                    self.work_of(project, run, None)?.latest.into_iter().filter(Job::has_archive),
                );
            }
        }
        Ok(uploads)
    }
}
