//! Routes each request, once it is known who is asking and whether they may.

mod administration;
mod auth;
mod call;
mod ci;
mod delivery;
mod flows;
mod git;
mod graphql;
mod merge_requests;
mod query;
mod repository;
mod service_accounts;
mod settings;
mod topics;
mod views;

use percent_encoding::percent_decode_str;
use serde_json::json;

pub use ci::from_cdn;
pub use views::group_id;

use crate::handles::Shared;
use crate::net::message::{Request, Response};
use crate::world::World;
use crate::world::settings::Role;
use call::{Answer, Call, forbidden, no_route, not_found};

pub fn answer(shared: &Shared, prefix: &str, request: &Request) -> Response {
    let Some(path) = request.path.strip_prefix(prefix) else { return no_route() };
    let answer = if let Some((project, service)) = path.split_once(".git/") {
        git::answer(shared, request, project.trim_start_matches('/'), service)
    } else if request.method == "GET" {
        shared.with(|world| api(world, request, path))
    } else {
        shared.change(|world| api(world, request, path))
    };
    answer.unwrap_or_else(|refusal| refusal)
}

fn api(world: &mut World, request: &Request, path: &str) -> Answer {
    let segments = path.split('/').skip(1).map(|each| percent_decode_str(each).decode_utf8_lossy());
    let segments: Vec<_> = segments.collect();
    let segments: Vec<&str> = segments.iter().map(AsRef::as_ref).collect();
    let token = auth::identify(world, request, &segments)?;
    let mut call = Call { world, request, params: request.params(), token, project: 0 };
    match segments.as_slice() {
        ["api", "graphql"] => graphql::answer(&call),
        ["api", "v4", "projects"] if call.method() == "POST" => {
            administration::create_project(&mut call)
        }
        ["api", "v4", "projects", name, route @ ..] => in_project(&mut call, name, route),
        ["api", "v4", "ai", "duo_workflows", "workflows", route @ ..] => {
            flows::route(&mut call, route)
        }
        ["api", "v4", "groups", group, route @ ..] => in_group(&mut call, group, route),
        ["api", "v4", route @ ..] => settings::instance_route(&call, route),
        _ => Err(no_route()),
    }
}

fn in_project(call: &mut Call, name: &str, route: &[&str]) -> Answer {
    let Some(project) = call.world.find_project(name) else { return Err(moved(call, name)) };
    call.project = project.id;
    if let ("POST", ["trigger", "pipeline"]) = (call.method(), route) {
        return ci::trigger(call);
    }
    if call.method() != "GET" || route.contains(&"notes") {
        call.user()?;
    }
    auth::admit(call.world, call.token.as_ref(), call.project)?;
    match route {
        ["merge_requests" | "issues", _, "notes" | "discussions" | "resource_label_events", ..]
        | ["issues", ..] => topics::route(call, route),
        ["merge_requests" | "merge_trains", ..] => merge_requests::route(call, route),
        ["pipelines" | "jobs", ..] => ci::route(call, route),
        ["events"] if call.method() == "GET" => {
            let pushes = call.world.projects[call.project].pushes.iter().collect();
            let view = |push| views::push_event(call.world, call.project, push);
            call.page(call.sorted(pushes, "desc"), view)
        }
        ["repository", route @ ..] => repository::route(call, route),
        ["releases" | "deployments" | "environments" | "registry", ..] => {
            delivery::route(call, route)
        }
        _ if call.method() != "GET" => administration::in_project(call, route),
        _ => settings::project_route(call, route),
    }
}

fn moved(call: &Call, name: &str) -> Response {
    let mut projects = call.world.projects.rows.iter();
    match projects.find(|project| project.settings.former_path.as_deref() == Some(name)) {
        None => not_found("Project"),
        Some(_) if call.method() != "GET" => Response::error(405, "405 Method Not Allowed"),
        Some(project) => {
            let rest = call.request.path.split("/projects/").nth(1).unwrap_or_default();
            let rest = rest.find('/').map_or("", |at| &rest[at..]);
            let (url, query) = (&call.world.url, &call.request.query);
            Response::redirect(301, &format!("{url}/api/v4/projects/{}{rest}?{query}", project.id))
        }
    }
}

fn in_group(call: &mut Call, name: &str, route: &[&str]) -> Answer {
    let user = call.user().map_err(|_| not_found("Group"))?;
    let is_it = |path: &&str| *path == name || views::group_id(path).to_string() == name;
    let path = &*call.world.groups().find(is_it).ok_or_else(|| not_found("Group"))?.to_owned();
    match (call.method(), route) {
        (_, ["service_accounts", route @ ..]) => return service_accounts::route(call, path, route),
        ("POST", ["members"]) => return administration::add_group_member(call, path),
        _ => {}
    }
    let world = &*call.world;
    let inside = format!("{path}/");
    let projects = world.projects.rows.iter().filter(|project| project.path.starts_with(&inside));
    let projects: Vec<_> =
        projects.filter(|each| world.role(each.id, &user) > Role::None).collect();
    match (call.method(), route) {
        ("GET", []) => {
            let binds = projects.iter().any(|each| each.settings.group_pipelines_must_succeed);
            call::ok(json!({
                "id": views::group_id(path), "full_path": path,
                "only_allow_merge_if_pipeline_succeeds": binds && !path.contains('/'),
                "allow_merge_on_skipped_pipeline": false,
            }))
        }
        ("GET", ["members", id]) => {
            let mut members = world.group_members.iter().filter(|it| it.group == path);
            let member = members.find(|it| world.user(&it.username).id.to_string() == *id);
            let member = member.ok_or_else(call::missing)?;
            let more = json!({
                "access_level": member.role as u8, "state": member.state,
                "membership_state": member.membership_state,
            });
            call::ok(views::with(views::user(world, &member.username), more))
        }
        ("GET", ["members", "all", id]) => {
            let user =
                id.parse().ok().and_then(|id| world.users.get(id)).ok_or_else(call::missing)?;
            match world.role_at(path, &user.username) {
                Role::None => Err(call::missing()),
                role => call::ok(views::member(world, &user.username, role)),
            }
        }
        ("GET", ["merge_requests"]) => {
            merge_requests::list(call, projects.iter().flat_map(|each| &each.requests).copied())
        }
        ("GET", ["projects"]) => {
            let listed = projects.iter().filter(|project| {
                let nested = project.path[inside.len()..].contains('/');
                (!nested || call.flag("include_subgroups"))
                    && call.allows("archived", &project.settings.archived.to_string())
            });
            call.page(listed, |project| views::project(world, project.id))
        }
        ("GET", ["variables"]) if world.role_at(path, &user) < Role::Owner => Err(forbidden()),
        ("GET", ["variables"]) => call.page(
            projects.iter().flat_map(|each| &each.settings.group_variables),
            settings::variable,
        ),
        _ => Err(no_route()),
    }
}
