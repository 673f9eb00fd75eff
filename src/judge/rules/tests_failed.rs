//! `tests-failed`

use crate::base::{Rule, text};
use crate::judge::Breach;
use crate::judge::case::Case;

pub fn check(case: &Case<'_>) -> Vec<Breach> {
    let tests = case.facts.evidence.as_ref().and_then(|evidence| evidence.tests.as_ref());
    let breach = tests.filter(|tests| tests.failed > 0).map(|tests| {
        let (total, names) =
            (text::count(tests.total, "test"), some_of(&tests.failures, tests.failed));
        let message = format!("{} of {total} failed: {names}", tests.failed);
        Breach::new(Rule::TestsFailed, message, "fix the code, and leave the tests as they are")
            .value(tests.failed)
            .cause(tests.fingerprint)
            .limit(0)
    });
    breach.into_iter().collect()
}

/// "a, b and 3 more", out of `all`.
pub(super) fn some_of(names: &[impl AsRef<str>], all: u64) -> String {
    let shown: Vec<&str> = names.iter().take(5).map(AsRef::as_ref).collect();
    match all.saturating_sub(shown.len() as u64) {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
