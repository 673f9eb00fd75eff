//! The connection to one GitLab instance.

use std::fmt;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::http::Transport;
use super::{Account, ApiUrl, Project, Token};
use crate::base::Result;

#[derive(Debug, Clone)]
pub struct Settings {
    pub api_url: ApiUrl,
    pub token: Token,
    /// Used for Duo in place of `token`.
    pub duo_token: Option<Token>,
    /// Certificate authorities to trust beside the system's, as PEM.
    pub ca_file: Option<PathBuf>,
    /// For one request and its whole answer. A download gets ten times as long.
    pub timeout: Duration,
}

impl Settings {
    pub fn new(api_url: ApiUrl, token: Token) -> Self {
        Self { api_url, token, duo_token: None, ca_file: None, timeout: Duration::from_secs(60) }
    }
}

/// Can be shared between threads.
#[derive(Debug)]
pub struct GitLab {
    pub(super) settings: Settings,
    pub(super) transport: Transport,
    pub(super) own_account: OnceLock<Account>,
}

/// Where git fetches a project from.
pub struct GitRemote {
    pub url: String,
    /// Holds the token: hand it to git in `GIT_CONFIG_KEY_n` and `GIT_CONFIG_VALUE_n`, never as
    /// an argument or in a file.
    pub config: Vec<(String, String)>,
}

impl GitLab {
    /// Sends nothing yet.
    pub fn new(settings: Settings) -> Result<Self> {
        let transport = Transport::new(&settings)?;
        Ok(Self { settings, transport, own_account: OnceLock::new() })
    }

    pub fn api_url(&self) -> &ApiUrl {
        &self.settings.api_url
    }

    /// The address is built from the API's, and git is told to follow no redirect, so the token
    /// goes to no other host whatever the project says of itself.
    pub fn git_remote(&self, project: &Project) -> GitRemote {
        let url = self.api_url().repository(&project.path_with_namespace);
        let login = STANDARD.encode(self.settings.token.git_login());
        let mut config = vec![
            (format!("http.{url}.extraHeader"), format!("Authorization: Basic {login}")),
            ("http.followRedirects".into(), "false".into()),
            ("http.lowSpeedLimit".into(), "1".into()),
            ("http.lowSpeedTime".into(), self.settings.timeout.as_secs().max(1).to_string()),
            ("credential.helper".into(), String::new()),
        ];
        if let Some(file) = &self.settings.ca_file {
            let file = std::path::absolute(file).unwrap_or_else(|_| file.clone());
            config.push(("http.sslCAInfo".into(), file.display().to_string()));
        }
        GitRemote { url, config }
    }
}

impl fmt::Debug for GitRemote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GitRemote").field("url", &self.url).finish_non_exhaustive()
    }
}
