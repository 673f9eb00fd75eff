//! Gemini CLI's `--output-format stream-json`. Its result has totals but no count of calls.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::format::{Format, Reader, open};
use super::gemini_json::run_id;
use crate::base::Result;
use crate::spend::id::Id;
use crate::spend::log::{Log, Total};
use crate::spend::records::parse;
use crate::spend::{Service, Tokens};

pub const FORMAT: Format = Format {
    kind: "gemini-stream",
    recognises: |record| match record.kind() {
        "init" => record.has("session_id"),
        "result" => record.has("stats"),
        _ => false,
    },
    cues: &["\"init\""],
    open: open::<GeminiStream>,
};

#[derive(Deserialize)]
struct Event {
    #[serde(rename = "type", default)]
    kind: String,
    model: Option<String>,
    stats: Option<Stats>,
}

#[derive(Deserialize)]
struct Stats {
    total_tokens: u64,
    /// Cached tokens included.
    input_tokens: u64,
    /// Without thoughts, which only the total has.
    output_tokens: u64,
    cached: Option<u64>,
    #[serde(default)]
    models: BTreeMap<String, Stats>,
}

#[derive(Default)]
struct GeminiStream {
    /// The run that has started and has no result yet, and its model.
    open: Option<(Id, Option<String>)>,
}

impl Reader for GeminiStream {
    fn record(&mut self, json: &[u8], log: &mut Log) -> Result<bool> {
        let event: Event = parse(json)?;
        match (event.kind.as_str(), &event.stats) {
            ("init", _) => {
                self.finish(log);
                self.open = Some((run_id(json), event.model));
            }
            ("result", Some(stats)) if stats.total_tokens > 0 => {
                let (start, asked_for) = self.open.take().unwrap_or_default();
                let session = Id::of((start, run_id(json)));
                let by_model =
                    stats.models.iter().map(|(name, stats)| (Some(name.as_str()), stats));
                let whole = stats.models.is_empty().then_some((asked_for.as_deref(), stats));
                for (name, stats) in by_model.chain(whole) {
                    let output = stats.total_tokens.saturating_sub(stats.input_tokens);
                    let (cached, output) =
                        (stats.cached.unwrap_or(0), output.max(stats.output_tokens));
                    let tokens = Tokens::from_prompt(stats.input_tokens, 0, cached, output);
                    let model = log.model(name, Service::default());
                    log.totals.push(Total {
                        session,
                        model,
                        all_models: false,
                        calls: None,
                        tokens,
                    });
                }
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn finish(&mut self, log: &mut Log) {
        if let Some((run, _)) = self.open.take() {
            log.stops_short(run, "the run has no result with token counts");
        }
    }
}
