//! What a GitLab CI job's variables say. They are read here and nowhere else.

use std::path::PathBuf;

use crate::change::{CiHints, Remote};
use crate::forge::CiVariables;

pub fn ci_variables(lookup: impl Fn(&str) -> Option<String>) -> CiVariables {
    let var = |name: &str| lookup(name).filter(|value| !value.is_empty());
    let request = |name: &str| var(&format!("CI_MERGE_REQUEST_{name}"));
    let mut ci = CiVariables {
        api_url: var("CI_API_V4_URL"),
        ca_file: var("CI_SERVER_TLS_CA_FILE").map(PathBuf::from),
        has_token: var("CI_JOB_TOKEN").is_some(),
        job: var("CI_JOB_ID"),
        user: var("GITLAB_USER_LOGIN"),
        rerun_by: var("GITLAB_USER_LOGIN"),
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
        node: var("CI_NODE_INDEX").zip(var("CI_NODE_TOTAL")),
        ..CiVariables::default()
    };
    let in_train = request("EVENT_TYPE").is_some_and(|event| event == "merge_train");
    let in_fork = ci.request_project.as_ref().zip(ci.project.as_ref()).is_some_and(|(a, b)| a != b);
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

/// By the project's "CI/CD configuration file" setting, where `file@project` and URLs name a file
/// somewhere else.
pub(super) fn ci_file(setting: Option<&str>) -> String {
    let local = setting.filter(|path| !path.is_empty() && !is_outside(path));
    local.unwrap_or(".gitlab-ci.yml").trim_start_matches('/').to_owned()
}

pub(super) fn is_outside(ci_file: &str) -> bool {
    ci_file.contains('@') || ci_file.contains("://")
}
