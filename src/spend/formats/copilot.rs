//! GitHub Copilot CLI's `events.jsonl`. Its `--output-format json` has the same events, but none of
//! those that count tokens.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::format::{Format, Reader, content_id, open};
use crate::base::Result;
use crate::spend::id::Id;
use crate::spend::log::{Call, Log};
use crate::spend::records::{damaged, parse};
use crate::spend::totals::{Reading, Total};
use crate::spend::{Service, Tokens};

pub const FORMAT: Format = Format {
    kind: "copilot-events",
    recognises: |record| {
        record.has("data")
            && match record.kind() {
                "session.usage_record" | "session.shutdown" => true,
                "session.start" => record.has_at_any_depth("sessionId"),
                "assistant.message" => record.has("parentId"),
                _ => false,
            }
    },
    cues: &["\"session.", "\"assistant.message\""],
    open: open::<Events>,
};

#[derive(Deserialize)]
struct Event<'a> {
    #[serde(rename = "type", default)]
    kind: String,
    id: Option<String>,
    #[serde(borrow)]
    data: Option<&'a RawValue>,
}

/// The keys of every event that is read.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Data {
    session_id: Option<String>,
    message_id: Option<String>,
    tool_requests: Option<Vec<serde::de::IgnoredAny>>,
    usage: Option<Usage>,
    accounting: Option<Accounting>,
    /// Of the whole session so far.
    model_metrics: Option<BTreeMap<String, Metrics>>,
}

#[derive(Deserialize)]
struct Metrics {
    requests: Option<Requests>,
    usage: Usage,
}

#[derive(Deserialize)]
struct Requests {
    count: Option<u64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Usage {
    model: Option<String>,
    /// Cached tokens included.
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    cache_read_tokens: Option<u64>,
    cache_write_tokens: Option<u64>,
    accounting: Option<Accounting>,
}

/// Names a call in every file that repeats it.
#[derive(Hash, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Accounting {
    source_session_id: Option<String>,
    sequence: Option<u64>,
}

impl Usage {
    fn tokens(&self, log: &mut Log) -> Tokens {
        if self.input_tokens.is_none() || self.output_tokens.is_none() {
            let remedy = "give the session's `events.jsonl` as Copilot wrote it";
            log.lacks_part(&[], "some of its usage has no count of input or output tokens", remedy);
        }
        let [input, write, read, output] = [
            self.input_tokens,
            self.cache_write_tokens,
            self.cache_read_tokens,
            self.output_tokens,
        ]
        .map(Option::unwrap_or_default);
        Tokens::from_prompt(input, write, read, output)
    }
}

/// Copilot adds the size of a long context window to a model's name.
fn model(written: &str) -> &str {
    ["-1m", "-1m-internal"].iter().find_map(|end| written.strip_suffix(end)).unwrap_or(written)
}

#[derive(Default)]
struct Events {
    session: Option<Id>,
    has_records: bool,
    /// Replies that no record and no total has counted yet.
    uncounted: Vec<Id>,
    /// The last reply asks for a tool, and the session has not shut down since.
    is_in_a_turn: bool,
}

impl Events {
    fn usage_record(&mut self, data: Data, event: Id, session: Id, log: &mut Log) -> Result<()> {
        let usage = data.usage.ok_or_else(|| damaged("a record of usage is empty"))?;
        let accounting = usage.accounting.as_ref().or(data.accounting.as_ref());
        let named = accounting.filter(|it| it.source_session_id.is_some() && it.sequence > Some(0));
        let (id, local) = named.map_or((event, true), |it| (Id::of(it), false));
        let model = log.model(usage.model.as_deref().map(model), Service::default());
        let tokens = usage.tokens(log);
        log.call(Call { id, session, local, model, tokens });
        self.has_records = true;
        log.covers.append(&mut self.uncounted);
        Ok(())
    }

    /// Only for the runs of a version that wrote no record of each call.
    fn shutdown(
        &mut self,
        by_model: BTreeMap<String, Metrics>,
        id: Id,
        session: Id,
        log: &mut Log,
    ) {
        let session = Id::of(("before the first record", session));
        let total = |(name, Metrics { requests, usage }): (String, Metrics)| Total {
            calls: requests.and_then(|requests| requests.count),
            ..Total::new(session, Some(model(&name)), Service::default(), usage.tokens(log))
        };
        let totals = by_model.into_iter().map(total).collect();
        let own = Tokens::default();
        log.readings.push(Reading { own, ..Reading::of_one_run(id, session, totals) });
        log.covers.append(&mut self.uncounted);
    }
}

impl Reader for Events {
    fn record(&mut self, json: &[u8], log: &mut Log) -> Result<bool> {
        let Event { kind, id, data: Some(data) } = parse(json)? else { return Ok(false) };
        let data = || parse::<Data>(data.get().as_bytes());
        let event = id.map_or_else(|| content_id(json), Id::of);
        if kind == "session.start" {
            self.session = data()?.session_id.as_deref().map(Id::session);
        }
        let session = *self.session.get_or_insert_with(|| content_id(json));
        match kind.as_str() {
            "session.usage_record" => self.usage_record(data()?, event, session, log)?,
            "session.shutdown" => {
                self.is_in_a_turn = false;
                let by_model = data()?.model_metrics.unwrap_or_default();
                if !self.has_records && !by_model.is_empty() {
                    self.shutdown(by_model, Id::of((session, event)), session, log);
                }
            }
            "assistant.message" => {
                let Data { message_id, tool_requests, .. } = data()?;
                self.is_in_a_turn = tool_requests.is_some_and(|tools| !tools.is_empty());
                let replies = if self.has_records { &mut log.covers } else { &mut self.uncounted };
                replies.push(message_id.map_or(event, |id| Id::of(("reply", id))));
            }
            _ => return Ok(kind.contains('.')),
        }
        Ok(true)
    }

    fn finish(&self, log: &mut Log) {
        if let Some(last) = self.uncounted.last() {
            let remedy = "give the session's `events.jsonl`, saved after Copilot has ended";
            log.lacks_part(&[*last], "its last replies have no token counts", remedy);
        } else if self.is_in_a_turn {
            log.stops_in_a_turn(&[]);
        }
    }
}
