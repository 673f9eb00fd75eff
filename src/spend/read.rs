//! Reads one file: finds its format by content, and feeds that format's reader.

use std::io::{BufRead, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use memchr::memmem::Finder;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::formats::{self, Format, Reader};
use super::log::Log;
use super::outline::Outline;
use super::records::{Form, Record, Records, damaged, parse};
use crate::base::{Error, Result, limits};

const BUFFER: usize = 64 * 1024;

/// A file is no log if none of this many first records has a known format.
const RECORDS_TO_RECOGNISE: usize = 10_000;

/// Ends the name of a token count in every format.
const TOKEN_CUE: &str = "okens\"";

/// `None` for a file that is not a log, and an error for a log that cannot be read whole.
pub fn read_log(name: &str, input: impl Read) -> Result<Option<Log>> {
    let in_file = |error: Error| error.in_file(name);
    let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input);
    let mut records = Records::new(BufReader::with_capacity(BUFFER, text));
    let is_json_lines =
        name.rsplit('/').next().is_some_and(|name| name.to_lowercase().contains(".jsonl"));
    let Some(mut log) = read_records(&mut records, is_json_lines).map_err(in_file)? else {
        return Ok(None);
    };
    let unfinished = log.unfinished.iter_mut().map(|(_, error)| error);
    for error in log.gaps.iter_mut().chain(unfinished) {
        *error = in_file(error.clone());
    }
    Ok(Some(log))
}

fn read_records(records: &mut Records<impl BufRead>, is_json_lines: bool) -> Result<Option<Log>> {
    // A fault before the format is known matters only if this turns out to be a log.
    let mut fault = None;
    for _ in 0..RECORDS_TO_RECOGNISE {
        let record = match records.next() {
            Ok(Some(record)) => record,
            Ok(None) => break,
            Err(error) => {
                let is_log = formats::recognise(&Outline::of(records.partial())).is_some();
                return if is_log || is_json_lines { Err(error) } else { Ok(None) };
            }
        };
        let outline = Outline::of(record.bytes);
        if let Some(format) = formats::recognise(&outline) {
            fault.map_or(Ok(()), Err)?;
            let mut feed = Feed::new(format);
            feed.take(&record)?;
            while let Some(record) = records.next()? {
                feed.take(&record)?;
            }
            return Ok(Some(feed.finish()));
        }
        if fault.is_none() && (record.form == Form::Text || !outline.is_empty()) {
            fault = check_whole(&record).err();
        }
    }
    fault.filter(|_| is_json_lines).map_or(Ok(None), Err)
}

fn check_whole(record: &Record<'_>) -> Result<()> {
    let whole = match record.form {
        Form::Line | Form::Json => parse::<IgnoredAny>(record.bytes).map(drop),
        Form::Text | Form::Packed
            if memchr::memmem::find(record.bytes, TOKEN_CUE.as_bytes()).is_some() =>
        {
            Err(damaged("token counts in a line that is not JSON"))
        }
        Form::Text | Form::Packed => Ok(()),
    };
    whole.map_err(|error| locate(error, record))
}

/// Turns a line within the record into a line of the file.
fn locate(error: Error, record: &Record<'_>) -> Error {
    let within = error.place.as_ref().and_then(|place| place.line).unwrap_or(1);
    error.at_line(record.line + within.saturating_sub(1))
}

struct Feed {
    format: &'static Format,
    reader: Box<dyn Reader>,
    cues: Vec<Finder<'static>>,
    log: Log,
}

impl Feed {
    fn new(format: &'static Format) -> Self {
        let cues = [TOKEN_CUE].iter().chain(format.cues).map(|cue| Finder::new(*cue)).collect();
        let log = Log { kind: format.kind, ..Log::default() };
        Self { format, reader: (format.open)(), cues, log }
    }

    fn take(&mut self, record: &Record<'_>) -> Result<()> {
        let taken = match (record.form, record.bytes) {
            (Form::Text, _) => return check_whole(record),
            (Form::Packed, text) if formats::recognise(&Outline::of(text)).is_none() => {
                return check_whole(record);
            }
            (Form::Line, json) if !self.cues.iter().any(|cue| cue.find(json).is_some()) => Ok(()),
            (Form::Json, json @ [b'[', ..]) => {
                self.log.is_array = true;
                parse::<Vec<&RawValue>>(json).and_then(|items| {
                    items.iter().try_for_each(|item| self.pass_on(item.get().as_bytes()))
                })
            }
            (_, json) => self.pass_on(json),
        };
        taken.map_err(|error| locate(error, record))
    }

    fn pass_on(&mut self, json: &[u8]) -> Result<()> {
        if self.reader.record(json, &mut self.log)? {
            return limits::LOG_ENTRIES.check(self.log.entries() as u64);
        }
        match formats::recognise(&Outline::of(json)) {
            Some(other) if other.kind != self.format.kind => {
                let problem = format!("it mixes {} and {}", self.format.kind, other.kind);
                Err(Error::new(problem).remedy("keep each agent's log in a file of its own"))
            }
            _ => Ok(()),
        }
    }

    fn finish(mut self) -> Log {
        self.reader.finish(&mut self.log);
        self.log
    }
}
