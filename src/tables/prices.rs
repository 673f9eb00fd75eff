//! The `prices` section of a charter. The embedded tables give their rates in the same form.

use std::collections::BTreeMap;

use rust_decimal::{Decimal, dec};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de};

use super::ModelName;
use crate::base::quantity::{Count, Dollars, Number, Quantity, Unit};

/// Prices that replace or add to the built-in list prices.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PriceSettings {
    /// What one GitLab Credit costs, so that either budget sees all spend. The default is 1.
    #[serde(deserialize_with = "above_zero")]
    pub usd_per_credit: Option<Dollars>,
    /// Rates by model name. Provider prefixes, dates and punctuation in a name are ignored.
    #[serde(deserialize_with = "distinct_models")]
    pub models: BTreeMap<ModelName, Rate>,
    /// The rate of any model that has no other. Without it such a model is `spend-unknown`.
    pub fallback: Option<Rate>,
}

impl PriceSettings {
    pub fn usd_per_credit(&self) -> Decimal {
        self.usd_per_credit.map_or(Decimal::ONE, Dollars::exact)
    }
}

/// What a model costs: per call through GitLab Duo, per token anywhere else.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Rate {
    /// How many calls one GitLab Credit buys.
    #[serde(deserialize_with = "above_zero", skip_serializing_if = "Option::is_none")]
    pub calls_per_credit: Option<Number>,
    /// Dollars per million tokens.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usd_per_mtok: Option<TokenPrices>,
    /// The factor by which fast mode multiplies the token prices.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fast: Option<Number>,
    /// The rate of a whole call whose prompt is long.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub long_prompt: Option<LongPrompt>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LongPrompt {
    /// A prompt of more tokens than this, cached ones included, is long.
    pub over: Count,
    /// How many such calls one GitLab Credit buys.
    #[serde(default, deserialize_with = "above_zero", skip_serializing_if = "Option::is_none")]
    pub calls_per_credit: Option<Number>,
    /// Dollars per million tokens of such a call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub usd_per_mtok: Option<TokenPrices>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TokenPrices {
    /// Input that is neither read from the cache nor written to it.
    pub input: Dollars,
    /// Input written to the cache for five minutes. The default is 1.25 times `input`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cache_write: Option<Dollars>,
    /// Input written to the cache for an hour. The default is twice `input`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cache_write_1h: Option<Dollars>,
    /// Input read from the cache. The default is `input`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cache_read: Option<Dollars>,
    /// Output, reasoning included.
    pub output: Dollars,
}

impl Rate {
    pub fn per_call(&self, prompt: u64) -> Option<Decimal> {
        let long = self.long(prompt).and_then(|long| long.calls_per_credit);
        long.or(self.calls_per_credit).map(Number::exact)
    }

    pub fn per_token(&self, prompt: u64) -> Option<&TokenPrices> {
        let long = self.long(prompt).and_then(|long| long.usd_per_mtok.as_ref());
        long.or(self.usd_per_mtok.as_ref())
    }

    fn long(&self, prompt: u64) -> Option<&LongPrompt> {
        self.long_prompt.as_ref().filter(|long| prompt > long.over.whole())
    }
}

impl TokenPrices {
    /// Input, five-minute writes, one-hour writes, cache reads and output.
    pub fn filled(&self) -> [Decimal; 5] {
        let input = self.input.exact();
        let or = |price: Option<Dollars>, factor| price.map_or(input * factor, Dollars::exact);
        [
            input,
            or(self.cache_write, dec!(1.25)),
            or(self.cache_write_1h, dec!(2)),
            or(self.cache_read, dec!(1)),
            self.output.exact(),
        ]
    }
}

/// What the options of a call cost with one model: factors on its token prices, and a fee.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub priority: Option<Number>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flex: Option<Number>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ultrafast: Option<Number>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub regional: Option<Number>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub government: Option<Number>,
    /// For each search.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub web_search: Option<Dollars>,
}

/// What an option costs with a model whose [`Options`] do not say.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Multipliers {
    pub priority: Number,
    pub flex: Number,
    pub us_only: Number,
    pub regional: Number,
    pub government: Number,
    pub web_search: Dollars,
}

impl Default for Multipliers {
    fn default() -> Self {
        Self {
            priority: Number::new(dec!(2)),
            flex: Number::new(dec!(0.5)),
            us_only: Number::new(dec!(1.1)),
            regional: Number::new(dec!(1.1)),
            government: Number::new(dec!(1.2)),
            web_search: Dollars::new(dec!(0.01)),
        }
    }
}

/// For a number that something is divided by.
pub(super) fn above_zero<'de, D: Deserializer<'de>, U: Unit + Copy>(
    deserializer: D,
) -> Result<Option<Quantity<U>>, D::Error> {
    match Option::<Quantity<U>>::deserialize(deserializer)? {
        Some(value) if value.exact().is_zero() => {
            Err(de::Error::custom("expected a number above 0"))
        }
        value => Ok(value),
    }
}

/// Two spellings of one model would otherwise leave one rate silently unused.
fn distinct_models<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<BTreeMap<ModelName, Rate>, D::Error> {
    let mut models = BTreeMap::new();
    for (written, rate) in BTreeMap::<String, Rate>::deserialize(deserializer)? {
        let name = ModelName::from(written);
        if models.insert(name.clone(), rate).is_some() {
            return Err(de::Error::custom(format_args!("two entries name the model `{name}`")));
        }
    }
    Ok(models)
}
