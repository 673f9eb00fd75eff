//! The checks of `doctor` that are the same on every host.

use std::collections::BTreeSet;

use super::diagnosis::Finding;
use crate::base::{EvidenceKind, RepoPath, Result, Username, text};
use crate::forge::{Forge, Job, Pipeline, Project, ProjectId, ProjectList};
use crate::gather::{read_jobs, read_parent};
use crate::inputs::Intake;
use crate::policy::{self, Charter, Mode};

pub const PROJECT_LIST: &str = "projects.txt";

/// The branch's charter, or the built-in one where it has none that is valid.
pub fn charter(forge: &dyn Forge, project: ProjectId, branch: &str) -> Result<(Charter, Finding)> {
    let Some(bytes) = forge.file(project, branch, policy::FILE_NAME)? else {
        let problem = format!("`{branch}` has no CHARTER.yml, so the gate does nothing");
        let fix = "run `charter init`, and merge what it writes";
        return Ok((Charter::built_in()?, Finding::stall(problem, fix)));
    };
    let local = |path: &RepoPath| Ok(forge.file(project, branch, path.as_str())?);
    let read = |file: &policy::ParentFile| read_parent(file, &forge, local);
    let charter = match Charter::load_with(policy::FILE_NAME, &bytes, &read) {
        Ok(charter) => charter,
        Err(error) => {
            let fix = error.remedy.as_deref().unwrap_or("run `charter validate`");
            return Ok((Charter::built_in()?, Finding::stall(&error, fix)));
        }
    };
    let finding = readiness(&charter);
    Ok((charter, finding))
}

/// Whether a valid charter lets the gate merge.
pub fn readiness(charter: &Charter) -> Finding {
    let missing = charter.missing_for_merging();
    if !missing.is_empty() {
        let problem = format!("the gate merges nothing without `{}`", missing.join("` and `"));
        Finding::stall(problem, "add what is missing to CHARTER.yml")
    } else if !charter.has_owners() {
        Finding::stall("nobody is called in, or can accept a breach", "add `owners` to CHARTER.yml")
    } else if charter.mode == Mode::Observe {
        Finding::note("it only observes", "set `mode: enforce` when you want the gate to merge")
    } else {
        Finding::ok("it is valid, and states what the gate needs")
    }
}

pub fn gate_account(charter: &Charter, own: &Username) -> Option<Finding> {
    let fix = "give the gate an account of its own";
    if charter.agent(own).is_some() {
        return Some(Finding::bypass(format!("CHARTER_TOKEN belongs to the agent `{own}`"), fix));
    }
    let problem =
        format!("CHARTER_TOKEN is the owner `{own}`'s, whose acceptances then do not count");
    charter.all_owners().any(|owner| owner.value == *own).then(|| Finding::stall(problem, fix))
}

/// Whether the gate project's list has the project.
pub fn project_list(
    forge: &dyn Forge,
    list: Option<Vec<u8>>,
    project: &Project,
) -> Result<Option<Finding>> {
    Ok(match ProjectList::parse(&text::decode(&list.unwrap_or_default())) {
        Ok(list) if list.clone().with_group_paths(forge)?.includes(project) => None,
        Ok(_) => {
            Some(Finding::stall(format!("{PROJECT_LIST} does not list {}", project.path), "add it"))
        }
        Err(error) => {
            let error = error.in_file(PROJECT_LIST);
            Some(Finding::stall(&error, error.remedy.as_deref().unwrap_or_default()))
        }
    })
}

/// Whether a green pipeline kept the required reports. `produced` are those that it declared.
pub fn reports(
    forge: &dyn Forge,
    charter: &Charter,
    pipeline: &Pipeline,
    jobs: &[Job],
    mut produced: BTreeSet<EvidenceKind>,
    found: &mut Vec<Finding>,
) -> Result<()> {
    let required = charter.evidence.require.as_deref().unwrap_or_default();
    let kinds: Vec<_> = required.iter().map(|needed| needed.kind).collect();
    for job in jobs {
        let mut intake = Intake::new(false, false);
        read_jobs(forge, &[job], &kinds, &mut intake)?;
        let (reports, _) = intake.finish(charter);
        produced.extend(reports.of_change.into_iter().flat_map(|report| report.kinds));
        for error in reports.unreadable {
            let problem = format!("{error} ({})", job.web_url);
            found.push(Finding::stall(problem, error.remedy.unwrap_or_default()));
        }
    }
    for needed in required.iter().filter(|needed| !produced.contains(&needed.kind)) {
        let problem = format!("no job of {} produced a {} report", pipeline.web_url, needed.kind);
        let fix = "add a job that keeps one, or take it out of `evidence.require`";
        // That change may not have touched the paths that call for it.
        let finding = if needed.when_changed.is_some() { Finding::note } else { Finding::stall };
        found.push(finding(problem, fix));
    }
    Ok(())
}
