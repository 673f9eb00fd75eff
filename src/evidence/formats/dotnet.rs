//! Visual Studio's TRX, and the XML of NUnit 2 and 3. Both give each test's ending in an attribute.

use quick_xml::events::BytesStart;

use super::format::File;
use super::test_run::{Ending, TestRun, ending};
use super::xml::{self, Document, Node};
use crate::base::Result;
use crate::evidence::Reading;

pub const TRX: Dialect = Dialect {
    is_test: |element| element.ends_with("TestResult") || element == "TestResultAggregation",
    summaries: &["ResultSummary"],
    names: &["testName"],
    ending: |tag| xml::attribute(tag, "outcome").map(|word| ending(&word)),
};

pub const NUNIT: Dialect = Dialect {
    is_test: |element| element == "test-case",
    summaries: &["test-run", "test-suite"],
    names: &["fullname", "name"],
    ending: |tag| {
        // Before 2.5 there is no `result`.
        let is = |key| xml::attribute(tag, key).map(|it| it.eq_ignore_ascii_case("true"));
        match (xml::attribute(tag, "result"), is("executed"), is("success")) {
            (Some(word), ..) => Some(ending(&word)),
            (None, Some(false), _) => Some(Ending::Skipped),
            (None, _, success) => {
                success.map(|it| if it { Ending::Passed } else { Ending::Failed })
            }
        }
    },
};

pub struct Dialect {
    is_test: fn(element: &str) -> bool,
    /// Elements with the ending of many tests, which fail too if a fixture or the runner does.
    summaries: &'static [&'static str],
    /// The attributes that may name a test, the fullest first.
    names: &'static [&'static str],
    ending: fn(&BytesStart<'_>) -> Option<Ending>,
}

pub fn read(
    File { text, lists_tests, .. }: File<'_>,
    dialect: &Dialect,
) -> Result<Option<Reading>> {
    let mut run = TestRun::new(lists_tests);
    let (mut says_failed, mut is_this_format) = (false, false);
    for node in Document::new(text) {
        let (_, Node::Open(tag)) = node? else { continue };
        let element = xml::name(&tag);
        if (dialect.is_test)(element) {
            let name = || dialect.names.iter().find_map(|key| xml::attribute(&tag, key));
            let case = || (String::new(), name().unwrap_or_default().into_owned());
            run.count((dialect.ending)(&tag).unwrap_or(Ending::NotRun), case)?;
            is_this_format = true;
        } else if dialect.summaries.contains(&element) {
            let ending = (dialect.ending)(&tag);
            says_failed |= ending == Some(Ending::Failed);
            is_this_format |= ending.is_some();
        }
    }
    Ok(is_this_format.then(|| run.finish(says_failed).into()))
}
