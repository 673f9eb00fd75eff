//! Times `charter inspect` on a large report of each format.
//!
//!     cargo bench --bench reports

#[allow(dead_code)]
#[path = "speed/timing.rs"]
mod timing;

use serde_json::{Value, json};
use timing::{binary, command, median_ms};

const ADVICE: &str = "Input from a request reaches a query without being escaped. Use a prepared \
    statement, and pass each value as a parameter.\nSee the rule's page for \"examples\".";

fn main() {
    for scale in [1, 10] {
        let (cases, findings) = (100_000 * scale, 10_000 * scale);
        time(&format!("JUnit, {cases} tests"), &junit(cases));
        time(&format!("GitLab, {findings} findings"), &gitlab(findings));
        time(&format!("SARIF, {findings} findings"), &sarif(findings));
        time(&format!("CycloneDX, {findings} components"), &cyclonedx(findings));
        time(&format!("Cobertura, {cases} lines"), &cobertura(cases));
        time(&format!("LCOV, {cases} lines"), &lcov(cases));
    }
}

fn time(name: &str, text: &str) {
    let dir = tempfile::tempdir().expect("a folder is made");
    std::fs::write(dir.path().join("report"), text).expect("the report is saved");
    let (ms, output) = median_ms(&mut command(&binary(), dir.path(), &["inspect", "report"]));
    assert!(output.status.success(), "{output:?}");
    println!("{name:32} {:6.1} MB {ms:8.1} ms", text.len() as f64 / 1e6);
}

fn repeat(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(line).collect()
}

fn list(count: usize, entry: impl Fn(usize) -> Value) -> String {
    (0..count).map(|n| entry(n).to_string()).collect::<Vec<_>>().join(",\n")
}

fn path(n: usize) -> String {
    format!("app/part{}/file{}.js", n % 50, n % 2000)
}

fn junit(cases: usize) -> String {
    let case =
        |n| format!("<testcase classname=\"shop.Cart\" name=\"adds item {n}\" time=\"0.001\"/>\n");
    format!("<testsuite>{}</testsuite>", repeat(cases, case))
}

fn gitlab(findings: usize) -> String {
    let entries = list(findings, |n| {
        json!({"id": format!("{n:064x}"), "name": "SQL injection", "description": ADVICE,
            "severity": "Medium", "location": {"file": path(n), "start_line": n},
            "identifiers": [{"type": "cwe", "name": "CWE-89", "value": "89"}]})
    });
    format!(r#"{{"scan": {{"type": "sast"}}, "vulnerabilities": [{entries}]}}"#)
}

fn sarif(findings: usize) -> String {
    let results = list(findings, |n| {
        let place = json!({"artifactLocation": {"uri": path(n)}, "region": {"startLine": n}});
        json!({"ruleId": "sql", "message": {"text": ADVICE}, "locations": [{"physicalLocation": place}]})
    });
    format!(r#"{{"version": "2.1.0", "runs": [{{"results": [{results}]}}]}}"#)
}

fn cyclonedx(components: usize) -> String {
    let entries = list(components, |n| {
        json!({"name": format!("package-{n}"), "version": "1.0.0", "description": ADVICE,
            "licenses": [{"license": {"id": "MIT"}}]})
    });
    format!(r#"{{"bomFormat": "CycloneDX", "components": [{entries}]}}"#)
}

fn cobertura(lines: usize) -> String {
    let body = repeat(100, |n| format!("<line number=\"{n}\" hits=\"1\"/>\n"));
    let class = |n| format!("<class filename=\"{n}.js\"><lines>{body}</lines></class>");
    format!("<coverage>{}</coverage>", repeat(lines / 100, class))
}

fn lcov(lines: usize) -> String {
    let body = repeat(100, |n| format!("DA:{n},1\n"));
    repeat(lines / 100, |n| format!("SF:{n}.js\n{body}end_of_record\n"))
}
