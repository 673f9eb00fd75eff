//! The Flows API. It has no idempotency key: each call starts a session.

use serde_json::{Value, json};

use super::call::*;
use crate::fixtures::duo::{Link, Session};
use crate::net::message::Response;
use crate::world::World;
use crate::world::settings::Role;

const GOAL_LIMIT: usize = 16_384;

pub fn route(call: &mut Call, route: &[&str]) -> Answer {
    let user = call.user()?;
    match (call.method(), route) {
        ("POST", []) => start(call, &user),
        ("GET", [id]) => {
            let session = id.parse().ok().and_then(|id| call.world.sessions.get(id));
            ok(view(call.world, session.filter(|each| each.user == user).ok_or_else(missing)?.id))
        }
        ("PATCH", [id]) => {
            let session = id.parse().ok().and_then(|id| call.world.sessions.get(id));
            let id = session.filter(|each| each.user == user).ok_or_else(missing)?.id;
            let is_stop = call.required("status_event")? == "stop";
            let status = &mut call.world.sessions[id].session.status;
            if !is_stop || matches!(status.as_str(), "finished" | "failed") {
                return Err(Response::error(400, "400 Bad request - Can not stop workflow"));
            }
            *status = "stopped".to_owned();
            ok(json!({"workflow": view(call.world, id)}))
        }
        _ => Err(no_route()),
    }
}

fn start(call: &mut Call, user: &str) -> Answer {
    let world = &*call.world;
    let project = world.find_project(&call.required("project_id")?);
    let project = project.ok_or_else(|| not_found("Project"))?;
    let consumer = call.number("ai_catalog_item_consumer_id").ok_or_else(forbidden)?;
    let Some((_, flow, _)) = project.flows.iter().find(|(id, ..)| *id == consumer).cloned() else {
        let mut all = world.projects.rows.iter().flat_map(|project| &project.flows);
        return Err(if all.any(|(id, ..)| *id == consumer) { forbidden() } else { missing() });
    };
    let goal = call.text("goal").unwrap_or_default();
    if goal.chars().count() > GOAL_LIMIT {
        return Err(bad_parameter("goal must be less than 16384 characters"));
    }
    if !has_duo(world, project.id, user) || !call.flag("start_workflow") {
        return Err(Response::error(400, "400 Bad request - The flow could not be started"));
    }
    let linked = |name, ids| call.text(name).map(|iid| by_iid(ids, &iid)).transpose();
    let request = linked("merge_request_id", &project.requests)?;
    let issue = linked("issue_id", &project.issues)?;

    let session = Session::of([]).status("running").flow(&flow).link(Link::Source);
    let record = call.world.add_session(project.id, user, session);
    (record.request, record.issue) = (request, issue);
    (record.goal, record.params) = (goal, Some(call.params.clone()));
    let id = record.id;
    call.world.announce_session(id, "started");
    created(view(call.world, id))
}

pub fn has_duo(world: &World, project: u64, user: &str) -> bool {
    world.user(user).duo_access && world.role(project, user) >= Role::Developer
}

fn view(world: &World, id: u64) -> Value {
    let record = &world.sessions[id];
    json!({
        "id": id, "status": record.session.status, "project_id": record.project,
        "workflow_definition": "ai_catalog_agent", "agent_privileges": [1, 2, 3, 4, 5, 6, 7],
        "workload": {"id": id.to_string(), "message": null}, "web_url": world.session_url(id),
    })
}
