//! The connection to one GitHub, and the routes below a repository.

use std::collections::HashMap;
use std::fmt::Display;
use std::sync::atomic::AtomicBool;
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use reqwest::Method;
use serde::Deserialize;

use super::{ApiUrl, Token};
use crate::base::threads::locked;
use crate::forge::{Account, ProjectId};
use crate::http::{Call, Result, Transport, segments};

#[derive(Debug, Clone)]
pub struct Settings {
    pub api_url: ApiUrl,
    pub token: Token,
    /// For one request and its whole answer. A download gets ten times as long.
    pub timeout: Duration,
}

/// Can be shared between threads.
#[derive(Debug)]
pub struct GitHub {
    pub(super) settings: Settings,
    transport: Transport,
    pub(super) own_account: OnceLock<Account>,
    /// The APIs name a repository by `owner/name`, and charter by its number.
    paths: Mutex<HashMap<ProjectId, String>>,
    /// An older Enterprise Server has no stacks, and refuses a query that asks for them.
    pub(super) lacks_stacks: AtomicBool,
}

impl GitHub {
    /// Sends nothing yet.
    pub fn new(settings: Settings) -> crate::base::Result<Self> {
        let (root, tokens) =
            (settings.api_url.root.clone(), vec![settings.token.secret.header_value()]);
        let transport =
            Transport::new(root, settings.timeout, tokens, None)?.with_conditional_requests();
        let (own_account, paths, lacks_stacks) = Default::default();
        Ok(Self { settings, transport, own_account, paths, lacks_stacks })
    }

    pub(super) fn rest(&self, method: Method, route: impl Display) -> Call<'_> {
        let Settings { api_url, token, .. } = &self.settings;
        let (name, url) = (format!("{method} {route}"), api_url.rest(&route.to_string()));
        Call::new(&self.transport, token, method, url, name).needs("access to the repository")
    }

    pub(super) fn graphql(&self, subject: impl Display) -> Call<'_> {
        let Settings { api_url, token, .. } = &self.settings;
        let name = format!("the query for {subject}");
        Call::new(&self.transport, token, Method::POST, api_url.graphql(), name)
            .needs("read access to contents, checks, statuses, issues and pull requests")
    }

    /// `route` is below the repository, and already percent-encoded.
    pub(super) fn call(
        &self,
        method: Method,
        project: ProjectId,
        route: impl Display,
    ) -> Result<Call<'_>> {
        Ok(self.rest(method, format_args!("repos/{}/{route}", segments(&self.path(project)?))))
    }

    pub(super) fn get(&self, project: ProjectId, route: impl Display) -> Result<Call<'_>> {
        let call = self.call(Method::GET, project, route)?;
        Ok(call.needs("read access to contents, actions, checks and statuses"))
    }

    pub(super) fn post(&self, project: ProjectId, route: impl Display) -> Result<Call<'_>> {
        self.call(Method::POST, project, route)
    }

    pub(super) fn path(&self, project: ProjectId) -> Result<String> {
        #[derive(Deserialize)]
        struct Named {
            full_name: String,
        }
        let known = locked(&self.paths).get(&project).cloned();
        let ask = || {
            Ok(self
                .rest(Method::GET, format_args!("repositories/{project}"))
                .send::<Named>()?
                .full_name)
        };
        known.map_or_else(ask, Ok).inspect(|path| self.learn_path(project, path))
    }

    pub(super) fn learn_path(&self, project: ProjectId, path: &str) {
        locked(&self.paths).insert(project, path.to_owned());
    }
}
