//! Which of today's breaches release 0.1.0 would have found in the same facts.

use crate::base::Rule::*;
use crate::judge::{Breach, Facts};
use crate::policy::{Pattern, is_charter};

pub const VERSION: &str = "0.1.0";

/// What it protected by default. The list never changes.
const PROTECTED: &str = include_str!("protected-0.1.0.txt");

/// A rule that is new, or that has become stricter in any way, proves nothing about its records.
pub fn would_refuse(breach: &Breach, facts: &Facts) -> bool {
    match breach.rule {
        OutsideAllowed | SpecialFile | EmptyChange | InvalidCharter | TestsFailed => true,
        // These repeat what the record itself says was seen.
        DynamicCode | EncodedBlob | DownloadAndRun | InstallHook | ProcessSpawn | AppendedCode
        | DisguisedFile | HiddenText | Suppression | TestWeakened => true,
        ProtectedPath => breach.path.as_ref().is_some_and(|path| {
            let ci_files = facts.ci_files.iter().map(String::as_str);
            let mut patterns =
                PROTECTED.split_whitespace().chain(ci_files).filter_map(Pattern::parse);
            breach.set_by.is_some()
                || is_charter(path)
                || patterns.any(|it| it.matches_any_case(path))
        }),
        _ => false,
    }
}
