//! A GitHub App, and the permissions that the gate's needs.

use std::collections::BTreeMap;

use reqwest::Method;
use serde::Deserialize;

use super::GitHub;
use crate::base::Username;
use crate::http::{Result, found, segment};

pub const NEEDED: [(&str, &str); 7] = [
    ("write", "actions"),
    ("write", "contents"),
    ("write", "issues"),
    ("write", "pull_requests"),
    ("read", "checks"),
    ("read", "statuses"),
    ("read", "deployments"),
];

/// Where a team is an owner.
pub const FOR_TEAMS: (&str, &str) = ("read", "members");

#[derive(Clone, Deserialize)]
pub struct App {
    pub id: u64,
    pub client_id: Option<String>,
    /// Those that it asks for, each `read` or `write`.
    pub permissions: BTreeMap<String, String>,
}

impl GitHub {
    /// `None` if the name is no App's, or the token may not see it.
    pub(super) fn app(&self, name: &Username) -> Result<Option<App>> {
        let Some(slug) = name.as_str().strip_suffix("[bot]") else { return Ok(None) };
        let call = self.rest(Method::GET, format!("apps/{}", segment(slug)));
        found(call.needs("admin rights on the repository").send())
    }

    /// The page that creates the gate's App, filled in. No call to the API can create one.
    pub(super) fn app_form(&self, owner: &str) -> Result<String> {
        let is_own = self.current_account()?.username == owner.into();
        let place = if is_own { String::new() } else { format!("organizations/{owner}/") };
        let page = |path: &str| self.settings.api_url.page(path);
        let mut query = url::form_urlencoded::Serializer::new(String::new());
        query.append_pair("name", &format!("{owner}-gate")).append_pair("url", &page(owner));
        query.append_pair("public", "false").append_pair("webhook_active", "false");
        let permissions = NEEDED.into_iter().chain((!is_own).then_some(FOR_TEAMS));
        query.extend_pairs(permissions.map(|(level, what)| (what, level)));
        Ok(format!("{}?{}", page(&format!("{place}settings/apps/new")), query.finish()))
    }
}
