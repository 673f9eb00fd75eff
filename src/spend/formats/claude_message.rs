//! An Anthropic API message, as both of Claude Code's formats hold it.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::spend::id::Id;
use crate::spend::log::{Call, Log};
use crate::spend::{Service, Speed, Tokens};

#[derive(Deserialize)]
pub struct Message<'a> {
    #[serde(borrow)]
    id: Option<Cow<'a, str>>,
    pub model: Option<String>,
    pub stop_reason: Option<&'a RawValue>,
    usage: Option<ApiUsage>,
}

#[derive(Default, Deserialize)]
pub struct ApiUsage {
    input_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    cache_creation: Option<CacheCreation>,
    server_tool_use: Option<ServerToolUse>,
    speed: Option<String>,
    inference_geo: Option<String>,
    iterations: Option<Vec<ApiUsage>>,
    /// Only in an iteration, like `model`.
    #[serde(rename = "type")]
    kind: Option<String>,
    model: Option<String>,
}

#[derive(Default, Clone, Copy, Deserialize)]
struct CacheCreation {
    ephemeral_5m_input_tokens: Option<u64>,
    ephemeral_1h_input_tokens: Option<u64>,
}

#[derive(Clone, Copy, Deserialize)]
struct ServerToolUse {
    web_search_requests: Option<u64>,
}

impl ApiUsage {
    pub fn tokens(&self) -> Tokens {
        let split = self.cache_creation.unwrap_or_default();
        let cache_write_1h = split.ephemeral_1h_input_tokens.unwrap_or(0);
        let rest = self.cache_creation_input_tokens.unwrap_or(0).saturating_sub(cache_write_1h);
        Tokens {
            input: self.input_tokens.unwrap_or(0),
            cache_write: rest.max(split.ephemeral_5m_input_tokens.unwrap_or(0)),
            cache_write_1h,
            cache_read: self.cache_read_input_tokens.unwrap_or(0),
            output: self.output_tokens.unwrap_or(0),
            web_searches: self.server_tool_use.and_then(|it| it.web_search_requests).unwrap_or(0),
        }
    }

    pub fn service(&self) -> Service {
        let fast = self.speed.as_deref() == Some("fast");
        Service {
            speed: if fast { Speed::Fast } else { Speed::Standard },
            us_only: self.inference_geo.as_deref() == Some("us"),
            ..Service::default()
        }
    }
}

impl Message<'_> {
    pub fn has_usage(&self) -> bool {
        self.usage.is_some()
    }

    /// `None` for a notice that Claude Code wrote itself. `requested` is the name that the model was
    /// asked by. A message with no id is known by its `line`.
    pub fn add_to(
        &self,
        log: &mut Log,
        session: Id,
        local: bool,
        requested: Option<&str>,
        line: &[u8],
    ) -> Option<Call> {
        if self.model.as_deref() == Some("<synthetic>") {
            return None;
        }
        let id = self.id.as_ref().map_or_else(|| Id::of(line), Id::of);
        let missing = ApiUsage::default();
        let usage = self.usage.as_ref().unwrap_or(&missing);
        let service = requested.map_or(usage.service(), |name| usage.service().in_region_of(name));
        let mut add = |id, model: Option<&str>, service, usage: &ApiUsage| {
            let model = log.model(model, service);
            let call = Call { id, session, local, model, tokens: usage.tokens() };
            log.call(call);
            call
        };
        let call = add(id, self.model.as_deref(), service, usage);
        // Other iterations are already in the message's own figures.
        for (index, step) in usage.iterations.iter().flatten().enumerate() {
            let (model, service) = match step.kind.as_deref() {
                Some("advisor_message") => (&step.model, step.service()),
                Some("compaction") => (&self.model, service),
                _ => continue,
            };
            add(Id::of((id, index)), model.as_deref(), service, step);
        }
        Some(call)
    }
}
