//! A model's name in one spelling, and its size.

use std::fmt::{self, Display};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::embedded::{names, rows_of};
use super::model_line::predecessors;

const SHAPES: &str = include_str!("data/model-shapes.csv");

/// Stands in for a model of a line that the table lacks. It is large, so the guess errs high.
const STAND_IN: &str = "claude-opus-5.5";

/// Longer than any real name; a log cannot fill a note with one.
const LONGEST_NAME: usize = 100;

/// A model's name without provider, date or context size: `claude-sonnet-5.5`.
#[derive(
    Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(from = "String")]
pub struct ModelName(String);

impl ModelName {
    /// For calls whose log names no model.
    pub fn unnamed() -> Self {
        Self("unnamed".to_owned())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl From<&str> for ModelName {
    fn from(written: &str) -> Self {
        let name = written.rsplit('/').next().unwrap_or(written).trim().to_lowercase();
        let name = name.rsplit("anthropic.").next().unwrap_or(&name);
        let name: String = name.chars().take(LONGEST_NAME).collect();
        let name = name.split(['@', '[']).next().unwrap_or(&name);
        let mut words: Vec<_> =
            name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let digits = |word: &str, n| word.len() == n && word.bytes().all(|b| b.is_ascii_digit());
        loop {
            let affix = match words[..] {
                [_, .., "vertex" | "bedrock"] | ["claude", .., "v1" | "v2"] => 1,
                ["claude", .., "v1" | "v2", "0"] => 2,
                [_, .., date] if digits(date, 8) => 1,
                [_, .., y, m, d] if digits(y, 4) && digits(m, 2) && digits(d, 2) => 3,
                _ => break,
            };
            words.truncate(words.len() - affix);
        }
        // Anthropic has put the family both before and after the version.
        if let ["claude", rest @ ..] = &mut words[..]
            && rest
                .split_last()
                .is_some_and(|(_, version)| version.iter().all(|word| digits(word, 1)))
            && matches!(rest.last(), Some(&("haiku" | "sonnet" | "opus" | "fable")))
        {
            rest.rotate_right(1);
        }
        let Some(first) = words.first() else { return Self::unnamed() };
        let mut name = (*first).to_owned();
        for (before, word) in words.iter().zip(&words[1..]) {
            let minor = digits(before, 1) && (digits(word, 1) || digits(word, 2));
            name.push(if minor { '.' } else { '-' });
            name.push_str(word);
        }
        Self(name)
    }
}

impl From<String> for ModelName {
    fn from(written: String) -> Self {
        written.as_str().into()
    }
}

impl Display for ModelName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// What EcoLogits needs to know of a model. Each pair is a minimum and a maximum.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Shape {
    /// Whose row this is: another model's, when the table has none for the one asked about.
    pub of: String,
    pub total_b: (f64, f64),
    pub active_b: (f64, f64),
    pub tokens_per_s: Option<f64>,
    pub first_token_s: Option<f64>,
    pub pue: (f64, f64),
}

impl Shape {
    pub(super) fn of(model: &ModelName) -> Option<Self> {
        let row = |name| rows_of(SHAPES, name).pop();
        row(model.as_str())
            .or_else(|| row(predecessors(model.as_str(), names(SHAPES)).pop()?))
            .or_else(|| row(STAND_IN))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_model_meet() {
        for (written, name) in [
            ("Claude Sonnet 5.5", "claude-sonnet-5.5"),
            ("claude-sonnet-5-5[1m]", "claude-sonnet-5.5"),
            ("claude-haiku-4-5@20251001", "claude-haiku-4.5"),
            ("claude-4.5-haiku", "claude-haiku-4.5"),
            ("claude-3-5-sonnet-20241022", "claude-sonnet-3.5"),
            ("bedrock/global.anthropic.claude-opus-4-6-v1", "claude-opus-4.6"),
            ("us.anthropic.claude-opus-4-5-20251101-v1:0", "claude-opus-4.5"),
            ("claude_sonnet_5_vertex", "claude-sonnet-5"),
            ("gpt-5.5-2026-04-23", "gpt-5.5"),
            ("gpt-5-4-mini", "gpt-5.4-mini"),
            ("gpt-5.5-pro", "gpt-5.5-pro"),
            ("codestral-2501", "codestral-2501"),
            (" / ", "unnamed"),
        ] {
            assert_eq!(ModelName::from(written).as_str(), name);
        }
    }

    #[test]
    fn every_shape_can_be_found() {
        for name in crate::tables::embedded::every_row::<Shape>(SHAPES) {
            assert_eq!(Shape::of(&name.into()).unwrap().of, name);
        }
        assert_eq!(Shape::of(&"new-model".into()).unwrap().of, STAND_IN);
    }

    proptest::proptest! {
        /// A stored name is normalised again when a receipt is read.
        #[test]
        fn a_normal_name_stays_as_it_is(
            written in "(claude|opus|haiku|v1|0|4|5|20251001|vertex|İ|[-._/@ ]){0,9}"
        ) {
            let name = ModelName::from(written);
            proptest::prop_assert_eq!(ModelName::from(name.as_str()), name);
        }
    }
}
