//! One file per log format. To add a format, write its file and list it in `FORMATS`.

use serde::Deserialize;

use super::log::Log;
use super::outline::Outline;
use crate::base::{Error, Result};

mod claude_message;
mod claude_stream;
mod claude_transcript;
mod codex_exec;
mod codex_rollout;
mod duo;
mod gemini_json;
mod gemini_stream;
mod otlp;

const FORMATS: &[Format] = &[
    claude_transcript::FORMAT,
    claude_stream::FORMAT,
    codex_rollout::FORMAT,
    codex_exec::FORMAT,
    gemini_stream::FORMAT,
    gemini_json::FORMAT,
    otlp::FORMAT,
    duo::FORMAT,
];

pub struct Format {
    pub kind: &'static str,
    /// Must hold for every record that has usage in it. The first format that agrees is taken.
    pub recognises: fn(&Outline) -> bool,
    /// A line is parsed only if it has a token count or one of these in it.
    pub cues: &'static [&'static str],
    pub open: fn() -> Box<dyn Reader>,
}

pub trait Reader {
    /// False for a record that means nothing in this format.
    fn record(&mut self, json: &[u8], log: &mut Log) -> Result<bool>;

    fn finish(&mut self, _log: &mut Log) {}
}

fn open<R: Reader + Default + 'static>() -> Box<dyn Reader> {
    Box::<R>::default()
}

pub fn recognise(outline: &Outline) -> Option<&'static Format> {
    FORMATS.iter().find(|format| (format.recognises)(outline))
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

/// The `type` of a record, for choosing how to read the rest.
#[derive(Deserialize)]
struct Typed {
    #[serde(rename = "type", default)]
    kind: String,
}
