//! Reads a repository's live settings, and says what would let an agent around the gate or stall it.

mod accounts;
mod branches;
mod merging;
mod reports;
mod repository;
mod rulesets;
mod secrets;
mod subject;
mod workflows;

use super::GitHub;
use crate::base::Result;
use crate::forge::ProjectRef;
use crate::setup::{Check, Diagnosis, checks};
use repository::Repository;
use subject::Subject;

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
    let home = gate.map_or_else(|| Ok(served.clone()), |gate| Repository::open(github, &gate))?;
    let (charter, finding) = checks::charter(github, served.project.id, &served.default_branch)?;
    let subject = Subject { served, home, charter };
    Ok(Diagnosis::of(&subject.served.project.path, finding, &subject, &all_checks()))
}
