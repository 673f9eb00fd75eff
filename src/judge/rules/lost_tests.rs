//! `test-weakened`, as the target's own reports show it.

use super::tests_failed::some_of;
use crate::base::{Rule, text};
use crate::judge::Breach;
use crate::judge::case::Case;

pub fn check(case: &Case<'_>) -> Vec<Breach> {
    (case.facts.evidence.iter().flat_map(|evidence| &evidence.lost_tests))
        .map(|lost| {
            let (count, names) = (lost.tests.count, some_of(&lost.tests.first, lost.tests.count));
            let fate = if lost.skipped { "now skipped" } else { "now gone" };
            let message =
                format!("{} that ran on the target, {fate}: {names}", text::count(count, "test"));
            Breach::new(
                Rule::TestWeakened,
                message,
                "let the tests run again, or have a person agree that they can go",
            )
            .at(&lost.report, None)
            .value(count)
            .cause(lost.tests.fingerprint)
        })
        .collect()
}
