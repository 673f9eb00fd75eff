//! The connection to one server, and which addresses may see its tokens.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use bstr::ByteSlice;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::blocking::{Client, ClientBuilder};
use reqwest::header::HeaderValue;
use reqwest::{Certificate, redirect};
use url::Url;

use super::RateLimit;
use super::answers::KnownAnswers;
use crate::base::text::{decode, read_file};
use crate::base::{Context, Error, Result, limits};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Debug)]
pub struct Transport {
    /// Only addresses below it get a token.
    root: Url,
    /// For one request and its whole answer.
    pub(super) timeout: Duration,
    /// Hidden wherever the server repeats them.
    tokens: Vec<HeaderValue>,
    ca_file: Option<PathBuf>,
    /// For `http` and for `https`: a plain server may send downloads to secure storage.
    clients: [OnceLock<Result<Client>>; 2],
    /// Present if reads are repeated as conditional requests.
    pub(super) answers: Option<KnownAnswers>,
    /// Set once the token's allowance is used up for longer than any call waits.
    exhausted: AtomicBool,
}

impl Transport {
    pub fn new(
        root: Url,
        timeout: Duration,
        tokens: Vec<HeaderValue>,
        ca_file: Option<PathBuf>,
    ) -> Result<Self> {
        let (clients, answers, exhausted) = Default::default();
        let transport = Self { root, timeout, tokens, ca_file, clients, answers, exhausted };
        transport.client_for(&transport.root)?;
        Ok(transport)
    }

    pub fn with_conditional_requests(self) -> Self {
        Self { answers: Some(KnownAnswers::default()), ..self }
    }

    /// A host may ban a token that goes on calling.
    pub(super) fn note(&self, limit: RateLimit) {
        self.exhausted.fetch_or(limit.outlasts_patience(), Ordering::Relaxed);
    }

    pub(super) fn is_exhausted(&self) -> bool {
        self.exhausted.load(Ordering::Relaxed)
    }

    pub(super) fn contains(&self, url: &Url) -> bool {
        url.origin() == self.root.origin() && url.path().starts_with(self.root.path())
    }

    pub(super) fn client_for(&self, url: &Url) -> Result<&Client> {
        let https = url.scheme() == "https";
        let build = || {
            let client = http_client(https, self.ca_file.as_deref())?.build();
            client.map_err(|error| root_cause(&error)).context("cannot set up HTTPS").map_err(
                |error| {
                    error.remedy(
                        "install the system's CA certificates, or set CI_SERVER_TLS_CA_FILE",
                    )
                },
            )
        };
        self.clients[usize::from(https)].get_or_init(build).as_ref().map_err(Error::clone)
    }

    /// A token of under 8 characters is no secret, and could be an ordinary word of the text.
    pub(super) fn hide_tokens(&self, text: Vec<u8>) -> Vec<u8> {
        let tokens = self.tokens.iter().map(HeaderValue::as_bytes).filter(|token| token.len() >= 8);
        tokens.fold(text, |text, token| {
            if text.contains_str(token) { text.replace(token, "[hidden]") } else { text }
        })
    }
}

/// A client that follows no redirect and honours the proxy variables. The system's certificates
/// are slow to load and absent from small images, so they are loaded only for `https`.
pub fn http_client(https: bool, ca_file: Option<&Path>) -> Result<ClientBuilder> {
    // This fails only when a provider is installed already.
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds anywhere")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let builder = Client::builder()
        .user_agent(concat!("charter/", env!("CARGO_PKG_VERSION")))
        .redirect(redirect::Policy::none())
        .retry(reqwest::retry::never())
        .connect_timeout(CONNECT_TIMEOUT);
    if !https {
        return Ok(builder.tls_certs_only([]));
    }
    Ok(builder.tls_certs_merge(ca_file.map(authorities).transpose()?.unwrap_or_default()))
}

fn authorities(file: &Path) -> Result<Vec<Certificate>> {
    let pem = read_file(file, limits::API_ANSWER)?;
    Certificate::from_pem_bundle(decode(&pem).as_bytes())
        .ok()
        .filter(|certificates| !certificates.is_empty())
        .ok_or_else(|| {
            Error::new("holds no certificate in PEM form")
                .in_file(file.display())
                .remedy("name a file with a BEGIN CERTIFICATE block in CI_SERVER_TLS_CA_FILE")
        })
}

pub fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

/// A project, branch, tag or file name as one segment of a route.
pub fn segment(name: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
    utf8_percent_encode(name, RESERVED).to_string()
}

/// A path or a branch, with its slashes kept.
pub fn segments(path: &str) -> String {
    Vec::from_iter(path.split('/').map(segment)).join("/")
}

/// The error says what is wrong with it, and never quotes it: it may hold a password.
pub fn server_url(typed: &str) -> Result<Url, &'static str> {
    let url = Url::parse(typed.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let mut url = url.ok_or("is not an http or https URL")?;
    if !url.username().is_empty() || url.password().is_some() || url.query().is_some() {
        return Err("has a user, password or query; tokens come from the environment");
    }
    url.set_fragment(None);
    Ok(url)
}
