//! Claude Code's `stream-json` output; its `json` output, which is the result alone; and the
//! execution file of claude-code-action, which is the stream as one array.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::claude_message::{ApiUsage, Message};
use super::format::{Format, Reader, Typed, open};
use crate::base::Result;
use crate::spend::id::Id;
use crate::spend::log::{Log, RunningTotal, Total};
use crate::spend::records::parse;
use crate::spend::{Service, Tokens};
use crate::tables::ModelName;

pub const FORMAT: Format = Format {
    kind: "claude-stream",
    recognises: |record| match record.kind() {
        "system" | "assistant" | "user" => record.has("session_id") || record.has("subtype"),
        "result" => ["total_cost_usd", "modelUsage", "num_turns"].iter().any(|key| record.has(key)),
        _ => false,
    },
    cues: &["\"assistant\"", "\"result\"", "\"init\""],
    open: open::<Stream>,
};

#[derive(Deserialize)]
struct Event<'a> {
    session_id: Option<String>,
    #[serde(borrow)]
    message: Option<Message<'a>>,
    /// The main loop only.
    usage: Option<ApiUsage>,
    /// Sub-agents, helpers and compaction too.
    #[serde(rename = "modelUsage")]
    model_usage: Option<BTreeMap<String, ModelUsage>>,
}

impl Event<'_> {
    /// Whatever a later version calls the record.
    fn is_reply(&self) -> bool {
        self.message.as_ref().is_some_and(Message::has_usage)
    }
}

#[derive(Deserialize)]
struct System {
    subtype: Option<String>,
    session_id: Option<String>,
    model: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ModelUsage {
    input_tokens: u64,
    cache_creation_input_tokens: Option<u64>,
    cache_creation_ephemeral1h_input_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
    output_tokens: u64,
    canonical_model: Option<String>,
}

impl ModelUsage {
    /// Without a split of its own, its cache writes are split as the main loop's were.
    fn tokens(&self, main_loop: Tokens) -> Tokens {
        let written = self.cache_creation_input_tokens.unwrap_or(0);
        let share = (u128::from(written) * u128::from(main_loop.cache_write_1h))
            .checked_div(main_loop.written().into())
            .and_then(|share| u64::try_from(share).ok());
        let for_an_hour = self.cache_creation_ephemeral1h_input_tokens.or(share).unwrap_or(0);
        Tokens {
            input: self.input_tokens,
            cache_write: written.saturating_sub(for_an_hour),
            cache_write_1h: for_an_hour,
            cache_read: self.cache_read_input_tokens.unwrap_or(0),
            output: self.output_tokens,
        }
    }
}

#[derive(Default)]
struct Session {
    model: Option<String>,
    service: Service,
    /// `None` is the main loop, in a result that has no figures by model.
    totals: BTreeMap<Option<ModelName>, RunningTotal>,
    awaits_result: bool,
    has_replies: bool,
}

#[derive(Default)]
struct Stream {
    sessions: BTreeMap<Id, Session>,
    current: Option<Id>,
    more_than_a_result: bool,
    /// The price row of each alias that a gateway uses.
    canonical: BTreeMap<ModelName, ModelName>,
}

impl Stream {
    /// A record that names no session belongs to the one before it.
    fn session(&mut self, name: Option<String>, json: &[u8]) -> (Id, &mut Session) {
        let named = name.is_some().then(|| Id::of(&name));
        let id = *self.current.insert(named.or(self.current).unwrap_or_else(|| Id::of(json)));
        (id, self.sessions.entry(id).or_default())
    }

    fn result(&mut self, result: Event<'_>, json: &[u8]) {
        let usage = result.usage.unwrap_or_default();
        let mut totals: BTreeMap<Option<ModelName>, Tokens> = BTreeMap::new();
        for (written, used) in result.model_usage.iter().flatten() {
            let alias = ModelName::from(written.as_str());
            let name = used.canonical_model.as_deref().map_or(alias.clone(), ModelName::from);
            if name != alias {
                self.canonical.insert(alias, name.clone());
            }
            let total = totals.entry(Some(name)).or_default();
            *total = total.plus(used.tokens(usage.tokens()));
        }
        totals.retain(|_, tokens| tokens.total() > 0);
        if totals.is_empty() && usage.tokens().total() > 0 {
            totals.insert(None, usage.tokens());
        }
        let (_, session) = self.session(result.session_id, json);
        session.awaits_result = totals.is_empty() && !session.has_replies;
        session.service = session.service.max(usage.service());
        for (model, tokens) in totals {
            session.totals.entry(model).or_default().reach(tokens);
        }
    }
}

impl Reader for Stream {
    fn record(&mut self, json: &[u8], log: &mut Log) -> Result<bool> {
        let kind = parse::<Typed>(json)?.kind;
        self.more_than_a_result |= kind != "result";
        match kind.as_str() {
            "system" => {
                let system: System = parse(json)?;
                if system.subtype.as_deref() == Some("init") {
                    let (_, session) = self.session(system.session_id, json);
                    (session.model, session.awaits_result) = (system.model, true);
                }
            }
            kind if kind == "assistant"
                || parse::<Event<'_>>(json).is_ok_and(|event| event.is_reply()) =>
            {
                let event: Event<'_> = parse(json)?;
                let (id, session) = self.session(event.session_id, json);
                (session.awaits_result, session.has_replies) = (true, true);
                if let Some(message) = event.message
                    && message.add_to(log, id, true, json)
                {
                    session.model = session.model.take().or(message.model);
                }
            }
            "result" => self.result(parse(json)?, json),
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn finish(&mut self, log: &mut Log) {
        if log.is_array {
            log.kind = "claude-execution-file";
        } else if !self.more_than_a_result {
            log.kind = "claude-result";
        }
        for (model, _) in log.models.values_mut() {
            if let Some(name) = self.canonical.get(model) {
                model.clone_from(name);
            }
        }
        for (&id, session) in &self.sessions {
            if session.awaits_result {
                log.stops_short(id, "the session has no result with token counts");
            } else if session.totals.is_empty() {
                log.notes.push("the result has no token counts, so output is a lower bound");
            }
            for (name, total) in &session.totals {
                let written = name.as_ref().map(ModelName::as_str).or(session.model.as_deref());
                let model = log.model(written, session.service);
                let (all_models, tokens) = (name.is_none(), total.sum());
                log.totals.push(Total { session: id, model, all_models, calls: None, tokens });
            }
        }
    }
}
