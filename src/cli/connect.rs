//! The flags and variables of every command that talks to GitLab.

use std::time::Duration;

use crate::base::{Error, Result};
use crate::forge::ProjectRef;
use crate::gitlab::{CiVariables, GitLab, Settings, Token, TokenKind};

#[derive(Debug, clap::Args)]
pub struct Connect {
    /// The project's numeric id or path [default: the CI job's project]
    #[arg(long, value_name = "P")]
    pub project: Option<ProjectRef>,

    /// GitLab's API, such as https://gitlab.example.com/api/v4 [default: $CI_API_V4_URL]
    // Not parsed by clap, whose error would repeat a password in it.
    #[arg(long, value_name = "URL")]
    api_url: Option<String>,

    /// Seconds to wait for one answer from GitLab
    #[arg(long, value_name = "SECS", default_value_t = TIMEOUT_SECONDS, value_parser = clap::value_parser!(u64).range(1..=3600))]
    api_timeout: u64,
}

const TIMEOUT_SECONDS: u64 = 60;

/// No flag given: all comes from the job's variables.
impl Default for Connect {
    fn default() -> Self {
        Self { project: None, api_url: None, api_timeout: TIMEOUT_SECONDS }
    }
}

impl Connect {
    /// With `CHARTER_TOKEN`, and `CHARTER_DUO_TOKEN` for Duo if that is set.
    pub fn gitlab(&self) -> Result<GitLab> {
        self.with(Token::from_env(TokenKind::Access)?.ok_or_else(|| {
            Error::new("CHARTER_TOKEN is not set").remedy(
                "set it to an access token with the `api` scope; \
                 a protected variable reaches only pipelines of protected branches",
            )
        })?)
    }

    /// For commands that `CI_JOB_TOKEN` is enough for. `CHARTER_TOKEN` comes first if it is set.
    pub fn gitlab_as_job(&self) -> Result<GitLab> {
        let mut tokens = [TokenKind::Access, TokenKind::Job].into_iter().map(Token::from_env);
        self.with(tokens.find_map(Result::transpose).ok_or_else(|| {
            Error::new("neither CI_JOB_TOKEN nor CHARTER_TOKEN is set")
                .remedy("run this in a GitLab CI job, or set CHARTER_TOKEN to an access token")
        })??)
    }

    /// `--project`, else the job's project. In a fork's pipeline that is the merge request's.
    pub fn project_or_own(&self) -> Result<ProjectRef> {
        if let Some(project) = &self.project {
            return Ok(project.clone());
        }
        let ci = CiVariables::from_env();
        ci.request_project.or(ci.project).and_then(|id| id.parse().ok()).ok_or_else(|| {
            Error::new("no project is named").remedy("give --project, or set CI_PROJECT_ID")
        })
    }

    fn with(&self, token: Token) -> Result<GitLab> {
        let flag = self.api_url.clone().filter(|url| !url.trim().is_empty());
        let ci = CiVariables::from_env();
        let api_url = flag.or(ci.api_url).ok_or_else(|| {
            Error::new("GitLab's address is not known")
                .remedy("give --api-url https://gitlab.example.com/api/v4, or set CI_API_V4_URL")
        })?;
        let (api_url, timeout) = (api_url.parse()?, Duration::from_secs(self.api_timeout));
        let duo_token = Token::from_env(TokenKind::Duo)?;
        GitLab::new(Settings { api_url, token, duo_token, ca_file: ci.ca_file, timeout })
    }
}
