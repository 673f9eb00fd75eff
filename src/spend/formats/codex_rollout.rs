//! Codex's rollout file. Its token events repeat, and a fork replays those of its parent.

use std::collections::{BTreeMap, HashSet};

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::format::{Format, Reader, Typed, open};
use crate::base::{Error, Result};
use crate::spend::id::Id;
use crate::spend::log::{Call, Log};
use crate::spend::records::parse;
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
        "_call\"",
        "\"task_",
        "\"turn_aborted\"",
        "_thread_id\"",
        "\"EnteredReviewMode\"",
    ],
    open: open::<Rollout>,
};

pub const ALL_ROLLOUTS: &str = "give every rollout of the run, from Codex's `sessions` folder";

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
        Tokens { input, cache_write, cache_read, output: self.output_tokens, ..Tokens::default() }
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
    parent_thread_id: Option<String>,
    thread_id: Option<String>,
    new_thread_id: Option<String>,
    item: Option<Tagged>,
    action: Option<Tagged>,
    /// A word, or an object that names a sub-agent's parent.
    #[serde(default)]
    source: Value,
    model: Option<String>,
    role: Option<String>,
    info: Option<Info>,
    thread_settings: Option<Settings>,
    response_id: Option<String>,
    usage: Option<CodexUsage>,
    thread_token_usage: Option<CodexUsage>,
    compaction_response_id: Option<String>,
}

#[derive(Deserialize)]
struct Tagged {
    #[serde(rename = "type", default)]
    kind: String,
    agent_thread_id: Option<String>,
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
    /// The call of a usage record whose token event has not come yet.
    ahead: Option<Call>,
    /// Since the last token event.
    web_searches: u64,
    is_in_a_turn: bool,
    is_sub_agent: bool,
}

/// Stands for the thread that reviews for `session`, and has all the counts of the review.
fn review_of(session: Id) -> Id {
    Id::of(("review", session))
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
        log.cover(session);
        log.threads.push((session, Tokens::default()));
        let spawner = meta.source.pointer("/subagent/thread_spawn/parent_thread_id");
        let spawner = meta.parent_thread_id.as_deref().or(spawner.and_then(Value::as_str));
        self.is_sub_agent = spawner.is_some();
        let Some(parent) = meta.forked_from_id.as_deref().or(spawner).map(Id::session) else {
            return;
        };
        log.parents.push((session, parent));
        log.kin.push((session, parent));
        log.fork = Some((session, usize::MAX));
        if meta.source["subagent"] == "review" {
            log.cover(review_of(parent));
        }
    }

    fn settings(&mut self, settings: Option<Settings>) -> Result<()> {
        let tier = settings.and_then(|settings| settings.service_tier).unwrap_or_default();
        self.service.speed = Speed::of_tier(&tier).ok_or_else(|| {
            Error::new("it names a service tier whose price is not known")
                .remedy("use another `service_tier`, or a newer charter")
        })?;
        Ok(())
    }

    fn usage_record(&mut self, record: Payload, log: &mut Log) {
        let tokens = record.usage.unwrap_or_default().tokens();
        let call = self.call(Id::of(record.response_id), false, tokens, log);
        self.usage_records.insert(call.id, call);
        let total = record.thread_token_usage.map(CodexUsage::tokens);
        self.ahead = total.filter(|total| *total != self.total).map(|total| Call {
            id: Id::of((total, tokens)),
            local: true,
            ..call
        });
        // From the thread's first call of its own on, nothing is replayed.
        if let Some((session, may_replay)) = &mut log.fork
            && record.thread_id.as_deref().map(Id::session) == Some(*session)
        {
            *may_replay = log.calls.len().min(*may_replay);
        }
    }

    fn item(&self, item: Tagged, log: &mut Log) {
        let child = item.agent_thread_id.as_deref().map(Id::session);
        let review = self.session.filter(|_| item.kind == "EnteredReviewMode").map(review_of);
        child.or(review).iter().for_each(|child| log.lacks_sub_agent(&[*child], ALL_ROLLOUTS));
    }

    fn token_count(&mut self, info: &Info, log: &mut Log) {
        let total = info.total_token_usage.tokens();
        let before = std::mem::replace(&mut self.total, total);
        let grown = if total.total() < before.total() { total } else { total.beyond(before) };
        let tokens = info.last_token_usage.map_or(grown, CodexUsage::tokens);
        if total != before && tokens.total() > 0 {
            let (id, web_searches) =
                (Id::of((total, tokens)), std::mem::take(&mut self.web_searches));
            let call = self.call(id, true, Tokens { web_searches, ..tokens }, log);
            log.call(call);
            self.ahead = None;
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
            "thread_settings_applied" => self.settings(payload()?.thread_settings)?,
            "function_call" | "custom_tool_call" => self.has_replies = true,
            "message" => self.has_replies |= payload()?.role.as_deref() == Some("assistant"),
            // Opening a page, or looking within it, is free.
            "web_search_call" => {
                self.web_searches +=
                    u64::from(payload()?.action.is_none_or(|it| it.kind == "search"));
            }
            "task_started" => self.is_in_a_turn = true,
            "task_complete" | "turn_aborted" => self.is_in_a_turn = false,
            "item_completed" => payload()?.item.into_iter().for_each(|item| self.item(item, log)),
            "collab_agent_spawn_end" => {
                let agent_thread_id = payload()?.new_thread_id;
                self.item(Tagged { kind, agent_thread_id }, log);
            }
            "token_usage_record" => self.usage_record(payload()?, log),
            "compacted" => {
                let id = payload()?.compaction_response_id;
                self.compactions.extend(id.is_some().then(|| Id::of(id)));
            }
            _ => {}
        }
        Ok(true)
    }

    fn finish(&self, log: &mut Log) {
        let plain = |call: &Call| Tokens { web_searches: 0, ..call.tokens };
        let has_events = !log.calls.is_empty();
        log.calls.extend(self.ahead.filter(|_| has_events));
        let covered: HashSet<Tokens> = log.calls.iter().map(plain).collect();
        log.calls.extend(self.usage_records.values().filter(|record| {
            !has_events
                || self.compactions.contains(&record.id) && !covered.contains(&record.tokens)
        }));
        if self.has_replies && log.calls.is_empty() {
            let review: Vec<_> = self.session.map(review_of).into_iter().collect();
            log.lacks_part(&review, "it has replies, but no token counts", ALL_ROLLOUTS);
        }
        match (self.is_in_a_turn, self.is_sub_agent) {
            (true, false) => log.stops_in_a_turn(&[]),
            // Codex may end while a sub-agent that nobody waits for is at work.
            (true, true) => {
                log.lacks_detail(&[], "a sub-agent's rollout stops in the middle of a turn")
            }
            (false, _) => {}
        }
    }
}
