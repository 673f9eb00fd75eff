//! The settings that `doctor` reads. Most are for admins only.

use serde_json::{Value, json};

use super::call::*;
use super::routes::Route;
use super::views::{self, with};
use crate::github::world::checks::app_id;
use crate::github::{Account, Environment, GATE, Role, Rules};
use crate::net::message::Response;

pub const ROUTES: &[Route] = &[
    ("GET /apps/{app_slug}", app),
    ("GET /orgs/{org}/teams/{team_slug}", team),
    ("GET /teams/{team_id}/memberships/{username}", membership),
    ("GET R/collaborators/{username}/permission", permission),
    ("GET R/rulesets", rulesets),
    ("GET R/rulesets/{ruleset_id}", ruleset),
    ("GET R/branches/{branch}/protection", protection),
    ("GET R/actions/permissions/workflow", actions),
    ("GET R/actions/workflows", workflows),
    ("GET R/actions/secrets", secrets),
    ("GET R/actions/organization-secrets", secrets),
    ("GET R/dependabot/secrets", secrets),
    ("GET R/environments/{environment_name}", environment),
    ("GET R/environments/{environment_name}/deployment-branch-policies", branch_policies),
    ("GET R/environments/{environment_name}/secrets", environment_secrets),
    ("GET R/environments/{environment_name}/variables", environment_variables),
];

pub fn admins_only(call: &Call) -> Result<(), Response> {
    if call.role() == Role::Admin { Ok(()) } else { Err(forbidden()) }
}

fn app(call: &mut Call) -> Answer {
    let slug = call.arg("app_slug");
    let login = &call.world.find_account(&format!("{slug}[bot]")).ok_or_else(not_found)?.login;
    let mut permissions = json!({
        "actions": "write", "contents": "write", "issues": "write", "pull_requests": "write",
        "checks": "read", "statuses": "read", "deployments": "read", "members": "read",
    });
    for (_, name, level) in call.world.server.app_permissions.iter().filter(|it| it.0 == login) {
        match level {
            Some(level) => permissions[name] = json!(level),
            None => _ = permissions.as_object_mut().expect("an object").remove(*name),
        }
    }
    ok(
        json!({"id": app_id(slug), "slug": slug, "client_id": client_id(slug), "permissions": permissions}),
    )
}

fn client_id(slug: &str) -> String {
    format!("Iv23li{}", app_id(slug))
}

/// A team's id is the place of its first member in the list of all, from 1.
fn team(call: &mut Call) -> Answer {
    let name = format!("{}/{}", call.arg("org"), call.arg("team_slug"));
    let place = call.world.teams.iter().position(|it| it.team == name).ok_or_else(not_found)?;
    ok(json!({"id": place + 1, "slug": call.arg("team_slug")}))
}

fn membership(call: &mut Call) -> Answer {
    let (all, id) = (&call.world.teams, call.id("team_id")?);
    let (_, first) = (1..).zip(all).find(|(place, _)| *place == id).ok_or_else(not_found)?;
    let member = all.iter().find(|it| it.team == first.team && it.login == call.arg("username"));
    ok(json!({"role": "member", "state": member.ok_or_else(not_found)?.state}))
}

fn permission(call: &mut Call) -> Answer {
    let login = &call.world.find_account(call.arg("username")).ok_or_else(not_found)?.login;
    let role = format!("{:?}", call.world.role(call.project, login)).to_lowercase();
    ok(json!({"permission": role, "role_name": role, "user": views::user(call.world, login)}))
}

/// The accounts of the bypass list: whether each is an App, and the App's or the user's id.
fn bypassers(call: &Call, rules: &Rules) -> Vec<(bool, u64)> {
    let entry = |it: &Account| it.app().map_or((false, it.id), |app| (true, app_id(app)));
    rules.bypass.iter().map(|login| entry(call.world.account(login))).collect()
}

pub fn ruleset_head((id, rules): (u64, &Rules)) -> Value {
    let name = rules.name.clone().unwrap_or(format!("rules {id}"));
    json!({"id": id, "name": name, "enforcement": "active"})
}

fn rulesets(call: &mut Call) -> Answer {
    let all = call.settings().rulesets().filter(|(_, rules)| !rules.branches.is_empty());
    call.page(all.collect(), ruleset_head)
}

fn ruleset(call: &mut Call) -> Answer {
    let id = call.id("ruleset_id")?;
    let (_, rules) = call.settings().rulesets().find(|it| it.0 == id).ok_or_else(not_found)?;
    let view = ruleset_head((id, rules));
    if call.role() < Role::Admin {
        return ok(view);
    }
    let mode = if rules.bypass_only_to_merge { "pull_request" } else { "always" };
    let accounts = bypassers(call, rules).into_iter();
    let accounts = accounts.map(|(is_app, id)| (if is_app { "Integration" } else { "User" }, id));
    let actors = (accounts.chain(rules.other_bypass.iter().copied()))
        .map(|(kind, id)| json!({"actor_type": kind, "actor_id": id, "bypass_mode": mode}));
    ok(with(view, json!({"bypass_actors": Vec::from_iter(actors)})))
}

fn protection(call: &mut Call) -> Answer {
    admins_only(call)?;
    let (rules, branch) = (&call.settings().protection, call.arg("branch"));
    call.repository().git.branch(branch).ok_or_else(|| error(404, "Branch not found"))?;
    if !rules.covers(branch) {
        return Err(error(404, "Branch not protected"));
    }
    let ids = |of_apps: bool| -> Vec<Value> {
        let all = bypassers(call, rules).into_iter();
        all.filter(|it| it.0 == of_apps).map(|(_, id)| json!({"id": id})).collect()
    };
    let listed = json!({"users": ids(false), "teams": [], "apps": ids(true)});
    let checks =
        rules.required_checks.iter().map(|(name, app)| json!({"context": name, "app_id": app}));
    let mut view = json!({
        "enforce_admins": {"enabled": true}, "allow_deletions": {"enabled": false},
        "required_status_checks": {"strict": rules.strict, "checks": Vec::from_iter(checks)},
    });
    if rules.pull_request {
        view["required_pull_request_reviews"] = json!({
            "required_approving_review_count": rules.approvals,
            "dismiss_stale_reviews": rules.dismiss_stale_reviews,
            "require_code_owner_reviews": false, "bypass_pull_request_allowances": listed,
        });
    }
    if rules.restricted {
        view["restrictions"] = listed;
    }
    ok(view)
}

fn actions(call: &mut Call) -> Answer {
    admins_only(call)?;
    let can_approve = call.settings().actions_can_approve;
    ok(
        json!({"default_workflow_permissions": "read", "can_approve_pull_request_reviews": can_approve}),
    )
}

/// With one that has no file, as Dependabot's has none.
fn workflows(call: &mut Call) -> Answer {
    let tip = call.commit(&call.settings().default_branch)?;
    let files = call.repository().git.get(&tip).files.keys().map(String::as_str);
    let mut paths: Vec<_> = files.filter(|it| it.starts_with(".github/workflows/")).collect();
    paths.push("dynamic/dependabot/dependabot-updates");
    call.counted("workflows", paths.len(), paths, |path| {
        let is_off = call.settings().disabled_workflows.contains(&path);
        json!({"path": path, "state": if is_off { "disabled_manually" } else { "active" }})
    })
}

fn names(call: &Call, key: &str, names: Vec<&str>) -> Answer {
    admins_only(call)?;
    call.counted(key, names.len(), names, |name| json!({"name": name}))
}

fn secrets(call: &mut Call) -> Answer {
    let here =
        call.settings().secrets.iter().filter(|(route, _)| call.request.path.ends_with(route));
    names(call, "secrets", here.map(|(_, name)| *name).collect())
}

pub fn named_environment(call: &Call) -> Result<Environment, Response> {
    let environment = call.settings().gate_environment.clone();
    environment.filter(|_| call.arg("environment_name") == "charter").ok_or_else(not_found)
}

pub fn environment(call: &mut Call) -> Answer {
    let Environment { refs, has_reviewers, .. } = named_environment(call)?;
    let rules = [(refs.is_some(), "branch_policy"), (has_reviewers, "required_reviewers")];
    let rules = rules.into_iter().filter(|(on, _)| *on).map(|(_, kind)| json!({"type": kind}));
    let policy = refs.map(|_| json!({"protected_branches": false, "custom_branch_policies": true}));
    ok(
        json!({"name": "charter", "protection_rules": Vec::from_iter(rules), "deployment_branch_policy": policy}),
    )
}

fn branch_policies(call: &mut Call) -> Answer {
    let refs = named_environment(call)?.refs.ok_or_else(not_found)?;
    call.counted(
        "branch_policies",
        refs.len(),
        refs,
        |(kind, name)| json!({"type": kind, "name": name}),
    )
}

fn environment_secrets(call: &mut Call) -> Answer {
    names(call, "secrets", named_environment(call)?.secrets)
}

fn environment_variables(call: &mut Call) -> Answer {
    let Environment { variables, client_id: stated, .. } = named_environment(call)?;
    admins_only(call)?;
    let id = stated.unwrap_or_else(|| client_id(GATE.trim_end_matches("[bot]")));
    call.counted("variables", variables.len(), variables, |name| {
        json!({"name": name, "value": if name == "CHARTER_APP_CLIENT_ID" { &id } else { "1" }})
    })
}
