//! Meters logs while an agent is writing them.

use std::collections::BTreeMap;

use super::read::LogReader;
use super::records::Records;
use super::{Meter, Standing, Usage, UsageSource};
use crate::base::{Error, Result};

/// An unfinished record of more bytes than this is not scanned again for each small addition.
const LONG_RECORD: usize = 256 * 1024;

/// Takes the bytes that are appended to any number of logs, and gives the usage so far.
#[derive(Default)]
pub struct LiveMeter {
    logs: BTreeMap<String, LiveLog>,
}

struct LiveLog {
    /// An error ends the reading.
    reader: Result<LogReader>,
    /// The start of a record whose end has not come yet.
    pending: Vec<u8>,
    /// How long that was when it was last scanned.
    scanned: usize,
    lines: u64,
    bytes: u64,
}

impl LiveMeter {
    /// `bytes` may start and end anywhere. `name` is the log's path, or any name for an output.
    pub fn feed(&mut self, name: &str, bytes: &[u8]) {
        let log = self.logs.entry(name.to_owned()).or_insert_with(|| LiveLog {
            reader: Ok(LogReader::new(name)),
            pending: Vec::new(),
            scanned: 0,
            lines: 0,
            bytes: 0,
        });
        if let Err(error) = log.feed(bytes) {
            (log.reader, log.pending) = (Err(error.in_file(name)), Vec::new());
        }
    }

    /// It has no source until a log shows a call or a fault. What the logs still lack makes it
    /// provisional, and only damage makes it unknown.
    pub fn usage(&self) -> Usage {
        let (mut meter, origin) = (Meter::default(), UsageSource::named("the agent's logs"));
        for log in self.logs.values() {
            match log.reader.as_ref().map(LogReader::so_far) {
                Ok(Some(log)) => drop(meter.add_log(&origin, Standing::Reported, log)),
                Ok(None) => {}
                Err(why) => meter.add_unknown(&origin, Error::clone(why)),
            }
        }
        let mut usage = meter.finish().so_far();
        usage.sources.retain(|source| !source.batches.is_empty() || !source.gaps.is_empty());
        usage
    }
}

impl LiveLog {
    fn feed(&mut self, bytes: &[u8]) -> Result<()> {
        let Some(reader) = self.reader.as_mut().ok().filter(|reader| !reader.has_given_up()) else {
            return Ok(());
        };
        self.pending.extend_from_slice(bytes);
        let may_close = matches!(bytes.trim_ascii_end().last(), Some(b'}' | b']'));
        if self.scanned > LONG_RECORD && self.pending.len() < 2 * self.scanned && !may_close {
            return Ok(());
        }

        let mut records = Records::after(&self.pending[..], self.lines, self.bytes);
        let mut taken = 0;
        while !reader.has_given_up() {
            let Some(record) = records.next()?.filter(|record| !record.is_open) else { break };
            reader.take(&record)?;
            taken = (records.bytes_read() - self.bytes) as usize;
        }
        self.lines += memchr::memchr_iter(b'\n', &self.pending[..taken]).count() as u64;
        self.bytes += taken as u64;
        self.pending.drain(..taken);
        self.scanned = self.pending.len();
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::spend::read_log;

    fn reply(session_key: &str, id: &str, output: u64) -> String {
        let usage = json!({"input_tokens": 10, "output_tokens": output});
        let message = json!({"id": id, "model": "m", "stop_reason": "end_turn", "usage": usage, "content": "é}\\"});
        format!("{}\n", json!({"type": "assistant", session_key: "s", "message": message}))
    }

    /// Calls and output tokens, with no gap.
    fn counted(usage: &Usage) -> (u64, u64) {
        assert!(
            usage.sources.iter().all(|it| it.gaps.is_empty() && it.missing.is_empty()),
            "{usage:?}"
        );
        let batches = || usage.sources.iter().flat_map(|source| &source.batches);
        let output = batches().filter_map(|batch| batch.tokens).map(|tokens| tokens.output);
        (batches().filter_map(|batch| batch.calls).sum(), output.sum())
    }

    #[test]
    fn byte_by_byte_it_only_grows_and_ends_as_the_whole_file_does() {
        let tokens = json!({"prompt": 9, "candidates": 7});
        let document =
            json!({"stats": {"models": {"m": {"api": {"totalRequests": 2}, "tokens": tokens}}}});
        let transcript =
            format!("a warning\n{}\r\n{}", reply("sessionId", "a", 3), reply("sessionId", "b", 4));
        for log in [transcript, format!("Loaded.\n{document:#}")] {
            let (mut live, mut before) = (LiveMeter::default(), (0, 0));
            for byte in log.bytes() {
                live.feed("log", &[byte]);
                let now = counted(&live.usage());
                assert!(now >= before);
                before = now;
            }
            let (mut meter, origin) = (Meter::default(), UsageSource::named("the agent's logs"));
            meter.add_log(
                &origin,
                Standing::Reported,
                read_log("log", log.as_bytes()).unwrap().unwrap(),
            );
            assert_eq!((before, live.usage()), ((2, 7), meter.finish()));
        }
    }

    #[test]
    fn a_call_in_two_logs_counts_once() {
        let mut live = LiveMeter::default();
        live.feed("output", reply("session_id", "a", 1).as_bytes());
        assert!(live.usage().sources[0].provisional);
        live.feed("s.jsonl", reply("sessionId", "a", 30).as_bytes());
        assert_eq!(counted(&live.usage()), (1, 30));
    }

    #[test]
    fn a_long_line_counts_as_soon_as_it_is_whole() {
        let line = reply("sessionId", "a", 1).replace('é', &"x".repeat(3 * LONG_RECORD));
        let mut live = LiveMeter::default();
        line.as_bytes().chunks(60_000).for_each(|chunk| live.feed("s.jsonl", chunk));
        assert_eq!(counted(&live.usage()), (1, 1));
    }

    #[test]
    fn text_and_a_log_without_calls_give_no_source() {
        let mut live = LiveMeter::default();
        live.feed("output", b"I changed\n{\n  \"a\": 1,\nand so on\n");
        live.feed("out.jsonl", b"{\"type\":\"thread.started\",\"thread_id\":\"t\"}\n");
        assert_eq!(live.usage(), Usage::default());
    }

    #[test]
    fn damage_is_a_gap_that_names_its_line() {
        let (mut live, line) = (LiveMeter::default(), reply("sessionId", "a", 1));
        for bytes in [line.trim_end(), "\n", &line[..40], "\n", &line] {
            live.feed("s.jsonl", bytes.as_bytes());
        }
        assert!(live.usage().sources[0].gaps[0].to_string().starts_with("s.jsonl:2: "));
    }
}
