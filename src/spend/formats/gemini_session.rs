//! Gemini CLI's session file, as lines or as one document. A reply repeats as its tools progress.

use serde::Deserialize;

use super::format::{Format, Reader, content_id, open};
use crate::base::Result;
use crate::spend::id::Id;
use crate::spend::log::{Call, Log};
use crate::spend::records::parse;
use crate::spend::totals::Total;
use crate::spend::{Service, Tokens};

pub const FORMAT: Format = Format {
    kind: "gemini-session",
    recognises: |record| {
        record.has("sessionId") && record.has("projectHash")
            || record.kind() == "gemini" && record.has("tokens")
    },
    cues: &["\"gemini\"", "\"projectHash\""],
    open: open::<Session>,
};

/// The tool for which Google charges a fee.
pub const SEARCH_TOOL: &str = "google_web_search";

/// A header, a message, or a change to either.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Record {
    session_id: Option<String>,
    project_hash: Option<String>,
    kind: Option<String>,
    messages: Option<Vec<Record>>,
    #[serde(rename = "$set")]
    set: Option<Box<Record>>,
    #[serde(rename = "type")]
    author: Option<String>,
    id: Option<String>,
    model: Option<String>,
    tokens: Option<Counts>,
    tool_calls: Option<Vec<ToolCall>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ToolCall {
    name: Option<String>,
    status: Option<String>,
    /// The session of the sub-agent that it started.
    agent_id: Option<String>,
}

#[derive(Deserialize)]
struct Counts {
    /// Cached tokens included.
    input: u64,
    /// Without thoughts.
    output: u64,
    cached: Option<u64>,
    thoughts: Option<u64>,
    tool: Option<u64>,
}

/// Gemini's counts, as each of its formats has them. The prompt of a tool is priced as input.
pub fn tokens(
    prompt: u64,
    cached: Option<u64>,
    output: u64,
    thoughts: Option<u64>,
    tool: Option<u64>,
) -> Tokens {
    let output = output.saturating_add(thoughts.unwrap_or(0));
    Tokens::from_prompt(prompt, 0, cached.unwrap_or(0), output)
        .plus(Tokens { input: tool.unwrap_or(0), ..Tokens::default() })
}

/// A run's totals do not say which model asked for a search. The one that was used most is charged.
pub fn add_searches(totals: &mut [Total], searches: u64) {
    if let Some(main) = totals.iter_mut().max_by_key(|total| total.tokens.total()) {
        main.tokens.web_searches = searches;
    }
}

impl ToolCall {
    fn has_searched(&self) -> bool {
        self.name.as_deref() == Some(SEARCH_TOOL) && self.status.as_deref() == Some("success")
    }
}

#[derive(Default)]
struct Session {
    id: Option<Id>,
    is_sub_agent: bool,
    has_replies: bool,
    /// The last reply asks for a tool.
    is_in_a_turn: bool,
}

impl Session {
    fn take(&mut self, record: &Record, json: &[u8], log: &mut Log) {
        if let (Some(name), Some(_)) = (&record.session_id, &record.project_hash) {
            let session = *self.id.insert(Id::session(name));
            self.is_sub_agent = record.kind.as_deref() == Some("subagent");
            if self.is_sub_agent {
                // Its file is in a folder that is named after its parent.
                log.kin.push((session, Id::session(&log.folder)));
            }
        }
        for inner in record.messages.iter().flatten().chain(record.set.as_deref()) {
            self.take(inner, json, log);
        }
        if record.author.as_deref() == Some("gemini") {
            self.reply(record, json, log);
        }
    }

    fn reply(&mut self, reply: &Record, json: &[u8], log: &mut Log) {
        let session = *self.id.get_or_insert_with(|| content_id(json));
        let tools = reply.tool_calls.as_deref().unwrap_or_default();
        (self.has_replies, self.is_in_a_turn) = (true, !tools.is_empty());
        for child in tools.iter().filter_map(|tool| tool.agent_id.as_deref()).map(Id::session) {
            log.kin.push((session, child));
            let remedy = "give the whole `chats` folder, or the run's output too";
            log.lacks_sub_agent(&[child, session.totals()], remedy);
        }
        // A notice that Gemini CLI wrote itself has none.
        let Some(Counts { input, output, cached, thoughts, tool }) = reply.tokens else { return };
        let tokens = tokens(input, cached, output, thoughts, tool);
        let id = reply.id.as_ref().map_or_else(|| Id::of((log.calls.len(), tokens)), Id::of);
        let web_searches = tools.iter().filter(|tool| tool.has_searched()).count() as u64;
        let tokens = Tokens { web_searches, ..tokens };
        let model = log.model(reply.model.as_deref(), Service::default());
        log.call(Call { id, session, local: true, model, tokens });
        log.cover(session);
    }
}

impl Reader for Session {
    fn record(&mut self, json: &[u8], log: &mut Log) -> Result<bool> {
        let record: Record = parse(json)?;
        self.take(&record, json, log);
        Ok(record.project_hash.is_some()
            || record.set.is_some()
            || record.author.as_deref() == Some("gemini"))
    }

    fn finish(&self, log: &mut Log) {
        let Some(session) = self.id.filter(|_| self.has_replies) else { return };
        let totals = [session.totals()];
        if log.calls.is_empty() {
            log.lacks_part(
                &totals,
                "it has replies, but no token counts",
                "give the run's output too",
            );
        }
        if self.is_sub_agent {
            return;
        }
        if self.is_in_a_turn {
            log.stops_in_a_turn(&totals);
        }
        let note = "Gemini CLI's session files leave out its routing, compression and search calls; its JSON output has them";
        log.lacks_detail(&totals, note);
    }
}
