//! What a GitLab CI job's variables say. They are read here and nowhere else.

use std::path::PathBuf;

use crate::base::{Error, Result, env};
use crate::change::{CiHints, Remote};
use crate::forge::Shard;

/// Each is `None` outside a job, or in a job that does not have it.
#[derive(Debug, Default)]
pub struct CiVariables {
    pub api_url: Option<String>,
    /// Set when GitLab has a certificate authority of its own.
    pub ca_file: Option<PathBuf>,
    pub has_token: bool,
    pub job: Option<String>,
    /// The account that started the job.
    pub user: Option<String>,
    /// The project that the job runs in, which may be a fork.
    pub project: Option<String>,
    pub checkout: Option<PathBuf>,
    pub default_branch: Option<String>,
    pub ci_file: String,
    pub commit: Option<String>,
    pub branch: Option<String>,
    /// The merge request's number, project and target.
    pub request: Option<String>,
    pub request_project: Option<String>,
    pub target_branch: Option<String>,
    /// Its head, where `commit` is a temporary merge of that with the target.
    pub merged_head: Option<String>,
    pub hints: CiHints,
    node: Option<(String, String)>,
}

impl CiVariables {
    pub fn from_env() -> Self {
        Self::read(env::var)
    }

    pub fn read(lookup: impl Fn(&str) -> Option<String>) -> Self {
        let var = |name: &str| lookup(name).filter(|value| !value.is_empty());
        let request = |name: &str| var(&format!("CI_MERGE_REQUEST_{name}"));
        let mut ci = Self {
            api_url: var("CI_API_V4_URL"),
            ca_file: var("CI_SERVER_TLS_CA_FILE").map(PathBuf::from),
            has_token: var("CI_JOB_TOKEN").is_some(),
            job: var("CI_JOB_ID"),
            user: var("GITLAB_USER_LOGIN"),
            project: var("CI_PROJECT_ID"),
            checkout: var("CI_PROJECT_DIR").map(PathBuf::from),
            default_branch: var("CI_DEFAULT_BRANCH"),
            ci_file: ci_file(var("CI_CONFIG_PATH").as_deref()),
            commit: var("CI_COMMIT_SHA"),
            branch: var("CI_COMMIT_BRANCH"),
            request: request("IID"),
            request_project: request("PROJECT_ID"),
            target_branch: request("TARGET_BRANCH_NAME"),
            merged_head: request("SOURCE_BRANCH_SHA"),
            hints: CiHints::default(),
            node: var("CI_NODE_INDEX").zip(var("CI_NODE_TOTAL")),
        };
        let in_train = request("EVENT_TYPE").is_some_and(|event| event == "merge_train");
        let in_fork =
            ci.request_project.as_ref().zip(ci.project.as_ref()).is_some_and(|(a, b)| a != b);
        ci.hints = CiHints {
            target_branch: ci.target_branch.clone().or(ci.default_branch.clone()),
            // In a train it may be the request ahead, which has not merged yet.
            target_commit: request("TARGET_BRANCH_SHA").filter(|_| !in_train),
            head: ci.merged_head.clone().or(ci.commit.clone()),
            upstream: in_fork.then(|| {
                let url = format!("{}.git", request("PROJECT_URL").unwrap_or_default());
                let (token, ca_file) = (var("CI_JOB_TOKEN"), ci.ca_file.clone());
                (Remote { url, token, ca_file }, "gitlab-ci-token")
            }),
        };
        ci
    }

    /// This job's share of a `parallel:` job's work.
    pub fn shard(&self) -> Result<Shard> {
        let Some((index, total)) = &self.node else { return Ok(Shard::WHOLE) };
        let numbers = index.parse().ok().zip(total.parse().ok());
        numbers.and_then(|(index, total)| Shard::new(index, total)).ok_or_else(|| {
            Error::new(format_args!("CI_NODE_INDEX is `{index}` and CI_NODE_TOTAL is `{total}`"))
                .remedy("leave both to GitLab's `parallel:`")
        })
    }
}

/// By the project's "CI/CD configuration file" setting, where `file@project` and URLs name a file
/// somewhere else.
pub(super) fn ci_file(setting: Option<&str>) -> String {
    let local =
        setting.filter(|path| !path.is_empty() && !path.contains('@') && !path.contains("://"));
    local.unwrap_or(".gitlab-ci.yml").trim_start_matches('/').to_owned()
}
