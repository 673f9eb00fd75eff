//! A top-level group's service accounts, and their tokens.

use serde_json::{Value, json};

use super::call::*;
use super::{auth, settings, views};
use crate::net::message::Response;
use crate::world::records::User;
use crate::world::settings::{Role, Version};

pub fn route(call: &mut Call, group: &str, route: &[&str]) -> Answer {
    let server = &call.world.server;
    let is_offered = !server.free_tier || server.version >= Version::V19;
    if !is_offered || call.world.role_at(group, &call.user()?) < Role::Owner {
        return Err(forbidden());
    }
    let mut own = call.world.users.rows.iter().filter(|it| it.service_of.as_deref() == Some(group));
    match (call.method(), route) {
        ("GET", []) => call.page(own, view),
        ("POST", []) => create(call, group),
        (_, [id, "personal_access_tokens", route @ ..]) => {
            let account =
                own.find(|it| it.id.to_string() == *id).ok_or_else(|| not_found("User"))?;
            let username = account.username.clone();
            tokens(call, &username, route)
        }
        _ => Err(no_route()),
    }
}

fn view(user: &User) -> Value {
    json!({"id": user.id, "username": user.username, "name": user.username, "email": user.email})
}

/// It is a member of nothing.
fn create(call: &mut Call, group: &str) -> Answer {
    let (username, id) = (call.required("username")?, call.world.users.next_id());
    if call.world.users.rows.iter().any(|user| user.username == username) {
        return Err(Response::error(400, "400 Bad request - Username has already been taken"));
    }
    call.world.add_user(&username, Role::None, true);
    call.world.users[id].service_of = Some(group.to_owned());
    created(view(&call.world.users[id]))
}

fn tokens(call: &mut Call, username: &str, route: &[&str]) -> Answer {
    match (call.method(), route) {
        ("GET", []) => {
            let own = call.world.tokens.iter().filter(|token| {
                let state = if auth::has_expired(token) { "inactive" } else { "active" };
                token.user == username && call.allows("state", state)
            });
            call.page(own, |token| settings::access_token(call.world, token))
        }
        ("POST", []) => {
            let (name, scopes) = (call.required("name")?, call.list("scopes"));
            let secret = format!("standin-token-{}", call.world.serial());
            let scopes = Vec::from_iter(scopes.iter().map(String::as_str));
            call.world.add_token(&secret, username, &scopes, None);
            let token = call.world.tokens.last_mut().expect("it was just added");
            token.name = name;
            let token = token.clone();
            created(views::with(
                settings::access_token(call.world, &token),
                json!({"token": secret}),
            ))
        }
        ("DELETE", [id]) => {
            let all = &mut call.world.tokens;
            let place = all.iter().position(|it| it.user == username && it.id.to_string() == *id);
            all.remove(place.ok_or_else(missing)?);
            Ok(Response::new(204, "text/plain", ""))
        }
        _ => Err(no_route()),
    }
}
