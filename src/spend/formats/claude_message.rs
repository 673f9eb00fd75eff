//! An Anthropic API message, as both of Claude Code's formats hold it.

use std::borrow::Cow;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::spend::id::Id;
use crate::spend::log::{Call, Log};
use crate::spend::{Service, Speed, Tokens};

#[derive(Deserialize)]
pub struct Message<'a> {
    #[serde(borrow)]
    id: Option<Cow<'a, str>>,
    pub model: Option<String>,
    pub stop_reason: Option<IgnoredAny>,
    usage: Option<ApiUsage>,
}

#[derive(Default, Deserialize)]
pub struct ApiUsage {
    input_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    cache_creation: Option<CacheCreation>,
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
        }
    }

    pub fn service(&self) -> Service {
        let fast = self.speed.as_deref() == Some("fast");
        Service {
            speed: if fast { Speed::Fast } else { Speed::Standard },
            us_only: self.inference_geo.as_deref() == Some("us"),
        }
    }
}

impl Message<'_> {
    pub fn has_usage(&self) -> bool {
        self.usage.is_some()
    }

    /// False for a notice that Claude Code wrote itself. A message with no id is known by its `line`.
    pub fn add_to(&self, log: &mut Log, session: Id, local: bool, line: &[u8]) -> bool {
        if self.model.as_deref() == Some("<synthetic>") {
            return false;
        }
        let id = self.id.as_ref().map_or_else(|| Id::of(line), Id::of);
        let mut add = |id, model: Option<&str>, usage: &ApiUsage| {
            let model = log.model(model, usage.service());
            log.call(Call { id, session, local, model, tokens: usage.tokens() });
        };
        let missing = ApiUsage::default();
        let usage = self.usage.as_ref().unwrap_or(&missing);
        add(id, self.model.as_deref(), usage);
        // Other iterations are already in the message's own figures.
        for (index, step) in usage.iterations.iter().flatten().enumerate() {
            if step.kind.as_deref() == Some("advisor_message") {
                add(Id::of((id, index)), step.model.as_deref(), step);
            }
        }
        true
    }
}
