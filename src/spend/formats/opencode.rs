//! OpenCode's `run --format json`, which names no model, and its `export` of one session.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::format::{Format, Reader, content_id, dollars, open};
use crate::base::Result;
use crate::spend::id::Id;
use crate::spend::log::{Call, Log};
use crate::spend::records::{damaged, parse};
use crate::spend::{Service, Tokens};

pub const STREAM: Format = Format {
    kind: "opencode-stream",
    recognises: |record| {
        matches!(record.kind(), "step_start" | "step_finish") && record.has("sessionID")
    },
    cues: &["\"step_", "\"task\""],
    open: open::<Stream>,
};

pub const EXPORT: Format = Format {
    kind: "opencode-export",
    recognises: |record| {
        record.has("info")
            && record.has("messages")
            && ["sessionID", "modelID"].iter().any(|key| record.has_at_any_depth(key))
    },
    cues: &["\"messages\""],
    open: open::<Export>,
};

const UNLOGGED: &str = "OpenCode logs no call that writes a session's title";

#[derive(Deserialize)]
struct Event<'a> {
    #[serde(rename = "type", default)]
    kind: String,
    #[serde(rename = "sessionID")]
    session: Option<String>,
    #[serde(borrow)]
    part: Option<Part<'a>>,
}

/// A step of a reply, which is one call, or a use of a tool. The `info` of a message or of a session
/// has its figures under the same keys.
#[derive(Deserialize)]
struct Part<'a> {
    id: Option<String>,
    #[serde(rename = "modelID")]
    model: Option<String>,
    tokens: Option<Counts>,
    cost: Option<f64>,
    #[serde(alias = "finish")]
    reason: Option<String>,
    tool: Option<String>,
    #[serde(borrow)]
    state: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Counts {
    /// Without cached tokens.
    input: u64,
    output: u64,
    reasoning: Option<u64>,
    cache: Option<Cache>,
    total: Option<u64>,
}

#[derive(Default, Clone, Copy, Deserialize)]
#[serde(default)]
struct Cache {
    read: u64,
    write: u64,
}

#[derive(Deserialize)]
struct Document<'a> {
    #[serde(borrow)]
    info: Option<Part<'a>>,
    messages: Option<Vec<Message<'a>>>,
}

#[derive(Deserialize)]
struct Message<'a> {
    #[serde(borrow)]
    info: Part<'a>,
    #[serde(default)]
    parts: Vec<Part<'a>>,
}

impl Counts {
    fn tokens(&self) -> Tokens {
        let Cache { read, write } = self.cache.unwrap_or_default();
        let prompt =
            Tokens { input: self.input, cache_write: write, cache_read: read, ..Tokens::default() };
        // Some versions count reasoning in `output` too. The total tells which.
        let apart = self.output.saturating_add(self.reasoning.unwrap_or(0));
        let is_within = self.total == Some(prompt.prompt().saturating_add(self.output));
        Tokens { output: if is_within { self.output } else { apart }, ..prompt }
    }
}

impl Part<'_> {
    fn add_call(&self, session: Id, model: Option<&str>, log: &mut Log) {
        let Some(tokens) = self.tokens.as_ref().map(Counts::tokens) else { return };
        let id = self
            .id
            .as_ref()
            .map_or_else(|| Id::of((session, log.calls.len())), |id| Id::of((session, id)));
        let model = log.model(model, Service::default());
        log.call(Call { id, session, local: false, model, tokens });
        log.stated.extend(dollars(self.cost).map(|usd| (id, usd)));
    }

    fn add_sub_agent(&self, log: &mut Log) {
        let Some(state) = self.state.filter(|_| self.tool.as_deref() == Some("task")) else {
            return;
        };
        let state: serde_json::Value = serde_json::from_str(state.get()).unwrap_or_default();
        if let Some(child) = state["metadata"]["sessionId"].as_str() {
            log.lacks_sub_agent(
                &[Id::session(child)],
                "give `opencode export` of each sub-agent's session too",
            );
        }
    }

    fn asks_for_tools(&self) -> bool {
        self.reason.as_deref() == Some("tool-calls")
    }
}

#[derive(Default)]
struct Stream {
    /// The sessions whose last step has not ended, or asks for a tool.
    open: BTreeSet<Id>,
}

impl Reader for Stream {
    fn record(&mut self, json: &[u8], log: &mut Log) -> Result<bool> {
        let Event { kind, session: Some(session), part } = parse(json)? else { return Ok(false) };
        let session = Id::session(&session);
        match (kind.as_str(), part) {
            ("step_start", _) => drop(self.open.insert(session)),
            ("step_finish", part) => {
                let step = part.filter(|part| part.tokens.is_some());
                let step = step.ok_or_else(|| damaged("a step has no token counts"))?;
                step.add_call(session, None, log);
                match step.asks_for_tools() {
                    true => self.open.insert(session),
                    false => self.open.remove(&session),
                };
            }
            (_, part) => part.iter().for_each(|part| part.add_sub_agent(log)),
        }
        Ok(true)
    }

    fn finish(&self, log: &mut Log) {
        self.open.iter().for_each(|session| log.stops_short(*session, "the run has no last step"));
        log.lacks_detail(&[], UNLOGGED);
    }
}

#[derive(Default)]
struct Export;

impl Reader for Export {
    fn record(&mut self, json: &[u8], log: &mut Log) -> Result<bool> {
        let Document { info: Some(info), messages: Some(messages) } = parse(json)? else {
            return Ok(false);
        };
        let session = info.id.as_deref().map_or_else(|| content_id(json), Id::session);
        for Message { info, parts } in &messages {
            let steps: Vec<_> = parts.iter().filter(|part| part.tokens.is_some()).collect();
            // A reply that was broken off has only zeros.
            let is_used = info.tokens.as_ref().is_some_and(|it| it.tokens().total() > 0);
            let whole = (steps.is_empty() && is_used).then_some(info);
            for call in steps.into_iter().chain(whole) {
                call.add_call(session, info.model.as_deref(), log);
            }
            parts.iter().for_each(|part| part.add_sub_agent(log));
        }
        log.cover(session);
        log.lacks_detail(&[], UNLOGGED);
        Ok(true)
    }
}
