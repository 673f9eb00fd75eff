//! Pipelines, jobs and their artifacts.

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::json;

use super::call::*;
use super::views;
use crate::fixtures::ci::{Ci, Job};
use crate::net::message::{Request, Response};
use crate::world::World;
use crate::world::settings::Role;

pub fn route(call: &mut Call, route: &[&str]) -> Answer {
    let world = &*call.world;
    let own = |id: &u64| world.pipelines.get(*id).is_some_and(|each| each.project == call.project);
    match (call.method(), route) {
        ("GET", ["pipelines"]) => pipelines(call),
        ("GET", ["pipelines", "latest"]) => {
            let project = &world.projects[call.project];
            let branch = call.text("ref").unwrap_or(project.settings.default_branch.clone());
            let latest = world.pipelines.rows.iter().rfind(|each| {
                own(&each.id)
                    && each.git_ref == branch
                    && each.source != "parent_pipeline"
                    && project.git.branch(&branch) == Some(&each.sha)
            });
            ok(views::pipeline(world, latest.ok_or_else(forbidden)?.id))
        }
        ("GET", ["pipelines", id, route @ ..]) => {
            pipeline(call, id.parse().ok().filter(own).ok_or_else(missing)?, route)
        }
        ("POST", ["pipelines", id, "cancel"]) => {
            let id = id.parse().ok().filter(own).ok_or_else(missing)?;
            call.user_with(Role::Developer)?;
            for job in call.world.pipelines[id].jobs.clone() {
                let job = &mut call.world.jobs[job].job;
                if !job.has_ended() {
                    job.status = "canceled".to_owned();
                }
            }
            ok(views::pipeline(call.world, id))
        }
        (method, ["jobs", id, route @ ..]) => {
            let job = id.parse().ok().and_then(|id| world.jobs.get(id));
            let id = job.filter(|job| own(&job.pipeline)).ok_or_else(missing)?.id;
            match (method, route) {
                ("GET", []) => ok(views::job(world, id)),
                ("GET", ["artifacts", path @ ..]) => download(world, id, &path.join("/")),
                ("POST", ["retry"]) => retry(call, id),
                _ => Err(no_route()),
            }
        }
        _ => Err(no_route()),
    }
}

fn pipelines(call: &Call) -> Answer {
    let world = &*call.world;
    let pipelines = world.pipelines.rows.iter().filter(|pipeline| {
        pipeline.project == call.project
            && call.allows("ref", &pipeline.git_ref)
            && call.allows("sha", &pipeline.sha)
            && call.allows("source", &pipeline.source)
            && call.allows("username", &pipeline.user)
            && (pipeline.source != "parent_pipeline" || call.text("source").is_some())
            && call.within("updated", pipeline.updated_at)
            && call.allows("status", world.pipeline_status(pipeline.id))
            && (call.text("scope").as_deref() != Some("finished")
                || matches!(world.pipeline_status(pipeline.id), "success" | "failed" | "canceled"))
    });
    call.page(call.sorted(pipelines.collect(), "desc"), |each| views::pipeline_row(world, each.id))
}

fn pipeline(call: &Call, id: u64, route: &[&str]) -> Answer {
    let world = &*call.world;
    let pipeline = &world.pipelines[id];
    match route {
        [] => ok(views::pipeline(world, id)),
        ["jobs"] => {
            let jobs = pipeline.jobs.iter().rev().map(|&id| &world.jobs[id]);
            let jobs = jobs.filter(|job| !job.retried || call.flag("include_retried"));
            call.page(jobs, |job| views::job(world, job.id))
        }
        ["bridges"] if world.server.hide_bridges => call.page([], |bridge| bridge),
        ["bridges" | "trigger_jobs"] => call.page(&pipeline.bridges, |(name, child)| {
            let bridge = child + 800_000;
            json!({
                "id": bridge, "name": name, "stage": "test", "status": "success",
                "allow_failure": pipeline.optional_bridges.contains(name),
                "web_url": format!("{}/-/jobs/{bridge}", world.web_url(pipeline.project)),
                "pipeline": views::listed_pipeline(world, id), "user": views::user(world, &pipeline.user),
                "downstream_pipeline": views::listed_pipeline(world, *child),
            })
        }),
        _ => Err(no_route()),
    }
}

fn retry(call: &mut Call, id: u64) -> Answer {
    let user = call.user_with(Role::Developer)?;
    let old = call.world.jobs[id].clone();
    if old.retried || !old.job.has_ended() {
        return Err(Response::error(403, "403 Forbidden - Job is not retryable"));
    }
    let id = call.world.add_job(old.pipeline, old.job.status("pending"), &user);
    created(views::job(call.world, id))
}

pub fn trigger(call: &mut Call) -> Answer {
    let project = &call.world.projects[call.project];
    let (token, git_ref) = (call.required("token")?, call.required("ref")?);
    let trigger = project.settings.triggers.iter().find(|it| it.token == token);
    let owner = trigger.ok_or_else(missing)?.owner.clone();
    let refuse = |problem: &str| Err(Response::error(400, json!({"base": [problem]})));
    if project.git.resolve(&git_ref).is_none() {
        return refuse("Reference not found");
    }
    let sets_variables = call.params.keys().any(|name| name.starts_with("variables"));
    if sets_variables && project.settings.pipeline_variables_role == "no_one_allowed" {
        return refuse("Insufficient permissions to set pipeline variables");
    }
    let ci = Ci::of([Job::new("triggered").status("pending")]).source("trigger");
    let id = call.world.run_on_ref(call.project, &git_ref, &owner, &ci);
    call.world.pipelines[id].trigger = call.params.clone();
    created(views::pipeline(call.world, id))
}

fn download(world: &World, job: u64, path: &str) -> Answer {
    let file = artifact(&world.jobs[job].job, path)?;
    if !world.server.cdn {
        return Ok(file);
    }
    let path = utf8_percent_encode(path, NON_ALPHANUMERIC);
    Ok(Response::redirect(302, &format!("{}/{job}/{path}?signature=signed", world.cdn_url)))
}

/// The second host, which serves `/<job>/<path>` to anyone who has the address.
pub fn from_cdn(world: &World, request: &Request) -> Response {
    let file = request.path[1..].split_once('/').and_then(|(job, path)| {
        let job = &world.jobs.get(job.parse().ok()?)?.job;
        artifact(job, &percent_decode_str(path).decode_utf8_lossy()).ok()
    });
    file.unwrap_or_else(missing)
}

/// One file of the archive or, with no path, all of it.
fn artifact(job: &Job, path: &str) -> Answer {
    if !job.has_ended() || job.expired || job.archive.is_empty() {
        return Err(missing());
    }
    if job.locked {
        return Err(forbidden());
    }
    if !path.is_empty() {
        let (_, bytes) = job.archive.iter().find(|(name, _)| name == path).ok_or_else(missing)?;
        return Ok(Response::new(200, "application/octet-stream", bytes.clone()));
    }
    Ok(Response::new(200, "application/zip", job.zip()))
}
