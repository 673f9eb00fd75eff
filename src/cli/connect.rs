//! The flags and variables of every command that talks to a host, and the choice of that host.

use std::time::Duration;

use crate::base::{Error, Result, env};
use crate::forge::{CiVariables, Forge, Host, ProjectRef};
use crate::github::{self, GitHub};
use crate::gitlab::{self, GitLab, TokenKind};
use crate::http::Secret;

const TOKEN: &str = "CHARTER_TOKEN";
const TIMEOUT_SECONDS: u64 = 60;

#[derive(Debug, clap::Args)]
pub struct Connect {
    /// The project's or repository's id or path, such as acme/shop [default: the CI job's project]
    #[arg(long, value_name = "P")]
    pub project: Option<ProjectRef>,

    /// gitlab or github [default: by the API's address, else by the CI job, else gitlab]
    #[arg(long, value_name = "HOST")]
    pub host: Option<Host>,

    /// The host's API, such as https://gitlab.example.com/api/v4 [default: $CI_API_V4_URL or $GITHUB_API_URL]
    // Not parsed by clap, whose error would repeat a password in it.
    #[arg(long, value_name = "URL")]
    api_url: Option<String>,

    /// Seconds to wait for one answer from the host
    #[arg(long, value_name = "SECS", default_value_t = TIMEOUT_SECONDS, value_parser = clap::value_parser!(u64).range(1..=3600))]
    api_timeout: u64,
}

/// No flag given: all comes from the job's variables.
impl Default for Connect {
    fn default() -> Self {
        Self { project: None, host: None, api_url: None, api_timeout: TIMEOUT_SECONDS }
    }
}

/// For a command that has no flag to name a host.
pub fn ci_variables() -> CiVariables {
    Connect::default().ci()
}

impl Connect {
    /// `None` if no flag or variable says.
    pub fn named_host(&self) -> Option<Host> {
        let by_address =
            |url| if github::ApiUrl::is_typical(url) { Host::GitHub } else { Host::GitLab };
        let by_job = || match gitlab::ci_variables(env::var) {
            ci if ci.api_url.is_some() || ci.job.is_some() => Some(Host::GitLab),
            _ => github::is_named_by_variables().then_some(Host::GitHub),
        };
        self.host.or(self.api_flag().map(by_address)).or_else(by_job)
    }

    pub fn host(&self) -> Host {
        self.named_host().unwrap_or(Host::GitLab)
    }

    pub fn ci(&self) -> CiVariables {
        match self.host() {
            Host::GitLab => gitlab::ci_variables(env::var),
            Host::GitHub => github::ci_variables(env::var),
        }
    }

    /// With `CHARTER_TOKEN`. In CI, it first makes sure that the job is fit to hold that.
    pub fn forge(&self) -> Result<Box<dyn Forge>> {
        let ci = self.ci();
        if self.host() == Host::GitHub {
            let github = self.github()?;
            github::refuse_open_workflow(&github, &ci)?;
            return Ok(Box::new(github));
        }
        let gitlab = self.gitlab()?;
        if let Some(own) = ci.project {
            gitlab::refuse_open_trigger(&gitlab, &own.parse()?)?;
        }
        Ok(Box::new(gitlab))
    }

    pub fn unchecked_forge(&self) -> Result<Box<dyn Forge>> {
        Ok(match self.host() {
            Host::GitLab => Box::new(self.gitlab()?),
            Host::GitHub => Box::new(self.github()?),
        })
    }

    /// For commands that the job's own token is enough for. `CHARTER_TOKEN` comes first if it is set.
    pub fn forge_as_job(&self) -> Result<Box<dyn Forge>> {
        let neither = |own: &str, how: &str| {
            Error::new(format_args!("neither {own} nor {TOKEN} is set"))
                .remedy(format!("{how}, or set {TOKEN} to an access token"))
        };
        if self.host() == Host::GitHub {
            let token =
                [TOKEN, "GITHUB_TOKEN"].into_iter().find_map(|it| Secret::from_env(it).transpose());
            let missing = || {
                neither("GITHUB_TOKEN", "give the step `env: {GITHUB_TOKEN: ${{ github.token }}}`")
            };
            return Ok(Box::new(self.github_with(token.ok_or_else(missing)??)?));
        }
        let mut tokens =
            [TokenKind::Access, TokenKind::Job].into_iter().map(gitlab::Token::from_env);
        let missing = || neither("CI_JOB_TOKEN", "run this in a GitLab CI job");
        Ok(Box::new(self.gitlab_with(tokens.find_map(Result::transpose).ok_or_else(missing)??)?))
    }

    /// With `CHARTER_TOKEN`, and `CHARTER_DUO_TOKEN` for Duo if that is set.
    pub fn gitlab(&self) -> Result<GitLab> {
        self.gitlab_with(gitlab::Token::from_env(TokenKind::Access)?.ok_or_else(|| {
            no_token().remedy(
                "set it to an access token with the `api` scope; \
                 a protected variable reaches only pipelines of protected branches",
            )
        })?)
    }

    pub fn github(&self) -> Result<GitHub> {
        let missing = || no_token().remedy("set it to the token of the gate's App or bot account");
        self.github_with(Secret::from_env(TOKEN)?.ok_or_else(missing)?)
    }

    /// `--project`, else the job's project. In a fork's pipeline that is the request's.
    pub fn project_or_own(&self) -> Result<ProjectRef> {
        if let Some(project) = &self.project {
            return Ok(project.clone());
        }
        let ci = self.ci();
        ci.request_project.or(ci.project).and_then(|id| id.parse().ok()).ok_or_else(|| {
            Error::new("no project is named")
                .remedy("give --project, or set CI_PROJECT_ID or GITHUB_REPOSITORY")
        })
    }

    fn api_flag(&self) -> Option<&str> {
        self.api_url.as_deref().filter(|url| !url.trim().is_empty())
    }

    fn gitlab_with(&self, token: gitlab::Token) -> Result<GitLab> {
        let ci = self.ci();
        let api_url = self.api_flag().or(ci.api_url.as_deref()).ok_or_else(|| {
            Error::new("GitLab's address is not known").remedy(
                "give --api-url https://gitlab.example.com/api/v4, or set CI_API_V4_URL; \
                 for GitHub, give --host github",
            )
        })?;
        let (api_url, timeout) = (api_url.parse()?, Duration::from_secs(self.api_timeout));
        let duo_token = gitlab::Token::from_env(TokenKind::Duo)?;
        GitLab::new(gitlab::Settings { api_url, token, duo_token, ca_file: ci.ca_file, timeout })
    }

    fn github_with(&self, secret: Secret) -> Result<GitHub> {
        let ci = self.ci();
        let api_url = self.api_flag().or(ci.api_url.as_deref()).unwrap_or(github::PUBLIC_API);
        let (api_url, timeout) = (api_url.parse()?, Duration::from_secs(self.api_timeout));
        GitHub::new(github::Settings { api_url, token: github::Token::new(secret)?, timeout })
    }
}

fn no_token() -> Error {
    Error::new(format_args!("{TOKEN} is not set"))
}
