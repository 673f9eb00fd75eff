//! What the gate's account and the agents' accounts may do.

use serde::de::IgnoredAny;

use super::repository::{Account, Role};
use super::subject::Subject;
use crate::base::{Error, Result, Username};
use crate::github::app::{FOR_TEAMS, NEEDED};
use crate::http::{found as if_found, segment};
use crate::policy::{CodeOwners, Dialect};
use crate::setup::{Finding, checks};

/// An App that may write one of these can lift the rules, or replace the gate's settings.
const OVER_SETTINGS: [&str; 3] = ["administration", "organization_administration", "environments"];

const PERMISSIONS: &str = "under the App's Permissions & events";

pub fn gate(subject: &Subject<'_>, found: &mut Vec<Finding>) -> Result<()> {
    let name = subject.gate_name()?;
    found.extend(checks::gate_account(&subject.charter, name));
    if name.as_str() == "github-actions[bot]" {
        let problem = "every workflow acts as `github-actions[bot]`, so the gate refuses to";
        found.push(Finding::stall(problem, "give the gate an App of its own"));
        return Ok(());
    }
    for repository in subject.repositories() {
        let gate = subject.gate_in(repository)?;
        if gate.is_app() {
            found.extend(permissions(subject, &gate));
            break;
        }
        if !gate.has_role(Role::Write) {
            let problem = format!("`{name}` cannot write to {}", repository.project.path);
            found.push(Finding::stall(problem, "give it the Write role there"));
        }
    }
    Ok(())
}

fn permissions(subject: &Subject<'_>, gate: &Account) -> Vec<Finding> {
    let charter = &subject.charter;
    let has_teams = charter.areas.are_from_code_owners()
        || charter.all_owners().any(|owner| owner.as_str().contains('/'));
    let needed = NEEDED.into_iter().chain(has_teams.then_some(FOR_TEAMS));
    let lacking = needed.filter(|(level, what)| !gate.may(level, what)).map(|(level, what)| {
        let problem = format!("`{}` may not {level} `{what}`", gate.name);
        Finding::stall(
            problem,
            format!("grant it {PERMISSIONS}, and accept that in its installation"),
        )
    });
    let spare = OVER_SETTINGS.into_iter().chain(["workflows"]).filter(|it| gate.may("write", it));
    let spare = spare.map(|what| {
        let problem = format!("`{}` may write `{what}`, which the gate does not need", gate.name);
        Finding::note(problem, format!("take it away {PERMISSIONS}"))
    });
    lacking.chain(spare).collect()
}

pub fn roles(subject: &Subject<'_>, found: &mut Vec<Finding>) -> Result<()> {
    let Subject { served, charter, .. } = subject;
    for repository in subject.repositories() {
        for agent in subject.agents_in(repository)? {
            if agent.has_role(Role::Admin) || OVER_SETTINGS.iter().any(|it| agent.may("write", it))
            {
                found.push(Finding::bypass(
                    format!(
                        "the agent `{}` can change the settings of {}",
                        agent.name, repository.project.path
                    ),
                    "give it no more than write access to code, issues and pull requests",
                ));
            }
        }
    }
    for name in charter.agents.iter().map(|agent| &agent.username).chain(charter.all_owners()) {
        let shown = format!("`{}`, on line {} of the charter,", name.value, name.line);
        let least = if charter.agent(name).is_some() { Role::Write } else { Role::Read };
        if name.as_str().contains('/') {
            let fix = "write a team of the repository's organisation as `organisation/team`";
            let is_missing = !has_team(subject, name)?;
            found.extend(is_missing.then(|| Finding::stall(format!("{shown} is no team"), fix)));
            continue;
        }
        match served.account(name)? {
            Some(account) if account.is_app() || account.has_role(least) => {}
            None if name.is_of_app() => found.push(Finding::unknown(
                Error::new(format_args!("{shown} is no App that this token sees"))
                    .remedy("correct the name; only its owners see a private App"),
            )),
            _ => found.push(Finding::stall(
                format!("{shown} lacks access to the repository"),
                "copy the exact name from a pull request; an App's ends in `[bot]`",
            )),
        }
    }
    if charter.areas.are_from_code_owners() {
        code_owners(subject, found)?;
    }
    Ok(())
}

fn code_owners(subject: &Subject<'_>, found: &mut Vec<Finding>) -> Result<()> {
    match CodeOwners::find(Some(Dialect::GitHub), |place| subject.served.file(place)) {
        Ok(file) => {
            for team in file.owners().into_iter().filter(|name| name.as_str().contains('/')) {
                let problem = format!("`{team}`, in CODEOWNERS, is no team");
                found.extend(
                    (!has_team(subject, team)?).then(|| Finding::stall(problem, "correct it")),
                );
            }
        }
        Err(why) => found.push(Finding::stall(&why, why.remedy.as_deref().unwrap_or_default())),
    }
    Ok(())
}

fn has_team(subject: &Subject<'_>, name: &Username) -> Result<bool> {
    let (organisation, team) = name.as_str().split_once('/').unwrap_or_default();
    let route = format!("orgs/{}/teams/{}", segment(organisation), segment(team));
    let call =
        subject.served.get_outside(route).needs("the right to read the organisation's members");
    Ok(if_found(call.send::<IgnoredAny>())?.is_some())
}
