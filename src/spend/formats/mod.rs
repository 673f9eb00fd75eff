//! One file per log format. To add a format, write its file and list it in `FORMATS`.

mod claude_message;
mod claude_stream;
mod claude_totals;
mod claude_transcript;
mod codex_exec;
mod codex_rollout;
mod copilot;
mod cursor;
mod duo;
mod format;
mod gemini_json;
mod gemini_session;
mod gemini_stream;
mod opencode;
mod otlp;

pub use self::format::{Format, Reader};
use super::outline::Outline;

const FORMATS: &[Format] = &[
    claude_transcript::FORMAT,
    cursor::FORMAT,
    claude_stream::FORMAT,
    codex_rollout::FORMAT,
    codex_exec::FORMAT,
    gemini_stream::FORMAT,
    gemini_json::FORMAT,
    gemini_session::FORMAT,
    opencode::STREAM,
    opencode::EXPORT,
    copilot::FORMAT,
    otlp::FORMAT,
    duo::FORMAT,
];

pub fn recognise(outline: &Outline) -> Option<&'static Format> {
    FORMATS.iter().find(|format| (format.recognises)(outline))
}
