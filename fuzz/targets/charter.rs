//! A charter is parsed, and a change with a bill of materials and a log is judged under it.
#![no_main]

use charter::policy::Charter;
use charter::spend::{Meter, UsageSource, Standing, read_log};
use charter::{base, render};
use charter_fuzz::{add_reports, add_spend, judge_and_print, named, small_change, take_in};

const BILL: &str = r#"{"bomFormat": "CycloneDX", "components": [
    {"name": "a", "version": "1", "licenses": [{"expression": "MIT OR GPL-2.0-or-later"}]}]}"#;
const LOG: &str = r#"{"type": "assistant", "sessionId": "s", "uuid": "u", "message": {"id": "m",
    "model": "claude-sonnet-4-5", "usage": {"input_tokens": 90000, "output_tokens": 7000}}}"#;
const CHECKPOINT: &str = r#"{"channel_values": {"conversation_history": {"builder": [
    {"type": "AIMessage", "id": "a", "response_metadata": {"model_name": "claude-sonnet-4-5"}}]}}}"#;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((_, bytes)) = named(input) else { return };
    match Charter::parse("CHARTER.yml", bytes) {
        Ok(charter) => {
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
