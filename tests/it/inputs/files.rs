//! Files on disk, each beside one good report and one good log.

use charter::inputs::Content;
use serde_json::json;

use super::*;

#[test]
fn the_verdict_gives_each_file_its_fate() {
    let scene = Scene::new();
    scene.file("out/logo.png", [0x89, 0, 1, 2]).file("out/a.js", "1").file("out/b.js", "2");
    assert_eq!(scene.rules(), "");
    assert_eq!(
        scene.file("out/unit.xml", "").verdict()["inputs"],
        json!({
            "read": [{"source": "logs/good.jsonl", "format": "claude-transcript", "baseline": false},
                     {"source": "out/good.xml", "format": "junit", "baseline": false}],
            "ignored": [{"why": "it is code or a page", "count": 2, "sources": ["out/a.js", "out/b.js"]},
                        {"why": "it is binary", "count": 1, "sources": ["out/logo.png"]}],
            "unreadable": [{"source": "out/unit.xml", "problem": "the file is empty"}],
        })
    );
}

#[test]
fn a_dear_log_is_counted_or_unknown_however_it_comes() {
    let (dear, mut scene) = (log("dear", 10), Scene::new());
    let stamped: String =
        dear.lines().map(|line| format!("2027-01-02T10:00:00Z {line}\n")).collect();
    let noise = "compiling\n".repeat(10_001);
    for (name, content, rule) in [
        ("logs/a.jsonl.gz", gzip(&dear), "budget-usd"),
        ("logs/a", gzip(gzip(&dear)), "budget-usd"),
        ("logs/a.tgz", gzip(tar("deep/a.jsonl", &dear)), "budget-usd"),
        ("logs/a.zip", zip("a.jsonl", &dear), "budget-usd"),
        ("logs/a.png", dear.clone().into(), "budget-usd"),
        ("out/a.jsonl", dear.clone().into(), "budget-usd"),
        ("logs/a.log", stamped.clone().into(), "spend-unknown"),
        ("out/a.txt", stamped.into(), "spend-unknown"),
        ("logs/a.log", (noise + &dear).into(), "spend-unknown"),
        ("logs/a.jsonl", vec![], "spend-unknown"),
        ("logs/a.log", b"\n".into(), "spend-unknown"),
        ("logs/a.json", dear[..5].into(), "spend-unknown"),
        ("logs/a.log", dear[..1].into(), "spend-unknown"),
        ("logs/a.json", log("dear", 1)[9..].into(), "spend-unknown"),
        ("logs/a.gz", gzip(&dear)[..40].into(), "spend-unknown"),
        ("logs/a.jsonl.xz", b"\xfd7zXZ\0\0\x04".into(), "spend-unknown"),
        ("logs/a.json", br#"{"usage": {"prompt_tokens": 9000000}}"#.into(), "spend-unknown"),
    ] {
        assert_eq!(scene.clear().file(name, content).rules(), rule, "{name}");
    }
}

#[test]
fn an_unreadable_log_is_a_breach_with_no_budget_too() {
    let scene = Scene::new();
    scene.repo.git(&["checkout", "-q", "main"]);
    scene.repo.write("CHARTER.yml", "version: 1\n").commit("chore: no budget");
    scene.repo.git(&["checkout", "-q", "-"]);
    assert_eq!(scene.file("logs/a.jsonl", "{\"ty").rules(), "spend-unknown");
}

#[test]
fn links_are_followed_and_one_to_nothing_is_unreadable() {
    let mut scene = Scene::new();
    for (link, target, rules) in [
        ("logs/a.jsonl", "../far/a.jsonl", "budget-usd"),
        ("logs/latest", "../far", "budget-usd tests-failed"),
        ("out/latest", "../far", "budget-usd tests-failed"),
        ("out/a.xml", "../far/a.xml", "tests-failed"),
        ("logs/latest", "gone", "spend-unknown"),
        ("out/a.xml", "gone", "evidence-missing"),
        ("out/again.xml", "good.xml", ""),
        ("out/loop", ".", ""),
        ("out/libz.so", "/gone/libz.so.1", ""),
    ] {
        scene.clear().file("far/a.jsonl", log("dear", 10)).file("far/a.xml", FAILING);
        assert_eq!(scene.link(link, target).rules(), rules, "{link}");
    }
}

#[test]
fn a_packed_report_is_read() {
    let mut scene = Scene::new();
    for (name, content) in [
        ("out/a.xml.gz", gzip(FAILING)),
        ("out/a.xml", gzip(FAILING)),
        ("out/a.zip", zip("x/a.xml", FAILING)),
        ("out/a.tar.gz", gzip(tar("./a.xml", FAILING))),
        ("logs/a.xml", FAILING.into()),
    ] {
        assert_eq!(scene.clear().file(name, content).rules(), "tests-failed", "{name}");
    }
}

#[test]
fn a_failure_or_finding_in_another_format_is_unreadable() {
    for (name, text) in [
        ("a.json", r#"{"numFailedTests": 2, "success": false, "testResults": []}"#),
        ("a.json", r#"{"stats": {"tests": 3, "failures": 1}}"#),
        ("a.json", r#"[{"elements": [{"steps": [{"result": {"status": "failed"}}]}]}]"#),
        (
            "a.out",
            "{\"Action\":\"run\",\"Test\":\"TestA\"}\n{\"Action\":\"fail\",\"Test\":\"TestA\"}\n",
        ),
        (
            "a.xml",
            r#"<assemblies><assembly failed="1"><test result="Fail"/></assembly></assemblies>"#,
        ),
        ("a.xml", r#"<testng-results failed="2"><suite/></testng-results>"#),
        ("a.xml", r#"<robot><test><status status='FAIL'/></test></robot>"#),
        ("a.xml", r#"<report><group><test status="failed"/></group></report>"#),
        ("a.tap", "TAP version 13\n1..2\nok 1\nnot ok 2 - rounds\n"),
        ("a.txt", "=== RUN TestA\n--- FAIL: TestA (0.00s)\n"),
        ("results.csv", "test,outcome\nrounds,FAILED\n"),
        ("a.json", r#"[{"RuleID": "aws", "Secret": "x", "File": "app/a.js"}]"#),
        ("a.json", r#"{"results": [{"check_id": "sqli"}]}"#),
        ("a.json", r#"{"vulnerabilities": {"pad": {"severity": "critical"}}}"#),
        ("a.json", r#"{"Results": [{"Vulnerabilities": [{"VulnerabilityID": "CVE-1"}]}]}"#),
        ("a.csv", "RuleID,Commit,File,SymlinkFile,Secret\naws,abc,app/a.js,,x\n"),
        ("a.json", r#"{"examples": [], "summary": {"errors_outside_of_examples_count": 1}}"#),
        ("a.xml", r#"<TestLog><TestCase><Error file="a.cpp">check</Error></TestCase></TestLog>"#),
        ("a.tap", "1..3\nok 1\nBail out! no database\n"),
        ("artifacts.tar.bz2", "BZh91AY&SY\u{e9}"),
        ("a", &FAILING[25..]),
    ] {
        assert!(matches!(content(name, text), Content::UnreadableReport(_)), "{text}");
    }
}

#[test]
fn a_builds_other_output_is_ignored() {
    let text = |name, text: &str| (name, text.as_bytes().to_vec());
    for (name, bytes) in [
        text("package.json", r#"{"name": "shop", "optimizer": {"runs": 200}}"#),
        text("tsconfig.json", "// \"runs\"\n{}"),
        text("audit-report.json", r#"{"vulnerabilities": {}, "metadata": {"critical": 0}}"#),
        text("results.json", r#"{"numFailedTests": 0, "success": true, "testResults": []}"#),
        text(
            "testng-results.xml",
            r#"<testng-results failed="0"><test-method status="PASS"/></testng-results>"#,
        ),
        text("surefire-reports/a.txt", "Tests run: 3, Failures: 0, Errors: 0"),
        text("coverage/clover.xml", "<coverage><project/></coverage>"),
        text("locales/en.json", r#"{"results": "Results", "status": "Failed"}"#),
        text(
            "failsafe-reports/failsafe-summary.xml",
            r#"<failsafe-summary><failures>0</failures><failureMessage xsi:nil="true"/></failsafe-summary>"#,
        ),
        text(".venv/lib/ruff.dist-info/sboms/ruff.json", r#"{"bomFormat": "CycloneDX"}"#),
        text("node_modules/pad/junit.xml", PASSING),
        text(
            "openapi.json",
            r#"{"openapi": "3.1", "example": {"results": [{"status": "failed"}]}}"#,
        ),
        text("models.json", r#"{"gpt": {"max_input_tokens": 128000}}"#),
        text("gl-code-quality-report.json", r#"[{"check_name": "x", "severity": "critical"}]"#),
        text("dist/main.js", r#"let a = {"input_tokens":1, "status":"failed", "tests": []};"#),
        text("reports/index.html", "<!DOCTYPE html><html><br>"),
        text("build.log", "[INFO] starting\nSF:a\n\0"),
        text("version.json", "3"),
        text("reports/.gitkeep", ""),
        text("build.log", ""),
        text("agent-stderr.log", ""),
        text("charter.sarif", ""),
        text("node_modules/pad/test/broken.json", "{\"a\":"),
        ("dist/main.js.gz", gzip("let a;")),
        ("dist/shop.tar.gz", gzip(tar("shop/main.py", "a = 1"))),
        ("dist/shop-1.0.tar.xz", b"\xfd7zXZ\0\0\x04".to_vec()),
        ("target/shop-tests.jar", zip("fixtures/junit.xml", FAILING)),
        ("image.tar", tar("blobs/sha256/0a1b", gzip(tar("junit.xml", FAILING)))),
    ] {
        assert!(matches!(content(name, bytes), Content::Ignored(_)), "{name}");
    }
}

#[test]
fn the_charter_can_set_a_report_aside_but_not_a_log() {
    let scene = Scene::under("evidence: {ignore: [{paths: [fixtures/], reason: test data}]}");
    scene.file("out/fixtures/a.xml", FAILING).file("out/fixtures/b.json", "{");
    let verdict = scene.verdict();
    assert_eq!(
        (&verdict["outcome"], &verdict["inputs"]["ignored"][0]["why"]),
        (&json!("pass"), &json!("test data"))
    );
    assert_eq!(scene.file("out/fixtures/a.jsonl", log("dear", 10)).rules(), "budget-usd");
}

#[test]
fn a_file_whose_tests_were_never_run_is_a_breach() {
    let mut scene = Scene::new();
    for (cases, rules) in [
        (r#"<testcase status="notrun"/>"#, "evidence-missing"),
        (r#"<testcase status="untested"><skipped/></testcase>"#, "evidence-missing"),
        (r#"<testcase status="notrun"/><testcase status="run"/>"#, ""),
        (r#"<testcase status="failed"/>"#, "tests-failed"),
        (r#"<testcase status="0"/>"#, ""),
        ("<testcase><skipped/></testcase>", ""),
    ] {
        assert_eq!(
            scene.clear().file("out/a.xml", format!("<testsuite>{cases}</testsuite>")).rules(),
            rules,
            "{cases}"
        );
    }
    let claims = r#"<testsuite tests="6" failures="1"/>"#;
    assert_eq!(scene.clear().file("out/a.xml", claims).rules(), "evidence-missing");
}

#[test]
fn the_file_that_takes_the_verdict_is_not_an_empty_report() {
    let scene = Scene::new();
    let output = std::fs::File::create(scene.out.path().join("out/v.json")).unwrap();
    let mut check = charter(scene.repo.path());
    check.command.stdout(output);
    check
        .run(&["check", "--defer", "spend", "--report", scene.out.path().to_str().unwrap()])
        .exits(0);
}

#[test]
fn packing_without_end_is_refused() {
    let deep = (0..20).fold(PASSING.as_bytes().to_vec(), |inner, _| gzip(inner));
    let Content::UnreadableReport(error) = content("a.gz", deep) else { panic!() };
    assert_eq!(error.problem, charter::base::limits::PACKING.exceeded().problem);
}
