//! Cuts a stream into JSON records: one a line or over many, with plain text between them.

use std::io::{BufRead, Read};

use serde::Deserialize;

use crate::base::{Context, Error, Result, limits};

pub struct Records<R> {
    input: R,
    buffer: Vec<u8>,
    lines: u64,
    bytes: u64,
}

pub struct Record<'a> {
    pub bytes: &'a [u8],
    pub line: u64,
    pub form: Form,
    /// The input ends before the record does, so more of it may be on its way.
    pub is_open: bool,
    /// It is open, and is JSON on a single line.
    pub is_half_a_line: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// From `{` to `}` on a line that is not the last. It is taken for whole without being parsed.
    Line,
    /// Starts like JSON, but may be cut off.
    Json,
    /// Base64 of zlib.
    Packed,
    /// A warning or the like.
    Text,
}

impl<R: BufRead> Records<R> {
    pub fn new(input: R) -> Self {
        Self::after(input, 0, 0)
    }

    /// For the rest of a file, of which so many lines and bytes have been read.
    pub fn after(input: R, lines: u64, bytes: u64) -> Self {
        Self { input, buffer: Vec::new(), lines, bytes }
    }

    pub fn bytes_read(&self) -> u64 {
        self.bytes
    }

    /// What had been read when [`Self::next`] failed.
    pub fn partial(&self) -> &[u8] {
        self.buffer.trim_ascii()
    }

    pub fn next(&mut self) -> Result<Option<Record<'_>>> {
        self.buffer.clear();
        while self.buffer.trim_ascii().is_empty() {
            self.buffer.clear();
            if !self.append_line()? {
                return Ok(None);
            }
        }
        let line = self.lines;
        let is_last = self.input.fill_buf().context("cannot read it")?.is_empty();
        let form = match self.buffer.trim_ascii() {
            [b'{', b'"', .., b'}'] if !is_last => Form::Line,
            [b'{', rest @ ..] if starts_with_any(rest, b"\"") => Form::Json,
            [b'[', rest @ ..] if starts_with_any(rest, b"{\"") => Form::Json,
            [b'"', rest @ ..] if is_packed(rest) => Form::Json,
            text if is_packed(text) => Form::Packed,
            _ => Form::Text,
        };
        let ends_its_line = self.buffer.ends_with(b"\n");
        let mut is_open = !ends_its_line;
        match form {
            Form::Json => is_open = self.append_until_closed()?,
            Form::Packed => {
                let mut start = 0;
                while is_wrapped(self.buffer[start..].trim_ascii()) {
                    start = self.buffer.len();
                    self.append_line()?;
                }
            }
            Form::Line | Form::Text => {}
        }
        if matches!(form, Form::Line | Form::Json) {
            check_values(&self.buffer).map_err(|error| error.at_line(line))?;
        }
        let is_half_a_line = is_open && form == Form::Json && !ends_its_line;
        Ok(Some(Record { bytes: self.buffer.trim_ascii(), line, form, is_open, is_half_a_line }))
    }

    fn append_line(&mut self) -> Result<bool> {
        let room = (limits::LOG_RECORD.max + 1).saturating_sub(self.buffer.len() as u64);
        let read = self.input.by_ref().take(room).read_until(b'\n', &mut self.buffer);
        let read = read.context("cannot read it")?;
        self.lines += 1;
        self.bytes += read as u64;
        limits::LOG.check(self.bytes)?;
        limits::LOG_LINES.check(self.lines - u64::from(read == 0))?;
        limits::LOG_RECORD.check(self.buffer.len() as u64).map_err(|e| e.at_line(self.lines))?;
        Ok(read > 0)
    }

    /// Stops early at a line that ends inside a string, since no later line can mend it. True if the
    /// input ends first.
    fn append_until_closed(&mut self) -> Result<bool> {
        let (mut scanned, mut depth) = (0, 0_i64);
        loop {
            let in_string = outside_strings(&self.buffer[scanned..], |byte| match byte {
                b'{' | b'[' => depth += 1,
                b'}' | b']' => depth -= 1,
                _ => {}
            });
            scanned = self.buffer.len();
            if in_string || depth <= 0 {
                return Ok(in_string && !self.buffer.ends_with(b"\n"));
            }
            if !self.append_line()? {
                return Ok(true);
            }
        }
    }
}

/// A value of two bytes can take hundreds once it is parsed.
pub fn check_values(json: &[u8]) -> Result<()> {
    let mut values = 0;
    if json.len() as u64 > limits::LOG_VALUES.max {
        outside_strings(json, |byte| values += u64::from(matches!(byte, b',' | b'{' | b'[')));
    }
    limits::LOG_VALUES.check(values)
}

/// Visits the bytes that are in no string, and tells whether the text ends inside one.
fn outside_strings(json: &[u8], mut visit: impl FnMut(u8)) -> bool {
    let (mut in_string, mut escaped) = (false, false);
    for &byte in json {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = true,
            b'"' => in_string = !in_string,
            _ if !in_string => visit(byte),
            _ => {}
        }
    }
    in_string
}

/// Also true of nothing: the rest may be on the next line.
fn starts_with_any(text: &[u8], bytes: &[u8]) -> bool {
    text.trim_ascii_start().first().is_none_or(|first| bytes.contains(first))
}

/// A full line of base64, at the widths that Ruby, OpenSSL and coreutils wrap it to.
fn is_wrapped(line: &[u8]) -> bool {
    matches!(line.len(), 60 | 64 | 76) && !line.ends_with(b"=")
}

/// Whether text starts like base64 of zlib. Each level of compression has its own second letter.
pub fn is_packed(text: &[u8]) -> bool {
    let base64 = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/\\".contains(byte);
    matches!(text, [b'e', b'J' | b'N' | b'A' | b'F', ..])
        && text.get(..40).is_some_and(|start| start.iter().all(base64))
}

pub fn parse<'a, T: Deserialize<'a>>(json: &'a [u8]) -> Result<T> {
    serde_json::from_slice(json).map_err(|error| {
        let words = error.to_string();
        let words = words.rsplit_once(" at line ").map_or(words.as_str(), |(words, _)| words);
        // The library quotes a string of the wrong type, and a log's strings may be secrets.
        let words = match words.split_once('"').zip(words.rsplit_once('"')) {
            Some(((before, _), (_, after))) => format!("{}{after}", before.trim_end()),
            None => words.to_owned(),
        };
        let cut = error.is_eof();
        damaged(if cut { "it ends in the middle of a record" } else { &words })
            .at_line(error.line() as u64)
    })
}

pub fn damaged(how: &str) -> Error {
    Error::new(format_args!("the log is cut off or damaged: {how}"))
        .remedy("save the log whole, after the agent has ended, and with nothing else mixed in")
}
