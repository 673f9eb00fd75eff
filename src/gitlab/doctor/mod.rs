//! Reads a project's live settings, and says what would let an agent around the gate or stall it.

pub(super) mod access;
mod approvals;
pub(super) mod duo;
pub(super) mod gate_project;
mod image;
mod reports;
pub(super) mod secrets;
mod subject;
pub(super) mod waking;

use chrono::NaiveDate;

use super::GitLab;
use super::settings::AccessLevel;
use crate::base::Result;
use crate::forge::ProjectRef;
use crate::setup::{Check, Diagnosis, Finding, checks};
pub(super) use subject::Subject;
use subject::default_branch;

/// The checks that need neither the gate project nor a merged charter.
const OF_SETTINGS: [&str; 6] = [
    "branch-protection",
    "roles",
    "pipelines-must-succeed",
    "token-exposure",
    "waking",
    "approval-rules",
];

fn all_checks<'a>() -> [Check<Subject<'a>>; 12] {
    [
        ("branch-protection", "only Maintainers merge, and nobody pushes", access::branches),
        ("roles", "no agent is more than a Developer", access::roles),
        ("pipelines-must-succeed", "a merge waits for a green pipeline", access::pipelines),
        ("token", "CHARTER_TOKEN has the `api` scope, and is not about to expire", secrets::token),
        ("token-exposure", "no token is among the project's variables", secrets::exposure),
        ("gate-project", "it is closed to agents, and has a schedule", gate_project::check),
        ("waking", "its pipelines can wake the gate", waking::check),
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
    // The gate should be no Owner, so an Owner's token is taken for that of somebody who looks on.
    let own = &gitlab.current_user()?.username;
    let is_owner = || {
        gitlab
            .member(project.id, own)
            .map(|it| it.is_some_and(|it| it.access_level >= AccessLevel::OWNER))
    };
    let gate = match &charter.gate_account {
        Some(stated) if stated != own && is_owner()? => stated.clone(),
        _ => own.clone(),
    };
    let subject = Subject { gitlab, project, default_branch, charter, gate, gate_project, today };
    Ok(Diagnosis::of(&subject.project.path_with_namespace, about_charter, &subject, &all_checks()))
}

pub(super) fn settings(subject: &Subject<'_>) -> Vec<Finding> {
    Finding::of_checks(subject, &all_checks(), &OF_SETTINGS)
}
