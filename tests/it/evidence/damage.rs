//! A damaged report is unreadable; a file that never was one is ignored.

use charter::evidence::{Reading, may_be_report, read};
use charter::inputs::Content;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::samples;
use crate::inputs::content;

#[track_caller]
fn problem(name: &str, text: &str) -> String {
    match content(name, text) {
        Content::UnreadableReport(error) if error.remedy.is_some() => error.to_string(),
        _ => panic!("{name}: {text}"),
    }
}

#[test]
fn a_report_cut_off_anywhere_is_unreadable() {
    for (name, text) in samples::all() {
        for length in 0..text.len() {
            assert!(problem(name, &text[..length]).starts_with(name));
        }
    }
}

#[test]
fn a_cut_off_report_is_known_by_its_start_under_any_name() {
    assert_eq!(problem("x", "<testsuites>\n<testcase/>\n"), "x:3: the report is cut off");
    for text in ["<testsuite name=\"a", "{\"vulnerabilities\": [{", "{\"runs\": [", "SF:a\nDA:1,"] {
        assert!(problem("x", text).ends_with("the report is cut off"), "{text}");
    }
}

#[test]
fn a_file_with_a_reports_name_must_be_one() {
    assert!(problem("gl-sast-report.json", "{}").contains("not a report"));
    assert!(problem("junit.xml", "<html>Sign in</html>").contains("not a report"));
    assert!(problem("test-results/unit.xml", " \n").ends_with("the file is empty"));
}

#[test]
fn a_report_spoiled_before_its_telling_key_is_not_skipped() {
    let scan = samples::gitlab("sast", serde_json::json!([]));
    for (name, text) in [("a.json", &*scan), ("a.xml", samples::JUNIT)] {
        let banner = format!("[INFO] scanning\r\n\r\n{text}");
        assert_eq!(problem(name, &banner), format!("{name}:1: other text comes before the report"));
    }
    let comma = scan.replace("\"sast\"", "\"sast\",");
    assert!(problem("x", &comma).ends_with("this is not valid JSON"));
}

#[test]
fn charters_own_verdict_is_no_evidence() {
    let verdict =
        samples::sarif("charter", serde_json::json!([samples::result_at(serde_json::json!({}))]));
    assert!(matches!(content("verdict.sarif", verdict), Content::Ignored(_)));
}

#[test]
fn deep_nesting_is_refused_without_overflowing_the_stack() {
    let deep = 100_000;
    let bill = format!(
        r#"{{"bomFormat": "CycloneDX", {}{}}}"#,
        r#""components": [{"#.repeat(deep),
        "}]".repeat(deep)
    );
    for text in ["<testsuite>".repeat(deep), bill] {
        assert!(problem("x", &text).contains("depth of nesting is over the limit"));
    }
    let unread =
        format!(r#"{{"vulnerabilities": [], "x": {}{}}}"#, "[".repeat(deep), "]".repeat(deep));
    samples::report("x", &unread);
}

#[test]
fn entities_are_not_expanded() {
    let text = r#"<!DOCTYPE t [<!ENTITY more "<testcase/>">]><testsuite>&more;</testsuite>"#;
    assert!(samples::report("x", text).summary().empty);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn the_filter_never_hides_a_report(which in 0..6usize, edits in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..4)) {
        let mut bytes = samples::all()[which].1.clone().into_bytes();
        for (at, byte) in edits {
            *at.get_mut(&mut bytes) = byte;
        }
        prop_assert!(matches!(read("x", &bytes, false), Reading::NotAReport) || may_be_report("x", charter::base::text::decode(&bytes).trim_start()));
    }
}
