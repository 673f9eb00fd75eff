//! The parts of one Duo checkpoint that bear on counting calls.

use std::borrow::Cow;
use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use flate2::read::ZlibDecoder;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::base::{Context, Result, limits, text};
use crate::spend::Tokens;
use crate::spend::id::Id;
use crate::spend::records::damaged;

#[derive(Deserialize)]
pub struct Checkpoint<'a> {
    #[serde(borrow)]
    pub channel_values: State<'a>,
}

#[derive(Deserialize)]
pub struct State<'a> {
    pub status: Option<String>,
    #[serde(borrow)]
    pub conversation_history: Option<BTreeMap<String, Vec<Message<'a>>>>,
    context: Option<&'a RawValue>,
    ui_chat_log: Option<Vec<ChatEntry<'a>>>,
    /// The first checkpoint has its whole state under this key.
    #[serde(rename = "__start__")]
    pub start: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct ChatEntry<'a> {
    message_sub_type: Option<String>,
    #[serde(borrow)]
    tool_info: Option<&'a RawValue>,
}

#[derive(Deserialize)]
pub struct Message<'a> {
    #[serde(rename = "type")]
    kind: String,
    id: Option<String>,
    tool_call_id: Option<String>,
    #[serde(borrow)]
    content: Option<&'a RawValue>,
    tool_calls: Option<Vec<ToolCall<'a>>>,
    response_metadata: Option<Response>,
    usage_metadata: Option<UsageMetadata>,
}

#[derive(Deserialize)]
struct ToolCall<'a> {
    id: Option<String>,
    name: Option<String>,
    #[serde(borrow)]
    args: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Response {
    model_name: Option<String>,
    model: Option<String>,
}

#[derive(Deserialize)]
struct UsageMetadata {
    /// Cached tokens included.
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    input_token_details: Option<Details>,
}

#[derive(Default, Clone, Copy, Deserialize)]
struct Details {
    cache_read: Option<u64>,
    cache_creation: Option<u64>,
}

/// JSON as it is, or from base64 of zlib.
pub fn unpack(bytes: &[u8]) -> Result<Cow<'_, [u8]>> {
    limits::LOG_RECORD.check(bytes.len() as u64)?;
    if bytes.trim_ascii_start().starts_with(b"{") {
        return Ok(Cow::Borrowed(bytes));
    }
    let base64: Vec<u8> = bytes.iter().copied().filter(|b| !b.is_ascii_whitespace()).collect();
    let zlib = BASE64_STANDARD.decode(base64).context("a checkpoint is not JSON or base64")?;
    text::read_limited(ZlibDecoder::new(&zlib[..]), limits::LOG_RECORD).map(Cow::Owned)
}

fn members(object: &RawValue) -> BTreeMap<String, &RawValue> {
    let is_object = object.get().starts_with('{');
    is_object.then(|| serde_json::from_str(object.get()).ok()).flatten().unwrap_or_default()
}

impl State<'_> {
    pub fn entries(&self, sub_type: &str) -> u64 {
        let log = self.ui_chat_log.iter().flatten();
        log.filter(|entry| entry.message_sub_type.as_deref() == Some(sub_type)).count() as u64
    }

    /// The prompt and the output of each call that summarised the history, where the entry has them.
    pub fn summaries(&self) -> impl Iterator<Item = (u64, u64)> {
        let log = self.ui_chat_log.iter().flatten();
        log.filter(|entry| entry.message_sub_type.as_deref() == Some("compaction")).filter_map(
            |entry| {
                let args = members(members(entry.tool_info?).get("args")?);
                let count = |key| args.get(key)?.get().parse().ok();
                count("compaction_input_tokens").zip(count("compaction_output_tokens"))
            },
        )
    }

    /// The number of the parallel sub-agent whose own checkpoint this is.
    pub fn subsession(&self) -> Option<u64> {
        members(self.context?).get("__subsession_id__")?.get().parse().ok()
    }

    /// How many sub-agents its supervisors have started.
    pub fn subsessions_started(&self) -> u64 {
        let components = self.context.into_iter().flat_map(members);
        let counts = components
            .filter_map(|(_, it)| members(it).get("max_subsession_id")?.get().parse().ok());
        counts.fold(0, u64::saturating_add)
    }

    pub fn session_id(&self) -> Option<String> {
        Some(members(self.context?).get("workflow_id")?.get().trim_matches('"').to_owned())
            .filter(|id| id != "null")
    }

    /// Turns by history key: `context.a.b.1.cycle_count` is of `a__b__1`.
    pub fn cycles(&self) -> Vec<(String, u64)> {
        let mut cycles = Vec::new();
        let mut level: Vec<_> = self.context.into_iter().flat_map(members).collect();
        for _ in 0..3 {
            let mut deeper = Vec::new();
            for (key, value) in level {
                for (name, value) in members(value) {
                    match value.get().parse() {
                        Ok(count) if name == "cycle_count" => cycles.push((key.clone(), count)),
                        _ => deeper.push((format!("{key}__{name}"), value)),
                    }
                }
            }
            level = deeper;
        }
        cycles
    }
}

impl Message<'_> {
    /// A type that is not known might be a reply, so it is not passed over.
    pub fn is_reply(&self) -> Result<bool> {
        match self.kind.as_str() {
            "AIMessage" | "AIMessageChunk" | "ai" => Ok(true),
            "human" | "tool" | "system" => Ok(false),
            kind if kind.ends_with("Message") => Ok(false),
            _ => Err(damaged("a message of the checkpoint has an unknown type")),
        }
    }

    pub fn own_id(&self) -> Option<Id> {
        let tool_ids = self.tool_calls.iter().flatten().filter_map(|call| call.id.as_ref());
        self.id.iter().chain(tool_ids).find(|id| !id.is_empty()).map(Id::of)
    }

    /// The same in a plain and a pretty-printed checkpoint.
    pub fn content_id(&self) -> Id {
        let content = self.content.and_then(|raw| serde_json::from_str::<Value>(raw.get()).ok());
        Id::of((content.map(|content| content.to_string()), self.model(), self.tokens()))
    }

    pub fn model(&self) -> Option<&str> {
        let response = self.response_metadata.as_ref()?;
        response.model_name.as_deref().or(response.model.as_deref())
    }

    pub fn tokens(&self) -> Tokens {
        self.usage_metadata.as_ref().map_or_else(Tokens::default, |usage| {
            let details = usage.input_token_details.unwrap_or_default();
            Tokens::from_prompt(
                usage.input_tokens.unwrap_or(0),
                details.cache_creation.unwrap_or(0),
                details.cache_read.unwrap_or(0),
                usage.output_tokens.unwrap_or(0),
            )
        })
    }

    /// The id of each call that hands work to a sub-agent, and that sub-agent's name, if it gives one.
    pub fn delegations(&self) -> impl Iterator<Item = (Id, String)> {
        let calls = self.tool_calls.iter().flatten();
        calls.filter(|call| call.name.as_deref() == Some("delegate_task")).map(|call| {
            let name = call.args.and_then(|args| members(args).remove("subagent_name"));
            let name: String =
                name.and_then(|name| serde_json::from_str(name.get()).ok()).unwrap_or_default();
            (call.id.as_ref().map_or_else(|| Id::of(&name), Id::of), name)
        })
    }

    /// The call that it answers, if that is no sub-agent's result. `any_refused` is whether the
    /// session tells of a delegation that the service refused.
    pub fn refusal(&self, any_refused: bool) -> Option<Id> {
        let content = self.content?.get();
        let is_refusal = content.starts_with("\"Invalid delegate_task")
            || any_refused && !content.contains("delegation_result");
        self.tool_call_id.as_ref().filter(|_| is_refusal).map(Id::of)
    }
}
