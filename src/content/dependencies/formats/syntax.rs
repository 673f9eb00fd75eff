//! JSON, YAML, TOML and lines of text, at the size of a lockfile.
//!
//! An error gives the place and not the parser's words, which may quote a registry's password.

use std::ops::Range;
use std::sync::Arc;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::base::{Result, limits, text};
use crate::content::dependencies::tree::Tree;
pub use crate::content::dependencies::tree::malformed;

/// The longest value that is copied into many entries, so that memory stays in step with the file.
pub const LONGEST_SHARED_VALUE: usize = 1024;

/// A name or a folder that many entries share.
pub fn label(text: impl AsRef<str>) -> Result<Arc<str>> {
    let text = text.as_ref();
    if text.len() > LONGEST_SHARED_VALUE { Err(malformed()) } else { Ok(text.into()) }
}

/// A text that the entry must have.
pub fn required(value: Tree) -> Result<String> {
    value.into_text()?.ok_or_else(malformed)
}

/// Where `part`, which is a slice of `text`, stands in it.
pub fn span_of(part: &str, text: &str) -> Option<Range<usize>> {
    let start = part.as_ptr().addr().checked_sub(text.as_ptr().addr())?;
    Some(start..start + part.len()).filter(|span| span.end <= text.len())
}

pub fn json<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T> {
    serde_json::from_str(text).map_err(|error| malformed().at_line(error.line() as u64))
}

/// Each document of the file.
pub fn yaml<T: DeserializeOwned>(text: &str) -> Result<Vec<T>> {
    // The budget grows with the text, so that only aliases can exhaust it.
    let most = 4 * text.len() + 64;
    let options = serde_saphyr::options! {
        with_snippet: false,
        budget: serde_saphyr::budget! {
            max_depth: limits::NESTING.max as usize,
            max_events: most,
            max_nodes: most,
            max_total_scalar_bytes: most,
        },
    };
    serde_saphyr::from_str_multiple_with_options(text, options).map_err(|error| {
        error.location().map_or_else(malformed, |place| malformed().at_line(place.line()))
    })
}

pub fn toml<T: DeserializeOwned>(text: &str) -> Result<T> {
    toml_part(text, 0, text.len())
}

/// Gives `read` each `[[package]]` table, and returns the rest. The parser needs many times its
/// input in memory, so it gets them one at a time. A cut inside a string or an array leaves that
/// unclosed, which is an error.
pub fn toml_packages(text: &str, mut read: impl FnMut(Tree) -> Result<()>) -> Result<Tree> {
    let ends = text.match_indices("\n[[package]]").map(|(at, _)| at + 1).chain([text.len()]);
    let (mut start, mut rest) = (0, Vec::new());
    for end in ends {
        let mut part: Tree = toml_part(text, std::mem::replace(&mut start, end), end)?;
        part.take("package").into_items()?.into_iter().try_for_each(&mut read)?;
        rest.extend(part.into_entries()?);
    }
    Tree::map_without_repeats(rest).ok_or_else(malformed)
}

fn toml_part<T: DeserializeOwned>(text: &str, start: usize, end: usize) -> Result<T> {
    toml::from_str(&text[start..end]).map_err(|error| {
        let offset = start + error.span().map_or(0, |span| span.start);
        malformed().at_line(text.bytes().take(offset).filter(|&b| b == b'\n').count() as u64 + 1)
    })
}

/// Gives `read` each line that is not blank. It answers `None` to one that it does not understand.
pub fn each_line<'a>(text: &'a str, mut read: impl FnMut(&'a str) -> Option<()>) -> Result<()> {
    each_raw_line(
        text,
        |line| if line.trim().is_empty() { Some(()) } else { read(line.trim_end()) },
    )
}

/// Some programs end a line at a form feed or the like, so a comment with one could hide an entry.
pub fn each_raw_line<'a>(text: &'a str, mut read: impl FnMut(&'a str) -> Option<()>) -> Result<()> {
    let may_end_line =
        |c: char| (c.is_control() && c != '\t') || matches!(c, '\u{2028}' | '\u{2029}');
    (1..).zip(text::lines(text)).try_for_each(|(number, line)| {
        // With no early exit, the check is made on many bytes at once.
        let is_plain = line.bytes().fold(true, |all, byte| all & matches!(byte, b' '..=b'~'));
        let understood = if !is_plain && line.contains(may_end_line) { None } else { read(line) };
        understood.ok_or_else(|| malformed().at_line(number))
    })
}

/// The string that the text starts with, and what follows it.
pub fn quoted(text: &str) -> Option<(&str, &str)> {
    ['"', '\''].into_iter().find_map(|mark| text.trim_start().strip_prefix(mark)?.split_once(mark))
}
