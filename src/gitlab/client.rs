//! The connection to one GitLab instance.

use std::fmt;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Duration;

use super::http::Transport;
use super::pushes::PushCache;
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
    pub(super) push_cache: PushCache,
}

/// Where git fetches a project from.
pub struct GitRemote {
    pub url: String,
    /// Hand it to git in the environment, never as an argument or in a file.
    pub token: String,
    pub ca_file: Option<PathBuf>,
}

impl GitLab {
    /// Sends nothing yet.
    pub fn new(settings: Settings) -> Result<Self> {
        let transport = Transport::new(&settings)?;
        Ok(Self {
            settings,
            transport,
            own_account: OnceLock::new(),
            push_cache: PushCache::default(),
        })
    }

    pub fn api_url(&self) -> &ApiUrl {
        &self.settings.api_url
    }

    /// The address is built from the API's, so the token goes to no other host whatever the
    /// project says of itself.
    pub fn git_remote(&self, project: &Project) -> GitRemote {
        GitRemote {
            url: self.api_url().repository(&project.path_with_namespace),
            token: self.settings.token.reveal(),
            ca_file: self.settings.ca_file.as_ref().and_then(|file| std::path::absolute(file).ok()),
        }
    }
}

impl fmt::Debug for GitRemote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GitRemote").field("url", &self.url).finish_non_exhaustive()
    }
}
