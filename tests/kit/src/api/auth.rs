//! Who is asking: access tokens and their scopes, and job tokens and the routes open to them.

use chrono::Utc;
use serde_json::json;

use super::call::{not_found, unauthorized};
use crate::net::message::{Request, Response};
use crate::world::World;
use crate::world::records::Token;
use crate::world::settings::Role;

/// `None` is a visitor who is not signed in.
pub fn identify(
    world: &World,
    request: &Request,
    path: &[&str],
) -> Result<Option<Token>, Response> {
    let find = |secret: &str| world.tokens.iter().find(|token| token.secret == secret);
    let open = open_to_jobs(world, &request.method, path);
    let bearer = request.header("authorization").and_then(|value| value.strip_prefix("Bearer "));
    // A route that is closed to job tokens does not even look at their header.
    let token = match (request.header("private-token"), bearer, request.header("job-token")) {
        (Some(secret), _, _) => find(secret).filter(|token| token.job.is_none()),
        (_, Some(secret), _) => find(secret).filter(|token| token.job.is_none() || open),
        (_, _, Some(secret)) if open => find(secret).filter(|token| token.job.is_some()),
        _ => return Ok(None),
    };
    let token = token.ok_or_else(unauthorized)?;
    let refuse = |status, error, description| {
        Err(Response::json(status, &json!({"error": error, "error_description": description})))
    };
    if has_expired(token) {
        return refuse(401, "invalid_token", "Token is expired.");
    }
    let reads = request.method == "GET" || path == ["api", "graphql"];
    let enough = |scope: &String| scope == "api" || (reads && scope == "read_api");
    let describes_itself = path.ends_with(&["personal_access_tokens", "self"]);
    if token.job.is_none() && !describes_itself && !token.scopes.iter().any(enough) {
        return refuse(403, "insufficient_scope", "The request requires higher privileges.");
    }
    Ok(Some(token.clone()))
}

pub fn has_expired(token: &Token) -> bool {
    token.expires.is_some_and(|day| day <= Utc::now().date_naive())
}

/// A project that the caller may not see does not exist.
pub fn admit(world: &World, token: Option<&Token>, project: u64) -> Result<(), Response> {
    let settings = &world.projects[project].settings;
    let member = token.is_some_and(|token| world.role(project, &token.user) > Role::None);
    if !member && !settings.public {
        return Err(not_found("Project"));
    }
    let Some(job) = token.and_then(|token| token.job) else { return Ok(()) };
    let home = world.pipelines[world.jobs[job].pipeline].project;
    if home == project || settings.job_token_allowlist.contains(&home) {
        return Ok(());
    }
    Err(Response::error(403, "403 Forbidden - Authentication by CI/CD job token not allowed"))
}

fn open_to_jobs(world: &World, method: &str, path: &[&str]) -> bool {
    let ["api", "v4", "projects", _, route @ ..] = path else {
        return path == ["api", "v4", "job"];
    };
    match (method, route) {
        (_, ["releases" | "deployments" | "environments" | "registry", ..]) => true,
        ("POST", ["trigger", "pipeline"]) => true,
        ("GET", ["pipelines"] | ["pipelines", _] | ["pipelines", _, "jobs" | "bridges"]) => {
            !world.server.documented_job_routes_only
        }
        ("GET", route) => matches!(
            route,
            ["merge_requests"]
                | ["merge_requests", _]
                | ["merge_requests", _, "notes", ..]
                | ["repository", "commits", _]
                | ["repository", "commits", _, "merge_requests"]
                | ["repository", "files", _, "raw"]
                | ["repository", "branches"]
                | ["repository", "tags", ..]
                | ["jobs", _, "artifacts", ..]
        ),
        _ => false,
    }
}
