//! The check runs and statuses of a commit, which any app or writer may post.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;

use super::GitHub;
use super::accounts::{Actor, username};
use super::runs::{Numbered, State};
use crate::base::{Oid, Username};
use crate::forge::{ProjectId, Status, Time, Trigger};
use crate::http::Result;

#[derive(Debug, Deserialize)]
pub struct CheckRun {
    pub id: u64,
    pub name: String,
    #[serde(flatten)]
    pub state: State,
    pub html_url: Option<String>,
    pub started_at: Option<Time>,
    pub check_suite: Option<Numbered>,
    app: Option<App>,
    /// Of a job that has an `environment`.
    pub deployment: Option<Numbered>,
}

#[derive(Debug, Deserialize)]
struct App {
    slug: Option<String>,
}

impl CheckRun {
    fn by(&self) -> Username {
        username(self.app.as_ref().and_then(|app| app.slug.as_deref()).unwrap_or("ghost"), true)
    }

    pub fn is_of_a_workflow(&self) -> bool {
        self.by().as_str() == "github-actions[bot]"
    }
}

#[derive(Deserialize)]
struct Posted {
    id: u64,
    context: String,
    state: String,
    target_url: Option<String>,
    creator: Option<Actor>,
    created_at: Time,
}

fn result(name: String, url: Option<String>, status: Status) -> Trigger {
    Trigger { name, web_url: url.unwrap_or_default(), status, allow_failure: false }
}

/// The last of each name from each app, though a skip replaces only what had not ended. All
/// workflows post as one app, so there a result replaces another only across one of `repeats`: the
/// times at which a job started again.
pub fn last_results(mut runs: Vec<CheckRun>, repeats: &[Time]) -> Vec<(Username, Trigger)> {
    let (mut seen, mut newest) = (HashSet::new(), HashMap::new());
    runs.sort_by_key(|run| std::cmp::Reverse(run.id));
    runs.retain(|run| {
        let (key, status) = ((run.by(), run.name.clone()), run.state.status());
        if !seen.insert(key.clone()) && status.is_under_way() {
            return false;
        }
        let Some(&later) = newest.get(&key) else {
            newest.extend((status != Status::Skipped).then_some((key, run.started_at)));
            return true;
        };
        let is_between = |at: &Time| run.started_at < Some(*at) && Some(*at) <= later;
        run.is_of_a_workflow() && !repeats.iter().any(is_between)
    });
    runs.into_iter().map(|it| (it.by(), result(it.name, it.html_url, it.state.status()))).collect()
}

impl GitHub {
    /// Every attempt of each.
    pub(super) fn check_runs(&self, project: ProjectId, commit: &Oid) -> Result<Vec<CheckRun>> {
        let call = self.get(project, format_args!("commits/{commit}/check-runs"))?;
        call.query("filter", "all").items_in("check_runs").list()
    }

    /// One page, since the gate's own runs pile up on a branch's tip.
    pub(super) fn newest_check_runs(&self, project: ProjectId, tip: &Oid) -> Result<Vec<CheckRun>> {
        self.get(project, format_args!("commits/{tip}/check-runs"))?
            .items_in("check_runs")
            .first(100)
    }

    /// Each account's last word on each context. On GitHub's own page, anybody's replaces anybody's.
    pub(super) fn statuses(
        &self,
        project: ProjectId,
        commit: &Oid,
        until: Option<Time>,
    ) -> Result<Vec<(Username, Trigger)>> {
        let mut all: Vec<Posted> =
            self.get(project, format_args!("commits/{commit}/statuses"))?.list()?;
        all.retain(|it| until.is_none_or(|until| it.created_at <= until));
        all.sort_by_key(|it| std::cmp::Reverse(it.id));
        let mut seen = HashSet::new();
        let last = |Posted { context, state, target_url, creator, .. }| {
            let status = match &*state {
                "success" => Status::Success,
                "pending" => Status::Pending,
                _ => Status::Failed,
            };
            let by = Actor::user(creator);
            seen.insert((by.id, context.to_lowercase()))
                .then(|| (by.username, result(context, target_url, status)))
        };
        Ok(all.into_iter().filter_map(last).collect())
    }
}
