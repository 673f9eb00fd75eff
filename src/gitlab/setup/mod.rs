//! GitLab's steps for `setup`. Each closes a gap that `doctor` has found.

mod account;
mod gate_project;
mod gate_steps;
mod project_steps;
mod writes;

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use super::GitLab;
use super::projects::ProjectSettings;
use crate::base::Result;
use crate::base::threads::locked;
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
    let account = GateAccount::choose(gitlab, choices.gate_account.take(), &project)?;
    choices.gate_account = Some(account.name.clone());
    let gate = Arc::new(GateSteps { gitlab, project, branch: files.branch.clone(), account });

    let steps = ProjectSteps { gate: &gate, choices: &choices, is_in_group: selection.is_group };
    let agents = Mutex::new(BTreeSet::from_iter(choices.agents.clone()));
    let mut parts = Part::of_each(&selection.projects, |project, part| {
        steps.plan(project, part).map(|more| locked(&agents).extend(more))
    });
    let agents = Vec::from_iter(locked(&agents).iter().cloned());
    parts.insert(0, gate.plan(&selection, files, agents)?);
    Ok(Plan::new(parts))
}
