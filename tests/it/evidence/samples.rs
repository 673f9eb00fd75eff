//! Small reports of each format.

use charter::evidence::{Reading, Report, read};
use serde_json::{Value, json};

pub const JUNIT: &str = r#"<?xml version="1.0"?>
<!DOCTYPE testsuites SYSTEM "junit.dtd">
<testsuites tests="99" failures="0">
  <testcase name="outside any suite"/>
  <testsuite name="cart"><testsuite name="totals">
    <testcase classname="cart" name="adds &amp; rounds"><failure/><error/><skipped/></testcase>
    <testcase name="later"><skipped/></testcase>
    <testcase name="flaky"><flakyFailure><error/></flakyFailure>
      <system-out><![CDATA[<testcase><failure/></testcase>]]> a & b</system-out></testcase>
    <!-- <testcase name="commented out"/> -->
  </testsuite></testsuite>
</testsuites>"#;

pub const TRX: &str = r#"<TestRun xmlns="http://microsoft.com/schemas/VisualStudio/TeamTest/2010"><Results>
  <UnitTestResult testName="Cart.Adds" outcome="Passed"/>
  <UnitTestResult testName="Cart.Later" outcome="NotExecuted"/>
  <UnitTestResult testName="Cart.Rounds" outcome="Timeout"/>
</Results><ResultSummary outcome="Failed"/></TestRun>"#;

pub const NUNIT: &str = r#"<test-run result="Failed"><test-suite result="Failed">
  <test-case name="Adds" fullname="Cart.Adds" result="Passed"/>
  <test-case name="Later" fullname="Cart.Later" result="Skipped" label="Ignored"/>
  <test-case name="Rounds" fullname="Cart.Rounds" result="Failed"><failure/></test-case>
</test-suite></test-run>"#;

pub const JACOCO: &str = r#"<report name="shop"><package name="com/acme"><sourcefile name="Cart.java">
  <line nr="1" mi="1" ci="2"/><line nr="2" mi="3" ci="0"/>
</sourcefile></package></report>"#;

pub const GO_COVER: &str = "mode: set\nexample.com/shop/cart/cart.go:1.9,2.4 1 1\nexample.com/shop/cart/cart.go:2.4,3.2 1 0\n";

pub const COBERTURA: &str = r#"<coverage lines-valid="99">
<sources><source> /builds/shop </source></sources>
<packages><package><classes>
  <class filename="app/cart.js">
    <methods><method><lines><line number="9" hits="1"/></lines></method></methods>
    <lines><line number="1" hits="0"/><line number="2" hits="0"/></lines>
  </class>
  <class filename="app/cart.js">
    <lines><line number="1" hits="99999999999999999999"/><line number="3" hits="0"/></lines>
  </class>
</classes></package></packages></coverage>"#;

pub const LCOV: &str = "TN:\nSF:C:\\shop\\app\\cart.js\nFNL:0,1\nDA:1,0\nDA:2,1e+21,abc\nDA:1,4\nDA:3,0\nLF:9\nend_of_record";

pub const CYCLONEDX: &str = r#"{"vulnerabilities": [{"id": "CVE-2020-0001"}],
"metadata": {"component": {"name": "shop"}},
"components": [
  {"name": "outer", "version": "1.0", "licenses": [{"license": {"id": "MIT"}}],
   "components": [{"name": "inner", "licenses": null}]}],
"bomFormat": "CycloneDX"}"#;

pub fn gitlab(scan_type: &str, vulnerabilities: Value) -> String {
    json!({
        "version": "15.1.0",
        "scan": {"type": scan_type, "status": "success"},
        "vulnerabilities": vulnerabilities,
    })
    .to_string()
}

pub fn vulnerability(severity: &str, file: &str) -> Value {
    json!({"name": "SQL injection", "severity": severity, "location": {"file": file, "start_line": 1}})
}

pub fn vulnerable_package(file: &str, name: &str, version: &str) -> String {
    let dependency = json!({"package": {"name": name}, "version": version});
    let location = json!({"file": file, "dependency": dependency});
    gitlab(
        "dependency_scanning",
        json!([{"name": "Overflow", "severity": "Critical", "location": location}]),
    )
}

pub fn sarif(tool: &str, results: Value) -> String {
    sarif_run(json!({"tool": {"driver": {"name": tool}}, "results": results}))
}

pub fn sarif_run(run: Value) -> String {
    json!({"version": "2.1.0", "runs": [run]}).to_string()
}

pub fn result_at(artifact: Value) -> Value {
    json!({"ruleId": "rule", "locations": [{"physicalLocation": {"artifactLocation": artifact}}]})
}

/// One of each format, under the name that its producer would give it.
pub fn all() -> [(&'static str, String); 6] {
    [
        ("junit.xml", JUNIT.to_owned()),
        ("coverage.xml", COBERTURA.to_owned()),
        ("lcov.info", LCOV.to_owned()),
        ("bom.json", CYCLONEDX.to_owned()),
        ("gl-sast-report.json", gitlab("sast", json!([vulnerability("High", "app/cart.js")]))),
        ("lint.sarif", sarif("lint", json!([result_at(json!({"uri": "app/my%20cart.js"}))]))),
    ]
}

#[track_caller]
pub fn report(name: &str, text: &str) -> Report {
    match read(name, text.as_bytes(), false) {
        Reading::Report(report) => *report,
        other => panic!("{name}: {other:?}"),
    }
}
