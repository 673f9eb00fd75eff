//! The connection to one GitLab instance.

use std::collections::HashMap;
use std::fmt::Display;
use std::hash::Hash;
use std::path::PathBuf;
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use reqwest::Method;

use super::push_event::KnownPushes;
use super::{ApiUrl, Token, TokenKind};
use crate::base::Result;
use crate::base::threads::locked;
use crate::forge::{Account, ProjectId, ProjectRef, UserId};
use crate::http::{self, Call, Transport};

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

/// By project and path.
pub(super) type SharedFiles = HashMap<(ProjectRef, String), http::Result<Option<Vec<u8>>>>;

/// Can be shared between threads.
#[derive(Debug)]
pub struct GitLab {
    pub(super) settings: Settings,
    transport: Transport,
    // These never change, so each is read once.
    pub(super) own_account: OnceLock<Account>,
    pub(super) bots: Mutex<HashMap<UserId, Option<bool>>>,
    pub(super) project_ids: Mutex<HashMap<ProjectRef, ProjectId>>,
    pub(super) pushes: Mutex<HashMap<ProjectId, KnownPushes>>,
    pub(super) shared_files: Mutex<SharedFiles>,
}

impl GitLab {
    /// Sends nothing yet.
    pub fn new(settings: Settings) -> Result<Self> {
        let Settings { api_url, token, duo_token, ca_file, timeout } = settings.clone();
        let tokens =
            duo_token.into_iter().chain([token]).map(|it| it.secret.header_value()).collect();
        let transport = Transport::new(api_url.join(""), timeout, tokens, ca_file)?;
        let (own_account, bots, project_ids, pushes, shared_files) = Default::default();
        Ok(Self { settings, transport, own_account, bots, project_ids, pushes, shared_files })
    }

    pub(super) fn has_job_token(&self) -> bool {
        self.settings.token.kind == TokenKind::Job
    }

    pub(super) fn get(&self, route: impl Display) -> Call<'_> {
        self.rest(Method::GET, route).needs("at least the Reporter role in the project")
    }

    pub(super) fn post(&self, route: impl Display) -> Call<'_> {
        self.rest(Method::POST, route)
    }

    pub(super) fn put(&self, route: impl Display) -> Call<'_> {
        self.rest(Method::PUT, route)
    }

    pub(super) fn patch(&self, route: impl Display) -> Call<'_> {
        self.rest(Method::PATCH, route)
    }

    pub(super) fn delete(&self, route: impl Display) -> Call<'_> {
        self.rest(Method::DELETE, route)
    }

    pub(super) fn graphql(&self, subject: impl Display) -> Call<'_> {
        self.call(Method::POST, "api/graphql", format!("the query for {subject}"))
    }

    pub(super) fn for_duo<'a>(&'a self, call: Call<'a>) -> Call<'a> {
        call.by(self.settings.duo_token.as_ref().unwrap_or(&self.settings.token)).needs(
            "the Developer role and access to GitLab Duo, which bots lack: \
             put a person's token in CHARTER_DUO_TOKEN",
        )
    }

    fn rest(&self, method: Method, route: impl Display) -> Call<'_> {
        let name = format!("{method} {route}");
        let call = self.call(method, &format!("api/v4/{route}"), name);
        call.needs("at least the Developer role in the project")
    }

    fn call(&self, method: Method, path: &str, name: String) -> Call<'_> {
        let Settings { api_url, token, .. } = &self.settings;
        Call::new(&self.transport, token, method, api_url.join(path), name)
    }
}

/// No other thread waits while GitLab is asked.
pub(super) fn remembered<K: Clone + Eq + Hash, V: Copy, E>(
    known: &Mutex<HashMap<K, V>>,
    key: &K,
    ask: impl FnOnce() -> Result<V, E>,
) -> Result<V, E> {
    let value = locked(known).get(key).copied();
    value.map_or_else(ask, Ok).inspect(|value| _ = locked(known).insert(key.clone(), *value))
}
