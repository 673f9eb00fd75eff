//! The JSON that several routes share. Answers leave out most fields that hold only an address.

use chrono::SecondsFormat;
use serde_json::{Value, json};

use crate::github::world::World;
use crate::world::records::Time;

pub fn time(at: Time) -> String {
    at.to_rfc3339_opts(SecondsFormat::Secs, true)
}

pub fn user(world: &World, login: &str) -> Value {
    let account = world.account(login);
    json!({"id": account.id, "login": account.login, "type": account.kind()})
}

/// The account that is said to have pushed.
pub fn pusher(world: &World, login: &str) -> Value {
    user(world, world.server.credit_pushes_to.unwrap_or(login))
}

pub fn repository(world: &World, id: u64) -> Value {
    let project = &world.projects[id];
    let kind = if world.find_account(project.owner()).is_some() { "User" } else { "Organization" };
    json!({
        "id": id, "name": project.name(), "full_name": project.path,
        "owner": {"login": project.owner(), "type": kind},
        "private": !project.settings.public, "html_url": world.web_url(id),
    })
}

pub fn with(mut view: Value, more: Value) -> Value {
    let Value::Object(more) = more else { panic!("an object") };
    view.as_object_mut().expect("an object").extend(more);
    view
}
