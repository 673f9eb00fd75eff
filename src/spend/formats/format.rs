//! What each format provides.

use rust_decimal::Decimal;
use rust_decimal::prelude::FromPrimitive;
use serde::Deserialize;

use crate::base::Result;
use crate::spend::id::Id;
use crate::spend::log::Log;
use crate::spend::outline::Outline;

pub struct Format {
    pub kind: &'static str,
    /// Must hold for every record that has usage in it. The first format that agrees is taken.
    pub recognises: fn(&Outline) -> bool,
    /// A line is parsed only if it has a token count or one of these in it.
    pub cues: &'static [&'static str],
    pub open: fn() -> Box<dyn Reader>,
}

pub trait Reader {
    /// False for a record that means nothing in this format.
    fn record(&mut self, json: &[u8], log: &mut Log) -> Result<bool>;

    /// Adds what follows from the records so far. A log that is still growing is asked again.
    fn finish(&self, _log: &mut Log) {}
}

pub fn open<R: Reader + Default + 'static>() -> Box<dyn Reader> {
    Box::<R>::default()
}

/// The `type` of a record, for choosing how to read the rest.
#[derive(Deserialize)]
pub struct Typed {
    #[serde(rename = "type", default)]
    pub kind: String,
}

/// The same for every copy of a record, however it is spaced and its keys are ordered.
pub fn content_id(json: &[u8]) -> Id {
    match serde_json::from_slice::<serde_json::Value>(json) {
        Ok(value) => Id::of(value),
        Err(_) => Id::of(json),
    }
}

/// A cost as a log states it. Zero is what an agent writes for a model whose price it lacks.
pub fn dollars(stated: Option<f64>) -> Option<Decimal> {
    let usd = stated.filter(|usd| *usd > 0.0)?;
    Some(Decimal::from_f64(usd).unwrap_or(Decimal::MAX).round_dp(10).normalize())
}
