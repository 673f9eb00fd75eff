//! Holds charter's requests and the stand-in's answers to GitLab's own description of its API.
//!
//! This is on when `CHARTER_CORPUS` is set. Requests of other clients are not checked, so that a
//! test can send a wrong one, and neither are the answers that a test scripts.

mod description;
mod exceptions;
pub(crate) mod violations;

use std::sync::Mutex;

use serde_json::Value;

use crate::net::message::{Request, Response, wildcard};
use description::ROOT;
pub use description::{Description, Operation};
use exceptions::{Allowed, EXCEPTIONS, Exception};
use violations::Violations;

/// What one stand-in has seen.
pub(crate) struct Contract {
    description: Option<&'static Description>,
    root: String,
    violations: Violations,
    unused: Mutex<Vec<&'static Exception>>,
}

impl Contract {
    pub fn new(prefix: &str) -> Self {
        Self {
            description: Description::of_corpus(),
            root: format!("{prefix}{ROOT}"),
            violations: Violations::default(),
            unused: Mutex::new(EXCEPTIONS.iter().collect()),
        }
    }

    pub fn check_request(&self, request: &Request) {
        let Some((description, route)) = self.described(request) else { return };
        if !request.header("user-agent").is_some_and(|agent| agent.starts_with("charter/")) {
            return;
        }
        let Some(operation) = description.operation(&request.method, route) else {
            return self.report(format!("{} {route}: GitLab has no such route", request.method));
        };
        let report = |what| self.report(format!("{}: charter sends {what}", operation.name));
        for (key, value) in request.params() {
            // A query spells a list as `name[]` and a map as `name[key]`.
            let name = key.split('[').next().unwrap_or(&key);
            let Some(schema) = description.parameter(operation, name) else {
                let is_it =
                    |it: &Allowed| matches!(it, Allowed::Parameters(own) if own.contains(&name));
                if self.use_exception(operation, is_it).is_none() {
                    report(format!("the unknown parameter `{name}`"));
                }
                continue;
            };
            for inner in description.unknown_fields(schema, &value) {
                report(format!("the unknown parameter `{name}.{inner}`"));
            }
            let Some(choices) = description.choices(schema) else { continue };
            let values = value.as_array().map_or(std::slice::from_ref(&value), Vec::as_slice);
            for value in values.iter().filter(|value| !value.is_null()).map(text) {
                let choices: Vec<_> = choices.iter().map(text).collect();
                if !choices.contains(&value) {
                    report(format!("`{name}={value}`, which is none of {}", choices.join(", ")));
                }
            }
        }
    }

    pub fn check_answer(&self, request: &Request, response: &Response) {
        let Some((description, route)) = self.described(request) else { return };
        let is_json = response.headers.iter().any(|(_, value)| value == "application/json");
        if !is_json || response.status >= 300 {
            return;
        }
        let Some(operation) = description.operation(&request.method, route) else {
            return self.report(format!("{} {route}: only the stand-in has it", request.method));
        };
        let body = serde_json::from_slice(&response.body).expect("the stand-in writes JSON");
        let mut unknown =
            operation.answer().map(|schema| description.unknown_fields(schema, &body));
        if unknown.as_ref().is_none_or(|fields| !fields.is_empty())
            && let Some(Allowed::Entity(name)) =
                self.use_exception(operation, |it| matches!(it, Allowed::Entity(_)))
        {
            unknown = Some(description.unknown_fields(description.entity(name), &body));
        }
        for field in unknown.unwrap_or_default() {
            let is_it = |it: &Allowed| matches!(it, Allowed::Fields(own) if own.contains(&&*field));
            if self.use_exception(operation, is_it).is_none() {
                let name = &operation.name;
                self.report(format!("{name}: the stand-in answers the unknown field `{field}`"));
            }
        }
    }

    pub fn take_violations(&self) -> Vec<String> {
        self.violations.take()
    }

    pub fn unused_exceptions(&self) -> Vec<String> {
        let unused = self.unused.lock().unwrap();
        unused
            .iter()
            .map(|each| format!("{}: {}", each.operations.join(", "), each.reason))
            .collect()
    }

    /// Fails the running test if a violation is left.
    pub fn enforce(&self) {
        let remedy =
            "If the description is wrong, add a row to tests/kit/src/contract/exceptions.rs.";
        self.violations.enforce("GitLab", remedy);
    }

    /// The description and the route, if the check is on and this is a REST request.
    fn described<'a>(&self, request: &'a Request) -> Option<(&'static Description, &'a str)> {
        Some((self.description?, request.path.strip_prefix(&self.root)?))
    }

    fn use_exception(
        &self,
        operation: &Operation,
        is_it: impl Fn(&Allowed) -> bool,
    ) -> Option<&'static Allowed> {
        let covers =
            |it: &Exception| it.operations.iter().any(|each| wildcard(each, &operation.name));
        let found = EXCEPTIONS.iter().find(|it| covers(it) && is_it(&it.allows))?;
        self.unused.lock().unwrap().retain(|each| *each != found);
        Some(&found.allows)
    }

    fn report(&self, violation: String) {
        self.violations.report(violation);
    }
}

/// A value as a query spells it.
fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
