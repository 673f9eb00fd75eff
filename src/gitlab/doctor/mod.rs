//! Reads a project's live settings, and says what would let an agent around the gate or stall it.

mod access;
mod approvals;
mod duo;
mod gate_project;
mod image;
mod reports;
mod secrets;
mod subject;

use chrono::NaiveDate;

use super::GitLab;
use crate::base::Result;
use crate::forge::ProjectRef;
use crate::setup::{Check, Diagnosis, checks};
use subject::{Subject, default_branch};

fn all_checks<'a>() -> [Check<Subject<'a>>; 11] {
    [
        ("branch-protection", "only Maintainers merge, and nobody pushes", access::branches),
        ("roles", "no agent is more than a Developer", access::roles),
        ("pipelines-must-succeed", "a merge waits for a green pipeline", access::pipelines),
        ("token", "CHARTER_TOKEN has the `api` scope, and is not about to expire", secrets::token),
        ("token-exposure", "no token is among the project's variables", secrets::exposure),
        ("gate-project", "it is closed to agents, and has a schedule", gate_project::check),
        ("approval-rules", "no rule holds a merge that the gate has armed", approvals::check),
        ("image", "no agent needs rights in another project to pull charter's image", image::check),
        ("reports", "a recent pipeline kept every required report", reports::check),
        ("duo", "Duo's sessions can be read, or no agent needs them", duo::access),
        ("flows", "every flow in the charter is enabled, and its account listed", duo::flows),
    ]
}

pub fn examine(
    gitlab: &GitLab,
    project: &ProjectRef,
    gate_project: Option<ProjectRef>,
    today: NaiveDate,
) -> Result<Diagnosis> {
    let project = gitlab.project_settings(project)?;
    let default_branch = default_branch(&project)?.to_owned();
    let (charter, about_charter) = checks::charter(gitlab, project.id, &default_branch)?;
    let subject = Subject { gitlab, project, default_branch, charter, gate_project, today };
    Ok(Diagnosis::of(&subject.project.path_with_namespace, about_charter, &subject, &all_checks()))
}
