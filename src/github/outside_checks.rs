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
    id: i64,
    slug: Option<String>,
}

impl CheckRun {
    fn by(&self) -> Username {
        username(self.app.as_ref().and_then(|app| app.slug.as_deref()).unwrap_or("ghost"), true)
    }

    pub fn is_of_a_workflow(&self) -> bool {
        is_workflows(&self.by())
    }
}

/// All workflows post as this one account.
pub fn is_workflows(account: &Username) -> bool {
    account.as_str() == "github-actions[bot]"
}

#[derive(Deserialize)]
struct CommitStatus {
    id: u64,
    context: String,
    state: String,
    target_url: Option<String>,
    creator: Option<Actor>,
    created_at: Time,
}

/// A check run or a status.
#[derive(Debug)]
pub struct Posting {
    id: u64,
    pub by: Username,
    is_status: bool,
    /// A status does not name it.
    pub app: Option<i64>,
    pub at: Option<Time>,
    pub result: Trigger,
}

impl From<CheckRun> for Posting {
    fn from(run: CheckRun) -> Self {
        let (id, by, app, at) = (run.id, run.by(), run.app.map(|it| it.id), run.started_at);
        Self {
            id,
            by,
            is_status: false,
            app,
            at,
            result: result(run.name, run.html_url, run.state.status()),
        }
    }
}

impl From<CommitStatus> for Posting {
    fn from(
        CommitStatus { id, context, state, target_url, creator, created_at }: CommitStatus,
    ) -> Self {
        let status = match &*state {
            "success" => Status::Success,
            "pending" => Status::Pending,
            _ => Status::Failed,
        };
        let (by, result) = (Actor::user(creator).username, result(context, target_url, status));
        Self { id, by, is_status: true, app: None, at: Some(created_at), result }
    }
}

fn result(name: String, url: Option<String>, status: Status) -> Trigger {
    Trigger { name, web_url: url.unwrap_or_default(), status, allow_failure: false }
}

/// Each account's last word on each name; on GitHub's own page, anybody's status replaces anybody's.
/// A skip replaces only what had not ended. What has ended also stays unless `replaces`, given it
/// and the time of the last word, says yes.
pub fn last_results(
    mut all: Vec<Posting>,
    replaces: impl Fn(&Posting, Option<Time>) -> bool,
) -> Vec<Posting> {
    let (mut seen, mut newest) = (HashSet::new(), HashMap::new());
    all.sort_by_key(|it| std::cmp::Reverse(it.id));
    all.retain(|it| {
        let Trigger { name, status, .. } = &it.result;
        let name = if it.is_status { name.to_lowercase() } else { name.clone() };
        let key = (it.by.clone(), it.is_status, name);
        if !seen.insert(key.clone()) && status.is_under_way() {
            return false;
        }
        let Some(&later) = newest.get(&key) else {
            newest.extend((*status != Status::Skipped).then_some((key, it.at)));
            return true;
        };
        !replaces(it, later)
    });
    all
}

impl GitHub {
    /// Every attempt of each.
    pub(super) fn check_runs(&self, project: ProjectId, commit: &Oid) -> Result<Vec<CheckRun>> {
        let call = self.get(project, format_args!("commits/{commit}/check-runs"))?;
        call.query("filter", "all").items_in("check_runs").list()
    }

    /// At least the newest of each of these names. The gate's own runs pile up on a branch's tip.
    pub(super) fn newest_check_runs(
        &self,
        project: ProjectId,
        tip: &Oid,
        names: &[&String],
    ) -> Result<Vec<CheckRun>> {
        const PAGE: usize = 100;
        let call =
            self.get(project, format_args!("commits/{tip}/check-runs"))?.items_in("check_runs");
        let mut runs: Vec<CheckRun> = call.clone().first(PAGE)?;
        if runs.len() == PAGE {
            for name in names {
                runs.extend(call.clone().query("check_name", name).first(PAGE)?);
            }
        }
        Ok(runs)
    }

    pub(super) fn statuses(&self, project: ProjectId, commit: &Oid) -> Result<Vec<Posting>> {
        let all: Vec<CommitStatus> =
            self.get(project, format_args!("commits/{commit}/statuses"))?.list()?;
        Ok(all.into_iter().map(Posting::from).collect())
    }
}
