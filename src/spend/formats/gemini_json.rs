//! Gemini CLI's `--output-format json`: the totals of one run, by model.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::format::{Format, Reader, content_id, open};
use super::gemini_session::{SEARCH_TOOL, add_searches, tokens};
use crate::base::Result;
use crate::spend::Service;
use crate::spend::id::Id;
use crate::spend::log::Log;
use crate::spend::records::{damaged, parse};
use crate::spend::totals::{Reading, Total};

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
    session_id: Option<String>,
    response: Option<String>,
    stats: Option<Stats>,
}

#[derive(Deserialize)]
struct Stats {
    models: BTreeMap<String, Model>,
    tools: Option<Tools>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Tools {
    #[serde(default)]
    by_name: BTreeMap<String, Tool>,
}

#[derive(Deserialize)]
struct Tool {
    #[serde(default)]
    success: u64,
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

impl Reader for GeminiJson {
    fn record(&mut self, json: &[u8], log: &mut Log) -> Result<bool> {
        let Output { session_id, response, stats } = parse(json)?;
        let used = stats
            .iter()
            .flat_map(|stats| stats.models.values())
            .any(|model| model.tokens.prompt > 0);
        if response.is_some_and(|text| !text.is_empty()) && !used {
            return Err(damaged("a response has no token counts"));
        }
        let Some(stats) = stats else { return Ok(false) };
        let run = content_id(json);
        let session = session_id.as_deref().map_or(run, Id::session);
        let totals = stats.models.into_iter().map(|(name, Model { api, tokens: counts })| {
            let Counts { prompt, cached, candidates, thoughts, tool } = counts;
            let tokens = tokens(prompt, cached, candidates, thoughts, tool);
            let calls = api.and_then(|api| api.total_requests);
            Total { calls, ..Total::new(session, Some(&name), Service::default(), tokens) }
        });
        let mut totals: Vec<_> = totals.collect();
        let search = stats.tools.as_ref().and_then(|tools| tools.by_name.get(SEARCH_TOOL));
        add_searches(&mut totals, search.map_or(0, |tool| tool.success));
        log.readings.push(Reading::of_one_run(run, session, totals));
        Ok(true)
    }
}
