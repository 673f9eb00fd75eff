//! What models were used, by whose word. A receipt stores these types.

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

use super::tokens::{Tokens, is_default};
use crate::base::Error;
use crate::tables::ModelName;

/// Every source of model use in one run. With no source, the use is unknown, not zero.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    pub sources: Vec<Source>,
}

/// Where figures come from, as a person would name it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct UsageSource {
    pub label: String,
    pub url: Option<String>,
    pub agent: Option<String>,
    /// The host's id, where the source is one of its sessions.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session: Option<u64>,
}

/// Whose word a figure is, strongest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    Measured,
    Reported,
    Estimated,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Billing {
    /// In GitLab Credits per call.
    Calls,
    /// In dollars per token.
    Tokens,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Source {
    #[serde(flatten)]
    pub origin: UsageSource,
    pub standing: Standing,
    pub billing: Billing,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub batches: Vec<Batch>,
    /// Why more may have been used than `batches` holds. Any entry makes the run's cost unknown.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gaps: Vec<Error>,
    /// The parts that its logs lack, such as an end or a sub-agent. The cost is then a lower bound,
    /// which can prove that a budget was exceeded, but not that it was kept.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub missing: Vec<Error>,
    /// The logs are whole, but the agent leaves something out of them. A note says what.
    #[serde(default, skip_serializing_if = "is_default")]
    pub understates: bool,
    /// What GitLab charges for the session, in place of its calls.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub flat_credits: Option<Decimal>,
    /// The session was still running.
    #[serde(default, skip_serializing_if = "is_default")]
    pub provisional: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

/// Calls that one rate prices alike.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Batch {
    pub model: ModelName,
    #[serde(default, skip_serializing_if = "is_default")]
    pub service: Service,
    /// `None` where a log gives only totals; 0 for tokens beyond those of the calls it lists.
    pub calls: Option<u64>,
    pub tokens: Option<Tokens>,
    /// Decides the price tier. It is 0 where a log gives only totals.
    #[serde(default, skip_serializing_if = "is_default")]
    pub longest_prompt: u64,
    /// What the log gives as the cost of this model's calls. It counts only where no list does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stated_usd: Option<Decimal>,
}

/// Options of a call that multiply its price.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Service {
    pub speed: Speed,
    pub us_only: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub region: Region,
}

/// The kind of Amazon Bedrock profile that served a call. Any other provider is global.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "snake_case")]
pub enum Region {
    #[default]
    Global,
    Regional,
    Government,
}

#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "snake_case")]
pub enum Speed {
    #[default]
    Standard,
    Fast,
    Priority,
    Flex,
    Ultrafast,
}

/// One attempt of one CI job.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CiJob {
    /// The host's id. An estimate has none, and neither has a record of release 0.1.0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<u64>,
    pub name: String,
    pub seconds: f64,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
}

/// A name as it is written can tell of a region too.
pub(super) fn named(written: Option<&str>, service: Service) -> (ModelName, Service) {
    match written {
        Some(written) => (written.into(), service.in_region_of(written)),
        None => (ModelName::unnamed(), service),
    }
}

impl Usage {
    /// For an agent that the charter declares to use no model.
    pub fn none() -> Self {
        let origin = UsageSource::named("declared `spend: none`");
        Self { sources: vec![Source::new(origin, Standing::Estimated, Billing::Calls)] }
    }

    /// For work that is known to be unfinished, whose logs may yet gain what they lack. With no
    /// call at all there is no figure to give, so that stays unknown.
    #[must_use]
    pub fn so_far(mut self) -> Self {
        let has_calls = self.sources.iter().any(|source| !source.batches.is_empty());
        for source in self.sources.iter_mut().filter(|_| has_calls) {
            source.provisional |= !source.missing.is_empty();
            source.notes.extend(source.missing.drain(..).map(|why| why.to_string()));
        }
        self
    }
}

impl Batch {
    /// No real call uses no tokens, so zeros are taken as a figure that is missing.
    pub(super) fn of_call(model: &ModelName, service: Service, tokens: Tokens) -> Self {
        let (longest_prompt, known) = (tokens.prompt(), (tokens.total() > 0).then_some(tokens));
        Self { tokens: known, longest_prompt, ..Self::of_total(model, service, Some(1), tokens) }
    }

    pub(super) fn of_total(
        model: &ModelName,
        service: Service,
        calls: Option<u64>,
        tokens: Tokens,
    ) -> Self {
        let (model, tokens) = (model.clone(), Some(tokens));
        Self { model, service, calls, tokens, longest_prompt: 0, stated_usd: None }
    }
}

impl Service {
    /// Reads the region from a model's name, such as `eu.anthropic.claude-sonnet-4-6`.
    #[must_use]
    pub fn in_region_of(self, written: &str) -> Self {
        let name = written.rsplit('/').next().unwrap_or(written).trim();
        let mut words = name.split('.');
        let is = |word: &str, expected| word.eq_ignore_ascii_case(expected);
        let region = match (words.next(), words.next()) {
            (Some(profile), Some(vendor)) if is(vendor, "anthropic") => match profile {
                _ if is(profile, "global") => Region::Global,
                _ if is(profile, "us-gov") => Region::Government,
                _ => Region::Regional,
            },
            _ => Region::Global,
        };
        Self { region: self.region.max(region), ..self }
    }
}

impl Speed {
    /// From OpenAI's `service_tier`. `None` for a tier whose price is not known.
    pub(super) fn of_tier(tier: &str) -> Option<Self> {
        match tier.to_ascii_lowercase().as_str() {
            "" | "default" | "auto" | "standard" | "scale" => Some(Self::Standard),
            "priority" | "fast" => Some(Self::Priority),
            "flex" => Some(Self::Flex),
            "ultrafast" => Some(Self::Ultrafast),
            _ => None,
        }
    }
}

impl UsageSource {
    pub fn named(label: impl ToString) -> Self {
        Self { label: label.to_string(), url: None, agent: None, session: None }
    }
}

impl Standing {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Measured => "measured by GitLab",
            Self::Reported => "reported by the agent",
            Self::Estimated => "estimated",
        }
    }
}

impl Source {
    pub fn new(origin: UsageSource, standing: Standing, billing: Billing) -> Self {
        let (batches, gaps, missing, understates, flat_credits, provisional, notes) =
            Default::default();
        Self {
            origin,
            standing,
            billing,
            batches,
            gaps,
            missing,
            understates,
            flat_credits,
            provisional,
            notes,
        }
    }

    /// More may have been used than it shows.
    pub fn is_lower_bound(&self) -> bool {
        self.provisional || self.understates || !self.missing.is_empty()
    }

    /// A source that should exist but could not be read.
    pub fn unknown(origin: UsageSource, why: Error) -> Self {
        Self { gaps: vec![why], ..Self::new(origin, Standing::Reported, Billing::Calls) }
    }
}

/// `None` if any count is.
pub(super) fn sum_calls(counts: impl IntoIterator<Item = Option<u64>>) -> Option<u64> {
    counts.into_iter().try_fold(0, |sum: u64, calls| Some(sum.saturating_add(calls?)))
}

/// `None` if any count is.
pub(super) fn sum_tokens(counts: impl IntoIterator<Item = Option<Tokens>>) -> Option<Tokens> {
    counts.into_iter().try_fold(Tokens::default(), |sum, tokens| Some(sum.plus(tokens?)))
}
