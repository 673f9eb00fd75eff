//! Every CI template against GitLab's CI schema.

use std::path::Path;
use std::process::Command;

use charter::base::yaml;
use charter_testkit::Repo;
use serde_json::{Value, json};

use crate::support::charter;

/// The header and the jobs as two documents, with each input's default or a sample in its place.
fn documents(source: &str) -> Vec<Value> {
    let Some((header, jobs)) = source.split_once("\n---\n") else {
        return vec![yaml::parse(source).unwrap()];
    };
    let header: Value = yaml::parse(header).unwrap();
    let mut jobs = jobs.to_owned();
    for (name, input) in header["spec"]["inputs"].as_object().unwrap() {
        let value = match input.get("default").cloned().unwrap_or(json!("sample")) {
            Value::String(text) => text,
            other => other.to_string(),
        };
        let mention = format!("$[[ inputs.{name} ]]");
        assert!(jobs.contains(&mention), "{name} is never used");
        jobs = jobs.replace(&mention, &value);
    }
    assert!(!jobs.contains("$[["), "an input is not declared");
    vec![header, yaml::parse(&jobs).unwrap()]
}

fn passes(document: &Value) -> Result<(), String> {
    let file = tempfile::Builder::new().suffix(".json").tempfile().unwrap();
    std::fs::write(&file, document.to_string()).unwrap();
    let output = Command::new("check-jsonschema")
        .args(["--builtin-schema", "vendor.gitlab-ci", "--regex-variant", "nonunicode"])
        .arg(file.path())
        .output()
        .expect("check-jsonschema is on PATH");
    if output.status.success() { Ok(()) } else { Err(String::from_utf8(output.stdout).unwrap()) }
}

#[test]
#[ignore = "needs check-jsonschema"]
fn tool_every_template_passes_gitlabs_ci_schema() {
    let repo = Repo::new();
    charter(repo.path()).run(&["init"]).exits(0);
    let mut files = vec![repo.path().join(".gitlab-ci.yml")];
    let shipped = walkdir::WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("ci-templates"));
    files.extend(shipped.into_iter().map(|entry| entry.unwrap().into_path()));
    // `policy.yml` is a security policy, not a CI file.
    files.retain(|file| file.extension() == Some("yml".as_ref()) && !file.ends_with("policy.yml"));
    files.retain(|file| !file.parent().unwrap().ends_with("github"));
    assert_eq!(files.len(), 8);
    for file in files {
        for document in documents(&std::fs::read_to_string(&file).unwrap()) {
            passes(&document).unwrap_or_else(|report| panic!("{file:?}: {report}"));
        }
    }
    let jobs = documents(include_str!("../../../ci-templates/charter.yml")).remove(1);
    passes(&json!({"estimate": jobs[".charter-job-inputs-true"]})).unwrap();
    assert!(passes(&json!({"job": {"script": "a", "when": "sometimes"}})).is_err());
}
