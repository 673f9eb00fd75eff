//! GitLab's steps for `setup`. Each closes a gap that `doctor` has found.

mod account;
mod gate_project;
mod gate_steps;
mod project_steps;
mod writes;

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use super::GitLab;
use super::doctor::duo;
use super::projects::ProjectSettings;
use crate::base::threads::locked;
use crate::base::{Error, Result};
use crate::setup::plan::{GateFiles, Options, Part, Plan};
use account::GateAccount;
use gate_project::GateProject;
use gate_steps::GateSteps;
use project_steps::ProjectSteps;

pub fn plan(gitlab: &GitLab, options: Options) -> Result<Plan<'_>> {
    let Options { target, gate_project, mut choices } = options;
    let mut selection = target.select(gitlab)?;
    let project = GateProject::choose(gitlab, gate_project, &selection)?;
    selection.leave_out(&project.path)?;
    let existing = project.existing.as_ref().map(ProjectSettings::to_project);
    let files = GateFiles::read(gitlab, existing.as_ref(), &selection, &choices)?;
    // Whoever maintains the gate project gets the use of its token.
    if !project.is_asked && files.lists_more() && !selection.is_beside_or_below(&project.path) {
        let problem = format!("the gate in use, {}, is in another group", project.path);
        return Err(Error::new(problem).remedy(format!(
            "if its Maintainers may merge in {}, name it with --gate-project",
            selection.namespace
        )));
    }
    let account = GateAccount::choose(gitlab, choices.gate_account.take(), &project)?;
    choices.gate_account = Some(account.name.clone());
    let gate = Arc::new(GateSteps { gitlab, project, branch: files.branch.clone(), account });

    let (is_in_group, charters) = (selection.is_group, Mutex::default());
    let steps = ProjectSteps { gate: &gate, choices: &choices, is_in_group, charters: &charters };
    let mut parts = Part::of_each(&selection.projects, |project, part| steps.plan(project, part));
    let charters = locked(&charters);
    let mut stated = charters.iter().filter_map(|charter| charter.gate_account.as_ref());
    if let Some(other) = stated.find(|name| **name != gate.account.name && !gate.account.exists) {
        return Err(Error::new(format_args!("a charter names `{other}` as the gate's account"))
            .remedy("if that is right, name it with --gate-account"));
    }
    let agents = charters.iter().flat_map(|charter| &charter.agents);
    let agents = agents.map(|agent| agent.username.value.clone()).chain(choices.agents.clone());
    let mut first = gate.plan(&selection, files, Vec::from_iter(BTreeSet::from_iter(agents)))?;
    let variables = gate.project.variables.as_ref();
    first.settle(charters.iter().filter_map(|it| duo::gate_token(it, variables)), |_, _| false);
    parts.insert(0, first);
    Ok(Plan::new(parts))
}
