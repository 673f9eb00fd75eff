//! What a workflow's variables and its event say. They are read here and nowhere else.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::accounts::username;
use crate::base::{Context, Result, env, limits, text};
use crate::change::CiHints;
use crate::forge::CiVariables;

pub const WORKFLOWS: &str = ".github/workflows";

#[derive(Default, Deserialize)]
struct Event {
    repository: Option<Repository>,
    pull_request: Option<PullRequest>,
    merge_group: Option<MergeGroup>,
}

#[derive(Deserialize)]
struct Repository {
    default_branch: Option<String>,
}

#[derive(Deserialize)]
struct PullRequest {
    number: u64,
    base: Side,
    head: Side,
}

#[derive(Deserialize)]
struct Side {
    #[serde(rename = "ref")]
    branch: String,
    sha: String,
}

#[derive(Deserialize)]
struct MergeGroup {
    base_ref: String,
}

/// There the runner takes some lines of output for commands.
pub fn is_in_workflow() -> bool {
    env::var("GITHUB_ACTIONS").is_some()
}

pub fn is_named_by_variables() -> bool {
    is_in_workflow() || env::var("GITHUB_API_URL").is_some()
}

/// The API's client reads this variable by itself, and git does not.
pub(super) fn ca_file() -> Option<PathBuf> {
    env::var("SSL_CERT_FILE").map(PathBuf::from)
}

pub fn ci_variables(lookup: impl Fn(&str) -> Option<String>) -> CiVariables {
    let var = |name: &str| lookup(&format!("GITHUB_{name}"));
    let account = |name: &str| var(name).map(|login| username(&login, false).to_string());
    let branch = |full: &str| full.strip_prefix("refs/heads/").map(str::to_owned);
    let (event, problem) = match var("EVENT_PATH").map(|file| read_event(file.as_ref())).transpose()
    {
        Ok(event) => (event.unwrap_or_default(), None),
        Err(error) => (Event::default(), Some(error)),
    };
    let Event { repository, pull_request: request, merge_group } = event;
    let default_branch = repository.and_then(|it| it.default_branch);
    let target_branch = (request.as_ref().map(|it| it.base.branch.clone()))
        .or(merge_group.and_then(|it| branch(&it.base_ref)));
    // For a request, `GITHUB_SHA` is a temporary merge or the default branch, and never its head.
    let head = request.as_ref().map(|it| it.head.sha.clone());
    let is_of_merge = var("REF").is_some_and(|name| name.starts_with("refs/pull/"));
    CiVariables {
        api_url: var("API_URL"),
        has_token: var("TOKEN").is_some(),
        job: var("RUN_ID"),
        user: account("ACTOR"),
        rerun_by: account("TRIGGERING_ACTOR"),
        project: var("REPOSITORY"),
        ci_file: WORKFLOWS.into(),
        commit: head.clone().filter(|_| !is_of_merge).or(var("SHA")),
        branch: var("REF").as_deref().and_then(branch),
        request: request.map(|it| it.number.to_string()),
        merged_head: head.clone().filter(|_| is_of_merge),
        hints: CiHints {
            target_branch: target_branch.clone().or(default_branch.clone()),
            head: head.or(var("SHA")),
            ..CiHints::default()
        },
        target_branch,
        default_branch,
        summary_file: var("STEP_SUMMARY").map(PathBuf::from),
        problem,
        ..CiVariables::default()
    }
}

fn read_event(file: &Path) -> Result<Event> {
    let bytes = text::read_file(file, limits::API_ANSWER)?;
    let event = serde_json::from_str(&text::decode(&bytes)).context("it is not a workflow's event");
    event.map_err(|it| {
        it.in_file(file.display()).remedy("leave GITHUB_EVENT_PATH as the runner sets it")
    })
}
