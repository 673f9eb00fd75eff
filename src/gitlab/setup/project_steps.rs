//! The steps for a project that the gate serves.

use std::sync::Arc;

use serde_json::json;

use super::gate_steps::GateSteps;
use super::writes::Exposure;
use crate::base::{Error, Result, Username};
use crate::change::Repo;
use crate::forge::{Project, ProjectId};
use crate::gitlab::address::Route;
use crate::gitlab::doctor::waking::{GATE_VARIABLE, TRIGGER_VARIABLE};
use crate::gitlab::doctor::{self, Subject};
use crate::gitlab::settings::AccessLevel;
use crate::setup::plan::{Part, Proposal};
use crate::setup::{Choices, Gap, Scaffold, ci_file};

pub struct ProjectSteps<'a, 'b> {
    pub gate: &'b Arc<GateSteps<'a>>,
    pub choices: &'b Choices,
    /// The account is a member by way of the group.
    pub is_in_group: bool,
}

impl<'a> ProjectSteps<'a, '_> {
    /// Gives the project's agents.
    pub fn plan(&self, project: &Project, part: &mut Part<'a>) -> Result<Vec<Username>> {
        let (gitlab, account) = (self.gate.gitlab, &self.gate.account.name);
        let init = |repo: &Repo| Scaffold::gitlab_project(repo, self.choices);
        let Some(Proposal { default_branch, charter, is_pending }) =
            Proposal::plan(gitlab, project, account, &init, part)?
        else {
            return Ok(Vec::new());
        };
        if is_pending && project.ci_file != ci_file::NAME {
            let (usual, own) = (ci_file::NAME, &project.ci_file);
            part.leave(format_args!("Move the request's includes from {usual} to {own}."));
        }
        if is_pending && self.gate.branch != "main" {
            let branch = &self.gate.branch;
            part.leave(format_args!("In the request, give charter.yml `gate_ref: {branch}`."));
        }
        let subject = Subject {
            gitlab,
            project: gitlab.project_settings(&project.id.into())?,
            default_branch,
            charter,
            gate: account.clone(),
            gate_project: None,
            today: chrono::Utc::now().date_naive(),
        };
        let agents = subject.agents();
        let duo = doctor::duo::gate_token(&subject.charter, self.gate.project.variables.as_ref());
        let findings = doctor::settings(&subject).into_iter().chain(duo);
        part.settle(findings, |gap, part| self.close(gap, project.id, &agents, part));
        Ok(agents)
    }

    fn close(&self, gap: &Gap, id: ProjectId, agents: &[Username], part: &mut Part<'a>) -> bool {
        let gate = self.gate;
        match gap.clone() {
            // The most generous rule wins, so a new pattern could open a branch that has one.
            Gap::Unprotected(name) if !name.contains('*') => {
                let what = format!("protect `{name}`: only Maintainers merge, and no one pushes");
                gate.step(part, &what, move |it| it.gitlab.protect(id, &name, AccessLevel::NO_ONE));
            }
            Gap::Membership if self.is_in_group => {}
            Gap::Membership => {
                let name = gate.account.name.clone();
                gate.step(part, &format!("make `{name}` a Maintainer"), move |it| {
                    it.gitlab.add_maintainer(&id.base(), &name)
                });
            }
            Gap::Checks(_) => {
                gate.step(part, "require a green pipeline for every merge", move |it| {
                    let settings = json!({
                        "only_allow_merge_if_pipeline_succeeds": true,
                        "allow_merge_on_skipped_pipeline": false,
                    });
                    let now = it.gitlab.tighten(id, settings)?;
                    if !now.to_project().requires_checks || now.counts_skipped_pipelines() {
                        return Err(Error::new("GitLab has not changed the setting").remedy(
                            "change it in Settings > Merge requests, here or in the group",
                        ));
                    }
                    Ok(())
                })
            }
            Gap::GateName => {
                gate.step(part, &format!("add the variable {GATE_VARIABLE}"), move |it| {
                    it.gitlab.add_variable(id, GATE_VARIABLE, &it.project.path, Exposure::Plain)
                });
            }
            Gap::Trigger => {
                let what = format!("add a trigger token of the gate as {TRIGGER_VARIABLE}");
                let agents = agents.to_vec();
                gate.step(part, &what, move |it| {
                    it.refuse_if_open(&agents)?;
                    let token = it.gitlab.trigger_token(it.id()?)?;
                    it.gitlab.add_variable(id, TRIGGER_VARIABLE, &token, Exposure::Masked)
                });
            }
            _ => return false,
        }
        true
    }
}
