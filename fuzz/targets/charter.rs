//! A charter is parsed, and a change with a bill of materials and a log is judged under it. What
//! comes before a form feed is both its parent and its floor.
#![no_main]

use charter::ledger::CharterText;
use charter::policy::Charter;
use charter::spend::{Meter, Standing, UsageSource, read_log};
use charter::{base, render};
use charter_fuzz::{add_reports, add_spend, halves, judge_and_print, named, small_change, take_in};

const BILL: &str = r#"{"bomFormat": "CycloneDX", "components": [
    {"name": "a", "version": "1", "licenses": [{"expression": "MIT OR GPL-2.0-or-later"}]}]}"#;
const LOG: &str = r#"{"type": "assistant", "sessionId": "s", "uuid": "u", "message": {"id": "m",
    "model": "claude-sonnet-4-5", "usage": {"input_tokens": 90000, "output_tokens": 7000}}}"#;
const CHECKPOINT: &str = r#"{"channel_values": {"conversation_history": {"builder": [
    {"type": "AIMessage", "id": "a", "response_metadata": {"model_name": "claude-sonnet-4-5"}}]}}}"#;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((_, bytes)) = named(input) else { return };
    let (other, bytes) = halves(bytes);
    match Charter::parse_with("CHARTER.yml", bytes, &|_| Ok(Some(other.to_vec()))) {
        Ok(charter) => {
            let floor = Charter::load("floor.yml", other).and_then(Charter::into_floor).ok();
            let charter = charter.with_floor(floor.as_ref());
            let stored = CharterText::from(&charter).load().expect("a stored charter can be read");
            assert_eq!(stored.whole_text(), charter.whole_text());
            let (mut facts, mut meter) = (small_change(), Meter::default());
            for log in [LOG, CHECKPOINT] {
                let log = read_log("log.json", log.as_bytes()).unwrap().unwrap();
                assert!(meter.add_log(&UsageSource::named("a job"), Standing::Reported, log));
            }
            add_spend(&mut facts, meter, &charter);
            add_reports(&mut facts, take_in("app.cdx.json", BILL.as_bytes(), &charter).0);
            render::note::verdict(Some(&judge_and_print(&charter, &facts)), None).unwrap();
        }
        Err(problems) => {
            assert!(!problems.is_empty());
            let source = ("CHARTER.yml".to_owned(), base::text::decode(bytes).into_owned());
            render::problems::text("CHARTER.yml", &[source], &problems, &[]);
        }
    }
});
