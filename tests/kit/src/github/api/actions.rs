//! Workflow runs, jobs and artifacts.

use chrono::TimeDelta;
use ring::digest::{SHA256, digest};
use serde_json::{Value, json};

use super::call::*;
use super::routes::Route;
use super::views::{self, time};
use crate::github::world::World;
use crate::github::world::checks::{has_ended, id_for, split, state_of};
use crate::github::{JobRecord, RunRecord};
use crate::net::message::{Request, Response};

pub const ROUTES: &[Route] = &[
    ("GET R/actions/runs", runs),
    ("GET R/actions/runs/{run_id}", |call| ok(run_view(call.world, run(call)?))),
    ("GET R/actions/runs/{run_id}/jobs", jobs),
    ("GET R/actions/jobs/{job_id}", |call| ok(job_view(call.world, job(call)?))),
    ("POST R/actions/jobs/{job_id}/rerun", rerun),
    ("GET R/actions/runs/{run_id}/artifacts", artifacts),
    ("GET R/actions/artifacts/{artifact_id}/{archive_format}", download),
];

/// A search for runs finds no more than this.
const MOST_RUNS: usize = 1000;

fn run<'a>(call: &'a Call) -> Result<&'a RunRecord, Response> {
    call.world
        .runs
        .get(call.id("run_id")?)
        .filter(|run| run.project == call.project)
        .ok_or_else(not_found)
}

fn job<'a>(call: &'a Call) -> Result<&'a JobRecord, Response> {
    let job = call.world.jobs.get(call.id("job_id")?);
    job.filter(|job| call.world.runs[job.run].project == call.project).ok_or_else(not_found)
}

fn runs(call: &mut Call) -> Answer {
    let filters = ["head_sha", "branch", "event", "actor", "status"].map(|name| call.text(name));
    let found = call.world.runs.rows.iter().rev().filter(|run| {
        let has_status = |wanted| {
            let state = call.world.run_state(run.id);
            wanted == state || wanted == split(state).0
        };
        let own = [&run.sha, &run.branch, &run.event, &run.actor];
        run.project == call.project
            && filters.iter().zip(own).all(|(wanted, own)| wanted.is_none_or(|it| it == own))
            && filters[4].is_none_or(has_status)
    });
    let mut found: Vec<_> = found.collect();
    let total = found.len();
    if filters.iter().any(Option::is_some) {
        found.truncate(MOST_RUNS);
    }
    call.counted("workflow_runs", total, found, |run| run_view(call.world, run))
}

fn run_view(world: &World, run: &RunRecord) -> Value {
    let (status, conclusion) = split(world.run_state(run.id));
    let fork = run.request.and_then(|id| world.pull(id).fork);
    // Only while it is open, never for a fork, and with the head that it has now.
    let request =
        run.request.filter(|&id| fork.is_none() && world.topics[id].state == "open").map(|id| {
            let (pull, repo) = (world.pull(id), json!({"id": run.project}));
            json!({
                "id": id, "number": world.topics[id].number,
                "head": {"ref": pull.branch, "sha": pull.head, "repo": repo},
                "base": {"ref": pull.base, "sha": pull.base_sha, "repo": repo},
            })
        });
    json!({
        "id": run.id, "name": run.workflow, "path": format!(".github/workflows/{}.yml", run.workflow),
        "workflow_id": id_for(&run.workflow), "check_suite_id": run.suite(), "event": run.event,
        "head_sha": run.sha, "head_branch": run.branch, "run_attempt": run.attempt,
        "run_number": run.id % 1_000_000, "display_title": run.workflow,
        "status": status, "conclusion": conclusion, "html_url": world.run_url(run.id),
        "actor": views::pusher(world, &run.actor),
        "triggering_actor": views::pusher(world, &run.triggering_actor),
        "created_at": time(run.created_at), "run_started_at": time(run.started_at),
        "updated_at": time(run.updated_at), "pull_requests": Vec::from_iter(request),
        "repository": views::repository(world, run.project),
        "head_repository": views::repository(world, fork.unwrap_or(run.project)),
    })
}

fn jobs(call: &mut Call) -> Answer {
    let run = run(call)?;
    let all = run.jobs.iter().map(|&id| &call.world.jobs[id]);
    let shown: Vec<_> = all
        .filter(|job| job.attempt == run.attempt || call.text("filter") == Some("all"))
        .collect();
    call.counted("jobs", shown.len(), shown, |job| job_view(call.world, job))
}

fn job_view(world: &World, record: &JobRecord) -> Value {
    let (run, job) = (&world.runs[record.run], &record.job);
    let (status, conclusion) = split(state_of(job));
    let has_runner = match state_of(job) {
        "cancelled" => job.seconds > 0.0,
        state => !matches!(state, "skipped" | "queued" | "waiting"),
    };
    let took = TimeDelta::seconds(if has_runner { job.seconds as i64 } else { 0 });
    let labels = if job.tags.is_empty() { json!(["ubuntu-latest"]) } else { json!(job.tags) };
    let is_own = job.tags.iter().any(|tag| tag == "self-hosted");
    let (runner, group) = if is_own {
        ("runner-1", "Default")
    } else {
        ("GitHub Actions 1000000001", "GitHub Actions")
    };
    let api = format!("{}/api/v3/repos/{}", world.url, world.projects[run.project].path);
    json!({
        "id": record.id, "run_id": run.id, "run_attempt": record.attempt, "name": job.name,
        "head_sha": run.sha, "head_branch": run.branch, "workflow_name": run.workflow,
        "status": status, "conclusion": conclusion, "html_url": world.job_url(record.id),
        "check_run_url": format!("{api}/check-runs/{}", record.id),
        "created_at": time(record.created_at), "started_at": time(record.started_at),
        "completed_at": conclusion.map(|_| time(record.started_at + took)),
        "labels": labels, "steps": [], "runner_id": has_runner.then_some(1),
        "runner_name": has_runner.then_some(runner), "runner_group_name": has_runner.then_some(group),
    })
}

fn rerun(call: &mut Call) -> Answer {
    let record = job(call)?.clone();
    if !has_ended(call.world.run_state(record.run)) {
        return Err(error(403, "The workflow run containing this job is already running"));
    } else if record.attempt != call.world.runs[record.run].attempt {
        return Err(error(403, "Only jobs from the current attempt can be re-run"));
    }
    call.world.rerun(record.run, &call.user, &[record.job.status("queued")]);
    created(json!({}))
}

fn artifacts(call: &mut Call) -> Answer {
    let run = run(call)?;
    let mut all = call.world.artifacts(run.id);
    all.retain(|artifact| call.allows("name", &artifact.of.name));
    all.reverse();
    let api = format!("{}/api/v3/repos/{}", call.world.url, call.repository().path);
    let fork = run.request.and_then(|id| call.world.pull(id).fork);
    call.counted("artifacts", all.len(), all, |artifact| {
        let bytes = artifact.bytes();
        json!({
            "id": artifact.id, "name": artifact.of.name, "size_in_bytes": bytes.len(),
            "digest": format!("sha256:{}", hex::encode(digest(&SHA256, &bytes))),
            "archive_download_url": format!("{api}/actions/artifacts/{}/zip", artifact.id),
            "expired": artifact.of.expired, "expires_at": time(artifact.at + TimeDelta::days(90)),
            "created_at": time(artifact.at), "updated_at": time(artifact.at),
            "workflow_run": {
                "id": run.id, "repository_id": run.project, "head_sha": run.sha,
                "head_repository_id": fork.unwrap_or(run.project), "head_branch": run.branch,
            },
        })
    })
}

fn download(call: &mut Call) -> Answer {
    let found = call.world.find_artifact(call.id("artifact_id")?);
    let found =
        found.filter(|(_, run)| run.project == call.project && call.arg("archive_format") == "zip");
    let (artifact, _) = found.ok_or_else(not_found)?;
    if artifact.of.expired {
        return Err(error(410, "Artifact has expired"));
    }
    Ok(Response::redirect(
        302,
        &format!("{}/artifacts/{}?sig=signed", call.world.storage_url, artifact.id),
    ))
}

/// The address is its own credential, and the storage refuses any other.
pub fn from_storage(world: &World, request: &Request) -> Response {
    if request.header("authorization").is_some() || request.query != "sig=signed" {
        return Response::new(
            403,
            "application/xml",
            "<Error><Code>AuthenticationFailed</Code></Error>",
        );
    }
    let id = request.path.strip_prefix("/artifacts/").and_then(|id| id.parse().ok());
    match id.and_then(|id| world.find_artifact(id)) {
        Some((it, _)) if it.unzipped => Response::new(200, "application/octet-stream", it.bytes()),
        Some((it, _)) => Response::new(200, "application/zip", it.bytes()),
        None => Response::new(404, "application/xml", "<Error><Code>BlobNotFound</Code></Error>"),
    }
}
