//! What models were used, by whose word. A receipt stores these types.

use serde::{Deserialize, Serialize};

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
}

/// Options of a call that multiply its price.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Service {
    pub speed: Speed,
    pub us_only: bool,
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
}

/// Buckets that do not overlap. Sums stop at the largest `u64`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Tokens {
    pub input: u64,
    pub cache_write: u64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub cache_write_1h: u64,
    pub cache_read: u64,
    /// Reasoning included.
    pub output: u64,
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

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Usage {
    /// For an agent that the charter declares to use no model.
    pub fn none() -> Self {
        let origin = UsageSource::named("declared `spend: none`");
        Self { sources: vec![Source::new(origin, Standing::Estimated, Billing::Calls)] }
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
        let (batches, gaps, notes) = Default::default();
        Self { origin, standing, billing, batches, gaps, provisional: false, notes }
    }

    /// A source that should exist but could not be read.
    pub fn unknown(origin: UsageSource, why: Error) -> Self {
        Self { gaps: vec![why], ..Self::new(origin, Standing::Reported, Billing::Calls) }
    }
}

impl Tokens {
    /// From a log whose input figure includes the cached tokens. If they exceed it, it does not.
    pub fn from_prompt(prompt: u64, cache_write: u64, cache_read: u64, output: u64) -> Self {
        let input = prompt.checked_sub(cache_write.saturating_add(cache_read)).unwrap_or(prompt);
        Self { input, cache_write, cache_write_1h: 0, cache_read, output }
    }

    /// In the order of [`crate::tables::TokenPrices::filled`].
    pub fn buckets(self) -> [u64; 5] {
        [self.input, self.cache_write, self.cache_write_1h, self.cache_read, self.output]
    }

    pub fn written(self) -> u64 {
        self.cache_write.saturating_add(self.cache_write_1h)
    }

    pub fn prompt(self) -> u64 {
        self.input.saturating_add(self.written()).saturating_add(self.cache_read)
    }

    pub fn total(self) -> u64 {
        self.prompt().saturating_add(self.output)
    }

    #[must_use]
    pub fn plus(self, other: Self) -> Self {
        Self {
            input: self.input.saturating_add(other.input),
            cache_write: self.cache_write.saturating_add(other.cache_write),
            cache_write_1h: self.cache_write_1h.saturating_add(other.cache_write_1h),
            cache_read: self.cache_read.saturating_add(other.cache_read),
            output: self.output.saturating_add(other.output),
        }
    }

    /// What `self` holds beyond `other`. Writes are compared as one bucket, because a total may
    /// not split them as its calls did.
    #[must_use]
    pub fn beyond(self, other: Self) -> Self {
        let written = self.written().saturating_sub(other.written());
        let cache_write_1h = self.cache_write_1h.saturating_sub(other.cache_write_1h).min(written);
        Self {
            input: self.input.saturating_sub(other.input),
            cache_write: written - cache_write_1h,
            cache_write_1h,
            cache_read: self.cache_read.saturating_sub(other.cache_read),
            output: self.output.saturating_sub(other.output),
        }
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
