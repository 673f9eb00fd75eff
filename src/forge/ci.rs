//! What a CI job's variables say, whichever host runs it.

use std::path::PathBuf;

use super::Shard;
use crate::base::{Error, Result};
use crate::change::CiHints;

/// Each is `None` outside a job, or in a job that does not have it.
#[derive(Debug, Default)]
pub struct CiVariables {
    pub api_url: Option<String>,
    /// Set when the host has a certificate authority of its own.
    pub ca_file: Option<PathBuf>,
    pub has_token: bool,
    pub job: Option<String>,
    /// The account that started the job.
    pub user: Option<String>,
    /// The one that started this attempt of it.
    pub rerun_by: Option<String>,
    /// The project that the job runs in, which may be a fork.
    pub project: Option<String>,
    pub checkout: Option<PathBuf>,
    pub default_branch: Option<String>,
    pub ci_file: String,
    pub commit: Option<String>,
    pub branch: Option<String>,
    /// The request's number, project and target.
    pub request: Option<String>,
    pub request_project: Option<String>,
    pub target_branch: Option<String>,
    /// Its head, where `commit` is a temporary merge of that with the target.
    pub merged_head: Option<String>,
    pub hints: CiHints,
    /// Markdown that is added to this file is shown on the job's page.
    pub summary_file: Option<PathBuf>,
    /// Why the variables do not say which change the job is about.
    pub problem: Option<Error>,
    /// This job's number among parallel ones, and how many there are.
    pub node: Option<(String, String)>,
}

impl CiVariables {
    /// This job's share of a `parallel:` job's work.
    pub fn shard(&self) -> Result<Shard> {
        let Some((index, total)) = &self.node else { return Ok(Shard::WHOLE) };
        let numbers = index.parse().ok().zip(total.parse().ok());
        numbers.and_then(|(index, total)| Shard::new(index, total)).ok_or_else(|| {
            Error::new(format_args!("CI_NODE_INDEX is `{index}` and CI_NODE_TOTAL is `{total}`"))
                .remedy("leave both to the job's `parallel:`")
        })
    }
}
