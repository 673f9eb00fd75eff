//! Reads a repository's live settings, and says what would let an agent around the gate or stall it.

mod accounts;
pub(super) mod branches;
mod merging;
mod reports;
mod repository;
pub(super) mod rulesets;
pub(super) mod secrets;
mod subject;
mod workflows;

use super::GitHub;
use crate::base::Result;
use crate::forge::{Forge, Project, ProjectRef};
use crate::http::or_default;
use crate::setup::plan::{head_of, usual_gate};
use crate::setup::{Check, Diagnosis, Finding, checks};
pub(super) use repository::{Repository, Role};
pub(super) use subject::Subject;

fn all_checks<'a>() -> [Check<Subject<'a>>; 11] {
    [
        ("token", "the gate has an account of its own, with the rights it needs", accounts::gate),
        ("roles", "no agent can change the settings, and every name exists", accounts::roles),
        ("branch-protection", "the gate can merge, and no agent can", branches::targets),
        ("ledger", "the gate can write the ledger, and no agent can", branches::ledger),
        ("required-checks", "a merge waits for green checks", merging::checks),
        ("reviews", "no review rule holds the gate or can be skipped", merging::reviews),
        ("environment", "only the default branch gets the gate's key", secrets::environment),
        ("token-exposure", "no other secret has the name of the gate's", secrets::exposure),
        ("gate-workflow", "it is active, and runs nothing of an agent's", workflows::gate),
        ("waking", "the gate hears of every pull request", workflows::waking),
        ("reports", "a recent pull request kept every required report", reports::check),
    ]
}

/// `gate` is the gate repository, if the gate does not run in the project itself.
pub fn examine(
    github: &GitHub,
    project: &ProjectRef,
    gate: Option<ProjectRef>,
) -> Result<Diagnosis> {
    let served = Repository::open(github, project)?;
    let gate = gate.map_or_else(|| gate_that_lists(github, &served.project), |it| Ok(Some(it)))?;
    let home = gate.map_or_else(|| Ok(served.clone()), |gate| Repository::open(github, &gate))?;
    let (charter, finding) = checks::charter(github, served.project.id, &served.default_branch)?;
    let subject = Subject { served, home, charter, gate: None };
    Ok(Diagnosis::of(&subject.served.project.path, finding, &subject, &all_checks()))
}

/// The gate repository of the usual name, if it serves the project. Nothing in a repository names
/// its gate.
pub(super) fn gate_that_lists(github: &GitHub, project: &Project) -> Result<Option<ProjectRef>> {
    let name = usual_gate(project.path.split('/').next().unwrap_or_default());
    let Some(gate) = or_default(github.project(&name).map(Some))? else { return Ok(None) };
    let Some((branch, _)) = head_of(github, &gate)? else { return Ok(None) };
    let list = github.file(gate.id, &branch, checks::PROJECT_LIST)?;
    Ok(checks::project_list(github, list, project)?.is_none().then_some(name))
}

/// The checks that need neither the gate's repository nor a merged charter.
pub(super) fn settings(subject: &Subject<'_>) -> Vec<Finding> {
    let names =
        ["token", "roles", "branch-protection", "required-checks", "reviews", "token-exposure"];
    Finding::of_checks(subject, &all_checks(), &names)
}

/// Those of the repository that holds the gate. If it is `alone` there, its branch is checked too.
pub(super) fn gate_settings(subject: &Subject<'_>, alone: bool) -> Vec<Finding> {
    let branch: Check<Subject<'_>> = ("gate-branch", "", branches::gate_branch);
    let names =
        Vec::from_iter(["environment", "ledger"].into_iter().chain(alone.then_some(branch.0)));
    Finding::of_checks(subject, &[&[branch], &all_checks()[..]].concat(), &names)
}
