//! A report is read, its paths are located, and it is judged.
#![no_main]

use charter_fuzz::{CHARTER, add_reports, judge_and_print, named, small_change, take_in};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((name, bytes)) = named(input) else { return };
    let mut facts = small_change();
    add_reports(&mut facts, take_in(name.as_str(), bytes, &CHARTER).0);
    if facts.evidence.as_ref().is_some_and(|evidence| !evidence.reports.is_empty()) {
        judge_and_print(&CHARTER, &facts);
    }
});
