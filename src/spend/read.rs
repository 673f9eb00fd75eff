//! Reads one file: finds its format by content, and feeds that format's reader.

use std::io::{BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use memchr::memmem::Finder;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::formats::{self, Format, Reader};
use super::log::{AFTER_THE_END, Lack, Lacking, Log};
use super::outline::Outline;
use super::records::{Form, Record, Records, damaged, parse};
use crate::base::{Error, Result, limits};

const BUFFER: usize = 64 * 1024;

/// A file is no log if none of this many first records has a known format.
const RECORDS_TO_RECOGNISE: usize = 10_000;

/// Ends the name of a token count in every format.
const TOKEN_CUE: &str = "okens\"";

/// `None` for a file that is not a log, and an error for a log that cannot be read.
pub fn read_log(name: &str, input: impl Read) -> Result<Option<Log>> {
    let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input);
    let mut records = Records::new(BufReader::with_capacity(BUFFER, text));
    let is_json_lines =
        name.rsplit('/').next().is_some_and(|name| name.to_lowercase().contains(".jsonl"));
    let mut reader = LogReader::new(name);
    while !reader.has_given_up() {
        match records.next() {
            Ok(Some(record)) => reader.take(&record)?,
            Ok(None) => break,
            Err(error) => {
                let is_log = is_json_lines || reader.is_log(records.partial());
                return if is_log { Err(error.in_file(name)) } else { Ok(None) };
            }
        }
    }
    match (reader.feed, reader.fault) {
        (Some(mut feed), _) => {
            let log = std::mem::take(&mut feed.log);
            Ok(Some(feed.finish(log, name)))
        }
        (None, Some(fault)) if is_json_lines => Err(fault.in_file(name)),
        (None, _) => Ok(None),
    }
}

/// Takes one file record by record.
pub struct LogReader {
    name: String,
    /// `None` until a record shows the format.
    feed: Option<Feed>,
    unrecognised: usize,
    /// A fault before the format is known matters only if this turns out to be a log.
    fault: Option<Error>,
}

impl LogReader {
    pub fn new(name: &str) -> Self {
        Self { name: name.to_owned(), feed: None, unrecognised: 0, fault: None }
    }

    pub fn has_given_up(&self) -> bool {
        self.unrecognised >= RECORDS_TO_RECOGNISE
    }

    /// Going by the records so far, and by the start of one that could not be read.
    pub fn is_log(&self, unread: &[u8]) -> bool {
        self.feed.is_some() || formats::recognise(&Outline::of(unread)).is_some()
    }

    pub fn take(&mut self, record: &Record<'_>) -> Result<()> {
        let taken = match &mut self.feed {
            Some(feed) if record.is_half_a_line => {
                feed.half_line = Some(record.line);
                Ok(())
            }
            Some(feed) => feed.take(record),
            None => self.recognise(record),
        };
        taken.map_err(|error| error.in_file(&self.name))
    }

    fn recognise(&mut self, record: &Record<'_>) -> Result<()> {
        let outline = Outline::of(record.bytes);
        if let Some(format) = formats::recognise(&outline) {
            self.fault.take().map_or(Ok(()), Err)?;
            let folder = self.name.rsplit(['/', '\\']).nth(1).unwrap_or_default();
            return self.feed.insert(Feed::new(format, folder)).take(record);
        }
        self.unrecognised += 1;
        if self.fault.is_none() && (record.form == Form::Text || !outline.is_empty()) {
            self.fault = check_whole(record).err();
        }
        Ok(())
    }

    /// What the log would be if the file ended here.
    pub fn so_far(&self) -> Option<Log> {
        self.feed.as_ref().map(|feed| feed.finish(feed.log.clone(), &self.name))
    }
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
    /// The number of a last line that is only partly written.
    half_line: Option<u64>,
}

impl Feed {
    fn new(format: &'static Format, folder: &str) -> Self {
        let cues = [TOKEN_CUE].iter().chain(format.cues).map(|cue| Finder::new(*cue)).collect();
        let log = Log { kind: format.kind, folder: folder.to_owned(), ..Log::default() };
        Self { format, reader: (format.open)(), cues, log, half_line: None }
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

    fn finish(&self, mut log: Log, name: &str) -> Log {
        self.reader.finish(&mut log);
        if let Some(line) = self.half_line {
            let why = Error::new("it stops in the middle of a line").remedy(AFTER_THE_END);
            let unless = log.open_session.into_iter().collect();
            log.lacks.push(Lack { unless, what: Lacking::Part(why.at_line(line)) });
        }
        let parts = log.lacks.iter_mut().filter_map(|lack| match &mut lack.what {
            Lacking::Part(why) => Some(why),
            Lacking::Detail(_) => None,
        });
        for error in log.gaps.iter_mut().chain(parts) {
            *error = error.clone().in_file(name);
        }
        log
    }
}
