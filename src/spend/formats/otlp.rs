//! OpenTelemetry spans with GenAI attributes, as OTLP/JSON or as Tempo exports them.

use serde::Deserialize;
use serde_json::Value;

use super::format::{Format, Reader, open};
use crate::base::Result;
use crate::spend::id::Id;
use crate::spend::log::{self, Log};
use crate::spend::records::{damaged, parse};
use crate::spend::{Service, Speed, Tokens};

pub const FORMAT: Format = Format {
    kind: "otlp-json",
    recognises: |record| {
        record.has("resourceSpans")
            || record.has("batches")
                && ["scopeSpans", "instrumentationLibrarySpans", "resource"]
                    .iter()
                    .any(|key| record.has_at_any_depth(key))
    },
    cues: &["Spans\""],
    open: open::<Otlp>,
};

/// The names of the cached share of the input: the convention's, then those of other libraries.
const CACHE_WRITE: &[&str] = &[
    "usage.cache_creation.input_tokens",
    "usage.cache_write.input_tokens",
    "usage.cache_creation_input_tokens",
    "usage.details.cache_write_tokens",
    "usage.details.cache_creation_input_tokens",
    "usage.input_tokens.cache_write",
];
const CACHE_READ: &[&str] = &[
    "usage.cache_read.input_tokens",
    "usage.cache_read_input_tokens",
    "usage.details.cache_read_tokens",
    "usage.details.cache_read_input_tokens",
    "usage.details.cached_content_tokens",
    "usage.input_tokens.cached",
    "usage.cached_input_tokens",
    "usage.cached_tokens",
];

const SERVICE_TIER: &[&str] = &["openai.response.service_tier", "openai.request.service_tier"];

#[derive(Deserialize)]
struct Export {
    #[serde(rename = "resourceSpans", alias = "batches")]
    resources: Option<Vec<Resource>>,
}

#[derive(Deserialize)]
struct Resource {
    #[serde(default, rename = "scopeSpans", alias = "instrumentationLibrarySpans")]
    scopes: Vec<Scope>,
}

#[derive(Deserialize)]
struct Scope {
    #[serde(default)]
    spans: Vec<Span>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Span {
    trace_id: String,
    span_id: String,
    parent_span_id: Option<String>,
    #[serde(default)]
    attributes: Vec<Attribute>,
    status: Option<Status>,
}

#[derive(Deserialize)]
struct Status {
    /// A number or a name, by exporter.
    #[serde(default)]
    code: Value,
}

#[derive(Deserialize)]
struct Attribute {
    key: String,
    value: Option<Scalar>,
}

#[derive(Deserialize)]
struct Scalar {
    #[serde(rename = "stringValue", alias = "intValue", alias = "doubleValue")]
    value: Option<Value>,
}

impl Span {
    /// The first of `names`, each under `gen_ai.`, that the span has. OpenAI's own may lack that.
    fn get(&self, names: &[&str]) -> Option<&Value> {
        names.iter().find_map(|name| {
            let named = |Attribute { key, .. }: &&Attribute| {
                key.strip_prefix("gen_ai.").or(key.starts_with("openai.").then_some(key))
                    == Some(name)
            };
            self.attributes.iter().find(named)?.value.as_ref()?.value.as_ref()
        })
    }

    fn count(&self, names: &[&str]) -> Result<u64> {
        let Some(value) = self.get(names) else { return Ok(0) };
        let whole = value.as_f64().filter(|n| *n >= 0.0 && n.fract() == 0.0).map(|n| n as u64);
        (value.as_u64().or(whole).or_else(|| value.as_str()?.parse().ok()))
            .ok_or_else(|| damaged("a token count is not a whole number"))
    }

    fn tokens(&self) -> Result<Tokens> {
        Ok(Tokens::from_prompt(
            self.count(&["usage.input_tokens", "usage.prompt_tokens"])?,
            self.count(CACHE_WRITE)?,
            self.count(CACHE_READ)?,
            self.count(&["usage.output_tokens", "usage.completion_tokens"])?,
        ))
    }

    /// A response names its model without the Bedrock profile that the request named.
    fn service(&self) -> Service {
        let text = |names| self.get(names).and_then(Value::as_str);
        let speed = text(SERVICE_TIER).and_then(Speed::of_tier).unwrap_or_default();
        let requested = text(&["request.model"]).unwrap_or_default();
        Service { speed, ..Service::default() }.in_region_of(requested)
    }

    fn failed(&self) -> bool {
        self.status.as_ref().is_some_and(|s| s.code == 2 || s.code == "STATUS_CODE_ERROR")
    }
}

#[derive(Default)]
struct Otlp;

impl Reader for Otlp {
    fn record(&mut self, json: &[u8], log: &mut Log) -> Result<bool> {
        let Export { resources: Some(resources) } = parse(json)? else { return Ok(false) };
        for span in resources.iter().flat_map(|r| &r.scopes).flat_map(|scope| &scope.spans) {
            let id = Id::of((&span.trace_id, &span.span_id));
            if let Some(parent) = span.parent_span_id.as_ref().filter(|id| !id.is_empty()) {
                log.parents.push((id, Id::of((&span.trace_id, parent))));
            }
            let operation = span.get(&["operation.name"]).and_then(Value::as_str);
            let is_call =
                matches!(operation, Some("chat" | "text_completion" | "generate_content"));
            let tokens = span.tokens()?;
            if tokens.total() > 0 || is_call && !span.failed() {
                let name = span.get(&["response.model", "request.model"]).and_then(Value::as_str);
                let model = log.model(name, span.service());
                let is_sum = matches!(operation, Some("invoke_agent" | "invoke_workflow"));
                log.spans.push(log::Span { id, model, calls: (!is_sum).then_some(1), tokens });
            }
        }
        Ok(true)
    }
}
