//! The calls that make a repository, its rulesets and its environment.

use serde_json::{Value, json};

use super::call::*;
use super::routes::Route;
use super::{repository, settings};
use crate::github::world::checks::app_id;
use crate::github::{Environment, Role, Rules, Settings};
use crate::net::message::Response;

pub const ROUTES: &[Route] = &[
    ("POST /orgs/{org}/repos", create_repository),
    ("POST /user/repos", create_repository),
    ("POST R/rulesets", create_ruleset),
    ("PUT R/environments/{environment_name}", put_environment),
    ("POST R/environments/{environment_name}/deployment-branch-policies", add_branch_policy),
    ("POST R/environments/{environment_name}/variables", add_variable),
];

/// Settings hold the text that tests spell out, which lives as long as the test does.
fn kept(value: &Value) -> &'static str {
    value.as_str().unwrap_or_default().to_owned().leak()
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn create_repository(call: &mut Call) -> Answer {
    let owner = match call.found.args.get("org") {
        Some(_) if call.world.account(&call.user).role < Role::Admin => {
            return Err(error(403, "You need admin access to the organization."));
        }
        Some(name) => call.world.find_owner(name).ok_or_else(not_found)?,
        None => &call.user,
    };
    let path = format!("{owner}/{}", call.required("name")?);
    if call.world.find_project(&path).is_some() {
        return Err(invalid("Repository", "name", "custom", "name already exists on this account"));
    }
    call.project = call.world.add_project(&path);
    let public = !call.flag("private");
    call.world.projects[call.project].settings = Settings { public, ..Settings::untouched() };
    repository::repository(call).map(|answer| Response { status: 201, ..answer })
}

fn create_ruleset(call: &mut Call) -> Answer {
    settings::admins_only(call)?;
    let (name, body) = (Some(call.required("name")?), Value::Object(call.params.clone()));
    if call.settings().rulesets().any(|(_, it)| it.name == name) {
        return Err(invalid("Ruleset", "name", "custom", "Name must be unique"));
    }
    let rule = |kind| items(&body["rules"]).iter().find(|rule| rule["type"] == kind);
    let checks = rule("required_status_checks").map_or(&Value::Null, |it| &it["parameters"]);
    let required = items(&checks["required_status_checks"]).iter();
    let refs = items(&body["conditions"]["ref_name"]["include"]).iter().map(kept);
    let actors = items(&body["bypass_actors"]);
    let mut rules = Rules {
        name,
        branches: refs.filter_map(|it| it.strip_prefix("refs/heads/")).collect(),
        required_checks: required
            .map(|it| (kept(&it["context"]), it["integration_id"].as_u64()))
            .collect(),
        strict: checks["strict_required_status_checks_policy"] == true,
        restricted: rule("update").is_some(),
        bypass_only_to_merge: actors.iter().all(|it| it["bypass_mode"] == "pull_request"),
        ..Rules::default()
    };
    for actor in actors {
        let (kind, id) = (kept(&actor["actor_type"]), actor["actor_id"].as_u64().unwrap_or(0));
        if kind != "Integration" {
            rules.other_bypass.push((kind, id));
            continue;
        }
        let app = call.world.accounts.rows.iter().find(|it| it.app().map(app_id) == Some(id));
        let installed = app.filter(|it| call.world.role(call.project, &it.login) >= Role::Write);
        let absent = "Actor integration must be part of the ruleset source or owner organization";
        let app = installed.ok_or_else(|| invalid("Ruleset", "bypass_actors", "custom", absent))?;
        rules.bypass.push(app.login.clone().leak());
    }
    call.world.projects[call.project].settings.more_rulesets.push(rules);
    created(settings::ruleset_head(call.settings().rulesets().last().expect("it was just added")))
}

/// It replaces the rules of one that exists.
fn put_environment(call: &mut Call) -> Answer {
    settings::admins_only(call)?;
    let policy = call.params.get("deployment_branch_policy");
    let is_custom = policy.is_some_and(|it| it["custom_branch_policies"] == true);
    let old = settings::named_environment(call).unwrap_or_default();
    let refs = is_custom.then(|| old.refs.clone().unwrap_or_default());
    store(call, Environment { refs, has_reviewers: false, ..old });
    settings::environment(call)
}

fn add_branch_policy(call: &mut Call) -> Answer {
    settings::admins_only(call)?;
    let mut environment = settings::named_environment(call)?;
    let kind = call.params.get("type").map_or("branch", kept);
    let name: &str = call.required("name")?.leak();
    environment.refs.as_mut().ok_or_else(not_found)?.push((kind, name));
    store(call, environment);
    ok(json!({"type": kind, "name": name}))
}

fn add_variable(call: &mut Call) -> Answer {
    settings::admins_only(call)?;
    let mut environment = settings::named_environment(call)?;
    let (name, value): (&str, _) = (call.required("name")?.leak(), call.required("value")?);
    if environment.variables.contains(&name) {
        return Err(error(409, "Already exists"));
    } else if name == "CHARTER_APP_CLIENT_ID" {
        environment.client_id = Some(value);
    }
    environment.variables.push(name);
    store(call, environment);
    created(json!({}))
}

fn store(call: &mut Call, environment: Environment) {
    call.world.projects[call.project].settings.gate_environment = Some(environment);
}
