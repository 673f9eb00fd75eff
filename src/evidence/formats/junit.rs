//! JUnit XML. Only `testcase` elements count, because the totals in attributes are often wrong.
//! Failure messages and logs are never kept.

use quick_xml::events::BytesStart;

use super::Format;
use super::xml::{self, Document, Node};
use crate::base::{EvidenceKind, Result, text};
use crate::evidence::model::NAMES_KEPT;
use crate::evidence::{Body, Reading, Report, Tests, redact};

pub const FORMAT: Format = Format {
    name: "junit",
    owns_name: |name| {
        name.ends_with(".xml")
            && (name.starts_with("TEST-") || name.to_lowercase().ends_with("junit.xml"))
    },
    may_start: |head| xml::may_start(head, &["testsuites", "testsuite"]),
    read,
};

struct Case<'a> {
    tag: BytesStart<'a>,
    depth: u64,
    failed: bool,
    skipped: bool,
}

fn read(_: &str, text: &str) -> Result<Option<Reading>> {
    if xml::root(text).is_none() {
        return Ok(None);
    }
    let mut tests = Tests::default();
    let mut open: Vec<Case<'_>> = Vec::new();
    let (mut suite_errors, mut not_run) = (0, 0);
    for node in Document::new(text) {
        match node? {
            (depth, Node::Open(tag)) => match (xml::name(&tag), open.last_mut()) {
                ("testcase", _) => open.push(Case { tag, depth, failed: false, skipped: false }),
                ("failure" | "error", None) => suite_errors += 1,
                ("failure" | "error", Some(case)) if depth == case.depth + 1 => case.failed = true,
                ("skipped", Some(case)) if depth == case.depth + 1 => case.skipped = true,
                _ => {}
            },
            (depth, Node::Close) => {
                if let Some(case) = open.pop_if(|case| case.depth == depth) {
                    not_run += u64::from(case.says_not_run());
                    case.count_in(&mut tests);
                }
            }
            (_, Node::Text(_)) => {}
        }
    }
    let mut report = Report::new([EvidenceKind::Junit], Body::Tests(tests));
    if suite_errors > 0 {
        let errors = text::count(suite_errors, "error");
        report.defect = Some(format!("{errors} outside any test, as when a suite fails to load"));
    }
    if not_run > 0 {
        let tests = text::count(not_run, "test");
        report.warnings.push(format!("{tests} marked as not run, but not as skipped"));
    }
    Ok(Some(report.into()))
}

impl Case<'_> {
    fn count_in(&self, tests: &mut Tests) {
        tests.total += 1;
        tests.failed += u64::from(self.failed);
        tests.skipped += u64::from(self.skipped && !self.failed);
        if self.failed && tests.failures.len() < NAMES_KEPT {
            tests.failures.push(self.name());
        }
    }

    /// GoogleTest and CTest mark a disabled test this way.
    fn says_not_run(&self) -> bool {
        !self.skipped
            && self.tag.attributes_raw().contains("status")
            && xml::attribute(&self.tag, "status").is_some_and(|s| s == "notrun" || s == "disabled")
    }

    fn name(&self) -> String {
        let name = xml::attribute(&self.tag, "name").unwrap_or("unnamed test".into());
        match xml::attribute(&self.tag, "classname").filter(|class| !name.contains(&**class)) {
            Some(class) => redact::label(&format!("{class} {name}")),
            None => redact::label(&name),
        }
    }
}
