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
