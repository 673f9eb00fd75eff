//! The project that holds the merge token.

use std::collections::BTreeSet;

use super::access::{Protection, members, no_maintainer, too_high};
use super::secrets::{TOKEN, Variables};
use super::subject::{Subject, default_branch, read_file};
use super::{duo, waking};
use crate::base::{Error, Result, Username};
use crate::forge::ProjectRef;
use crate::gitlab::GitLab;
use crate::gitlab::projects::ProjectSettings;
use crate::gitlab::settings::AccessLevel;
use crate::setup::{Finding, Gap, checks};

const VARIABLES: &str = "in Settings > CI/CD > Variables";
pub const LEDGER: &str = "ledger";

pub fn check(subject: &Subject<'_>, found: &mut Vec<Finding>) -> Result<()> {
    let gate = subject.gitlab.project_settings(&locate(subject)?)?;
    if gate.id == subject.project.id {
        found.push(Finding::bypass(
            "the project is its own gate project, so its code runs beside the merge token",
            "run `charter init --gate` in a new project",
        ));
        return Ok(());
    }
    let (first, result) = (found.len(), examine(subject, &gate, found));
    let name = format!("{}: ", gate.path_with_namespace);
    found.iter_mut().skip(first).for_each(|finding| finding.message.insert_str(0, &name));
    result
}

fn locate(subject: &Subject<'_>) -> Result<ProjectRef> {
    if let Some(named) = &subject.gate_project {
        return Ok(named.clone());
    }
    waking::named_gate(&Variables::of(subject.gitlab, &subject.project)?)?.ok_or_else(|| {
        Error::new("the gate project is not known")
            .remedy("give --gate-project, or set the project's variable CHARTER_GATE_PROJECT")
    })
}

fn examine(subject: &Subject<'_>, gate: &ProjectSettings, found: &mut Vec<Finding>) -> Result<()> {
    let gitlab = subject.gitlab;
    settings(gitlab, gate, default_branch(gate)?, &subject.gate, &subject.agents(), found)?;
    if !subject.has_gates_token()? {
        found.extend(duo::gate_token(&subject.charter, Some(&Variables::of(gitlab, gate)?)));
    }
    let pipeline = gate.to_project().ci_file;
    if gate.outside_ci_file().is_none() && read_file(gitlab, gate, &pipeline)?.is_none() {
        let problem = format!("it has no {pipeline}, so the gate never runs");
        found.push(Finding::stall(problem, "run `charter init --gate` in it, and push the files"));
    }
    let list = read_file(gitlab, gate, checks::PROJECT_LIST)?;
    found.extend(checks::project_list(gitlab, list, &subject.project.to_project())?);
    Ok(())
}

/// `branch` is the one that the gate runs on.
pub fn settings(
    gitlab: &GitLab,
    gate: &ProjectSettings,
    branch: &str,
    account: &Username,
    agents: &[Username],
    found: &mut Vec<Finding>,
) -> Result<()> {
    let agents = members(gitlab, gate.id, agents)?;
    let rules = gitlab.protected_branches(gate.id)?;
    // The token reaches every protected branch, not only the one that the gate runs on.
    let mut branches: BTreeSet<_> = rules.iter().map(|rule| rule.name.as_str()).collect();
    branches.extend([branch, LEDGER]);
    for branch in branches {
        found.extend(Protection::of(branch, &rules).openings(&agents));
    }
    found.extend(agents.iter().filter_map(too_high));
    match gitlab.member(gate.id, account)? {
        Some(member) if member.access_level >= AccessLevel::MAINTAINER => {}
        lower => found.push(no_maintainer(account).is(lower.is_none().then_some(Gap::Membership))),
    }
    if Protection::of(LEDGER, &rules).shuts_out_maintainers() {
        let fix = "let Maintainers push to it, in Settings > Repository > Protected branches";
        found.push(Finding::stall(format!("the gate may not push its records to `{LEDGER}`"), fix));
    }

    let is_woken = gitlab.has_trigger_token(gate.id)?;
    if gate.allows_pipeline_variables() {
        let fix = format!(
            "set \"Minimum role to use pipeline variables\" to \"No one allowed\" {VARIABLES}"
        );
        let finding = if is_woken {
            Finding::bypass("any merge request can set variables in the gate's job", fix)
        } else {
            Finding::note("it allows pipeline variables, so it must get no trigger token", fix)
        };
        found.push(finding.is(Gap::PipelineVariables));
    }
    let schedules = gitlab.schedules(gate.id)?;
    if !schedules.iter().any(|schedule| schedule.active) {
        let problem = "it has no active schedule, so a missed wake is never made up for";
        // One that somebody has turned off is theirs to turn on.
        let gap = schedules.is_empty().then_some(Gap::Schedule);
        found.push(Finding::stall(problem, "add one in Build > Pipeline schedules").is(gap));
    }

    let variables = Variables::of(gitlab, gate)?;
    if variables.get(TOKEN).is_none() {
        let fix = format!("add it {VARIABLES}, protected and masked");
        found.push(Finding::stall("it has no variable CHARTER_TOKEN", fix).is(Gap::Token));
    }
    for (_, variable) in &variables.all {
        let key = variable.key.as_str();
        let is_token = matches!(key, "CHARTER_TOKEN" | "CHARTER_DUO_TOKEN");
        if (is_token || key == "CHARTER_SIGN_KEY") && !variable.protected {
            let problem = format!("a job on any branch can read `{key}`");
            found.push(Finding::bypass(problem, format!("mark it as protected {VARIABLES}")));
        } else if is_token && !variable.masked {
            let problem = format!("`{key}` is not masked");
            found.push(Finding::note(problem, format!("mask it {VARIABLES}")));
        } else if key == "CHARTER_PAUSED" {
            found.push(Finding::note("CHARTER_PAUSED is set", "remove it to let the gate merge"));
        }
    }
    Ok(())
}
