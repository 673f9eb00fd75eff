//! A workflow of GitHub Actions, as far as `init` and `doctor` read it.

use std::io::ErrorKind;
use std::path::Path;

use serde_json::Value;

use super::ci_file;
pub use super::syntax::one_or_many;
use crate::base::{Context, Error, Result, limits, text};
use crate::policy::NamePattern;

pub const FOLDER: &str = ".github/workflows";
pub const GATE: &str = ".github/workflows/charter-gate.yml";
pub const CHECK: &str = ".github/workflows/charter-check.yml";

#[derive(Debug)]
pub struct Workflow {
    pub path: String,
    /// Null if the file does not parse.
    pub top: Value,
}

impl Workflow {
    pub fn parse(path: &str, bytes: &[u8]) -> Self {
        Self { path: path.into(), top: ci_file::parse(&text::decode(bytes)) }
    }

    /// Those of a work tree, in the order of their paths.
    pub fn all_in(root: &Path) -> Result<Vec<Self>> {
        let entries = match std::fs::read_dir(root.join(FOLDER)) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.context(FOLDER)?,
        };
        let mut all = Vec::new();
        for entry in entries {
            let entry = entry.context(FOLDER)?;
            let path = format!("{FOLDER}/{}", entry.file_name().to_string_lossy());
            if is_workflow(&path) && entry.path().is_file() {
                all.push(Self::parse(&path, &text::read_file(&entry.path(), limits::YAML_FILE)?));
            }
        }
        all.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(all)
    }

    pub fn unreadable(&self) -> Option<Error> {
        (!self.top["jobs"].is_object()).then(|| {
            Error::new("it cannot be read as a workflow")
                .in_file(&self.path)
                .remedy("correct it, or delete it")
        })
    }

    /// As `workflow_run` knows it.
    pub fn name(&self) -> String {
        match &self.top["name"] {
            Value::Null => self.path.clone(),
            Value::String(name) => name.clone(),
            other => other.to_string(),
        }
    }

    pub fn events(&self) -> Vec<&str> {
        match &self.top["on"] {
            Value::Object(events) => events.keys().map(String::as_str).collect(),
            events => strings(events).collect(),
        }
    }

    /// The filters of each event that starts it for a pull request's commit.
    pub fn request_triggers(&self) -> Vec<&Value> {
        let is_for_requests = |event: &&str| match *event {
            "pull_request" | "pull_request_target" => {
                let types = &self.top["on"][event]["types"];
                types.is_null() || strings(types).any(|it| matches!(it, "opened" | "synchronize"))
            }
            "push" => {
                let named = &self.top["on"]["push"]["branches"];
                self.runs_on_branches() && (named.is_null() || strings(named).any(|it| it == "**"))
            }
            _ => false,
        };
        self.events().into_iter().filter(is_for_requests).map(|it| &self.top["on"][it]).collect()
    }

    /// A `push` that filters only tags ignores every branch.
    pub fn runs_on_branches(&self) -> bool {
        let has = |keys: [&str; 2]| keys.iter().any(|key| !self.top["on"]["push"][key].is_null());
        self.events().contains(&"push")
            && (has(["branches", "branches-ignore"]) || !has(["tags", "tags-ignore"]))
    }

    /// Whether the other's end starts this one.
    pub fn follows(&self, other: &Self) -> bool {
        let name = other.name();
        strings(&self.top["on"]["workflow_run"]["workflows"]).any(|pattern| {
            pattern.eq_ignore_ascii_case(&as_pattern(&name))
                || (pattern.contains('*') && NamePattern::from(pattern).matches(&name))
        })
    }

    pub fn jobs(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.top["jobs"].as_object().into_iter().flatten()
    }
}

pub fn is_workflow(path: &str) -> bool {
    path.ends_with(".yml") || path.ends_with(".yaml")
}

/// `workflow_run` takes patterns, and a name such as `C++` breaks the whole file unless escaped.
pub fn as_pattern(name: &str) -> String {
    let escaped = |c| "\\*?+[]!".contains(c).then_some('\\').into_iter().chain([c]);
    name.chars().flat_map(escaped).collect()
}

pub fn strings(value: &Value) -> impl Iterator<Item = &str> {
    one_or_many(value).iter().filter_map(Value::as_str)
}

/// The action or workflow that a step or job uses, without its version, in lower case.
pub fn action_of(step: &Value) -> Option<String> {
    step["uses"].as_str()?.split('@').next().map(str::to_ascii_lowercase)
}
