//! Holds charter's requests and the stand-in's answers to GitHub's own descriptions of its API.
//!
//! This is on when `CHARTER_OCTOKIT` names the folder that holds the npm packages
//! `@octokit/openapi` and `@octokit/graphql-schema`. Requests of other clients are not checked, so
//! that a test can send a wrong one, and neither are the answers that a test scripts.

mod graphql;
mod rest;

use std::path::PathBuf;

use serde_json::Value;

use super::api::{GRAPHQL, routes};
use crate::contract::violations::Violations;
use crate::net::message::{Request, Response};

/// What one stand-in has seen.
#[derive(Default)]
pub struct Contract {
    pub violations: Violations,
}

impl Contract {
    pub fn check_request(&self, request: &Request) {
        let is_charter = request.header("user-agent").is_some_and(|it| it.starts_with("charter/"));
        if folder().is_none() || !is_charter || !request.path.starts_with("/api/") {
            return;
        }
        let problems = match routes::find(request) {
            Some(route) => rest::check_request(&route.template, request),
            None if request.path == GRAPHQL => graphql::check_query(request),
            None => vec!["a request for which the stand-in has no route".to_owned()],
        };
        self.report(request, "charter sends", problems);
    }

    pub fn check_answer(&self, request: &Request, response: &Response) {
        if folder().is_none() || !request.path.starts_with("/api/") || response.status >= 300 {
            return;
        }
        let body = serde_json::from_slice(&response.body).unwrap_or_default();
        let problems = match routes::find(request) {
            Some(route) => rest::check_answer(&route.template, request, response.status, &body),
            None => graphql::check_answer(request, &body),
        };
        self.report(request, "the stand-in answers", problems);
    }

    pub fn enforce(&self) {
        self.violations.enforce("GitHub", "The checks are in tests/kit/src/github/contract/.");
    }

    fn report(&self, request: &Request, who: &str, problems: Vec<String>) {
        for problem in problems {
            self.violations.report(format!("{} {}: {who} {problem}", request.method, request.path));
        }
    }
}

fn folder() -> Option<PathBuf> {
    std::env::var_os("CHARTER_OCTOKIT").filter(|folder| !folder.is_empty()).map(PathBuf::from)
}

fn read(file: &str) -> Value {
    let file = folder().unwrap_or_default().join(file);
    let text = std::fs::read_to_string(&file).unwrap_or_else(|error| {
        panic!("{}: {error}; run .ci/tools, or unset CHARTER_OCTOKIT", file.display())
    });
    serde_json::from_str(&text).expect("the description is JSON")
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}
