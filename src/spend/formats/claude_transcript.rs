//! Claude Code's session transcript. Each content block has a line, and each repeats the usage.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::claude_message::Message;
use super::format::{Format, Reader, Typed, open};
use crate::base::Result;
use crate::spend::id::Id;
use crate::spend::log::Log;
use crate::spend::outline::Outline;
use crate::spend::records::{damaged, parse};

pub const FORMAT: Format = Format {
    kind: "claude-transcript",
    recognises: |record| {
        let has_any = |keys: &[&str]| keys.iter().any(|key| record.has(key));
        record.has("parentUuid") && has_any(&["sessionId", "isSidechain"])
            || matches!(record.kind(), "assistant" | "progress")
                && has_any(&["sessionId", "parentUuid"])
    },
    cues: &["\"assistant\""],
    open: open::<Transcript>,
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Line<'a> {
    #[serde(rename = "type", default)]
    kind: &'a str,
    session_id: Option<String>,
    /// Without it the message came through a gateway, and some of those reuse ids.
    request_id: Option<IgnoredAny>,
    #[serde(borrow)]
    message: Option<Message<'a>>,
    data: Option<&'a RawValue>,
}

/// A sub-agent's line, inside a progress line of its parent.
#[derive(Deserialize)]
struct Progress<'a> {
    #[serde(borrow)]
    message: &'a RawValue,
}

#[derive(Default)]
struct Transcript {
    any_stopped: bool,
}

/// `None` for a line of another type whose keys mean something else.
fn line(json: &[u8]) -> Result<Option<Line<'_>>> {
    parse(json).map(Some).or_else(|error| match parse::<Typed>(json)?.kind.as_str() {
        "assistant" => Err(error),
        _ => Ok(None),
    })
}

impl Transcript {
    fn add(&mut self, line: &Line<'_>, session: Id, json: &[u8], log: &mut Log) -> Result<()> {
        if line.kind == "assistant" || line.message.as_ref().is_some_and(Message::has_usage) {
            let message = line.message.as_ref().ok_or_else(|| damaged("a reply is empty"))?;
            let counted = message.add_to(log, session, line.request_id.is_none(), json);
            self.any_stopped |= counted && message.stop_reason.is_some();
            if log.itemised.last() != Some(&session) {
                log.itemised.push(session);
            }
        }
        Ok(())
    }
}

impl Reader for Transcript {
    fn record(&mut self, json: &[u8], log: &mut Log) -> Result<bool> {
        let Some(outer) = line(json)? else { return Ok(true) };
        if outer.session_id.is_none() && !(FORMAT.recognises)(&Outline::of(json)) {
            return Ok(false);
        }
        let session = Id::of(&outer.session_id);
        self.add(&outer, session, json, log)?;
        if outer.kind == "progress"
            && let Some(Ok(Progress { message })) =
                outer.data.map(|data| serde_json::from_str(data.get()))
            && message.get().starts_with('{')
            && let Some(inner) = line(message.get().as_bytes())?
        {
            self.add(&inner, session, json, log)?;
        }
        Ok(true)
    }

    fn finish(&mut self, log: &mut Log) {
        if !self.any_stopped && !log.calls.is_empty() {
            log.notes
                .push("some replies were logged before they ended, so output is a lower bound");
        }
    }
}
