//! JUnit XML. Only `testcase` elements count, because the totals in attributes are often wrong.
//! Failure messages and logs are never kept.

use quick_xml::events::BytesStart;

use super::format::File;
use super::test_run::{Ending, TestRun, ending};
use super::xml::{self, Document, Node};
use crate::base::{Result, text};
use crate::evidence::Reading;

struct Case<'a> {
    tag: BytesStart<'a>,
    depth: u64,
    failed: bool,
    skipped: bool,
}

pub fn read(File { text, lists_tests, .. }: File<'_>) -> Result<Option<Reading>> {
    let mut run = TestRun::new(lists_tests);
    let mut open: Vec<Case<'_>> = Vec::new();
    let (mut suite_errors, mut has_cases, mut claims_failures) = (0, false, false);
    for node in Document::new(text) {
        match node? {
            (depth, Node::Open(tag)) => match (xml::name(&tag), open.last_mut()) {
                ("testcase", _) => open.push(Case { tag, depth, failed: false, skipped: false }),
                ("testsuites" | "testsuite", _) if !has_cases => {
                    claims_failures |= counts_failures(&tag)
                }
                ("failure" | "error", None) => suite_errors += 1,
                ("failure" | "error", Some(case)) if depth == case.depth + 1 => case.failed = true,
                ("skipped", Some(case)) if depth == case.depth + 1 => case.skipped = true,
                _ => {}
            },
            (depth, Node::Close) => {
                if let Some(case) = open.pop_if(|case| case.depth == depth) {
                    has_cases = true;
                    run.count(case.ending(), || case.class_and_name())?;
                }
            }
            (_, Node::Text(_)) => {}
        }
    }
    let mut report = run.finish(claims_failures && !has_cases);
    if suite_errors > 0 {
        let errors = text::count(suite_errors, "error");
        report.defect = Some(format!("{errors} outside any test, as when a suite fails to load"));
    }
    Ok(Some(report.into()))
}

fn counts_failures(suite: &BytesStart<'_>) -> bool {
    let count = |key| xml::attribute(suite, key)?.trim().parse::<u64>().ok();
    ["failures", "errors"].into_iter().any(|key| count(key) > Some(0))
}

impl Case<'_> {
    /// GoogleTest, CTest and Behave say it in `status`, with or without a child element.
    fn ending(&self) -> Ending {
        let stated = || {
            let may_have_status = self.tag.attributes_raw().contains("status");
            let status = may_have_status.then(|| xml::attribute(&self.tag, "status")).flatten()?;
            // Some tools put a number or a tag there, which says nothing.
            let is_failure =
                status.to_lowercase().starts_with("fail") || status.eq_ignore_ascii_case("error");
            Some(ending(&status)).filter(|ending| *ending != Ending::Failed || is_failure)
        };
        match stated() {
            _ if self.failed => Ending::Failed,
            Some(Ending::Passed) | None if self.skipped => Ending::Skipped,
            stated => stated.unwrap_or(Ending::Passed),
        }
    }

    fn class_and_name(&self) -> (String, String) {
        let attribute = |key| xml::attribute(&self.tag, key).unwrap_or_default().into_owned();
        (attribute("classname"), attribute("name"))
    }
}
