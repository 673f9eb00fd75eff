//! What each format provides.

use serde::Deserialize;

use crate::base::Result;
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

    fn finish(&mut self, _log: &mut Log) {}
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
