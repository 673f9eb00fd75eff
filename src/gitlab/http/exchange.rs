//! One request and its answer, redirects included.

use std::io::{self, Read, Seek};
use std::path::Path;
use std::sync::OnceLock;
use std::time::Duration;

use reqwest::blocking::{Client, ClientBuilder, Response};
use reqwest::header::{HeaderMap, LOCATION};
use reqwest::{Certificate, Method, redirect};
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::Url;

use super::Call;
use super::retry::{Fault, Retry, requested_pause};
use crate::base::text::{decode, read_file};
use crate::base::{self, Context, Error, limits};
use crate::gitlab::{Failure, Result, Settings};

const REDIRECTS: usize = 5;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Debug)]
pub struct Transport {
    ca_file: Option<std::path::PathBuf>,
    /// For the instance's own scheme.
    client: Client,
    /// For an `http` instance that sends downloads to `https` storage.
    storage: OnceLock<base::Result<Client>>,
}

#[derive(Debug)]
pub struct Answer {
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

/// A client that follows no redirect and honours the proxy variables. The system's certificates
/// are slow to load and absent from small images, so they are loaded only for `https`.
pub fn http_client(https: bool, ca_file: Option<&Path>) -> base::Result<ClientBuilder> {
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

fn authorities(file: &Path) -> base::Result<Vec<Certificate>> {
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

impl Transport {
    pub fn new(settings: &Settings) -> base::Result<Self> {
        let client = Self::build(settings.api_url.is_https(), settings.ca_file.as_deref())?;
        Ok(Self { ca_file: settings.ca_file.clone(), client, storage: OnceLock::new() })
    }

    fn build(https: bool, ca_file: Option<&Path>) -> base::Result<Client> {
        let client = http_client(https, ca_file)?.build().map_err(|error| root_cause(&error));
        client.context("cannot set up HTTPS").map_err(|error| {
            error.remedy("install the system's CA certificates, or set CI_SERVER_TLS_CA_FILE")
        })
    }

    fn storage(&self) -> base::Result<&Client> {
        let client = self.storage.get_or_init(|| Self::build(true, self.ca_file.as_deref()));
        client.as_ref().map_err(Error::clone)
    }
}

impl Call<'_> {
    pub(super) fn exchange(&self) -> Result<Answer, Fault> {
        let mut url = self.url.clone();
        for _ in 0..=REDIRECTS {
            let response = self.transmit(&url)?;
            if !response.status().is_redirection() {
                return self.receive(response);
            }
            url = self.redirect(&url, &response).map_err(|why| self.unusable(why))?;
        }
        Err(self.unusable("it redirects in a circle"))
    }

    pub(super) fn parse<T: DeserializeOwned>(&self, body: &[u8]) -> Result<T> {
        serde_json::from_slice(body).map_err(|cause| self.error(Failure::Unusable, cause))
    }

    fn transmit(&self, url: &Url) -> Result<Response, Fault> {
        let (settings, transport) = (&self.gitlab.settings, &self.gitlab.transport);
        let client = if url.scheme() == "https" && !settings.api_url.is_https() {
            transport.storage().map_err(|error| self.unusable(error))?
        } else {
            &transport.client
        };
        let timeout = settings.timeout.saturating_mul(if self.is_download { 10 } else { 1 });
        let mut request = client.request(self.method.clone(), url.clone()).timeout(timeout);
        if settings.api_url.contains(url) {
            let (name, value) = self.token.header();
            request = request.header(name, value);
        }
        if let Some(body) = &self.body {
            request = request.json(body);
        }
        request.send().map_err(|cause| {
            let (sent, timed_out) = (!cause.is_connect(), cause.is_timeout());
            // A signed storage address is a secret too.
            let why = root_cause(&cause.without_url());
            let retry = match sent {
                true => Retry::IfRepeatable,
                false if why.contains("ertificate") => Retry::Never,
                false => Retry::Always,
            };
            let why = if timed_out { "it took too long" } else { &why };
            Fault::new(self.error(Failure::Unreachable, why), retry)
        })
    }

    fn redirect(&self, from: &Url, response: &Response) -> Result<Url, String> {
        let to = (response.headers().get(LOCATION))
            .and_then(|location| from.join(location.to_str().ok()?).ok())
            .ok_or("it redirects to no address")?;
        let is_as_private = to.scheme() == "https" || to.scheme() == from.scheme();
        let may_leave = self.is_download && is_as_private;
        if self.method == Method::GET && (self.gitlab.api_url().contains(&to) || may_leave) {
            Ok(to)
        } else {
            Err(format!("it redirects to {}", to.origin().ascii_serialization()))
        }
    }

    fn receive(&self, mut response: Response) -> Result<Answer, Fault> {
        let status = response.status();
        let headers = std::mem::take(response.headers_mut());
        let check = |size: u64| self.limit.check(size).map_err(|error| self.unusable(error));
        check(response.content_length().unwrap_or(0))?;
        let mut body = Vec::new();
        let read = match self.file.filter(|_| status.is_success()) {
            // An attempt that broke off has left its part.
            Some(mut file) => (file.set_len(0).and_then(|()| file.rewind()))
                .and_then(|()| io::copy(&mut response.take(self.limit.max + 1), &mut file)),
            None => io::copy(&mut response.take(limits::API_ANSWER.max + 1), &mut body),
        };
        check(*read.as_ref().unwrap_or(&0))?;
        if !status.is_success() {
            let retry = match status.as_u16() {
                429 => Retry::Always,
                408 | 500.. => Retry::IfRepeatable,
                _ => Retry::Never,
            };
            let words = complaint(&body);
            let words = words.as_deref().or(status.canonical_reason()).unwrap_or("no reason given");
            let error = self.error(Failure::Status(status.as_u16()), words);
            return Err(Fault { error, retry, pause: requested_pause(&headers) });
        }
        if let Err(cause) = read {
            let why = format!("the answer broke off: {}", root_cause(&cause));
            return Err(Fault::new(self.error(Failure::Unreachable, why), Retry::IfRepeatable));
        }
        Ok(Answer { headers, body: if self.is_download { body } else { self.hide_tokens(body) } })
    }

    fn unusable(&self, why: impl std::fmt::Display) -> Fault {
        Fault::new(self.error(Failure::Unusable, why), Retry::Never)
    }
}

/// GitLab's words in an error body. A proxy's HTML page has none worth showing.
fn complaint(body: &[u8]) -> Option<String> {
    let Ok(json) = serde_json::from_slice::<Value>(body) else {
        let text = decode(body);
        let text = text.trim();
        return (!text.is_empty() && !text.starts_with('<')).then(|| text.to_owned());
    };
    let words: Vec<String> = ["message", "error", "error_description", "errors"]
        .into_iter()
        .filter_map(|key| json.get(key))
        .map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned))
        .collect();
    (!words.is_empty()).then(|| words.join(": "))
}

pub fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}
