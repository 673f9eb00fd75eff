//! JSON, YAML, TOML and lines of text, at the size of a lockfile.
//!
//! An error gives the place and not the parser's words, which may quote a registry's password.

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::base::{Error, Result, limits};

/// The longest value that is copied into many entries, so that memory stays in step with the file.
pub const LONGEST_SHARED_VALUE: usize = 1024;

pub fn malformed() -> Error {
    Error::new("this is not what its package manager writes")
        .remedy("resolve any merge conflict, or have the package manager write the file again")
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

/// The `[[package]]` tables. The parser needs many times its input in memory, so it gets them
/// one at a time. A cut inside a string or an array leaves that unclosed, which is an error.
pub fn toml_packages<T: DeserializeOwned>(text: &str) -> impl Iterator<Item = Result<T>> {
    #[derive(Deserialize)]
    struct Part<T> {
        #[serde(default = "Vec::new")]
        package: Vec<T>,
    }
    let ends = text.match_indices("\n[[package]]").map(|(at, _)| at + 1).chain([text.len()]);
    let mut start = 0;
    ends.flat_map(move |end| match toml_part(text, std::mem::replace(&mut start, end), end) {
        Ok(Part { package }) => package.into_iter().map(Ok).collect(),
        Err(error) => vec![Err(error)],
    })
}

fn toml_part<T: DeserializeOwned>(text: &str, start: usize, end: usize) -> Result<T> {
    toml::from_str(&text[start..end]).map_err(|error| {
        let offset = start + error.span().map_or(0, |span| span.start);
        malformed().at_line(text.bytes().take(offset).filter(|&b| b == b'\n').count() as u64 + 1)
    })
}

/// Gives `read` each line that is not blank. It answers `None` to one that it does not understand.
pub fn each_line<'a>(text: &'a str, mut read: impl FnMut(&'a str) -> Option<()>) -> Result<()> {
    let mut lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
    lines.try_for_each(|(n, line)| read(line.trim_end()).ok_or_else(|| malformed().at_line(n)))
}
