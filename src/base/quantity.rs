//! Numbers as people type them: `25`, `$25`, `1%`, `500ms`.

use std::borrow::Cow;
use std::marker::PhantomData;
use std::str::FromStr;

use rust_decimal::prelude::ToPrimitive;
use rust_decimal::{Decimal, dec};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::{Error, Result};

/// Keeps every product of two quantities far inside what a `Decimal` holds.
const LARGEST: Decimal = dec!(1_000_000_000_000);

/// What a quantity measures: the unit signs that may be typed with it, such as `$` or `ms`, and the
/// factor of each.
pub trait Unit {
    const ACCEPTED: &'static str;
    /// Longer signs come before the shorter ones that they end with.
    const SIGNS: &'static [(&'static str, Decimal)] = &[];
    const MAX: Decimal = LARGEST;
    const WHOLE: bool = false;
}

/// An exact number that is not negative.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Quantity<U>(Decimal, PhantomData<U>);

macro_rules! units {
    ($($alias:ident($unit:ident) { $($item:item)* })*) => {$(
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
        pub enum $unit {}
        impl Unit for $unit { $($item)* }
        pub type $alias = Quantity<$unit>;
    )*};
}

units! {
    Number(Plain) {
        const ACCEPTED: &'static str = "a number such as 25 or 2.5";
    }
    Count(Whole) {
        const ACCEPTED: &'static str = "a whole number such as 400";
        const WHOLE: bool = true;
    }
    LargeCount(Many) {
        const ACCEPTED: &'static str = "a whole number such as 400, 50k or 2M";
        const SIGNS: &'static [(&'static str, Decimal)] =
            &[("k", dec!(1000)), ("m", dec!(1_000_000)), ("b", dec!(1_000_000_000))];
        const WHOLE: bool = true;
    }
    Points(Point) {
        const ACCEPTED: &'static str = "a whole number from 0 to 100";
        const MAX: Decimal = dec!(100);
        const WHOLE: bool = true;
    }
    Dollars(Dollar) {
        const ACCEPTED: &'static str = "dollars such as 25, 2.50 or $25";
        const SIGNS: &'static [(&'static str, Decimal)] = &[("$", dec!(1)), ("usd", dec!(1))];
    }
    Grams(Gram) {
        const ACCEPTED: &'static str = "grams such as 50, 50g or 1.5kg";
        const SIGNS: &'static [(&'static str, Decimal)] = &[("kg", dec!(1000)), ("g", dec!(1))];
    }
    Share(Fraction) {
        const ACCEPTED: &'static str = "a share from 0 to 1, such as 0.01 or 1%";
        const SIGNS: &'static [(&'static str, Decimal)] = &[("%", dec!(0.01))];
        const MAX: Decimal = dec!(1);
    }
    Millis(Millisecond) {
        const ACCEPTED: &'static str = "milliseconds such as 500, 500ms or 1.5s";
        const SIGNS: &'static [(&'static str, Decimal)] = &[("ms", dec!(1)), ("s", dec!(1000))];
    }
    Seconds(Second) {
        const ACCEPTED: &'static str = "seconds such as 90, 90s or 10m";
        const SIGNS: &'static [(&'static str, Decimal)] =
            &[("ms", dec!(0.001)), ("min", dec!(60)), ("s", dec!(1)), ("m", dec!(60)), ("h", dec!(3600))];
    }
}

impl<U> Quantity<U> {
    pub const fn new(value: Decimal) -> Self {
        Self(value, PhantomData)
    }

    pub fn exact(self) -> Decimal {
        self.0
    }

    pub fn float(self) -> f64 {
        self.0.as_f64()
    }

    /// Rounded down.
    pub fn whole(self) -> u64 {
        self.0.to_u64().unwrap_or_default()
    }
}

impl<U: Unit> FromStr for Quantity<U> {
    type Err = Error;

    fn from_str(typed: &str) -> Result<Self> {
        let text = typed.trim().to_ascii_lowercase();
        let (digits, scale) = U::SIGNS
            .iter()
            .find_map(|(sign, scale)| {
                Some((text.strip_suffix(sign).or(text.strip_prefix(sign))?, *scale))
            })
            .unwrap_or((&text, Decimal::ONE));
        // A comma is left to fail: `1,500` is 1.5 in half of the world.
        Decimal::from_str(digits.trim())
            .ok()
            .and_then(|number| number.checked_mul(scale))
            .filter(|value| {
                (Decimal::ZERO..=U::MAX).contains(value) && (!U::WHOLE || value.is_integer())
            })
            .map(|value| Self::new(value.normalize()))
            .ok_or_else(|| Error::new(format_args!("expected {}, found `{typed}`", U::ACCEPTED)))
    }
}

impl<U> std::fmt::Display for Quantity<U> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

/// Read from the text as typed, so no digit passes through a float.
impl<'de, U: Unit> Deserialize<'de> for Quantity<U> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

impl<U> Serialize for Quantity<U> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<U: Unit> JsonSchema for Quantity<U> {
    fn schema_name() -> Cow<'static, str> {
        U::ACCEPTED.into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let number = if U::WHOLE { "integer" } else { "number" };
        json_schema!({"type": [number, "string"], "minimum": 0, "maximum": U::MAX.as_f64()})
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn signs_scale_the_number() {
        assert_eq!("$25".parse::<Dollars>().unwrap().exact(), dec!(25));
        assert_eq!("2.50 USD".parse::<Dollars>().unwrap().exact(), dec!(2.5));
        assert_eq!("1%".parse::<Share>().unwrap().exact(), dec!(0.01));
        assert_eq!("1.5s".parse::<Millis>().unwrap().exact(), dec!(1500));
        assert_eq!("500 ms".parse::<Millis>().unwrap().exact(), dec!(500));
        assert_eq!("1.5kg".parse::<Grams>().unwrap().exact(), dec!(1500));
    }

    #[test]
    fn a_doubtful_number_is_refused_with_the_accepted_form() {
        for typed in ["1,500", "-1", "2.5", "", "1e400", "nan"] {
            let error = typed.parse::<Count>().unwrap_err();
            assert!(error.problem.starts_with("expected a whole number such as 400"), "{error}");
        }
        assert!("5".parse::<Share>().is_err());
    }
}
