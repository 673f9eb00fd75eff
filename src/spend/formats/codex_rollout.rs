//! Codex's rollout file. Its token events repeat, and a fork replays those of its parent.

use std::collections::{BTreeMap, HashSet};

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::format::{Format, Reader, Typed, open};
use crate::base::Result;
use crate::spend::id::Id;
use crate::spend::log::{Call, Log};
use crate::spend::records::{damaged, parse};
use crate::spend::{Service, Speed, Tokens};

pub const FORMAT: Format = Format {
    kind: "codex-rollout",
    recognises: |record| {
        record.kind() == "session_meta"
            || record.has("payload")
                && matches!(record.kind(), "event_msg" | "turn_context" | "token_usage_record")
    },
    cues: &[
        "\"session_meta\"",
        "\"turn_context\"",
        "\"thread_settings_applied\"",
        "\"compacted\"",
        "\"assistant\"",
        "\"function_call\"",
    ],
    open: open::<Rollout>,
};

#[derive(Default, Clone, Copy, Deserialize)]
pub struct CodexUsage {
    /// Cached tokens included.
    input_tokens: u64,
    cached_input_tokens: Option<u64>,
    cache_write_input_tokens: Option<u64>,
    output_tokens: u64,
}

impl CodexUsage {
    pub fn tokens(self) -> Tokens {
        let cache_write = self.cache_write_input_tokens.unwrap_or(0);
        let cache_read = self.cached_input_tokens.unwrap_or(0);
        let input = self.input_tokens.saturating_sub(cache_write).saturating_sub(cache_read);
        Tokens { input, cache_write, cache_write_1h: 0, cache_read, output: self.output_tokens }
    }
}

#[derive(Deserialize)]
struct Line<'a> {
    #[serde(rename = "type", default)]
    kind: String,
    #[serde(borrow)]
    payload: Option<&'a RawValue>,
}

/// The keys of every payload that is read.
#[derive(Deserialize)]
struct Payload {
    id: Option<String>,
    forked_from_id: Option<String>,
    /// A word, or an object that names a sub-agent's parent.
    #[serde(default)]
    source: Value,
    model: Option<String>,
    role: Option<String>,
    info: Option<Info>,
    thread_settings: Option<Settings>,
    response_id: Option<String>,
    usage: Option<CodexUsage>,
    compaction_response_id: Option<String>,
}

#[derive(Deserialize)]
struct Info {
    total_token_usage: CodexUsage,
    last_token_usage: Option<CodexUsage>,
}

#[derive(Deserialize)]
struct Settings {
    service_tier: Option<String>,
}

#[derive(Default)]
struct Rollout {
    session: Option<Id>,
    model: Option<String>,
    service: Service,
    total: Tokens,
    has_replies: bool,
    /// These mirror the token events, except for some compactions.
    usage_records: BTreeMap<Id, Call>,
    compactions: HashSet<Id>,
}

impl Rollout {
    fn call(&mut self, id: Id, local: bool, tokens: Tokens, log: &mut Log) -> Call {
        let model = log.model(self.model.as_deref(), self.service);
        Call { id, session: *self.session.get_or_insert(id), local, model, tokens }
    }

    /// Only the first is this session's own; a fork replays its parent's.
    fn meta(&mut self, meta: &Payload, log: &mut Log) {
        if self.session.is_some() || meta.id.is_none() {
            return;
        }
        let session = *self.session.insert(Id::of(&meta.id));
        log.itemised.push(session);
        let spawner = meta.source.pointer("/subagent/thread_spawn/parent_thread_id");
        let parent = meta.forked_from_id.as_deref().or(spawner.and_then(Value::as_str));
        if parent.is_some() {
            log.parents.push((session, Id::of(parent)));
            log.fork = Some(session);
        }
    }

    fn token_count(&mut self, info: &Info, log: &mut Log) {
        let total = info.total_token_usage.tokens();
        let before = std::mem::replace(&mut self.total, total);
        let grown = if total.total() < before.total() { total } else { total.beyond(before) };
        let tokens = info.last_token_usage.map_or(grown, CodexUsage::tokens);
        if total != before && tokens.total() > 0 {
            let call = self.call(Id::of((total, tokens)), true, tokens, log);
            log.call(call);
        }
    }
}

impl Reader for Rollout {
    fn record(&mut self, json: &[u8], log: &mut Log) -> Result<bool> {
        let Line { kind, payload: Some(payload) } = parse(json)? else { return Ok(false) };
        let payload = payload.get().as_bytes();
        let wraps = matches!(kind.as_str(), "event_msg" | "response_item");
        let kind = if wraps { parse::<Typed>(payload)?.kind } else { kind };
        let payload = || parse::<Payload>(payload);
        match kind.as_str() {
            "session_meta" => self.meta(&payload()?, log),
            "turn_context" => self.model = payload()?.model.or(self.model.take()),
            "token_count" => payload()?.info.iter().for_each(|info| self.token_count(info, log)),
            "thread_settings_applied" => {
                let tier = payload()?.thread_settings.and_then(|settings| settings.service_tier);
                self.service.speed = match tier.as_deref() {
                    Some("priority" | "fast") => Speed::Priority,
                    Some("flex") => Speed::Flex,
                    _ => Speed::Standard,
                };
            }
            "function_call" => self.has_replies = true,
            "message" => self.has_replies |= payload()?.role.as_deref() == Some("assistant"),
            "token_usage_record" => {
                let Payload { response_id, usage, .. } = payload()?;
                let id = Id::of(response_id);
                let call = self.call(id, false, usage.unwrap_or_default().tokens(), log);
                self.usage_records.insert(id, call);
            }
            "compacted" => {
                let id = payload()?.compaction_response_id;
                self.compactions.extend(id.is_some().then(|| Id::of(id)));
            }
            _ => {}
        }
        Ok(true)
    }

    fn finish(&mut self, log: &mut Log) {
        let covered: HashSet<Tokens> = log.calls.iter().map(|call| call.tokens).collect();
        log.calls.extend(self.usage_records.values().filter(|record| {
            covered.is_empty()
                || self.compactions.contains(&record.id) && !covered.contains(&record.tokens)
        }));
        if self.has_replies && log.calls.is_empty() {
            log.gaps.push(damaged("it has replies, but no token counts"));
        }
    }
}
