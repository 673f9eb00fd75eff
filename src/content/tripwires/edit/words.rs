//! Code as plain words, so that `verify_ssl=False` and `"verifySSL": false` read alike.

use crate::base::text::ByteSet;

/// A word in any letter case, or a mark.
#[derive(Debug, Clone, Copy)]
pub struct Word {
    pub id: u64,
    /// Where it starts in its line.
    pub at: u32,
    pub starts_name: bool,
    pub ends_name: bool,
    /// A `(` follows it.
    pub is_called: bool,
    pub ends_line: bool,
}

/// Few lines have more words than this gives.
pub const BYTES_PER_WORD: usize = 4;

/// FNV-1a, with every letter in lower case.
#[inline]
pub fn id(word: &[u8]) -> u64 {
    let mix = |hash: u64, byte: &u8| (hash ^ u64::from(byte | 0x20)).wrapping_mul(0x100_0000_01b3);
    word.iter().fold(0xcbf2_9ce4_8422_2325, mix)
}

pub fn of(line: &str) -> Vec<Word> {
    let mut words = Vec::with_capacity(line.len() / BYTES_PER_WORD);
    append(line, &mut words);
    words
}

pub fn append(line: &str, words: &mut Vec<Word>) {
    let (bytes, first) = (line.as_bytes(), words.len());
    let mut start = line.len() - line.trim_ascii_start().len();
    while let Some(&byte) = bytes.get(start) {
        if !const { &ByteSet::alphanumeric_and(b"-*:=!&|@?") }.has(byte) {
            start += 1;
            continue;
        }
        let end = start + length(bytes, start);
        if end > start {
            let (is_mark, next) = (!byte.is_ascii_alphanumeric(), *bytes.get(end).unwrap_or(&0));
            words.push(Word {
                id: id(&bytes[start..end]),
                at: start as u32,
                starts_name: is_mark | !is_in_name(*bytes.get(start.wrapping_sub(1)).unwrap_or(&0)),
                ends_name: is_mark | !is_in_name(next),
                is_called: next == b'(',
                ends_line: false,
            });
        }
        start = end.max(start + 1);
    }
    if let Some(last) = words[first..].last_mut() {
        last.ends_line = true;
    }
}

/// Of the word or mark at `start`, and 0 if there is none. The dash that opens a flag is a mark.
fn length(bytes: &[u8], start: usize) -> usize {
    let rest = &bytes[start..];
    let is_lower = |byte: &&u8| byte.is_ascii_lowercase() | byte.is_ascii_digit();
    match rest[0] {
        b'a'..=b'z' | b'0'..=b'9' => rest.iter().take_while(is_lower).count(),
        b'A'..=b'Z' => {
            let capitals = rest.iter().take_while(|byte| byte.is_ascii_uppercase()).count();
            match capitals > 1 && rest.get(capitals).is_some_and(u8::is_ascii_lowercase) {
                true => capitals - 1,
                false => capitals + rest[capitals..].iter().take_while(is_lower).count(),
            }
        }
        b'-' => usize::from(start > 0 && b" \t\"'".contains(&bytes[start - 1])),
        // A pointer or a splat is no wildcard.
        b'*' if rest.get(1).copied().is_some_and(is_in_name) => 0,
        _ => mark_length(rest),
    }
}

/// Marks are the punctuation that changes what the words around it mean. All else is passed over.
fn mark_length(rest: &[u8]) -> usize {
    match rest {
        [b':', b'/', b'/', ..] => 3,
        [b'=' | b'!', b'=', ..] | [b'&', b'&', ..] | [b'|', b'|', ..] => 2,
        [b'|' | b'*' | b'@' | b'?' | b'!', ..] => 1,
        _ => 0,
    }
}

#[inline]
pub fn is_in_name(byte: u8) -> bool {
    const { &ByteSet::alphanumeric_and(b"_") }.has(byte)
}

/// Whole names and numbers, as they are written.
pub fn names(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|name| !name.is_empty())
}

/// Whether one of the words is in the space-separated `list`.
pub fn any_listed(words: &[Word], list: &str) -> bool {
    let mut listed = list.as_bytes().split(|byte| *byte == b' ').map(id);
    listed.any(|id| words.iter().any(|word| word.id == id))
}

/// Whether `whole` has every word of `part`, but for those that are listed.
pub fn holds(whole: &[Word], part: &[Word], but: &str) -> bool {
    part.iter().all(|word| whole.iter().any(|it| it.id == word.id) || any_listed(&[*word], but))
}

/// Whether one line looks like an edit of the other: most names of the shorter are in the longer.
pub fn are_alike(a: &str, b: &str) -> bool {
    const MOST_NAMES: usize = 32;
    let [a, b] = [a, b].map(|line| {
        let mut names: Vec<_> = names(line).take(MOST_NAMES).collect();
        names.sort_unstable();
        names.dedup();
        names
    });
    let shared = a.iter().filter(|name| b.binary_search(name).is_ok()).count();
    2 * shared > a.len().min(b.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_name_gives_the_same_words() {
        let ids = |line| Vec::from_iter(of(line).iter().map(|word| word.id));
        for line in ["ssl_verify=False", "'SSLVerify' => false,", "sslVerify(false)"] {
            assert_eq!(ids(line), ids("ssl verify false"), "{line}");
        }
        assert_ne!(ids("ssl_verify == False"), ids("ssl verify false"));
    }
}
