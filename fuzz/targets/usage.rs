//! An agent's log or a Duo checkpoint is counted, priced and judged. A log is also read in pieces.
#![no_main]

use charter::spend::{DuoSession, LiveMeter, UsageSource};
use charter_fuzz::{CHARTER, add_spend, judge_and_print, named, small_change, take_in};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((name, bytes)) = named(input) else { return };
    let mut live = LiveMeter::default();
    bytes.chunks(97).for_each(|piece| live.feed(name.as_str(), piece));
    live.usage();

    let (reports, mut meter) = take_in(name.as_str(), bytes, &CHARTER);
    let (is_log, mut session) = (!reports.fates.read.is_empty(), DuoSession::default());
    let is_checkpoint = session.add(bytes).is_ok();
    if is_checkpoint {
        meter.add_session(&UsageSource::named("a session"), session, false);
    }
    if is_log || is_checkpoint {
        let mut facts = small_change();
        add_spend(&mut facts, meter, &CHARTER);
        judge_and_print(&CHARTER, &facts);
    }
});
