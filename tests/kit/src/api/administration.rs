//! The calls that make a project, and change its members and settings.

use serde_json::{Value, json};

use super::call::*;
use super::{settings, views};
use crate::net::message::Response;
use crate::world::records::GroupMember;
use crate::world::settings::{ProtectedBranch, Role, Settings, Trigger, Variable};

const ROLES: [Role; 6] =
    [Role::None, Role::Guest, Role::Reporter, Role::Developer, Role::Maintainer, Role::Owner];
const VARIABLE_ROLES: [&str; 4] = ["no_one_allowed", "developer", "maintainer", "owner"];

pub fn create_project(call: &mut Call) -> Answer {
    let (user, name) = (call.user()?, call.required("path")?);
    let namespace = match call.number("namespace_id") {
        Some(id) => call.world.groups().find(|path| u64::from(views::group_id(path)) == id),
        None => Some(user.as_str()),
    };
    let namespace = namespace.ok_or_else(|| not_found("Namespace"))?;
    if namespace != user && call.world.role_at(namespace, &user) < Role::Maintainer {
        return Err(forbidden());
    }
    let path = format!("{namespace}/{name}");
    if call.world.find_project(&path).is_some() {
        return Err(Response::error(400, json!({"path": ["has already been taken"]})));
    }
    let (id, public) = (call.world.add_project(&path), !call.allows("visibility", "private"));
    call.world.projects[id].settings = Settings { creator: user, public, ..Settings::untouched() };
    created(views::project(call.world, id))
}

pub fn add_group_member(call: &mut Call, group: &str) -> Answer {
    if call.world.role_at(group, &call.user()?) < Role::Owner {
        return Err(forbidden());
    }
    let (username, role) = new_member(call)?;
    if call.world.group_members.iter().any(|it| it.group == group && it.username == username) {
        return Err(Response::error(409, "Member already exists"));
    }
    let (view, group) = (views::member(call.world, &username, role), group.to_owned());
    let member = GroupMember { group, username, role, state: "active", membership_state: "active" };
    call.world.group_members.push(member);
    created(view)
}

pub fn in_project(call: &mut Call, route: &[&str]) -> Answer {
    let change: fn(&Call, &mut Settings) -> Result<Value, Response> = match (call.method(), route) {
        ("PUT", []) => edit,
        ("POST", ["members"]) => add_member,
        ("POST", ["protected_branches"]) => protect,
        ("POST", ["variables"]) => add_variable,
        ("POST", ["triggers"]) => add_trigger,
        ("POST", ["pipeline_schedules"]) => add_schedule,
        _ => return Err(no_route()),
    };
    call.user_with(Role::Maintainer)?;
    let mut settings = call.world.projects[call.project].settings.clone();
    let view = change(call, &mut settings)?;
    call.world.projects[call.project].settings = settings;
    if route.is_empty() { ok(views::project(call.world, call.project)) } else { created(view) }
}

fn role(call: &Call, name: &str) -> Result<Role, Response> {
    let level = call.number(name).unwrap_or(Role::Maintainer as u64);
    let role = ROLES.into_iter().find(|role| *role as u64 == level);
    role.ok_or_else(|| bad_parameter(&format!("{name} does not have a valid value")))
}

fn new_member(call: &Call) -> Result<(String, Role), Response> {
    call.required("access_level")?;
    let user = call.number("user_id").and_then(|id| call.world.users.get(id));
    Ok((user.ok_or_else(|| not_found("User"))?.username.clone(), role(call, "access_level")?))
}

fn edit(call: &Call, settings: &mut Settings) -> Result<Value, Response> {
    let switch = |name| call.text(name).map(|_| call.flag(name));
    if let Some(is_on) = switch("only_allow_merge_if_pipeline_succeeds") {
        settings.pipelines_must_succeed = is_on;
    }
    if let Some(is_on) = switch("allow_merge_on_skipped_pipeline") {
        settings.extra.insert("allow_merge_on_skipped_pipeline".to_owned(), is_on.into());
    }
    if let Some(wanted) = call.text("ci_pipeline_variables_minimum_override_role") {
        let role = VARIABLE_ROLES.into_iter().find(|role| *role == wanted);
        settings.pipeline_variables_role = role.ok_or_else(|| bad_parameter("no such role"))?;
    }
    Ok(Value::Null)
}

fn add_member(call: &Call, settings: &mut Settings) -> Result<Value, Response> {
    let (username, role) = new_member(call)?;
    if settings.roles.insert(username.clone(), role).is_some_and(|old| old > Role::None) {
        return Err(Response::error(409, "Member already exists"));
    }
    Ok(views::member(call.world, &username, role))
}

fn protect(call: &Call, settings: &mut Settings) -> Result<Value, Response> {
    let name = call.required("name")?;
    if settings.protected_branches.iter().any(|rule| rule.name == name) {
        return Err(Response::error(409, format!("Protected branch '{name}' already exists")));
    }
    let (push, merge) = (role(call, "push_access_level")?, role(call, "merge_access_level")?);
    let rule = ProtectedBranch { name, push, merge, force_push: call.flag("allow_force_push") };
    settings.protected_branches.push(rule.clone());
    Ok(settings::protected_branch(&rule))
}

fn add_variable(call: &Call, settings: &mut Settings) -> Result<Value, Response> {
    let (key, value) = (call.required("key")?, call.required("value")?);
    let hidden = call.flag("masked_and_hidden");
    let (protected, masked) = (call.flag("protected"), hidden || call.flag("masked"));
    if settings.variables.iter().any(|it| it.key == key) {
        return Err(Response::error(
            400,
            json!({"key": [format!("({key}) has already been taken")]}),
        ));
    } else if masked && (value.len() < 8 || value.contains(char::is_whitespace)) {
        return Err(Response::error(400, json!({"value": ["is invalid"]})));
    }
    let variable = Variable { key, value, protected, masked, hidden };
    settings.variables.push(variable.clone());
    Ok(settings::variable(&variable))
}

fn add_trigger(call: &Call, settings: &mut Settings) -> Result<Value, Response> {
    let id = settings.triggers.len() + 1;
    let token = format!("standin-trigger-{}-{id}", call.project);
    let trigger =
        Trigger { token, description: call.required("description")?, owner: call.user()? };
    settings.triggers.push(trigger.clone());
    Ok(settings::trigger(call, &trigger, id))
}

fn add_schedule(call: &Call, settings: &mut Settings) -> Result<Value, Response> {
    call.required("description")?;
    let schedule = (call.required("ref")?, call.required("cron")?);
    if call.world.projects[call.project].git.resolve(&schedule.0).is_none() {
        return Err(Response::error(400, json!({"ref": ["is ambiguous"]})));
    }
    settings.schedules.push(schedule.clone());
    Ok(settings::schedule(call.world, &schedule, settings.schedules.len()))
}
