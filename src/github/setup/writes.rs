//! The calls by which `setup` makes a repository and its environment. Each can be repeated.

use std::fmt::Display;

use reqwest::Method;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::base::Result;
use crate::github::GitHub;
use crate::github::doctor::secrets::{CLIENT_ID, ENVIRONMENT};
use crate::github::projects::Named;
use crate::http::{self, Call, found, segment, segments};
use crate::setup::plan::create_unless;

impl GitHub {
    pub(super) fn administer(&self, method: Method, route: impl Display) -> Call<'_> {
        self.rest(method, route).needs("admin rights")
    }

    pub(super) fn create_repository(&self, path: &str) -> Result<()> {
        let (owner, name) = path.split_once('/').unwrap_or_default();
        let route = match self.current_account()?.username == owner.into() {
            true => "user/repos".into(),
            false => format!("orgs/{}/repos", segment(owner)),
        };
        let call = self.administer(Method::POST, route);
        let call = call.json(json!({"name": name, "private": true}));
        let call = call.needs("the right to create a repository there");
        Ok(create_unless(call, || self.has(format_args!("repos/{}", segments(path))))?)
    }

    /// It admits no branch yet.
    pub(super) fn create_environment(&self, repository: &str) -> Result<()> {
        let policy = json!({"protected_branches": false, "custom_branch_policies": true});
        let route = environment(repository);
        let call = self.administer(Method::PUT, &route);
        let call = call.json(json!({"deployment_branch_policy": policy}));
        Ok(create_unless(call, || self.has(&route))?)
    }

    pub(super) fn admit_branch(&self, repository: &str, branch: &str) -> Result<()> {
        let route = format!("{}/deployment-branch-policies", environment(repository));
        self.add_named(&route, "branch_policies", json!({"name": branch, "type": "branch"}))
    }

    pub(super) fn add_client_id(&self, repository: &str, id: &str) -> Result<()> {
        let route = format!("{}/variables", environment(repository));
        self.add_named(&route, "variables", json!({"name": CLIENT_ID, "value": id}))
    }

    fn add_named(&self, route: &str, field: &'static str, entry: Value) -> Result<()> {
        let exists = || {
            let all: Vec<Named> = self.administer(Method::GET, route).items_in(field).list()?;
            Ok(all.iter().any(|it| entry["name"] == it.name))
        };
        Ok(create_unless(self.administer(Method::POST, route).json(entry.clone()), exists)?)
    }

    fn has(&self, route: impl Display) -> http::Result<bool> {
        Ok(found(self.administer(Method::GET, route).send::<IgnoredAny>())?.is_some())
    }
}

fn environment(repository: &str) -> String {
    format!("repos/{}/environments/{ENVIRONMENT}", segments(repository))
}
