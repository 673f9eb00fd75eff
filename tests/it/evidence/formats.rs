//! What is read from each format.

use charter::base::EvidenceKind::*;
use charter::base::Severity;
use charter::evidence::{Body, Reported};
use charter::inputs::Content;
use serde_json::{Value, json};

use super::samples::{self, gitlab, report, sarif, sarif_run};
use crate::inputs::content;
use crate::support::charter;

fn findings(text: &str) -> Vec<Reported> {
    match report("scan", text).body {
        Body::Scan { findings, .. } => findings,
        other => panic!("{other:?}"),
    }
}

#[test]
fn inspect_knows_each_format_by_content_and_skips_other_files() {
    let dir = tempfile::tempdir().unwrap();
    for (index, (_, text)) in samples::all().iter().enumerate() {
        std::fs::write(dir.path().join(index.to_string()), text).unwrap();
    }
    std::fs::write(dir.path().join("package.json"), r#"{"name": "shop"}"#).unwrap();
    assert_eq!(
        charter(&dir).run(&["inspect", "."]).exits(0).stdout,
        "./0\n  junit: 4 tests, 1 failed, 1 skipped; counts as junit\n\
         ./1\n  cobertura: 1 of 3 lines covered; counts as coverage\n\
         ./2\n  lcov: 2 of 3 lines covered; counts as coverage\n\
         ./3\n  cyclonedx: 2 components; counts as sbom\n\
         ./4\n  gitlab-security: 1 finding in 1 file, 1 high; counts as sast\n\
         ./5\n  sarif: 1 finding in 1 file, 1 medium; counts as sast\n"
    );
    let json = charter(&dir).run(&["inspect", "5", "5", "--format", "json"]).exits(0).json();
    assert_eq!(
        json,
        json!([{"file": "5", "kind": "sarif", "findings": 1, "by_severity": {"medium": 1},
            "suppressed": 0, "files": ["app/my cart.js"], "counts_as": ["sast"], "defect": null,
            "warnings": []}])
    );
    let refused = charter(&dir).run(&["inspect", "0", "package.json"]);
    assert!(refused.exits(2).stderr.contains("package.json: this is neither"), "{refused:?}");
    assert!(refused.stdout.contains("4 tests"));
    charter(&dir).run(&["inspect", "*.xml"]).exits(2);
}

#[test]
fn the_way_a_file_was_saved_changes_nothing() {
    for (name, text) in samples::all() {
        let clean = format!("{:?}", charter::evidence::read(name, text.as_bytes(), true));
        let windows = format!("\u{feff}\r\n{}\r\n\r\n", text.replace('\n', "\r\n"));
        let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for saved in [windows.as_bytes(), &utf16] {
            assert!(matches!(content("x", saved), Content::Report(_)), "{name}");
            assert_eq!(format!("{:?}", charter::evidence::read(name, saved, true)), clean);
        }
    }
}

#[test]
fn a_suite_that_failed_to_load_is_a_defect() {
    let text = r#"<testsuite><error/><testcase status="notrun"/></testsuite>"#;
    let report = report("x", text);
    assert!(report.defect.unwrap().starts_with("1 error outside any test"));
}

#[test]
fn a_scan_counts_as_what_its_tool_looks_for() {
    for (tool, kind) in [
        ("Gitleaks", Secrets),
        ("detect-secrets", Secrets),
        ("osv-scanner", Dependencies),
        ("Trivy", Dependencies),
        ("Dockle", Container),
        ("Semgrep OSS", Sast),
        ("in-house", Sast),
    ] {
        assert_eq!(report("x", &sarif(tool, json!([]))).kinds, [kind], "{tool}");
    }
    let no_scan = r#"{"version": "2.0", "vulnerabilities": []}"#;
    assert_eq!(report("gl-dependency-scanning-report.json", no_scan).kinds, [Dependencies]);
    assert_eq!(report("x", no_scan).kinds, []);
    assert_eq!(report("x", &gitlab("dast", json!([]))).kinds, []);
    assert_eq!(
        report("gl-secret-detection-report.json", &gitlab("sast", json!([]))).kinds,
        [Secrets]
    );
    assert_eq!(
        findings(&gitlab("sast", json!([{"category": "secret_detection"}])))[0].kind,
        Secrets
    );
}

#[test]
fn an_unfinished_scan_is_a_defect() {
    let tool = json!({"driver": {"name": "lint"}});
    let invoked =
        |how: Value| sarif_run(json!({"tool": tool, "results": [], "invocations": [how]}));
    for text in [
        gitlab("sast", json!([])).replace("success", "failure"),
        gitlab("sast", Value::Null),
        r#"{"version": "2.1.0", "runs": null}"#.to_owned(),
        r#"{"version": "2.1.0", "runs": []}"#.to_owned(),
        sarif("lint", Value::Null),
        invoked(json!({"executionSuccessful": false})),
        invoked(json!({"toolExecutionNotifications": [{"level": "error"}]})),
        invoked(json!({"toolConfigurationNotifications": [{"level": "error"}]})),
    ] {
        assert!(report("x", &text).defect.is_some(), "{text}");
    }
    let warned = invoked(json!({"toolExecutionNotifications": [{"level": "warning"}]}));
    assert_eq!(report("x", &warned).defect, None);
}

#[test]
fn sarif_leaves_out_what_is_not_an_open_problem() {
    let suppressed = |status: Value| json!({"suppressions": [{"status": status}]});
    let results = json!([
        {"kind": "pass"}, {"baselineState": "absent"}, suppressed(Value::Null), suppressed(json!("accepted")),
        {"kind": "fail"}, {"suppressions": []}, suppressed(json!("rejected")), suppressed(json!("underReview")),
    ]);
    let Body::Scan { findings, suppressed } = report("x", &sarif("lint", results)).body else {
        panic!()
    };
    assert_eq!((findings.len(), suppressed), (4, 2));
}

#[test]
fn sarif_severity_comes_from_the_score_before_the_level() {
    let scored =
        |score: Value| json!({"level": "note", "properties": {"security-severity": score}});
    let cases = [
        (scored(json!("9.0")), Severity::Critical),
        (scored(json!(8.9)), Severity::High),
        (scored(json!("4")), Severity::Medium),
        (scored(json!("HIGH")), Severity::High),
        (scored(json!("0")), Severity::Low),
        (json!({}), Severity::Medium),
        (json!({"ruleId": "loud", "ruleIndex": -1}), Severity::High),
        (json!({"ruleIndex": 0, "level": "none"}), Severity::Info),
        (json!({"rule": {"index": 0, "toolComponent": {"index": 0}}}), Severity::Critical),
    ];
    let tool = json!({
        "driver": {"name": "lint", "rules": [{"id": "loud", "defaultConfiguration": {"level": "error"}}]},
        "extensions": [{"rules": [{"id": "grave", "properties": {"security-severity": "9.8"}}]}],
    });
    for (result, severity) in cases {
        let text = sarif_run(json!({"tool": tool, "results": [result]}));
        assert_eq!(findings(&text)[0].severity, severity, "{result}");
    }
}

#[test]
fn dependency_scanners_name_the_package_in_their_message() {
    for (tool, message) in [
        ("Trivy", "Package: @acme/pad\nInstalled Version: 1.3.0\nFixed Version: 1.4.0"),
        ("osv-scanner", "Package '@acme/pad@1.3.0' is vulnerable to 'CVE-2020-0001'."),
    ] {
        let found = findings(&sarif(tool, json!([{"message": {"text": message}}])));
        assert_eq!(found[0].package.as_ref().unwrap().to_string(), "@acme/pad 1.3.0");
    }
}

#[test]
fn grype_names_the_package_in_a_rule_that_other_versions_share() {
    let help = json!({"text": "Severity: high\nPackage: pad\nVersion: 1.3.0\nFix Version: 1.4.0"});
    let result =
        |version| json!({"ruleId": "r", "message": {"text": format!("pad, version {version}")}});
    let run = json!({"tool": {"driver": {"name": "grype", "rules": [{"id": "r", "help": help}]}},
        "results": [result("1.3.0"), result("1.2.0"), result("11.3.0"), result("1.3.0-rc.1")]});
    let found = findings(&json!({"version": "2.1.0", "runs": [run]}).to_string());
    let packages = Vec::from_iter(found.iter().map(|f| f.package.as_ref().map(|p| p.to_string())));
    assert_eq!(packages, [Some("pad 1.3.0".to_owned()), None, None, None]);
}

#[test]
fn snyk_lists_a_finding_once_however_many_chains_lead_to_it() {
    let entry = |version| {
        json!({"id": "SNYK-JS-PAD-1", "title": "Overflow", "severity": "critical",
            "packageName": "pad", "version": version, "identifiers": {"CVE": []}})
    };
    let report = json!({"vulnerabilities": [entry("1.3.0"), entry("1.3.0"), entry("1.2.0")],
        "ok": false, "packageManager": "npm", "displayTargetFile": "web/package-lock.json"});
    let found = findings(&report.to_string());
    assert_eq!(found.len(), 2);
    assert_eq!(format!("{} {}", found[0].kind, found[0].severity), "dependencies critical");
    assert_eq!(found[0].path.as_ref().unwrap().path, "web/package-lock.json");
    assert_eq!(found[1].package.as_ref().unwrap().to_string(), "pad 1.2.0");
}

#[test]
fn no_reading_holds_a_secret() {
    // The first is a password that only its place gives away; the second looks like a key.
    let (plain, key) = ("hunter-two", "Zx81Qw93Er75Ty64Ui20");
    let everywhere = json!({"name": plain, "message": plain, "description": plain, "cve": plain,
        "raw_source_code_extract": plain, "identifiers": [{"name": format!("rule {key}")}]});
    let quoted = json!({"ruleId": "rule", "message": {"text": plain},
        "locations": [{"physicalLocation": {"region": {"snippet": {"text": plain}}}}]});
    for text in [
        gitlab("secret_detection", json!([everywhere])),
        gitlab("sast", json!([{"message": format!("Possible hardcoded password: '{plain}'")}])),
        gitlab("sast", json!([{"message": format!("Found {key}")}])),
        gitlab("sast", json!([plain])),
        gitlab("sast", json!([{"location": plain}])),
        sarif("gitleaks", json!([quoted])),
        sarif("lint", json!([quoted])),
        format!(
            r#"<testsuite><testcase name="in[{key}]"><failure message="{plain}">{plain}</failure></testcase></testsuite>"#
        ),
        format!("<testsuite><{plain}></testsuite>"),
        format!("SF:a\nDA:{plain}\nend_of_record"),
    ] {
        let reading = format!("{:?}", charter::evidence::read("x", text.as_bytes(), false));
        assert!(
            reading != "NotAReport" && !reading.contains(plain) && !reading.contains(key),
            "{reading}"
        );
    }
}

fn inspected(text: &str) -> String {
    let dir = tempfile::tempdir().unwrap();
    std::fs::write(dir.path().join("x"), text).unwrap();
    let shown = charter(&dir).run(&["inspect", "x"]).exits(0).stdout.clone();
    shown.lines().skip(1).map(str::trim).collect::<Vec<_>>().join(" / ")
}

#[test]
fn dotnet_java_and_go_reports_are_read() {
    let nunit_2 = r#"<test-results><test-suite><results><test-case name="a" executed="True" success="False"/>
        <test-case name="b" executed="False"/><test-case name="c" result="Success"/></results></test-suite></test-results>"#;
    for (text, expected) in [
        (samples::TRX, "trx: 3 tests, 1 failed, 1 skipped; counts as junit"),
        (samples::NUNIT, "nunit: 3 tests, 1 failed, 1 skipped; counts as junit"),
        (nunit_2, "nunit: 3 tests, 1 failed, 1 skipped; counts as junit"),
        (samples::JACOCO, "jacoco: 1 of 2 lines covered; counts as coverage"),
        (samples::GO_COVER, "go-cover: 2 of 3 lines covered; counts as coverage"),
        (&samples::GO_COVER.repeat(2), "go-cover: 2 of 3 lines covered; counts as coverage"),
    ] {
        assert_eq!(inspected(text), expected);
    }
    // The test host crashed, or a fixture's teardown failed.
    for text in [
        samples::TRX.replace("Timeout", "Passed"),
        samples::NUNIT.replace(r#"result="Failed"><f"#, r#"result="Passed"><f"#),
    ] {
        assert!(inspected(&text).contains("incomplete: it says that the run failed"), "{text}");
    }
}

#[test]
fn a_bill_is_read_from_cyclonedx_xml_and_from_spdx() {
    let xml = r#"<bom><metadata><component><name>shop</name></component></metadata><components>
        <component type="library"><author><name>Ada</name></author><name>pad</name><version>1.0</version>
          <licenses><license><id>MIT</id></license></licenses>
          <evidence><licenses><expression>ISC</expression></licenses></evidence></component>
        </components></bom>"#;
    let package = json!({"name": "pad", "versionInfo": "1.0", "licenseConcluded": "NOASSERTION", "licenseDeclared": "MIT"});
    let spdx = json!({"spdxVersion": "SPDX-2.3", "packages": [package]}).to_string();
    for (text, licences) in [(xml, &["ISC", "MIT"][..]), (&spdx, &["MIT"])] {
        let Body::Bill { components: found, .. } = report("x", text).body else { panic!() };
        assert_eq!((found.len(), &*found[0].name), (1, "pad@1.0"));
        assert_eq!(found[0].licences, licences);
    }
}

#[test]
fn a_linters_error_is_no_grave_finding() {
    for (tool, rule, severity) in [
        ("ESLint", "no-unused-vars", Severity::Low),
        ("ruff", "SIM102", Severity::Low),
        ("ruff", "S602", Severity::Medium),
        ("ruff", "S101", Severity::Low),
        ("ESLint", "security/detect-child-process", Severity::Medium),
        ("golangci-lint", "gosec", Severity::Medium),
        ("Bandit", "B602", Severity::High),
    ] {
        let text = sarif(tool, json!([{"ruleId": rule, "level": "error"}]));
        assert_eq!(findings(&text)[0].severity, severity, "{rule}");
    }
}

#[test]
fn a_credential_in_a_failed_tests_name_is_masked() {
    for (name, shown) in [
        ("test_connect[postgres://ada:hunter-two@db/shop]", "test_connect[postgres://***@db/shop]"),
        ("test_login[ada-hunter-two]", "test_login[***"),
        ("Db.Opens(user: 'ada', password: 'hunter two')", "Db.Opens(***"),
        ("TestOpen/Server=db;Password=hunter-two;", "TestOpen/Server=db;Password=***"),
        (
            "GET /cart?page=2&amp;access_token=hunter-two is 200",
            "GET /cart?page=2&access_token=*** is 200",
        ),
        ("sends Authorization: Bearer hunter-two once", "sends Authorization: *** *** once"),
        ("runs with --token hunter-two", "runs with --token ***"),
        ("TestClone/glpat-hunter-two_hunter-two", "TestClone/***"),
        ("TestOpen/app:hunter-two@tcp(db:3306)/shop", "TestOpen/app:***@tcp(db:3306)/shop"),
        ("t[jdbc:oracle:thin:ada/hunter-two@db]", "t[jdbc:***@db]"),
        ("t[https%3A%2F%2Fada%3Ahunter-two%40db]", "t[https://***@db]"),
        ("Opens(amqp://ada:hunter-t...)", "Opens(amqp://***"),
        ("t[DB_PASS=hunter-two]", "t[DB_PASS=***"),
        ("runs curl -u ada:hunter-two and mysql -phunter-two", "runs curl -u *** and mysql -p***"),
        ("gets http://localhost:8080/cart", "gets http://localhost:8080/cart"),
        ("test_total[2-3]", "test_total[2-3]"),
        (
            "auth::token::expires after task-list-is-emptied",
            "auth::token::expires after task-list-is-emptied",
        ),
    ] {
        let text =
            format!(r#"<testsuite><testcase name="{name}"><failure/></testcase></testsuite>"#);
        let Body::Tests(tests) = report("x", &text).body else { panic!() };
        assert_eq!(tests.failures, [shown]);
    }
}

#[test]
fn a_bills_open_vulnerabilities_are_findings() {
    let rated = |state| json!({"id": "CVE-1", "ratings": [{"severity": "low"}, {"severity": "critical"}], "analysis": {"state": state}});
    let json = json!({"bomFormat": "CycloneDX", "vulnerabilities": [rated("in_triage"), rated("not_affected")]});
    let xml = "<bom><vulnerabilities><vulnerability><id>CVE-1</id><ratings><rating><severity>critical</severity>\
        </rating></ratings></vulnerability></vulnerabilities></bom>";
    for text in [&json.to_string(), xml] {
        let found = Vec::from_iter(
            report("x", text).findings().iter().map(|it| format!("{} {}", it.title, it.severity)),
        );
        assert_eq!(found, ["CVE-1 critical"]);
    }
}
