//! GitHub's steps for `setup`. Each closes a gap that `doctor` has found.

mod rulesets;
mod steps;
mod writes;

use serde::Deserialize;

use super::GitHub;
use super::app::App;
use super::doctor::branches::LEDGER;
use super::doctor::{self, Repository, Role, Subject};
use crate::base::{Error, Result, Username};
use crate::change::Repo;
use crate::forge::{Forge, Project, ProjectRef};
use crate::http::found;
use crate::policy::Charter;
use crate::setup::plan::{GateFiles, Options, Part, Plan, Proposal, Selection};
use crate::setup::{Choices, Finding, Gap, Scaffold, workflow};
use steps::Steps;

struct Planner<'a> {
    github: &'a GitHub,
    choices: Choices,
    gate: Username,
    app: App,
}

/// A group gets a gate repository. One repository holds its own gate, unless another is named or
/// lists it.
pub fn plan(github: &GitHub, options: Options) -> Result<Plan<'_>> {
    let Options { target, gate_project, choices } = options;
    if choices.image.as_ref().is_some_and(|image| !image.has_digest()) {
        return Err(Error::new("whoever can move the image's tag would get the gate's key")
            .remedy("give --image as IMAGE@sha256:DIGEST"));
    }
    let mut selection = target.select(github)?;
    let Some(gate) = choices.gate_account.clone() else {
        return Err(Error::new("the gate needs a GitHub App of its own").remedy(format!(
            "create one and install it, then add --gate-account 'NAME[bot]'. This form is filled \
             in for you: {}",
            github.app_form(&selection.namespace)?
        )));
    };
    let app = github.app(&gate)?.ok_or_else(|| {
        Error::new(format_args!("GitHub shows this token no App `{gate}`"))
            .remedy("write it as 'NAME[bot]'; only its owners see a private App")
    })?;
    let home = match (gate_project, &selection.projects[..]) {
        (None, [only]) if !selection.is_group => doctor::gate_that_lists(github, only)?,
        (named, _) => Some(named.unwrap_or_else(|| selection.usual_gate())),
    };
    let planner = Planner { github, choices, gate, app };
    if !selection.is_group {
        selection.projects.iter().try_for_each(|it| planner.refuse_if_archived(it))?;
    }
    let home = home.map(|name| planner.gate_repository(&name, &mut selection)).transpose()?;
    let is_served = home.is_some();
    let projects = Part::of_each(&selection.projects, |project, part| {
        planner.project(project, is_served, part)
    });
    Ok(Plan::new(home.into_iter().chain(projects).collect()))
}

impl<'a> Planner<'a> {
    fn gate_repository(&self, name: &ProjectRef, selection: &mut Selection) -> Result<Part<'a>> {
        let github = self.github;
        let existing = match name {
            ProjectRef::Path(_) => found(github.project(name))?,
            ProjectRef::Id(_) => Some(github.project(name)?),
        };
        existing.iter().try_for_each(|it| self.refuse_unless_admin(it))?;
        let path = existing.as_ref().map_or(name.to_string(), |it| it.path.clone());
        selection.leave_out(&path)?;
        let files = GateFiles::read(github, existing.as_ref(), selection, &self.choices)?;
        let (mut part, branch) = (Part::new(&path), files.branch.clone());
        if existing.is_none() {
            let path = path.clone();
            part.add("create the gate repository", move || github.create_repository(&path));
        }
        let findings = match existing.filter(|_| files.tip.is_some()) {
            Some(gate) => {
                doctor::gate_settings(&self.subject(&gate, &branch, Charter::built_in()?), true)
            }
            None => {
                let branches = [&*branch, LEDGER].map(|name| Gap::Unprotected(name.into()));
                branches.into_iter().chain([Gap::Environment]).map(Finding::of_new).collect()
            }
        };
        files.plan(github, &path, &mut part);
        let mut steps = Steps::of(github, &path, &branch, &self.app)?;
        steps.is_gate_repository = true;
        part.settle(findings, |gap, part| steps.close(gap, part));
        Ok(part)
    }

    fn project(&self, project: &Project, is_served: bool, part: &mut Part<'a>) -> Result<()> {
        let github = self.github;
        self.refuse_unless_admin(project)?;
        let init = |repo: &Repo| Scaffold::github_project(repo, &self.choices, is_served);
        let Some(proposal) = Proposal::plan(github, project, &init, part)? else { return Ok(()) };
        proposal.expect_gate(&self.gate, part)?;
        let Proposal { default_branch: branch, charter, is_pending } = proposal;
        let subject = self.subject(project, &branch, charter);
        let mut steps = Steps::of(github, &project.path, &branch, &self.app)?;
        if is_pending || subject.served.file(workflow::CHECK)?.is_some() {
            steps.check_source = github.app(&"github-actions[bot]".into())?.map(|app| app.id);
        }
        let mut findings = doctor::settings(&subject);
        match (is_served, subject.served.file(workflow::GATE)?.is_some()) {
            (true, true) => part.leave(format_args!(
                "Delete {}, so that only the gate repository judges this one.",
                workflow::GATE
            )),
            (true, false) => {}
            (false, has_gate) => {
                if !has_gate && !is_pending {
                    part.leave("Run `charter init` for the gate's workflow, and merge that.");
                }
                findings.extend(doctor::gate_settings(&subject, false));
            }
        }
        part.settle(findings, |gap, part| steps.close(gap, part));
        Ok(())
    }

    fn subject(&self, project: &Project, branch: &str, charter: Charter) -> Subject<'a> {
        let served = self.repository(project, branch);
        Subject { home: served.clone(), served, charter, gate: Some(self.gate.clone()) }
    }

    fn repository(&self, project: &Project, branch: &str) -> Repository<'a> {
        Repository { github: self.github, project: project.clone(), default_branch: branch.into() }
    }

    /// A group's list has none.
    fn refuse_if_archived(&self, project: &Project) -> Result<()> {
        #[derive(Deserialize)]
        struct State {
            archived: bool,
        }
        if self.repository(project, "").get("").send::<State>()?.archived {
            return Err(Error::new(format_args!("{} is archived", project.path))
                .remedy("change that in Settings > General"));
        }
        Ok(())
    }

    /// A writer could open the request, and then make none of the settings that it rests on.
    fn refuse_unless_admin(&self, project: &Project) -> Result<()> {
        let own = &self.github.account()?.username;
        let account = self.repository(project, "").account(own)?;
        if account.is_some_and(|it| it.has_role(Role::Admin)) {
            return Ok(());
        }
        Err(Error::new(format_args!("`{own}` is no admin of {}", project.path))
            .remedy("set CHARTER_TOKEN to the token of one of its admins"))
    }
}
