//! Gemini CLI's `--output-format stream-json`. Its result has totals but no count of calls.

use std::collections::{BTreeMap, HashSet};

use serde::Deserialize;

use super::format::{Format, Reader, content_id, open};
use super::gemini_session::{SEARCH_TOOL, add_searches};
use crate::base::Result;
use crate::spend::id::Id;
use crate::spend::log::Log;
use crate::spend::records::parse;
use crate::spend::totals::{Reading, Total};
use crate::spend::{Service, Tokens};

pub const FORMAT: Format = Format {
    kind: "gemini-stream",
    recognises: |record| match record.kind() {
        "init" => record.has("session_id"),
        "result" => record.has("stats"),
        _ => false,
    },
    cues: &["\"init\"", SEARCH_TOOL, "\"tool_result\""],
    open: open::<GeminiStream>,
};

#[derive(Deserialize)]
struct Event {
    #[serde(rename = "type", default)]
    kind: String,
    session_id: Option<String>,
    model: Option<String>,
    stats: Option<Stats>,
    tool_name: Option<String>,
    tool_id: Option<String>,
    status: Option<String>,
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

/// A run that has started and has no result yet.
#[derive(Default)]
struct Start {
    id: Id,
    session: Option<Id>,
    model: Option<String>,
}

#[derive(Default)]
struct GeminiStream {
    open: Option<Start>,
    /// The searches that have no result yet.
    searching: HashSet<Id>,
    searches: u64,
}

impl Stats {
    fn tokens(&self) -> Tokens {
        let output = self.total_tokens.saturating_sub(self.input_tokens).max(self.output_tokens);
        Tokens::from_prompt(self.input_tokens, 0, self.cached.unwrap_or(0), output)
    }
}

impl Reader for GeminiStream {
    fn record(&mut self, json: &[u8], log: &mut Log) -> Result<bool> {
        let event: Event = parse(json)?;
        match (event.kind.as_str(), &event.stats) {
            ("init", _) => {
                self.finish(log);
                self.searches = 0;
                let session = event.session_id.as_deref().map(Id::session);
                self.open = Some(Start { id: content_id(json), session, model: event.model });
            }
            ("tool_use", _) if event.tool_name.as_deref() == Some(SEARCH_TOOL) => {
                self.searching.insert(Id::of(event.tool_id));
            }
            ("tool_result", _) if self.searching.remove(&Id::of(&event.tool_id)) => {
                self.searches += u64::from(event.status.as_deref() == Some("success"));
            }
            ("result", Some(stats)) if stats.total_tokens > 0 => {
                let start = self.open.take().unwrap_or_default();
                let run = Id::of((start.id, content_id(json)));
                let session = start.session.unwrap_or(run);
                let by_model =
                    stats.models.iter().map(|(name, stats)| (Some(name.as_str()), stats));
                let whole = stats.models.is_empty().then_some((start.model.as_deref(), stats));
                let totals = by_model.chain(whole).map(|(name, of_model)| Total {
                    all_models: stats.models.is_empty(),
                    ..Total::new(session, name, Service::default(), of_model.tokens())
                });
                let mut totals: Vec<_> = totals.collect();
                add_searches(&mut totals, std::mem::take(&mut self.searches));
                log.readings.push(Reading::of_one_run(run, session, totals));
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn finish(&self, log: &mut Log) {
        if let Some(start) = &self.open {
            let session = start.session.unwrap_or(start.id);
            log.stops_short(session, "the run has no result with token counts");
        }
    }
}
