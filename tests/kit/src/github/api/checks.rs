//! Check runs and commit statuses.

use serde_json::json;

use super::call::*;
use super::routes::Route;
use super::views::{self, time};
use crate::github::world::checks::{app_id, split};

pub const ROUTES: &[Route] =
    &[("GET R/commits/{ref}/check-runs", check_runs), ("GET R/commits/{ref}/statuses", statuses)];

fn check_runs(call: &mut Call) -> Answer {
    let (world, sha) = (&*call.world, call.commit(call.arg("ref"))?);
    let mut all = world.check_runs(call.project, &sha, call.allows("filter", "latest"));
    all.retain(|it| {
        call.allows("check_name", &it.name) && call.allows("status", split(&it.state).0)
    });
    all.reverse();
    call.counted("check_runs", all.len(), all, |check| {
        let (status, conclusion) = split(&check.state);
        let url = match world.jobs.get(check.id) {
            Some(job) => world.job_url(job.id),
            None => format!("{}/runs/{}", world.web_url(call.project), check.id),
        };
        let view = json!({
            "id": check.id, "name": check.name, "head_sha": sha, "html_url": url, "details_url": url,
            "status": status, "conclusion": conclusion, "check_suite": {"id": check.suite},
            "started_at": time(check.at), "completed_at": conclusion.map(|_| time(check.at)),
            "app": {"id": app_id(&check.by), "slug": check.by, "name": check.by},
        });
        match call.repository().deployments.iter().rfind(|it| it.job == Some(check.id)) {
            Some(it) => views::with(view, json!({"deployment": {"id": it.id, "environment": it.environment}})),
            None => view,
        }
    })
}

/// Every one that was posted, newest first.
fn statuses(call: &mut Call) -> Answer {
    let all = &call.world.reports(call.project, &call.commit(call.arg("ref"))?).statuses;
    call.page(all.iter().rev().filter(|_| !call.world.server.hide_statuses).collect(), |status| {
        json!({
            "id": status.id, "context": status.name, "state": status.state, "target_url": null,
            "description": null, "creator": views::user(call.world, &status.by),
            "created_at": time(status.at), "updated_at": time(status.at),
        })
    })
}
