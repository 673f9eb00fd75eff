//! Accounts, tokens, members and a project's settings.

use serde_json::{Value, json};

use super::call::*;
use super::{auth, merge_requests, views};
use crate::fixtures::cast::OWNER;
use crate::world::World;
use crate::world::records::{Token, User};
use crate::world::settings::{ProtectedBranch, Role, Trigger, Variable, Version};

pub fn instance_route(call: &Call, route: &[&str]) -> Answer {
    let (world, token) = (&*call.world, call.token.as_ref().ok_or_else(unauthorized)?);
    match (call.method(), route) {
        ("GET", ["user"]) => {
            let user = world.user(&token.user);
            ok(views::with(account(world, user), json!({"email": user.email})))
        }
        ("GET", ["users"]) => {
            let wanted = call.text("username");
            let users = world.users.rows.iter().filter(|user| {
                wanted.as_ref().is_none_or(|name| name.eq_ignore_ascii_case(&user.username))
            });
            call.page(users, |user| views::user(world, &user.username))
        }
        ("GET", ["users", id]) => {
            let user = id.parse().ok().and_then(|id| world.users.get(id));
            ok(account(world, user.ok_or_else(|| not_found("User"))?))
        }
        ("GET", ["personal_access_tokens", "self"]) => ok(access_token(world, token)),
        ("GET", ["job"]) => ok(views::job(world, token.job.ok_or_else(|| not_found("Job"))?)),
        ("GET", ["version" | "metadata"]) => {
            let version = match world.server.version {
                Version::V17 => "17.10.0-ee",
                Version::V18 => "18.10.0-ee",
                Version::V19 => "19.2.0-ee",
            };
            ok(json!({"version": version, "revision": "0000000", "enterprise": true}))
        }
        _ => Err(no_route()),
    }
}

pub fn project_route(call: &Call, route: &[&str]) -> Answer {
    let world = &*call.world;
    let settings = &world.projects[call.project].settings;
    let maintainers_only = ["variables", "triggers", "protected_branches"];
    if route.first().is_some_and(|first| maintainers_only.contains(first)) {
        call.user_with(Role::Maintainer)?;
    }
    let role = |user: &User| world.role(call.project, &user.username);
    let mut members = world.users.rows.iter().filter(|user| role(user) > Role::None);
    let member = |user: &User| views::member(world, &user.username, role(user));
    match (call.method(), route) {
        ("GET", ["freeze_periods"]) => call.page(&settings.freezes, |[start, end, zone]| {
            json!({"id": 1, "freeze_start": start, "freeze_end": end, "cron_timezone": zone})
        }),
        ("GET", []) => {
            let access = (call.role() > Role::None).then(|| json!({"access_level": call.role() as u8}));
            let permissions = json!({"permissions": {"project_access": access, "group_access": null}});
            ok(views::with(views::project(world, call.project), permissions))
        }
        ("GET", ["members"] | ["members", "all"]) => {
            let query = call.text("query").unwrap_or_default();
            call.page(members.filter(|user| user.username.contains(&query)), member)
        }
        ("GET", ["members", "all", id] | ["members", id]) => {
            ok(member(members.find(|user| user.id.to_string() == *id).ok_or_else(missing)?))
        }
        ("GET", ["protected_branches"]) => call.page(&settings.protected_branches, protected_branch),
        ("GET", ["protected_branches", name]) => {
            let rule = settings.protected_branches.iter().find(|rule| rule.name == *name);
            ok(protected_branch(rule.ok_or_else(missing)?))
        }
        ("GET", ["variables"]) => call.page(&settings.variables, variable),
        ("GET", ["variables", key]) => {
            let found = settings.variables.iter().find(|each| each.key == *key);
            ok(variable(found.ok_or_else(|| not_found("Variable"))?))
        }
        ("GET", ["triggers"]) => {
            call.page(settings.triggers.iter().zip(1..), |(it, id)| trigger(call, it, id))
        }
        ("GET", ["pipeline_schedules"]) => {
            call.page(settings.schedules.iter().zip(1..), |(it, id)| schedule(world, it, id))
        }
        ("GET", ["approval_rules"]) if !world.server.free_tier => {
            call.page(settings.approval_rules.iter().enumerate(), |(index, rule)| {
                let rule = merge_requests::approval_rule(world, index, rule);
views::with(rule, json!({"protected_branches": []}))
            })
        }
        ("GET", ["approvals"]) if !world.server.free_tier => {
            ok(json!({"reset_approvals_on_push": settings.reset_approvals_on_push}))
        }
        _ => Err(no_route()),
    }
}

fn account(world: &World, user: &User) -> Value {
    views::with(views::user(world, &user.username), json!({"bot": user.bot}))
}

pub fn variable(variable: &Variable) -> Value {
    json!({
        "key": variable.key, "value": (!variable.hidden).then_some(&variable.value),
        "variable_type": "env_var",
        "protected": variable.protected, "masked": variable.masked, "hidden": variable.hidden,
        "environment_scope": "*",
    })
}

pub fn access_token(world: &World, token: &Token) -> Value {
    json!({
        "id": token.id, "name": token.name, "user_id": world.user(&token.user).id,
        "scopes": token.scopes, "active": !auth::has_expired(token), "revoked": false,
        "expires_at": token.expires,
    })
}

/// Only its owner sees the whole token.
pub fn trigger(call: &Call, trigger: &Trigger, id: usize) -> Value {
    let is_own = call.user().is_ok_and(|user| user == trigger.owner);
    let shown = if is_own { &trigger.token } else { &trigger.token[..4] };
    let owner = views::user(call.world, &trigger.owner);
    json!({"id": id, "description": trigger.description, "token": shown, "owner": owner})
}

pub fn schedule(world: &World, (git_ref, cron): &(String, String), id: usize) -> Value {
    json!({
        "id": id, "description": "sweep", "ref": git_ref, "cron": cron, "active": true,
        "owner": views::user(world, OWNER),
    })
}

pub fn protected_branch(rule: &ProtectedBranch) -> Value {
    let levels = |role: Role| {
        let description = match role {
            Role::None => "No one",
            Role::Maintainer | Role::Owner => "Maintainers",
            _ => "Developers + Maintainers",
        };
        json!([{
            "access_level": role as u8, "access_level_description": description,
            "user_id": null, "group_id": null, "deploy_key_id": null,
        }])
    };
    json!({
        "id": 1, "name": rule.name, "allow_force_push": rule.force_push,
        "push_access_levels": levels(rule.push), "merge_access_levels": levels(rule.merge),
    })
}
