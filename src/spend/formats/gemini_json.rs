//! Gemini CLI's `--output-format json`: totals by model.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::format::{Format, Reader, open};
use crate::base::Result;
use crate::spend::id::Id;
use crate::spend::log::{Log, Total};
use crate::spend::records::{damaged, parse};
use crate::spend::{Service, Tokens};

pub const FORMAT: Format = Format {
    kind: "gemini-json",
    recognises: |record| {
        let is_named = record.has("stats") || record.has("session_id");
        record.has("response")
            && is_named
            && record.has_only(&["response", "session_id", "stats", "error"])
            || record.has("stats")
                && ["models", "totalRequests"].iter().all(|key| record.has_at_any_depth(key))
    },
    cues: &["\"response\"", "\"stats\""],
    open: open::<GeminiJson>,
};

#[derive(Deserialize)]
struct Output {
    response: Option<String>,
    stats: Option<Stats>,
}

#[derive(Deserialize)]
struct Stats {
    models: BTreeMap<String, Model>,
}

#[derive(Deserialize)]
struct Model {
    api: Option<Api>,
    tokens: Counts,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Api {
    total_requests: Option<u64>,
}

#[derive(Deserialize)]
struct Counts {
    /// Cached tokens included.
    prompt: u64,
    cached: Option<u64>,
    candidates: u64,
    thoughts: Option<u64>,
    tool: Option<u64>,
}

#[derive(Default)]
struct GeminiJson;

/// Whether totals carry over into a resumed session is not documented, so each output counts as a
/// run of its own, and only a copy of one is left out.
pub fn run_id(json: &[u8]) -> Id {
    Id::of(json.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).collect::<Vec<_>>())
}

impl Reader for GeminiJson {
    fn record(&mut self, json: &[u8], log: &mut Log) -> Result<bool> {
        let Output { response, stats } = parse(json)?;
        let used = stats
            .iter()
            .flat_map(|stats| stats.models.values())
            .any(|model| model.tokens.prompt > 0);
        if response.is_some_and(|text| !text.is_empty()) && !used {
            return Err(damaged("a response has no token counts"));
        }
        let Some(stats) = stats else { return Ok(false) };
        let session = run_id(json);
        for (name, Model { api, tokens: counts }) in stats.models {
            let output = counts.candidates.saturating_add(counts.thoughts.unwrap_or(0));
            let tokens = Tokens::from_prompt(counts.prompt, 0, counts.cached.unwrap_or(0), output)
                .plus(Tokens { input: counts.tool.unwrap_or(0), ..Tokens::default() });
            let model = log.model(Some(&name), Service::default());
            let calls = api.and_then(|api| api.total_requests);
            log.totals.push(Total { session, model, all_models: false, calls, tokens });
        }
        Ok(true)
    }
}
