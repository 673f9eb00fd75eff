//! `tests-failed`

use crate::base::{Rule, text};
use crate::judge::Breach;
use crate::judge::case::Case;

pub fn check(case: &Case<'_>) -> Vec<Breach> {
    let tests = case.facts.evidence.as_ref().and_then(|evidence| evidence.tests.as_ref());
    let breach = tests.filter(|tests| tests.failed > 0).map(|tests| {
        let message = format!(
            "{} of {} failed: {}",
            tests.failed,
            text::count(tests.total, "test"),
            tests.failures.join(", ")
        );
        Breach::new(Rule::TestsFailed, message, "fix the code, and leave the tests as they are")
            .value(tests.failed)
            .limit(0)
    });
    breach.into_iter().collect()
}
