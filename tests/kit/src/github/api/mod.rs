//! Routes each request, once it is known who is asking and whether they may.

mod accounts;
mod actions;
mod administration;
mod call;
mod checks;
mod delivery;
mod git;
pub mod limits;
mod repository;
pub mod routes;
mod settings;
mod topics;
pub mod views;

pub use actions::from_storage;

use super::handles::Shared;
use super::world::World;
use super::{Role, graphql};
use crate::net::message::{Request, Response};
use call::{Answer, Call, error, forbidden, not_found};
use routes::Route;

/// The routes of each file.
const ROUTES: &[&[Route]] = &[
    accounts::ROUTES,
    actions::ROUTES,
    administration::ROUTES,
    checks::ROUTES,
    delivery::ROUTES,
    repository::ROUTES,
    settings::ROUTES,
    topics::ROUTES,
];

pub const GRAPHQL: &str = "/api/graphql";

pub fn answer(shared: &Shared, request: &Request) -> Response {
    if let Some((project, route)) =
        request.path.split_once(".git/").filter(|_| !request.path.starts_with("/api/"))
    {
        return git::answer(shared, request, project.trim_start_matches('/'), route)
            .unwrap_or_else(|it| it);
    }
    std::thread::sleep(shared.with(|world| world.server.delay));
    let respond = |world: &mut World| {
        let response = metered(world, request).unwrap_or_else(|refusal| refusal);
        match world.server.old_enterprise {
            true => response.header("x-github-enterprise-version", "3.17.0"),
            false => response,
        }
    };
    if request.is_write() { shared.change(respond) } else { shared.with(respond) }
}

fn metered(world: &mut World, request: &Request) -> Answer {
    if request.header("user-agent").is_none() {
        return Err(Response::new(
            403,
            "text/plain",
            "Please make sure your request has a User-Agent header",
        ));
    }
    let header =
        request.header("authorization").ok_or_else(|| error(401, "Requires authentication"))?;
    let secret = header
        .split_once(' ')
        .filter(|(scheme, _)| ["bearer", "token"].contains(&&*scheme.to_lowercase()));
    let token =
        world.tokens.iter().position(|token| secret.is_some_and(|(_, it)| it == token.secret));
    let token = token.ok_or_else(|| error(401, "Bad credentials"))?;
    limits::pace_writes(world, token, request)?;
    if request.path == GRAPHQL && request.method == "POST" {
        return Ok(graphql::answer(world, token, request));
    }
    limits::charge_rest(world, token, request, |world| {
        rest(world, token, request).unwrap_or_else(|it| it)
    })
}

fn rest(world: &mut World, token: usize, request: &Request) -> Answer {
    let found = routes::find(request).ok_or_else(not_found)?;
    let token = world.tokens[token].clone();
    // GitHub reads a body as JSON, whatever type it claims.
    let mut params = Request { query: request.query.clone(), ..Request::default() }.params();
    if !request.body.is_empty() {
        let body: serde_json::Map<_, _> = serde_json::from_slice(&request.body)
            .map_err(|_| error(400, "Problems parsing JSON"))?;
        params.extend(body);
    }
    let (user, handler) = (token.user.clone(), found.handler);
    let mut call = Call { world, request, params, user, project: 0, found };
    if call.found.args.contains_key("owner") {
        call.project = admit(&call)?;
        if request.is_write() && call.settings().archived {
            return Err(error(403, "Repository was archived so is read-only."));
        }
    }
    let may_not_write = token.read_only || (call.project != 0 && call.role() < Role::Write);
    if token.lacks.iter().any(|it| request.matches(it)) || (request.is_write() && may_not_write) {
        return Err(forbidden());
    }
    handler(&mut call)
}

/// The repository in the path. One that the caller cannot see does not exist.
fn admit(call: &Call) -> Result<u64, Response> {
    let path = format!("{}/{}", call.arg("owner"), call.arg("repo"));
    let project = match call.found.repository_id {
        Some(id) => call.world.projects.get(id),
        None => call.world.follow_project(&path),
    };
    let project = project
        .filter(|it| call.world.role(it.id, &call.user) > Role::None)
        .ok_or_else(not_found)?;
    if call.found.repository_id.is_none() && !project.path.eq_ignore_ascii_case(&path) {
        let status = if call.request.is_write() { 307 } else { 301 };
        return Err(Response::redirect(
            status,
            &format!("{}?{}", call.url_by_id(project.id), call.request.query),
        ));
    }
    Ok(project.id)
}
