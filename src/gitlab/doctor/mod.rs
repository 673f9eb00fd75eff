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
use super::projects::ProjectSettings;
use crate::base::{RepoPath, Result};
use crate::forge::{Forge, ProjectRef};
use crate::gather::read_parent;
use crate::policy::{self, Charter, Mode};
use crate::setup::{Checked, Diagnosis, Finding};
use subject::{Subject, default_branch, read_file};

/// What a check says when it finds nothing, and the check. It adds to a list, so that an error
/// half-way loses nothing that it found before.
type Check = (&'static str, &'static str, fn(&Subject<'_>, &mut Vec<Finding>) -> Result<()>);

const CHECKS: [Check; 11] = [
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
];

pub fn examine(
    gitlab: &GitLab,
    project: &ProjectRef,
    gate_project: Option<ProjectRef>,
    today: NaiveDate,
) -> Result<Diagnosis> {
    let project = gitlab.project_settings(project)?;
    let default_branch = default_branch(&project)?.to_owned();
    let (charter, about_charter) = read_charter(gitlab, &project, &default_branch)?;
    let subject = Subject { gitlab, project, default_branch, charter, gate_project, today };
    let mut checks = vec![Checked { check: "charter", finding: about_charter }];
    for (check, all_well, run) in CHECKS {
        let mut found = Vec::new();
        if let Err(error) = run(&subject, &mut found) {
            found.push(Finding::unknown(error));
        }
        if found.is_empty() {
            found.push(Finding::ok(all_well));
        }
        checks.extend(found.into_iter().map(|finding| Checked { check, finding }));
    }
    Ok(Diagnosis { project: subject.project.path_with_namespace, checks })
}

fn read_charter(
    gitlab: &GitLab,
    project: &ProjectSettings,
    branch: &str,
) -> Result<(Charter, Finding)> {
    let Some(bytes) = read_file(gitlab, project, policy::FILE_NAME)? else {
        let problem = format!("`{branch}` has no CHARTER.yml, so the gate does nothing");
        let fix = "run `charter init`, and merge what it writes";
        return Ok((Charter::built_in()?, Finding::stall(problem, fix)));
    };
    let forge: &dyn Forge = gitlab;
    let local = |path: &RepoPath| read_file(gitlab, project, path.as_str());
    let read = |file: &policy::ParentFile| read_parent(file, &forge, local);
    let charter = match Charter::load_with(policy::FILE_NAME, &bytes, &read) {
        Ok(charter) => charter,
        Err(error) => {
            let fix = error.remedy.as_deref().unwrap_or("run `charter validate`");
            return Ok((Charter::built_in()?, Finding::stall(&error, fix)));
        }
    };
    let missing = charter.missing_for_merging();
    let finding = if !missing.is_empty() {
        let problem = format!("the gate merges nothing without `{}`", missing.join("` and `"));
        Finding::stall(problem, "add what is missing to CHARTER.yml")
    } else if !charter.has_owners() {
        Finding::stall("nobody is called in, or can accept a breach", "add `owners` to CHARTER.yml")
    } else if charter.mode == Mode::Observe {
        Finding::note("it only observes", "set `mode: enforce` when you want the gate to merge")
    } else {
        Finding::ok("it is valid, and states what the gate needs")
    };
    Ok((charter, finding))
}
