//! Claude Code's `stream-json` output; its `json` output, which is the result alone; and the
//! execution file of claude-code-action, which is the stream as one array.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::claude_message::{ApiUsage, Message};
use super::claude_totals::ByModel;
use super::format::{Format, Reader, Typed, content_id, dollars, open};
use crate::base::Result;
use crate::spend::Tokens;
use crate::spend::id::Id;
use crate::spend::log::Log;
use crate::spend::outline::Outline;
use crate::spend::records::parse;
use crate::spend::totals::{Reading, Total, all_tokens};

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
}

impl Event<'_> {
    /// Whatever a later version calls the record.
    fn is_reply(&self) -> bool {
        self.message.as_ref().is_some_and(Message::has_usage)
    }
}

#[derive(Deserialize)]
struct Outcome {
    session_id: Option<String>,
    /// The main loop only, and this run only.
    usage: Option<ApiUsage>,
    /// Earlier runs of the session too, in a version that carries them over.
    #[serde(rename = "modelUsage")]
    model_usage: Option<ByModel>,
    model_usage_since_last_result: Option<ByModel>,
    total_cost_usd: Option<f64>,
    /// Marks such a version in `json` output, which does not state the run's own use.
    subagent_stats: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct System {
    subtype: Option<String>,
    session_id: Option<String>,
    model: Option<String>,
}

#[derive(Default)]
struct Session {
    model: Option<String>,
    awaits_result: bool,
    has_replies: bool,
    has_totals: bool,
    /// The tokens of each reply since the last result.
    replies: BTreeMap<Id, Tokens>,
}

#[derive(Default)]
struct Stream {
    sessions: BTreeMap<Id, Session>,
    current: Option<Id>,
    more_than_a_result: bool,
}

impl Stream {
    /// A record that names no session belongs to the one before it.
    fn session(&mut self, name: Option<&str>, json: &[u8]) -> (Id, &mut Session) {
        let named = name.map(Id::session);
        let id = *self.current.insert(named.or(self.current).unwrap_or_else(|| content_id(json)));
        (id, self.sessions.entry(id).or_default())
    }

    fn reply(&mut self, event: Event<'_>, json: &[u8], log: &mut Log) {
        let (id, session) = self.session(event.session_id.as_deref(), json);
        (session.awaits_result, session.has_replies) = (true, true);
        if let Some(message) = event.message
            && let Some(call) = message.add_to(log, id, true, None, json)
        {
            session.replies.insert(call.id, call.tokens);
            session.model = session.model.take().or(message.model);
        }
    }

    fn result(&mut self, result: Outcome, json: &[u8], log: &mut Log) {
        let is_stream = self.more_than_a_result;
        let (id, session) = self.session(result.session_id.as_deref(), json);
        let usage = result.usage.unwrap_or_default();
        let (service, main_loop) = (usage.service(), usage.tokens());
        let by_model = result.model_usage.unwrap_or_default();
        by_model.add_aliases(id, log);
        let mut totals = by_model.totals(id, service, main_loop);
        if totals.is_empty() && main_loop.total() > 0 {
            let total = Total::new(id, session.model.as_deref(), service, main_loop);
            let stated = dollars(result.total_cost_usd).filter(|_| session.model.is_some());
            totals.push(Total { all_models: true, stated: stated.unwrap_or_default(), ..total });
        }
        session.awaits_result = totals.is_empty() && !session.has_replies;
        if totals.is_empty() {
            return;
        }

        let listed = std::mem::take(&mut session.replies).into_values();
        let listed = listed.fold(Tokens::default(), Tokens::plus);
        let stated = result.model_usage_since_last_result;
        let own = match &stated {
            Some(since) => all_tokens(&since.totals(id, service, main_loop)),
            // A later result of one process may count the earlier turns in `usage` again.
            None if is_stream && session.has_totals => listed,
            None => std::cmp::max_by_key(listed, main_loop, |tokens| tokens.prompt()),
        };
        session.has_totals = true;
        let is_exact = stated.is_some();
        let forks_inherit = is_exact || result.subagent_stats.is_some();
        let (id, session) = (content_id(json), id);
        log.readings.push(Reading { id, session, totals, own, is_exact, forks_inherit });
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
                    let (_, session) = self.session(system.session_id.as_deref(), json);
                    (session.model, session.awaits_result) = (system.model, true);
                }
            }
            "result" if (super::cursor::FORMAT.recognises)(&Outline::of(json)) => return Ok(false),
            "result" => self.result(parse(json)?, json, log),
            kind if kind == "assistant"
                || parse::<Event<'_>>(json).is_ok_and(|event| event.is_reply()) =>
            {
                self.reply(parse(json)?, json, log);
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn finish(&self, log: &mut Log) {
        if log.is_array {
            log.kind = "claude-execution-file";
        } else if !self.more_than_a_result {
            log.kind = "claude-result";
        }
        for (&id, session) in &self.sessions {
            if session.awaits_result {
                log.stops_short(id, "the session has no result with token counts");
            } else if !session.has_totals {
                let note = "the result has no token counts, so output is a lower bound";
                log.lacks_detail(&[id], note);
            }
        }
    }
}
