//! Claude Code's session transcript. Each content block has a line, and each repeats the usage.
//! The record of its side calls, such as compaction, has the same form.

use std::collections::{BTreeMap, BTreeSet};

use semver::Version;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::claude_message::{ApiUsage, Message};
use super::claude_totals::ByModel;
use super::format::{Format, Reader, Typed, open};
use crate::base::Result;
use crate::spend::id::Id;
use crate::spend::log::{Alias, Call, Log};
use crate::spend::outline::Outline;
use crate::spend::records::{damaged, parse};
use crate::spend::totals::Total;
use crate::spend::{Service, Tokens};

pub const FORMAT: Format = Format {
    kind: "claude-transcript",
    recognises: |record| {
        let has_any = |keys: &[&str]| keys.iter().any(|key| record.has(key));
        record.has("parentUuid") && has_any(&["sessionId", "isSidechain"])
            || matches!(record.kind(), "assistant" | "progress" | "cost-state" | "attachment")
                && has_any(&["sessionId", "parentUuid"])
    },
    cues: &["\"assistant\""],
    open: open::<Transcript>,
};

/// From this version on, a run is known to end with a `cost-state` line.
const STATES_ITS_COST: Version = Version::new(2, 1, 358);

/// What is read from most lines stays raw, which costs no copy.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Line<'a> {
    #[serde(rename = "type", default)]
    kind: &'a str,
    subtype: Option<&'a RawValue>,
    session_id: Option<String>,
    agent_id: Option<&'a RawValue>,
    is_sidechain: Option<&'a RawValue>,
    version: Option<&'a RawValue>,
    /// Without it the message came through a gateway, and some of those reuse ids.
    request_id: Option<IgnoredAny>,
    requested_model: Option<&'a RawValue>,
    #[serde(borrow)]
    message: Option<Message<'a>>,
    data: Option<&'a RawValue>,
    attachment: Option<&'a RawValue>,
    tool_use_result: Option<&'a RawValue>,
}

/// A sub-agent's line inside a progress line of its parent, or the result of a sub-agent's work.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct OfSubAgent<'a> {
    #[serde(borrow)]
    agent_id: Option<&'a RawValue>,
    message: Option<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CostState {
    /// A fork keeps that of its parent, as it keeps the totals.
    start_time: Option<u64>,
    #[serde(default)]
    model_usage: ByModel,
}

/// One line tells what was sent, and a later one what came.
#[derive(Deserialize)]
struct SideCall {
    source: Option<String>,
    sent: Option<Sent>,
    came: Option<Came>,
}

#[derive(Deserialize)]
struct Sent {
    model: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Came {
    request_id: Option<String>,
    usage: Option<ApiUsage>,
}

#[derive(Default)]
struct Transcript {
    session: Id,
    any_stopped: bool,
    /// The last reply of the main loop asked for a tool, and the run has not ended since.
    is_in_a_turn: bool,
    version: String,
    /// Since the last `cost-state` line.
    has_compacted: bool,
    /// The model that was last asked, by the purpose of the side call.
    side_models: BTreeMap<Option<String>, Option<String>>,
    /// The name that was asked for, and the name that answered.
    answered_by: BTreeSet<(String, String)>,
    /// Of the last `cost-state` line of each session.
    totals: BTreeMap<Id, Vec<Total>>,
}

/// A string without its quotes, or any other value as it is written.
fn text(raw: Option<&RawValue>) -> Option<&str> {
    let json = raw?.get();
    Some(if let [b'"', .., b'"'] = json.as_bytes() { &json[1..json.len() - 1] } else { json })
}

/// `None` for a line of another type whose keys mean something else.
fn line(json: &[u8]) -> Result<Option<Line<'_>>> {
    parse(json).map(Some).or_else(|error| match parse::<Typed>(json)?.kind.as_str() {
        "assistant" => Err(error),
        _ => Ok(None),
    })
}

fn of_sub_agent(raw: Option<&RawValue>) -> Option<OfSubAgent<'_>> {
    serde_json::from_str(raw.filter(|raw| raw.get().starts_with('{'))?.get()).ok()
}

fn sub_agent(id: &str) -> Id {
    Id::of(("sub-agent", id))
}

fn side_calls(session: Id) -> Id {
    Id::of(("side calls", session))
}

impl Transcript {
    /// False for a line that is no reply.
    fn reply(&mut self, line: &Line<'_>, json: &[u8], log: &mut Log) -> Result<bool> {
        if line.kind != "assistant" && !line.message.as_ref().is_some_and(Message::has_usage) {
            return Ok(false);
        }
        let message = line.message.as_ref().ok_or_else(|| damaged("a reply is empty"))?;
        let requested = text(line.requested_model);
        let call = message.add_to(log, self.session, line.request_id.is_none(), requested, json);
        self.any_stopped |= call.is_some() && message.stop_reason.is_some();
        if let Some((asked, answered)) = requested.zip(message.model.as_deref())
            && call.is_some()
            && asked != answered
        {
            self.answered_by.insert((asked.to_owned(), answered.to_owned()));
        }
        // Most lines repeat the session and the sub-agent of the line before.
        for id in [Some(self.session), text(line.agent_id).map(sub_agent)].into_iter().flatten() {
            if !log.covers.iter().rev().take(2).any(|known| *known == id) {
                log.covers.push(id);
            }
        }
        Ok(true)
    }

    fn progress(&mut self, progress: &OfSubAgent<'_>, json: &[u8], log: &mut Log) -> Result<()> {
        if let Some(inner) = progress.message.filter(|raw| raw.get().starts_with('{'))
            && let Some(inner) = line(inner.get().as_bytes())?
        {
            self.reply(&Line { agent_id: progress.agent_id, ..inner }, json, log)?;
        }
        Ok(())
    }

    fn side_call(&mut self, attachment: &[u8], json: &[u8], log: &mut Log) -> Result<()> {
        if !parse::<Typed>(attachment).is_ok_and(|it| it.kind == "model_call") {
            return Ok(());
        }
        let SideCall { source, sent, came } = parse(attachment)?;
        let model = self.side_models.entry(source).or_default();
        *model = sent.and_then(|sent| sent.model).or(model.take());
        if let Some(Came { request_id, usage: Some(usage) }) = came
            && usage.tokens().total() > 0
        {
            let id = request_id.map_or_else(|| Id::of(json), Id::of);
            let (session, model) = (self.session, log.model(model.as_deref(), usage.service()));
            log.call(Call { id, session, local: false, model, tokens: usage.tokens() });
            log.cover(side_calls(session));
        }
        Ok(())
    }

    fn cost_state(&mut self, state: &CostState, log: &mut Log) {
        let session = self.session;
        (self.is_in_a_turn, self.has_compacted) = (false, false);
        log.kin.extend(state.start_time.map(|time| (session, Id::of(("started at", time)))));
        let totals = state.model_usage.totals(session, Service::default(), Tokens::default());
        if !totals.is_empty() {
            self.totals.insert(session, totals);
            log.cover(session.totals());
        }
    }
}

impl Reader for Transcript {
    fn record(&mut self, json: &[u8], log: &mut Log) -> Result<bool> {
        let Some(line) = line(json)? else { return Ok(true) };
        if line.session_id.is_none() && !(FORMAT.recognises)(&Outline::of(json)) {
            return Ok(false);
        }
        self.session = Id::of(&line.session_id);
        if self.reply(&line, json, log)? && text(line.is_sidechain) != Some("true") {
            let stop_reason = line.message.as_ref().and_then(|message| message.stop_reason);
            self.is_in_a_turn = text(stop_reason) == Some("tool_use");
            text(line.version).unwrap_or_default().clone_into(&mut self.version);
        }
        match (line.kind, line.attachment) {
            ("progress", _) => {
                of_sub_agent(line.data).iter().try_for_each(|it| self.progress(it, json, log))?;
            }
            ("attachment", Some(it)) => self.side_call(it.get().as_bytes(), json, log)?,
            ("cost-state", _) => self.cost_state(&parse(json)?, log),
            ("system", _) => self.has_compacted |= text(line.subtype) == Some("compact_boundary"),
            _ => {}
        }
        if let Some(agent) = of_sub_agent(line.tool_use_result).and_then(|it| text(it.agent_id)) {
            let remedy = "give the whole folder of the session, with `subagents/`";
            log.lacks_sub_agent(&[sub_agent(agent), self.session.totals()], remedy);
        }
        Ok(true)
    }

    fn finish(&self, log: &mut Log) {
        let session = self.session;
        log.totals.extend(self.totals.values().flatten().cloned());
        log.aliases.extend(self.answered_by.iter().map(|(asked, answered)| Alias {
            session,
            name: asked.as_str().into(),
            model: answered.as_str().into(),
            is_certain: false,
        }));
        let totals = session.totals();
        if !self.any_stopped && log.covers.contains(&session) && !log.calls.is_empty() {
            let note = "some replies were logged before they ended, so output is a lower bound";
            log.lacks_detail(&[totals], note);
        }
        if self.has_compacted {
            let note = "the history was compacted, and the call that did it is in no log";
            log.lacks_detail(&[totals, side_calls(session)], note);
        }
        if self.is_in_a_turn {
            match Version::parse(&self.version).is_ok_and(|version| version >= STATES_ITS_COST) {
                true => log.stops_in_a_turn(&[]),
                // So does a whole transcript of an earlier version, at a limit or a refusal.
                false => log.lacks_detail(
                    &[totals],
                    "the last reply asks for a tool, so the session may have gone on",
                ),
            }
        }
    }
}
