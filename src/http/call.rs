//! A request, described before it is sent.

use std::fmt::{Debug, Display};
use std::fs::File;

use reqwest::Method;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use serde_json::Value;
use url::Url;

use super::{ApiError, Failure, RateLimit, Transport};
use crate::base::Error;
use crate::base::limits::{self, Limit};

/// A host's token.
pub trait Credential: Debug {
    fn header(&self) -> (HeaderName, HeaderValue);

    /// The failure in the host's own terms, with the token, role or setting that would mend it.
    fn explain(&self, call: &Call, failure: Failure, detail: &str) -> Error;

    /// For a host that has other ways than 429 to say that the token's allowance is used up.
    fn rate_limit(&self, _status: u16, _: &HeaderMap, _body: &[u8]) -> Option<RateLimit> {
        None
    }
}

#[derive(Debug, Clone)]
pub struct Call<'a> {
    pub(super) transport: &'a Transport,
    pub(super) credential: &'a dyn Credential,
    pub(super) method: Method,
    pub(super) url: Url,
    pub(super) body: Option<Value>,
    pub(super) limit: Limit,
    /// A file and not JSON, which the host may hand over to a storage server.
    pub(super) is_download: bool,
    /// Takes the answer's body in place of memory.
    pub(super) file: Option<&'a File>,
    /// The field that holds a list's items, where the answer is not the list itself.
    pub(super) items_field: Option<&'static str>,
    /// A list whose pages have no numbers.
    pub(super) has_cursor: bool,
    /// For errors, such as the method and route.
    pub name: String,
    /// What the token's account must have for this call, as a noun phrase.
    pub needs: &'static str,
}

impl<'a> Call<'a> {
    pub fn new(
        transport: &'a Transport,
        credential: &'a dyn Credential,
        method: Method,
        url: Url,
        name: String,
    ) -> Self {
        Self {
            transport,
            credential,
            method,
            url,
            body: None,
            limit: limits::API_ANSWER,
            is_download: false,
            file: None,
            items_field: None,
            has_cursor: false,
            name,
            needs: "",
        }
    }

    pub fn by(self, credential: &'a dyn Credential) -> Self {
        Self { credential, ..self }
    }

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

    pub fn needs(self, needs: &'static str) -> Self {
        Self { needs, ..self }
    }

    pub fn error(&self, failure: Failure, detail: impl Display) -> ApiError {
        const LONGEST_DETAIL: usize = 400;
        // Cut only after hiding, or the cut could leave half a token.
        let detail = self.transport.hide_tokens(detail.to_string().into_bytes());
        let detail: String =
            String::from_utf8_lossy(&detail).chars().take(LONGEST_DETAIL).collect();
        let shown = self.credential.explain(self, failure, &detail).into();
        ApiError { failure: Some(failure), detail, shown }
    }
}
