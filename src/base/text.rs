//! Bytes to text, and small helpers for wording.

use std::borrow::Cow;
use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::limits::Limit;
use super::{Context, Result};

/// UTF-8, or UTF-16 with a byte order mark.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

pub fn has_utf16_mark(bytes: &[u8]) -> bool {
    bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff")
}

/// Reads to the end, but never more than one byte past the limit.
pub fn read_limited(reader: impl Read, limit: Limit) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(limit.max + 1).read_to_end(&mut bytes).context("cannot read it")?;
    limit.check(bytes.len() as u64)?;
    Ok(bytes)
}

pub fn read_file(path: &Path, limit: Limit) -> Result<Vec<u8>> {
    File::open(path)
        .context("cannot open it")
        .map_err(|error| error.remedy("check the path and its permissions"))
        .and_then(|file| read_limited(file, limit))
        .map_err(|error| error.in_file(path.display()))
}

/// The candidate that `typed` is most likely a typo of.
pub fn closest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    candidates
        .into_iter()
        .map(|candidate| (strsim::jaro_winkler(&typed, &candidate.to_lowercase()), candidate))
        .filter(|(likeness, _)| *likeness >= 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, candidate)| candidate)
}

/// "did you mean …?" if `typed` looks like a typo of a known name, and `otherwise` if not.
pub fn suggest<'a>(
    typed: &str,
    known: impl IntoIterator<Item = &'a str>,
    otherwise: impl Display,
) -> String {
    match closest(typed, known) {
        Some(likely) => format!("did you mean `{likely}`?"),
        None => otherwise.to_string(),
    }
}

/// The lines of a file that people write. As in YAML, each ends with LF, CRLF or CR.
pub fn typed_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| line.split('\r'))
}

/// "1 file", "2 files".
pub fn count(n: u64, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

/// Makes text safe for one line of a terminal or log: control, bidirectional and invisible
/// characters are spelled out instead of obeyed.
pub fn printable(text: &str) -> Cow<'_, str> {
    let unsafe_char = |c: char| c.is_control() || is_invisible(c);
    if !text.contains(unsafe_char) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if unsafe_char(c) {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    Cow::Owned(shown)
}

/// Characters that take no room, or that reorder the text around them.
pub fn is_invisible(c: char) -> bool {
    matches!(c,
        '\u{ad}' | '\u{61c}' | '\u{115f}' | '\u{1160}' | '\u{180e}' | '\u{200b}'..='\u{200f}'
        | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{3164}' | '\u{feff}' | '\u{ffa0}'
        | '\u{e0000}'..='\u{e01ef}')
}

/// Whether `word` is one of the space-separated `list`.
pub fn listed(list: &str, word: &str) -> bool {
    let (list, word) = (list.as_bytes(), word.as_bytes());
    let (Some(&first), Some(&last)) = (word.first(), word.last()) else { return false };
    // With no early exit, many places are tried at once. Few words have both ends in the list.
    let ends = list.iter().zip(list.get(word.len() - 1..).unwrap_or_default());
    ends.fold(false, |any, (&a, &b)| any | (a == first) & (b == last))
        && memchr::memchr_iter(first, list).any(|at| {
            (at == 0 || list[at - 1] == b' ')
                && matches!(list.get(at + word.len()), None | Some(b' '))
                && list[at..].starts_with(word)
                && !word.contains(&b' ')
        })
}

/// For short pieces this is several times faster than `str::split`, which starts a search for each.
pub fn split_at_byte(text: &str, separator: u8) -> impl Iterator<Item = &[u8]> {
    text.as_bytes().split(move |byte| *byte == separator)
}

/// Comparing the first letters spares most of the calls that compare the rest.
#[inline]
pub fn starts_with_any(text: &str, starts: &[&str]) -> bool {
    let first = text.as_bytes().first();
    starts.iter().any(|start| start.as_bytes().first() == first && text.starts_with(start))
}

/// Where `part`, which is a slice of `text`, starts in it.
pub fn offset_in(text: &str, part: &str) -> usize {
    part.as_ptr().addr().saturating_sub(text.as_ptr().addr()).min(text.len())
}

/// The same as `str::lines`, and several times faster.
pub fn lines(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let Some(end) = memchr::memchr(b'\n', rest.as_bytes()) else {
            return Some(std::mem::take(&mut rest)).filter(|last| !last.is_empty());
        };
        let line = &rest[..end];
        rest = &rest[end + 1..];
        Some(line.strip_suffix('\r').unwrap_or(line))
    })
}

/// How many bytes the first `count` lines take. To count line feeds is much faster than to find each.
pub fn length_of_lines(text: &[u8], mut count: usize) -> usize {
    let mut length = 0;
    for block in text.chunks(512) {
        let ends = || memchr::memchr_iter(b'\n', block);
        let Some(last) = count.checked_sub(1) else { break };
        match ends().count() {
            found if found < count => (length, count) = (length + block.len(), count - found),
            _ => return length + ends().nth(last).map_or(0, |end| end + 1),
        }
    }
    length
}

/// A class of bytes for a loop over a whole file, where a chain of comparisons is mispredicted.
pub struct ByteSet([bool; 256]);

impl ByteSet {
    /// ASCII's letters and digits, and these marks.
    pub const fn alphanumeric_and(mut marks: &[u8]) -> Self {
        let (mut set, mut byte) = ([false; 256], 0_u8);
        while byte.is_ascii() {
            set[byte as usize] = byte.is_ascii_alphanumeric();
            byte += 1;
        }
        while let [mark, rest @ ..] = marks {
            (set[*mark as usize], marks) = (true, rest);
        }
        Self(set)
    }

    #[inline]
    pub fn has(&self, byte: u8) -> bool {
        self.0[usize::from(byte)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_those_of_the_standard_library() {
        for text in ["", "\n", "a", "a\n", "a\r\n\r\né\rb\r", "\n\na\r\r\n"] {
            assert!(lines(text).eq(text.lines()), "{text:?}");
        }
    }

    #[test]
    fn the_length_of_lines_includes_their_line_feeds() {
        let text = "ab\n\n".repeat(300) + "end";
        for count in 0..605 {
            let length: usize = text.split_inclusive('\n').take(count).map(str::len).sum();
            assert_eq!(length_of_lines(text.as_bytes(), count), length);
        }
    }

    #[test]
    fn only_a_whole_entry_is_listed() {
        let found =
            ["ab", "b", "cd", "a", "bc", "d", "cde", "ab b", ""].map(|it| listed("ab b cd", it));
        assert_eq!(found, [true, true, true, false, false, false, false, false, false]);
    }

    #[test]
    fn printable_spells_out_what_a_terminal_would_obey() {
        assert_eq!(printable("a\x1b[2J\nb\u{202e}é"), "a\\u{1b}[2J\\nb\\u{202e}é");
    }

    #[test]
    fn closest_suggests_only_a_near_miss() {
        assert_eq!(closest("Budget", ["paths", "budgets"]), Some("budgets"));
        assert_eq!(closest("zebra", ["paths", "budgets"]), None);
    }
}
