//! A request, described before it is sent.

use std::fmt::Display;
use std::fs::File;

use reqwest::Method;
use serde_json::Value;
use url::Url;

use crate::base::limits::{self, Limit};
use crate::gitlab::{ApiError, Failure, GitLab, Token};

#[derive(Debug, Clone)]
pub struct Call<'a> {
    pub(super) gitlab: &'a GitLab,
    pub(super) token: &'a Token,
    pub(super) method: Method,
    pub(super) url: Url,
    pub(super) body: Option<Value>,
    pub(super) limit: Limit,
    /// A file and not JSON, which GitLab may hand over to a storage host.
    pub(super) is_download: bool,
    /// Takes the answer's body in place of memory.
    pub(super) file: Option<&'a File>,
    name: String,
    needs: &'static str,
}

impl GitLab {
    pub(in crate::gitlab) fn get(&self, route: impl Display) -> Call<'_> {
        self.rest(Method::GET, route).needs("at least the Reporter role in the project")
    }

    pub(in crate::gitlab) fn post(&self, route: impl Display) -> Call<'_> {
        self.rest(Method::POST, route)
    }

    pub(in crate::gitlab) fn put(&self, route: impl Display) -> Call<'_> {
        self.rest(Method::PUT, route)
    }

    pub(in crate::gitlab) fn delete(&self, route: impl Display) -> Call<'_> {
        self.rest(Method::DELETE, route)
    }

    pub(in crate::gitlab) fn graphql(&self, subject: impl Display) -> Call<'_> {
        self.call(Method::POST, "api/graphql", format!("the query for {subject}"))
    }

    fn rest(&self, method: Method, route: impl Display) -> Call<'_> {
        let name = format!("{method} {route}");
        self.call(method, &format!("api/v4/{route}"), name)
    }

    fn call(&self, method: Method, path: &str, name: String) -> Call<'_> {
        Call {
            gitlab: self,
            token: &self.settings.token,
            method,
            url: self.api_url().join(path),
            body: None,
            limit: limits::API_ANSWER,
            is_download: false,
            file: None,
            name,
            needs: "at least the Developer role in the project",
        }
    }
}

impl<'a> Call<'a> {
    pub fn saved_in(self, file: &'a File) -> Self {
        Self { file: Some(file), ..self }
    }

    pub fn query(mut self, key: &str, value: impl Display) -> Self {
        self.url.query_pairs_mut().append_pair(key, &value.to_string());
        self
    }

    pub fn query_if(self, key: &str, value: Option<impl Display>) -> Self {
        value.into_iter().fold(self, |call, value| call.query(key, value))
    }

    pub fn json(self, body: Value) -> Self {
        Self { body: Some(body), ..self }
    }

    /// What the account must have, for the remedy of a refusal.
    pub fn needs(self, needs: &'static str) -> Self {
        Self { needs, ..self }
    }

    pub fn for_duo(self) -> Self {
        let token = self.gitlab.settings.duo_token.as_ref().unwrap_or(self.token);
        Self { token, ..self }.needs(
            "the Developer role and access to GitLab Duo, which bots lack: \
             put a person's token in CHARTER_DUO_TOKEN",
        )
    }

    pub fn error(&self, failure: Failure, detail: impl Display) -> ApiError {
        const LONGEST_DETAIL: usize = 400;
        // Cut only after hiding, or the cut could leave half a token.
        let detail = self.hide_tokens(detail.to_string().into_bytes());
        ApiError {
            failure,
            call: self.name.clone(),
            detail: String::from_utf8_lossy(&detail).chars().take(LONGEST_DETAIL).collect(),
            token: self.token.kind(),
            needs: self.needs,
        }
    }

    pub(super) fn hide_tokens(&self, text: Vec<u8>) -> Vec<u8> {
        let settings = &self.gitlab.settings;
        let tokens = settings.duo_token.iter().chain([&settings.token]);
        tokens.fold(text, |text, token| token.hide_in(text))
    }
}
