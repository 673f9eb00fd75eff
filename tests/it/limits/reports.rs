use std::process::Command;

use charter::base::limits::{NESTING, REPORT, REPORT_ENTRIES, SARIF_REFERENCES};

use super::{assert_names, capped, check, nested, small_change};
use crate::support::Run;

fn with_report(name: &str, content: impl AsRef<[u8]>) -> Run {
    let repo = small_change();
    check(repo.write(name, content), &["--defer", "spend", "--report", name])
}

fn bill(components: &str) -> String {
    format!(r#"{{"bomFormat": "CycloneDX", "components": [{components}]}}"#)
}

fn sarif(results: u64) -> String {
    format!(r#"{{"runs": [{{"results": [{}{{}}]}}]}}"#, "{},".repeat(results as usize - 1))
}

#[test]
fn an_endless_report_is_refused() {
    let run = check(&small_change(), &["--defer", "spend", "--report", "/dev/zero"]);
    assert_names(&run, 1, REPORT);
}

#[test]
fn deep_nesting_is_refused() {
    assert_names(&with_report("a.xml", nested("<testsuite>", "</testsuite>")), 1, NESTING);
    assert_names(&with_report("a.xml", nested("<coverage>", "</coverage>")), 1, NESTING);
    assert_names(&with_report("a.json", bill(&nested(r#"{"components": ["#, "]}"))), 1, NESTING);
}

#[test]
fn depth_in_a_part_that_is_skipped_hides_nothing_after_it() {
    let deep = nested("[", "]");
    let finding = r#"{"severity": "Critical", "location": {"file": "app/a.txt"}}"#;
    let report = format!(r#"{{"x": {deep}, "vulnerabilities": [{finding}]}}"#);
    assert!(with_report("a.json", report).exits(1).stdout.contains("blocking-finding"));
}

#[test]
fn a_deep_licence_expression_is_no_pass() {
    for (depth, licence) in [(900, "GPL-3.0-only"), (100_000, "MIT")] {
        let expression = format!("{}{licence}{}", "(".repeat(depth), ")".repeat(depth));
        let entry = format!(r#"{{"name": "a", "licenses": [{{"expression": "{expression}"}}]}}"#);
        assert!(with_report("a.json", bill(&entry)).exits(1).stdout.contains("licence"));
    }
}

#[test]
fn entities_are_not_expanded() {
    let entity = |n| format!("<!ENTITY a{n} \"{}\">", format!("&a{};", n - 1).repeat(10));
    let entities: String = (1..=12).map(entity).collect();
    let report = format!(
        "<!DOCTYPE testsuite [<!ENTITY a0 \"x\">{entities}]>\
         <testsuite><testcase name=\"&a12;\"><failure>&a12;</failure></testcase></testsuite>"
    );
    let run = with_report("a.xml", report);
    assert!(run.exits(1).stdout.contains("tests-failed") && run.stdout.len() < 2000);
}

#[test]
fn a_long_rule_is_not_read_again_for_countless_results() {
    let rules = format!(
        r#"{{"driver": {{"rules": [{{"help": {{"text": "{}"}}}}]}}}}"#,
        "a".repeat(1 << 20)
    );
    let results = vec![r#"{"ruleIndex": 0}"#; 2000].join(",");
    let report = format!(r#"{{"runs": [{{"tool": {rules}, "results": [{results}]}}]}}"#);
    assert_names(&with_report("a.sarif", report), 1, SARIF_REFERENCES);
}

#[test]
fn a_pipe_that_nobody_writes_to_is_not_waited_for_in_a_folder_or_by_inspect() {
    let repo = small_change();
    repo.write("out/junit.xml", "<testsuite><testcase/></testsuite>");
    let made = Command::new("mkfifo").arg(repo.path().join("out/report.json")).status();
    assert!(made.unwrap().success());
    check(&repo, &["--defer", "spend", "--report", "out"]).exits(0);
    assert!(check(&repo, &["--usage", "out"]).exits(1).stdout.contains("spend-unknown"));
    let run = capped(repo.path()).run(&["inspect", "out/report.json"]);
    assert!(run.exits(2).stderr.contains("not a plain file"));
}

#[test]
#[ignore = "slow"]
fn large_lists_of_tiny_entries_fit_or_are_refused() {
    let most = REPORT_ENTRIES.max;
    assert_names(&with_report("a.sarif", sarif(most)), 1, REPORT_ENTRIES);
    assert!(with_report("a.sarif", sarif(most - 1)).exits(1).stdout.contains("999999"));
    let files: String = (0..most + 2).map(|n| format!("SF:{n}\nend_of_record\n")).collect();
    assert_names(&with_report("lcov.info", files), 1, REPORT_ENTRIES);
}

#[test]
#[ignore = "slow"]
fn large_report_that_is_not_utf8_fits() {
    let mut report = b"<testsuite><testcase><failure>\xff".to_vec();
    report.resize(REPORT.max as usize - 40, b'a');
    report.extend(b"</failure></testcase></testsuite>");
    assert!(with_report("a.xml", report).exits(1).stdout.contains("tests-failed"));
}
