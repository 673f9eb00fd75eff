//! Users and teams.

use serde_json::json;

use super::call::*;
use super::routes::Route;
use super::views;

pub const ROUTES: &[Route] = &[
    ("GET /user", me),
    ("GET /users/{username}", user),
    ("GET /orgs/{org}/teams/{team_slug}/memberships/{username}", membership),
];

fn me(call: &mut Call) -> Answer {
    match call.world.account(&call.user).app() {
        Some(_) => Err(forbidden()),
        None => ok(views::user(call.world, &call.user)),
    }
}

fn user(call: &mut Call) -> Answer {
    let account = call.world.find_account(call.arg("username")).ok_or_else(not_found)?;
    ok(views::user(call.world, &account.login))
}

fn membership(call: &mut Call) -> Answer {
    let team = format!("{}/{}", call.arg("org"), call.arg("team_slug"));
    let mut members = call.world.teams.iter().filter(|it| it.team.eq_ignore_ascii_case(&team));
    let member = members.find(|it| it.login.eq_ignore_ascii_case(call.arg("username")));
    ok(json!({"role": "member", "state": member.ok_or_else(not_found)?.state}))
}
