//! Who can get at the gate's key.

use serde::Deserialize;

use super::repository::Repository;
use super::subject::Subject;
use crate::base::Result;
use crate::github::app::App;
use crate::http::found as if_found;
use crate::setup::{Finding, Gap, Severity};

pub const ENVIRONMENT: &str = "charter";

pub const CLIENT_ID: &str = "CHARTER_APP_CLIENT_ID";
pub const APP_KEY: &str = "CHARTER_APP_KEY";
const TOKEN: &str = "CHARTER_TOKEN";
const GATE_SECRETS: [&str; 3] = [APP_KEY, TOKEN, "CHARTER_SIGN_KEY"];
const SETTINGS: &str = "in Settings > Environments > charter";

#[derive(Deserialize)]
struct Environment {
    #[serde(default)]
    protection_rules: Vec<Entry>,
    deployment_branch_policy: Option<BranchPolicy>,
}

#[derive(Deserialize)]
struct BranchPolicy {
    custom_branch_policies: bool,
}

/// A secret, a variable, a rule or a pattern.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry {
    name: String,
    #[serde(rename = "type")]
    kind: String,
    /// Of a variable.
    value: Option<String>,
}

pub fn environment(subject: &Subject<'_>, found: &mut Vec<Finding>) -> Result<()> {
    let (home, route) = (&subject.home, format!("/environments/{ENVIRONMENT}"));
    let (path, branch) = (&home.project.path, &home.default_branch);
    let Some(environment) = if_found(home.get(&route).send::<Environment>())? else {
        found.push(Finding::stall(
            format!("{path} has no environment `{ENVIRONMENT}`"),
            format!(
                "create it for `{branch}` alone, or name the gate repository with --gate-project"
            ),
        ).is(Gap::Environment));
        return Ok(());
    };
    let list = |what: &str, field| {
        home.get(format_args!("{route}/{what}")).items_in(field).list::<Entry>()
    };

    let only_default = format!(
        "choose \"Selected branches and tags\" {SETTINGS}, and list only the branch `{branch}`"
    );
    // "Protected branches only" lets every branch in where rulesets do the protecting.
    if environment.deployment_branch_policy.is_some_and(|it| it.custom_branch_policies) {
        let patterns = list("deployment-branch-policies", "branch_policies")?;
        let is_default = |it: &Entry| it.name == *branch && it.kind != "tag";
        for Entry { name, kind, .. } in patterns.iter().filter(|it| !is_default(it)) {
            let problem = format!("a workflow on the {kind} `{name}` gets the gate's key");
            found.push(Finding::bypass(problem, &only_default));
        }
        if patterns.is_empty() {
            found.push(
                Finding::bypass("the environment lists no branch to limit it to", only_default)
                    .is(Gap::EnvironmentBranch),
            );
        }
    } else {
        found.push(Finding::bypass(
            "a workflow on an agent's branch can get the gate's key",
            only_default,
        ));
    }
    if environment.protection_rules.iter().any(|rule| rule.kind != "branch_policy") {
        let problem = "every run of the gate waits for a reviewer, a timer or another App";
        found.push(Finding::stall(problem, format!("remove the protection rules {SETTINGS}")));
    }

    let secrets = list("secrets", "secrets")?;
    if !has(&secrets, APP_KEY) && !has(&secrets, TOKEN) {
        let problem = format!("the environment has no secret {APP_KEY}");
        found.push(
            match found.iter().any(|it| it.status == Severity::Bypass && it.gap.is_none()) {
                true => Finding::stall(
                    problem,
                    format!("close the environment, then add it {SETTINGS}"),
                ),
                false => Finding::stall(problem, format!("add it {SETTINGS}")).is(Gap::Token),
            },
        );
    }
    let variables = list("variables", "variables")?;
    let is_for_app = has(&secrets, APP_KEY) || !has(&secrets, TOKEN);
    if is_for_app && !has(&variables, CLIENT_ID) {
        let problem = format!("the environment has no variable {CLIENT_ID}");
        found.push(Finding::stall(problem, format!("add it {SETTINGS}")).is(Gap::GateName));
    }
    let stated = variables.iter().find(|it| it.name.eq_ignore_ascii_case(CLIENT_ID));
    if let (Some(stated), Ok(gate)) = (stated.and_then(|it| it.value.as_ref()), subject.gate_name())
        && let Some(App { id, client_id: Some(client_id), .. }) = home.github.app(gate)?
        // GitHub takes either of an App's ids.
        && ![client_id.as_str(), &id.to_string()].contains(&stated.trim())
    {
        let problem = format!("{CLIENT_ID} is not the client id of `{gate}`");
        found.push(Finding::stall(problem, format!("set it to {client_id} {SETTINGS}")));
    }
    if has(&variables, "CHARTER_PAUSED") {
        found.push(Finding::note("CHARTER_PAUSED is set", "remove it to let the gate merge"));
    }
    Ok(())
}

pub fn exposure(subject: &Subject<'_>, found: &mut Vec<Finding>) -> Result<()> {
    for repository in subject.repositories() {
        let mut look_in = |route: &str, place: &str| -> Result<()> {
            let secrets: Vec<Entry> = repository.get(route).items_in("secrets").list()?;
            found.extend(GATE_SECRETS.iter().filter(|it| has(&secrets, it)).map(|name| {
                Finding::bypass(
                    format!(
                        "any branch of {} can read the {place} secret {name}",
                        repository.project.path
                    ),
                    format!("delete it, make a new key, and keep that only {SETTINGS}"),
                )
            }));
            Ok(())
        };
        look_in("/actions/secrets", "repository")?;
        look_in("/dependabot/secrets", "Dependabot")?;
        if is_of_organisation(repository)? {
            look_in("/actions/organization-secrets", "organisation")?;
        }
    }
    Ok(())
}

fn is_of_organisation(repository: &Repository<'_>) -> Result<bool> {
    #[derive(Deserialize)]
    struct Owned {
        owner: Owner,
    }
    #[derive(Deserialize)]
    struct Owner {
        r#type: String,
    }
    Ok(repository.get("").send::<Owned>()?.owner.r#type != "User")
}

fn has(entries: &[Entry], name: &str) -> bool {
    entries.iter().any(|it| it.name.eq_ignore_ascii_case(name))
}
