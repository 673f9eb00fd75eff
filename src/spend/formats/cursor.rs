//! Cursor CLI's `stream-json` and `json` output. Its records look like Claude Code's, but only the
//! result has token counts, and under other names.

use serde::Deserialize;

use super::format::{Format, Reader, content_id, open};
use crate::base::Result;
use crate::spend::id::Id;
use crate::spend::log::Log;
use crate::spend::outline::Outline;
use crate::spend::records::parse;
use crate::spend::totals::{Reading, Total};
use crate::spend::{Service, Tokens};

pub const FORMAT: Format = Format {
    kind: "cursor-stream",
    recognises: |record| {
        let has_any = |keys: &[&str]| keys.iter().any(|key| record.has(key));
        match record.kind() {
            // Claude Code lists its tools, and gives a model's id where Cursor gives its title.
            "system" => {
                record.has("apiKeySource") && !record.has("tools") && !record.mentions("\"claude-")
            }
            "result" => {
                !has_any(&["modelUsage", "total_cost_usd", "num_turns"])
                    && record.has("session_id")
                    && (record.has_at_any_depth("inputTokens")
                        || record.has("duration_api_ms") && !record.has("usage"))
            }
            _ => false,
        }
    },
    cues: &["\"init\"", "\"result\""],
    open: open::<Cursor>,
};

#[derive(Deserialize)]
struct Event {
    #[serde(rename = "type", default)]
    kind: String,
    session_id: Option<String>,
    model: Option<String>,
}

#[derive(Deserialize)]
struct Outcome {
    usage: Option<Usage>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Usage {
    /// Without cached tokens.
    input_tokens: u64,
    output_tokens: u64,
    cache_read_tokens: Option<u64>,
    cache_write_tokens: Option<u64>,
}

#[derive(Default)]
struct Cursor {
    model: Option<String>,
    lacks_result: bool,
    is_running: bool,
}

impl Reader for Cursor {
    fn record(&mut self, json: &[u8], log: &mut Log) -> Result<bool> {
        let (event, outline): (Event, _) = (parse(json)?, Outline::of(json));
        match event.kind.as_str() {
            "system" if event.model.is_some() => {
                self.lacks_result |= std::mem::replace(&mut self.is_running, true);
                self.model = event.model;
            }
            "result" if (FORMAT.recognises)(&outline) => {
                self.is_running = false;
                let Some(usage) = parse::<Outcome>(json)?.usage else {
                    self.lacks_result = true;
                    return Ok(true);
                };
                let tokens = Tokens {
                    input: usage.input_tokens,
                    cache_write: usage.cache_write_tokens.unwrap_or(0),
                    cache_read: usage.cache_read_tokens.unwrap_or(0),
                    output: usage.output_tokens,
                    ..Tokens::default()
                };
                self.lacks_result |= tokens.total() == 0;
                let session = Id::of(&event.session_id);
                let total = Total::new(session, self.model.as_deref(), Service::default(), tokens);
                log.readings.push(Reading::of_one_run(content_id(json), session, vec![total]));
            }
            "system" | "user" | "assistant" => {
                return Ok(!["usage", "sessionId"].iter().any(|key| outline.has_at_any_depth(key)));
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn finish(&self, log: &mut Log) {
        if self.lacks_result || self.is_running {
            let remedy = "Cursor keeps no other record; have an owner accept the change";
            log.lacks_part(&[], "a run of Cursor has no result with token counts", remedy);
        }
    }
}
