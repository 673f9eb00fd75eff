//! What a call is charged for.

use serde::{Deserialize, Serialize};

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
    /// Searches that the provider ran, for a fee each. They are no part of any sum of tokens.
    #[serde(default, skip_serializing_if = "is_default")]
    pub web_searches: u64,
}

impl Tokens {
    /// From a log whose input figure includes the cached tokens. If they exceed it, it does not.
    pub fn from_prompt(prompt: u64, cache_write: u64, cache_read: u64, output: u64) -> Self {
        let input = prompt.checked_sub(cache_write.saturating_add(cache_read)).unwrap_or(prompt);
        Self { input, cache_write, cache_read, output, ..Self::default() }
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

    /// Orders two accounts of the same use, the fuller one last.
    pub(super) fn size(self) -> (u64, u64) {
        (self.total(), self.web_searches)
    }

    #[must_use]
    pub fn plus(self, other: Self) -> Self {
        Self {
            input: self.input.saturating_add(other.input),
            cache_write: self.cache_write.saturating_add(other.cache_write),
            cache_write_1h: self.cache_write_1h.saturating_add(other.cache_write_1h),
            cache_read: self.cache_read.saturating_add(other.cache_read),
            output: self.output.saturating_add(other.output),
            web_searches: self.web_searches.saturating_add(other.web_searches),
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
            web_searches: self.web_searches.saturating_sub(other.web_searches),
        }
    }
}

pub(super) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
