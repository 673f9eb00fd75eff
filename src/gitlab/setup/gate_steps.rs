//! The steps for the gate project and the gate's account.

use std::sync::Arc;

use serde_json::json;

use super::account::{GateAccount, MAKE_ONE};
use super::gate_project::GateProject;
use super::writes::{Exposure, group_route};
use crate::base::{Error, Result, Username};
use crate::forge::ProjectId;
use crate::gitlab::GitLab;
use crate::gitlab::address::Route;
use crate::gitlab::doctor::gate_project::{self, LEDGER};
use crate::gitlab::doctor::secrets::TOKEN;
use crate::gitlab::service_accounts::ServiceAccounts;
use crate::gitlab::settings::AccessLevel;
use crate::setup::plan::{GateFiles, Part, Selection};
use crate::setup::{Finding, Gap, Severity};

/// It fits the Free tier's minutes.
const SCHEDULE: &str = "17 */6 * * *";

pub struct GateSteps<'a> {
    pub gitlab: &'a GitLab,
    pub project: GateProject,
    pub branch: String,
    pub account: GateAccount,
}

impl<'a> GateSteps<'a> {
    /// `agents` are those of all the projects.
    pub fn plan(
        self: &Arc<Self>,
        selection: &Selection,
        files: GateFiles,
        agents: Vec<Username>,
    ) -> Result<Part<'a>> {
        let mut part = Part::new(&self.project.path);
        let findings = if self.project.existing.is_some() {
            self.findings(&agents)?
        } else {
            self.step(&mut part, "create the gate project", |it| {
                it.gitlab.create_project(&it.project.path, it.project.group)
            });
            let branches = [&*self.branch, LEDGER].map(|name| Gap::Unprotected(name.into()));
            let others = [Gap::PipelineVariables, Gap::Membership, Gap::Schedule, Gap::Token];
            branches.into_iter().chain(others).map(Finding::of_new).collect()
        };
        // The project is closed before it gets any code, and gets the token last.
        let (first, later): (Vec<_>, Vec<_>) = findings.into_iter().partition(|finding| {
            matches!(finding.gap, Some(Gap::Unprotected(_) | Gap::PipelineVariables))
        });
        let close = |gap: &Gap, part: &mut Part<'a>| self.close(gap, selection, &agents, part);
        part.settle(first, close);
        files.plan(self.gitlab, &self.project.path, &mut part);
        self.plan_account(selection, &mut part)?;
        part.settle(later, close);
        Ok(part)
    }

    /// Stops the step that would put a secret where an agent could get at it.
    pub fn refuse_if_open(&self, agents: &[Username]) -> Result<()> {
        let is_open =
            |it: &Finding| it.status == Severity::Bypass || it.gap == Some(Gap::PipelineVariables);
        match self.findings(agents)?.into_iter().find(is_open) {
            None => Ok(()),
            Some(Finding { message, fix, .. }) => {
                let problem = format!("{} is not safe for a token: {message}", self.project.path);
                Err(Error::new(problem).remedy(fix.unwrap_or_default()))
            }
        }
    }

    pub fn id(&self) -> Result<ProjectId> {
        Ok(self.project.read(self.gitlab)?.id)
    }

    pub fn step(
        self: &Arc<Self>,
        part: &mut Part<'a>,
        what: &str,
        act: impl Fn(&Self) -> Result<()> + Send + 'a,
    ) {
        let gate = Arc::clone(self);
        part.add(what, move || act(&gate));
    }

    fn findings(&self, agents: &[Username]) -> Result<Vec<Finding>> {
        let (project, mut found) = (self.project.read(self.gitlab)?, Vec::new());
        let account = &self.account.name;
        gate_project::settings(self.gitlab, &project, &self.branch, account, agents, &mut found)?;
        Ok(found)
    }

    fn plan_account(self: &Arc<Self>, selection: &Selection, part: &mut Part<'a>) -> Result<()> {
        let GateAccount { name, exists, .. } = &self.account;
        if !exists {
            let name = name.clone();
            self.step(part, &format!("create the service account `{name}`"), move |it| {
                let made = ServiceAccounts::above(it.gitlab, &it.project.path).create(&name);
                made.map_err(|error| match error.status() {
                    Some(400..=404) => Error::from(error).remedy(MAKE_ONE),
                    _ => error.into(),
                })
            });
        }
        if !selection.is_group {
            return Ok(());
        }
        let (route, name) = (group_route(&selection.namespace), name.clone());
        let what = format!("`{name}` a Maintainer of the group {}", selection.namespace);
        let id = exists.then(|| self.gitlab.user_id(&name)).transpose()?;
        match id.map(|id| self.gitlab.role_in(&route, id)).transpose()?.flatten() {
            None => self.step(part, &format!("make {what}"), move |it| {
                it.gitlab.add_maintainer(&route, &name)
            }),
            Some(role) if role < AccessLevel::MAINTAINER => part.leave(format!("Make {what}.")),
            Some(_) => {}
        }
        Ok(())
    }

    fn close(
        self: &Arc<Self>,
        gap: &Gap,
        selection: &Selection,
        agents: &[Username],
        part: &mut Part<'a>,
    ) -> bool {
        let account = &self.account.name;
        match gap.clone() {
            Gap::Unprotected(name) => {
                let what = format!("protect `{name}`: only Maintainers push and merge");
                self.step(part, &what, move |it| {
                    it.gitlab.protect(it.id()?, &name, AccessLevel::MAINTAINER)
                });
            }
            Gap::PipelineVariables => {
                self.step(part, "let no one use pipeline variables", |it| {
                    let settings = json!({
                        "restrict_user_defined_variables": true,
                        "ci_pipeline_variables_minimum_override_role": "no_one_allowed",
                    });
                    if it.gitlab.tighten(it.id()?, settings)?.allows_pipeline_variables() {
                        return Err(Error::new("GitLab has not changed the setting")
                            .remedy("change it in Settings > CI/CD > Variables"));
                    }
                    Ok(())
                });
            }
            Gap::Schedule => self.step(part, "run the gate every six hours", |it| {
                it.gitlab.add_schedule(it.id()?, &it.branch, SCHEDULE)
            }),
            // The step for the group covers it.
            Gap::Membership if selection.holds(&self.project.path) => {}
            Gap::Membership => self.step(part, &format!("make `{account}` a Maintainer"), |it| {
                it.gitlab.add_maintainer(&it.id()?.base(), &it.account.name)
            }),
            Gap::Token if self.account.is_managed => {
                let what =
                    format!("make a token of `{account}`, and hide it in the variable {TOKEN}");
                let agents = agents.to_vec();
                self.step(part, &what, move |it| it.store_token(&agents));
            }
            Gap::Token => part.leave(format_args!(
                "Make a token of `{account}` with the `api` scope, and add it as the variable \
                 {TOKEN}, protected and masked."
            )),
            _ => return false,
        }
        true
    }

    fn store_token(&self, agents: &[Username]) -> Result<()> {
        let (gitlab, account, id) = (self.gitlab, &self.account.name, self.id()?);
        self.refuse_if_open(agents)?;
        if gitlab.has_variable(id, TOKEN)? {
            return Ok(());
        }
        let accounts = ServiceAccounts::above(gitlab, &self.project.path);
        let token = accounts.new_token(gitlab.user_id(account)?, &format!("Gate project {id}"))?;
        gitlab.add_variable(id, TOKEN, &token, Exposure::Hidden)
    }
}
