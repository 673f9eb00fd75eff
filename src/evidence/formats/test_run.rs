//! What the test formats share: counting each test by how it ended.

use crate::base::{EvidenceKind, Result, limits, text};
use crate::evidence::{Body, Report, TestCase, Tests};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ending {
    Passed,
    /// The runner came to it and was told to pass it over.
    Skipped,
    /// The runner never came to it.
    NotRun,
    Failed,
}

pub struct TestRun {
    tests: Tests,
    not_run: u64,
    cases: Option<Vec<TestCase>>,
}

impl TestRun {
    pub fn new(lists_tests: bool) -> Self {
        Self { tests: Tests::default(), not_run: 0, cases: lists_tests.then(Vec::new) }
    }

    /// `case` gives the test's class and name, and is called only if they are needed.
    pub fn count(&mut self, ending: Ending, case: impl Fn() -> (String, String)) -> Result<()> {
        let ran = matches!(ending, Ending::Passed | Ending::Failed);
        let case = || {
            let (class, name) = case();
            TestCase { class, name, ran }
        };
        self.tests.total += 1;
        self.tests.skipped += u64::from(!ran);
        self.not_run += u64::from(ending == Ending::NotRun);
        if ending == Ending::Failed {
            self.tests.add_failure(&case());
        }
        self.cases.as_mut().map_or(Ok(()), |cases| {
            cases.push(case());
            limits::REPORT_ENTRIES.check(cases.len() as u64)
        })
    }

    /// `says_failed` is the report's word on the whole run.
    pub fn finish(self, says_failed: bool) -> Report {
        let Self { tests, not_run, cases } = self;
        let defect = if says_failed && tests.failed == 0 {
            Some("it says that the run failed, and lists no test that did".to_owned())
        } else {
            (not_run > 0 && tests.total == tests.skipped)
                .then(|| format!("it lists {} and ran none", text::count(tests.total, "test")))
        };
        Report { defect, cases, ..Report::new([EvidenceKind::Junit], Body::Tests(tests)) }
    }
}

/// By the word that a format has for it. A word that is not known is no pass.
pub fn ending(word: &str) -> Ending {
    let is_one_of = |words: &str| words.split(' ').any(|it| word.trim().eq_ignore_ascii_case(it));
    if is_one_of("passed pass success succeeded successful ok run completed warning flaky") {
        Ending::Passed
    } else if is_one_of("skipped skip ignored pending todo inconclusive notexecuted explicit") {
        Ending::Skipped
    } else if is_one_of("notrun not_run not-run untested disabled suppressed") {
        Ending::NotRun
    } else {
        Ending::Failed
    }
}
