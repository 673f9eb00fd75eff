//! Whether the gate can meter Duo's sessions and start the charter's flows.

use super::secrets::Variables;
use super::subject::{Subject, read_file};
use crate::base::{Privilege, Result};
use crate::flows;
use crate::gitlab::duo::links::is_flow_account;
use crate::http::Failure;
use crate::policy::{Charter, Metering};
use crate::setup::Finding;

fn is_needed(charter: &Charter) -> bool {
    let mut metered = charter.agents.iter().filter(|agent| agent.spend == Metering::Metered);
    !charter.flows.is_empty() || metered.any(|agent| is_flow_account(&agent.username))
}

/// For a token that is not the gate's, and so cannot show what the gate sees.
pub fn gate_token(charter: &Charter, of_gate: Option<&Variables>) -> Option<Finding> {
    let is_set = of_gate.is_some_and(|it| it.get("CHARTER_DUO_TOKEN").is_some());
    (is_needed(charter) && !is_set).then(|| {
        Finding::stall(
            "the gate has no CHARTER_DUO_TOKEN, so a Duo agent's spend would be unknown",
            "in the gate project, add an `api` token of a person with Duo, protected and masked",
        )
    })
}

pub fn access(subject: &Subject<'_>, found: &mut Vec<Finding>) -> Result<()> {
    let Subject { gitlab, project, charter, .. } = subject;
    if !is_needed(charter) {
        return Ok(());
    }
    match gitlab.catalog_items(project.id) {
        Err(error) if error.is(Failure::Unsupported) => found.push(Finding::stall(
            "this GitLab has no Duo flows, so an agent that leaves no log has unknown spend",
            "give each agent's log with a `Charter-Usage` trailer, and name no flow in the charter",
        )),
        Err(error) if error.is_denied() => found.push(Finding::stall(
            format!("Duo's sessions cannot be read, so spend would be unknown: {}", error.detail),
            "set CHARTER_DUO_TOKEN, here and in the gate project, to a token of a person with Duo",
        )),
        other => drop(other?),
    }
    Ok(())
}

pub fn flows(subject: &Subject<'_>, found: &mut Vec<Finding>) -> Result<()> {
    let Subject { gitlab, project, charter, .. } = subject;
    if charter.flows.is_empty() {
        return Ok(());
    }
    let enabled = gitlab.catalog_items(project.id)?;
    for (name, flow) in &charter.flows {
        match enabled.iter().filter(|item| flow.is(name, item.consumer_id, &item.name)).count() {
            0 => found.push(Finding::stall(
                format!("the flow `{name}` is not enabled in this project"),
                "enable it from the AI Catalog under that name, or correct its `consumer_id`",
            )),
            1 => {}
            _ => found.push(Finding::stall(
                format!("several enabled flows are named `{name}`"),
                "give its `consumer_id` in the charter",
            )),
        }
        let path = flow.file(name);
        let file = read_file(gitlab, project, path.as_str())?;
        let Some(powers) = file.and_then(|bytes| flows::powers(&path, &bytes)) else {
            let problem =
                format!("`{path}` is no flow, so the privileges of `{name}` go unchecked");
            found.push(Finding::note(problem, "commit the flow there, or correct its `file`"));
            continue;
        };
        found.extend(powers.compare(flow.privileges.as_deref()).iter().map(|mismatch| {
            Finding::note(format!("the flow `{name}`: {}", mismatch.message()), mismatch.remedy())
        }));
        let commits = powers
            .needs
            .iter()
            .any(|need| need.tool == "create_commit" || need.privilege == Privilege::RunCommands);
        match &flow.account {
            Some(account) if commits && charter.agent(account).is_none() => {
                let problem =
                    format!("the flow `{name}` commits as `{account}`, which is no agent");
                found.push(Finding::stall(problem, "list the account under `agents`"));
            }
            None if commits => found.push(Finding::note(
                format!("the flow `{name}` commits, and the charter does not name its account"),
                "set its `account`, and list that under `agents`",
            )),
            _ => {}
        }
    }
    Ok(())
}
