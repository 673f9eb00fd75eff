//! SARIF and Code Quality, from the one verdict.

use std::collections::HashSet;

use charter_testkit::Repo;
use serde_json::{Value, json};

use super::rules::{change, check};
use super::samples::{gitlab, vulnerability};

const ODD_FILE: &str = "app/caf é#1.js";

/// Three breaches: a missing report, and two like findings on `line` of one file.
fn rendered(line: u32) -> (Value, Value) {
    let repo = change("evidence: {require: [junit]}");
    repo.write(ODD_FILE, "one\n").commit("feat: add");
    let mut finding = vulnerability("Critical", ODD_FILE);
    finding["location"]["start_line"] = json!(line);
    finding["name"] = json!("[click](https://example.com)");
    render(&repo, &[("a", &gitlab("sast", json!([finding, finding])))])
}

fn render(repo: &Repo, reports: &[(&str, &str)]) -> (Value, Value) {
    (check(repo, reports, "code-quality").json(), check(repo, reports, "sarif").json())
}

#[test]
fn a_breach_shows_on_its_line_or_on_the_charters() {
    let (quality, sarif) = rendered(7);
    assert_eq!(quality[0]["check_name"], "evidence-missing");
    assert_eq!(quality[0]["location"], json!({"path": "CHARTER.yml", "lines": {"begin": 3}}));
    assert_eq!(quality[1]["location"], json!({"path": ODD_FILE, "lines": {"begin": 7}}));

    let (run, result) = (&sarif["runs"][0], &sarif["runs"][0]["results"][1]);
    let location = &result["locations"][0]["physicalLocation"];
    assert_eq!(location["artifactLocation"]["uri"], "app/caf%20%C3%A9%231.js");
    assert_eq!((&location["region"]["startLine"], &result["level"]), (&json!(7), &json!("error")));
    let rule = result["ruleIndex"].as_u64().unwrap() as usize;
    assert_eq!(run["tool"]["driver"]["rules"][rule]["id"], "blocking-finding");
    assert!(!result["message"]["text"].as_str().unwrap().contains("]("));
}

#[test]
fn fingerprints_are_distinct_and_survive_moved_lines() {
    let fingerprints = |line| -> HashSet<String> {
        rendered(line)
            .0
            .as_array()
            .unwrap()
            .iter()
            .map(|issue| issue["fingerprint"].to_string())
            .collect()
    };
    let first = fingerprints(1);
    assert_eq!(first.len(), 3);
    assert_eq!(first, fingerprints(40));
}

#[test]
fn a_pass_is_an_empty_report() {
    let (quality, sarif) = render(&change(""), &[]);
    assert_eq!((quality, &sarif["runs"][0]["results"]), (json!([]), &json!([])));
}
