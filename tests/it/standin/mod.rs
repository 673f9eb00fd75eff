//! The stand-ins themselves, through a plain HTTP client and real git, never charter's client.

mod access;
mod contract;
mod duo;
mod faults;
mod git;
mod github;
mod glab;
mod merging;
mod notes;
mod pipelines;
mod push_rules;
mod read_fields;
mod rebasing;

use std::time::Duration;

use charter_testkit::{GATE_TOKEN, GitLab, Project};
use reqwest::blocking::{Client, ClientBuilder, RequestBuilder};
use reqwest::header::HeaderMap;
use serde_json::{Value, json};

struct Scene {
    gitlab: GitLab,
    project: Project,
    client: Client,
}

struct Reply {
    status: u16,
    headers: HeaderMap,
    bytes: Vec<u8>,
    json: Value,
}

fn client(authority: &[reqwest::Certificate]) -> ClientBuilder {
    #[allow(deprecated, reason = "the only provider in the build")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let builder = Client::builder().no_proxy().timeout(Duration::from_secs(60));
    builder.tls_certs_only(authority.to_vec())
}

fn send(request: RequestBuilder) -> Reply {
    let response = request.send().unwrap();
    let (status, headers) = (response.status().as_u16(), response.headers().clone());
    let bytes = response.bytes().unwrap().to_vec();
    Reply { status, headers, json: serde_json::from_slice(&bytes).unwrap_or_default(), bytes }
}

impl Scene {
    fn new() -> Self {
        let gitlab = GitLab::start();
        Self { project: gitlab.project("acme/shop"), gitlab, client: client(&[]).build().unwrap() }
    }

    /// A route that starts with `/` is the instance's; any other is the project's.
    fn anonymous(&self, method: &str, route: &str) -> RequestBuilder {
        let api = self.gitlab.api_url();
        let url = match route.starts_with('/') {
            true => format!("{api}{route}"),
            false => format!("{api}/projects/acme%2Fshop/{route}"),
        };
        self.client.request(method.parse().unwrap(), url)
    }

    fn call_as(&self, token: &str, method: &str, route: &str, body: Value) -> Reply {
        send(self.anonymous(method, route).header("private-token", token).json(&body))
    }

    fn call(&self, method: &str, route: &str, body: Value) -> Reply {
        self.call_as(GATE_TOKEN, method, route, body)
    }

    fn get(&self, route: &str) -> Reply {
        self.call("GET", route, json!({}))
    }
}

impl Reply {
    /// One field of each row.
    fn column(&self, pointer: &str) -> Value {
        let rows = self.json.as_array().unwrap_or_else(|| panic!("not a list: {}", self.json));
        rows.iter().map(|row| row.pointer(pointer).cloned().unwrap_or_default()).collect()
    }
}
