//! A report is read, placed in a change and judged.
#![no_main]

use charter_fuzz::{CHARTER, add_report, judge_and_print, named, small_change};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((name, bytes)) = named(input) else { return };
    let mut facts = small_change();
    add_report(&mut facts, name.as_str(), bytes);
    if facts.evidence.as_ref().is_some_and(|evidence| !evidence.reports.is_empty()) {
        judge_and_print(&CHARTER, &facts);
    }
});
