//! The four evidence rules through `charter check`, on both sides of each line.

use charter_testkit::Repo;
use serde_json::{Value, json};

use super::samples::{self, gitlab, result_at, sarif, vulnerability, vulnerable_package};
use crate::support::{Run, charter};

const PASSING: &str = "<testsuite><testcase name=\"adds\"/></testsuite>";

/// A change to `app/cart.js`, under a charter with `rules` from its third line on.
pub fn change(rules: &str) -> Repo {
    let charter = format!("version: 1\nbudgets: {{risk: 100}}\n{rules}\n");
    let repo = Repo::branched(&[
        ("CHARTER.yml", &charter),
        ("app/cart.js", "one\n"),
        ("app/old.js", "old\n"),
        ("app/deps.lock.txt", "pad==1.0.0\n"),
    ]);
    repo.write("app/cart.js", "one\ntwo\nthree\n").commit("feat: count");
    repo
}

pub fn check(repo: &Repo, reports: &[(&str, &str)], format: &str) -> Run {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in reports {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let folder = folder.path().to_str().unwrap();
    charter(repo.path()).run(&["check", "--target", "main", "--report", folder, "--format", format])
}

/// Each breach as `rule: message`.
fn breaches(repo: &Repo, reports: &[(&str, &str)]) -> Vec<String> {
    let run = check(repo, reports, "json");
    let show = |breach: &Value| {
        format!("{}: {}", breach["rule"].as_str().unwrap(), breach["message"].as_str().unwrap())
    };
    let breaches: Vec<String> =
        run.json()["breaches"].as_array().unwrap().iter().map(show).collect();
    run.exits(i32::from(!breaches.is_empty()));
    breaches
}

#[track_caller]
fn passes(repo: &Repo, reports: &[(&str, &str)]) {
    assert_eq!(breaches(repo, reports), [""; 0]);
}

#[track_caller]
fn trips(repo: &Repo, reports: &[(&str, &str)], rule: &str, words: &str) {
    let found = breaches(repo, reports);
    assert!(found.iter().all(|one| one.starts_with(rule)), "{found:?}");
    assert!(found.iter().any(|one| one.contains(words)), "{found:?}");
}

#[test]
fn required_tests_must_be_there_whole_and_have_run() {
    let repo = change("evidence: {require: [junit]}");
    passes(&repo, &[("junit.xml", PASSING)]);
    passes(&repo, &[("junit.xml", PASSING), ("other.xml", "<testsuite/>")]);
    trips(&repo, &[], "evidence-missing", "there is no such report");
    for (text, words) in [
        ("", "is empty"),
        ("<testsuite><testcase/>", "is cut off"),
        ("<testsuite tests=\"9\"/>", "holds no test"),
        ("<testsuite><testcase><skipped/></testcase></testsuite>", "holds no test"),
    ] {
        trips(&repo, &[("junit.xml", text)], "evidence-missing", words);
    }
}

#[test]
fn a_required_scan_must_be_of_its_kind_and_have_finished() {
    let repo = change("evidence: {require: [sast]}");
    let clean = gitlab("sast", json!([]));
    passes(&repo, &[("a", &clean)]);
    passes(&repo, &[("a", &sarif("in-house", json!([])))]);
    trips(&repo, &[("a", &sarif("gitleaks", json!([])))], "evidence-missing", "no such report");
    let failed = clean.replace("success", "failure");
    assert_eq!(breaches(&repo, &[("a", &failed)]).len(), 1);
    trips(&repo, &[("a", &clean), ("b", &failed)], "evidence-missing", "the scan failed");
}

#[test]
fn required_coverage_must_measure_something() {
    let repo = change("evidence: {require: [coverage]}");
    trips(&repo, &[("a", "<coverage/>")], "evidence-missing", "measures no line");
    let verdict = check(&repo, &[("a", samples::COBERTURA)], "json").exits(0).json();
    let parts = verdict["risk"]["parts"].as_array().unwrap();
    assert!(parts.iter().any(|part| part["signal"] == "uncovered"), "{parts:?}");
}

#[test]
fn when_changed_spares_other_changes() {
    let requiring =
        |path| change(&format!("evidence: {{require: [{{kind: junit, when_changed: [{path}]}}]}}"));
    passes(&requiring("lib/"), &[]);
    trips(&requiring("app/"), &[], "evidence-missing", "`junit` is required");
}

#[test]
fn an_unreadable_report_never_passes_even_if_not_required() {
    let repo = change("");
    passes(&repo, &[("notes.txt", "hello")]);
    trips(&repo, &[("a", "{\"vulnerabilities\": [")], "evidence-missing", "cut off");
    for named in ["app/old.js", "absent.xml"] {
        let run = charter(repo.path()).run(&["check", "--target", "main", "--report", named]);
        assert!(run.exits(1).stdout.contains("evidence-missing"), "{run:?}");
    }
}

#[test]
fn a_failure_in_any_report_is_tests_failed() {
    let repo = change("");
    trips(
        &repo,
        &[("a", PASSING), ("b", samples::JUNIT)],
        "tests-failed",
        "1 of 5 tests failed: cart adds",
    );
    let many =
        format!("<testsuite>{}</testsuite>", "<testcase name=\"t\"><error/></testcase>".repeat(7));
    trips(&repo, &[("a", &many)], "tests-failed", "t, t, t, t, t and 2 more");
}

#[test]
fn only_a_critical_finding_in_a_changed_file_blocks() {
    let repo = change("");
    let scan = |severity, file| gitlab("sast", json!([vulnerability(severity, file)]));
    let absolute = repo.path().join("app/cart.js");
    for file in ["app/cart.js", absolute.to_str().unwrap(), "/src/app/cart.js"] {
        trips(&repo, &[("a", &scan("Critical", file))], "blocking-finding", "SQL injection");
    }
    passes(&repo, &[("a", &scan("High", "app/cart.js"))]);

    let verdict = |file| check(&repo, &[("a", &scan("Critical", file))], "json").exits(0).json();
    let (outside, unlocated) = (verdict("app/old.js"), verdict("nowhere.js"));
    assert_eq!(outside["evidence"]["findings"]["outside_diff"], 1);
    assert_eq!(outside["risk"], check(&repo, &[], "json").json()["risk"]);
    assert_eq!(unlocated["evidence"]["findings"]["unlocated"], 1);
    assert!(unlocated["risk"]["score"].as_u64() > outside["risk"]["score"].as_u64());
}

#[test]
fn a_secret_blocks_at_any_severity_and_is_never_printed() {
    let repo = change("");
    let mut secret = vulnerability("Low", "app/cart.js");
    for key in ["name", "message", "raw_source_code_extract"] {
        secret[key] = json!("hunter-two");
    }
    let scan = gitlab("secret_detection", json!([secret]));
    for format in ["text", "json", "markdown", "sarif", "code-quality"] {
        let run = check(&repo, &[("a", &scan)], format);
        assert!(run.exits(1).stdout.contains("a secret"), "{run:?}");
        assert!(!format!("{run:?}").contains("hunter"), "{run:?}");
    }
    let leak = |uri: &str| sarif("gitleaks", json!([result_at(json!({"uri": uri}))]));
    trips(&repo, &[("a", &leak("app/cart.js"))], "blocking-finding", "a secret");
    passes(&repo, &[("a", &leak("app/old.js"))]);
}

#[test]
fn a_dependency_blocks_only_at_a_version_that_the_change_adds() {
    let (repo, file) = (change(""), "app/deps.lock.txt");
    repo.write(file, "pad==1.0.0\ntrim==2.0.0\n").commit("build: add trim");
    passes(&repo, &[("a", &vulnerable_package(file, "pad", "1.0.0"))]);
    let added = vulnerable_package(file, "trim", "2.0.0");
    trips(&repo, &[("a", &added)], "blocking-finding", "Overflow in trim 2.0.0");
}

fn bill(name: &str, licences: Value) -> String {
    let component = json!({"name": name, "version": "1.0", "licenses": licences});
    let lockfile = json!({"type": "application", "name": "package-lock.json"});
    json!({"bomFormat": "CycloneDX", "components": [component, lockfile]}).to_string()
}

#[test]
fn licences_are_judged_as_expressions() {
    let repo = change(
        "licences: {allow: [mit, Apache-2.0, LGPL-2.1-only, GPL-2.0 WITH Classpath-exception-2.0]}",
    );
    let stating = |text: &str| bill("pad", json!([{"expression": text}]));
    for allowed in [
        "MIT",
        "apache-2.0 or GPL-3.0",
        "(MIT AND Apache-2.0)",
        "GPL-3.0 AND ISC OR MIT",
        "MIT/GPL-3.0",
        "LGPL-2.1+",
        "Apache-2.0 WITH LLVM-exception",
        "GPL-2.0-only WITH Classpath-exception-2.0",
    ] {
        passes(&repo, &[("a", &stating(allowed))]);
    }
    for refused in
        ["GPL-2.0", "MIT AND GPL-3.0", "GPL-3.0 AND (ISC OR MIT)", "MIT-0", "LicenseRef-MIT"]
    {
        trips(&repo, &[("a", &stating(refused))], "licence", "is not allowed: pad@1.0");
    }
    for unknown in ["MIT-like", "BSD", "NOASSERTION", "MIT OR", ""] {
        trips(&repo, &[("a", &stating(unknown))], "licence", "unknown licence");
    }
    trips(&repo, &[("a", &bill("pad", json!([])))], "licence", "none is stated");
    let both = json!([{"license": {"id": "MIT"}}, {"license": {"id": "GPL-3.0"}}]);
    trips(&repo, &[("a", &bill("pad", both))], "licence", "is not allowed");
}

#[test]
fn an_owner_can_clear_a_package() {
    let repo = change(
        "licences:\n  allow: [MIT]\n  except:\n    - {package: \"@acme/*\", reason: ours}\n    \
         - {package: pad, reason: read}\n    - {package: trim@2.0, reason: read}",
    );
    for cleared in ["@acme/ui", "pad"] {
        passes(&repo, &[("a", &bill(cleared, json!([])))]);
    }
    for other in ["left-pad", "trim"] {
        trips(&repo, &[("a", &bill(other, json!([])))], "licence", other);
    }
}

#[test]
fn a_mistyped_licence_id_is_an_error_at_its_line() {
    let repo = change("licences:\n  allow:\n    - MIT\n    - Apache-2");
    let run = charter(repo.path()).run(&["validate"]);
    let said = format!("{}{}", run.stdout, run.stderr);
    assert!(
        run.code != Some(0) && said.contains("CHARTER.yml:6") && said.contains("`Apache-2.0`"),
        "{said}"
    );
}

#[test]
fn a_classifier_or_found_licence_is_judged_like_a_stated_one() {
    let repo = change("licences: {allow: [MIT, Apache-2.0]}");
    let classifier =
        |name| json!({"license": {"name": format!("License :: OSI Approved :: {name}")}});
    let (apache, gpl) = (
        classifier("Apache Software License"),
        classifier("GNU General Public License v3 (GPLv3)"),
    );
    let id = json!({"license": {"id": "Apache-2.0"}});
    passes(&repo, &[("a", &bill("pad", json!([id, apache])))]);
    passes(&repo, &[("a", &bill("pad", json!([classifier("MIT License")])))]);
    trips(&repo, &[("a", &bill("pad", json!([apache])))], "licence", "unknown licence");
    trips(&repo, &[("a", &bill("pad", json!([id, gpl])))], "licence", "GPL-3.0 is not allowed");
    let found = |id| {
        let component = json!({"name": "pad", "evidence": {"licenses": [{"license": {"id": id}}]}});
        json!({"bomFormat": "CycloneDX", "components": [component]}).to_string()
    };
    passes(&repo, &[("a", &found("MIT"))]);
    trips(&repo, &[("a", &found("GPL-3.0"))], "licence", "is not allowed");
}
