//! The steps for a project that the gate serves.

use std::sync::{Arc, Mutex};

use serde_json::json;

use super::gate_steps::GateSteps;
use super::writes::Exposure;
use crate::base::threads::locked;
use crate::base::{Error, Result, Username};
use crate::change::Repo;
use crate::forge::{Forge, Project, ProjectId};
use crate::gitlab::address::Route;
use crate::gitlab::doctor::access::no_maintainer;
use crate::gitlab::doctor::waking::{GATE_VARIABLE, TRIGGER_VARIABLE};
use crate::gitlab::doctor::{self, Subject};
use crate::gitlab::projects::ProjectSettings;
use crate::gitlab::settings::AccessLevel;
use crate::policy::Charter;
use crate::setup::plan::{Part, Proposal};
use crate::setup::{Choices, Gap, Scaffold, ci_file};

pub struct ProjectSteps<'a, 'b> {
    pub gate: &'b Arc<GateSteps<'a>>,
    pub choices: &'b Choices,
    /// The account is a member by way of the group.
    pub is_in_group: bool,
    /// Gathers those that the projects have or will have.
    pub charters: &'b Mutex<Vec<Charter>>,
}

impl<'a> ProjectSteps<'a, '_> {
    pub fn plan(&self, project: &Project, part: &mut Part<'a>) -> Result<()> {
        let (gitlab, account) = (self.gate.gitlab, &self.gate.account.name);
        let settings = gitlab.project_settings(&project.id.into())?;
        if let Some(why) = settings.obstacle() {
            part.notes.push(format!("It {why}, so it is left alone."));
            return Ok(());
        }
        // A Developer could open the request, and then make none of the settings that it rests on.
        gitlab.project_variables(project.id)?;
        let init = |repo: &Repo| Scaffold::gitlab_project(repo, self.choices);
        let Some(proposal) = Proposal::plan(gitlab, project, &init, part)? else { return Ok(()) };
        locked(self.charters).push(proposal.charter.clone());
        proposal.expect_gate(account, part)?;
        let Proposal { default_branch, charter, is_pending } = proposal;
        if is_pending {
            self.fit_request(&settings, &default_branch, part)?;
        }
        let subject = Subject {
            gitlab,
            project: settings,
            default_branch,
            charter,
            gate: account.clone(),
            gate_project: None,
            today: chrono::Utc::now().date_naive(),
        };
        let (agents, mut findings) = (subject.agents(), doctor::settings(&subject));
        // A lower role is enough only until the branch is protected.
        if findings.iter().any(|it| matches!(it.gap, Some(Gap::Unprotected(_)))) {
            let member = gitlab.member(project.id, account)?;
            let too_low = member.filter(|it| it.access_level < AccessLevel::MAINTAINER);
            findings.extend(too_low.map(|_| no_maintainer(account)));
        }
        part.settle(findings, |gap, part| self.close(gap, project.id, &agents, part));
        Ok(())
    }

    /// What the request's files cannot know of the settings.
    fn fit_request(&self, settings: &ProjectSettings, at: &str, part: &mut Part<'a>) -> Result<()> {
        let (usual, own) = (ci_file::NAME, settings.to_project().ci_file);
        if let Some(outside) = settings.outside_ci_file() {
            part.leave(format_args!(
                "GitLab reads {outside}, and not the request's {usual}. Add charter's jobs there."
            ));
        } else if own != usual {
            part.leave(format_args!("Move the request's includes from {usual} to {own}."));
        } else if settings.auto_devops_enabled == Some(true)
            && Forge::file(self.gate.gitlab, settings.id, at, usual)?.is_none()
        {
            part.leave(format_args!(
                "The request's {usual} turns Auto DevOps off. If you use that, add \
                 `template: Auto-DevOps.gitlab-ci.yml` to its includes."
            ));
        }
        if self.gate.branch != "main" {
            let branch = &self.gate.branch;
            part.leave(format_args!("In the request, give charter.yml `gate_ref: {branch}`."));
        }
        Ok(())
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
