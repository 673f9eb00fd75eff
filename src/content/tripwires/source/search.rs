//! Searches that are cheap enough to run on every file before anything is lexed.

use std::ops::Range;
use std::sync::OnceLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};

/// Words to look for, written with spaces between them and compiled on first use.
pub struct Needles {
    words: &'static str,
    any_case: bool,
    searcher: OnceLock<AhoCorasick>,
}

impl Needles {
    pub const fn new(words: &'static str) -> Self {
        Self { words, any_case: false, searcher: OnceLock::new() }
    }

    /// For languages that ignore the case of names.
    pub const fn in_any_case(words: &'static str) -> Self {
        Self { words, any_case: true, searcher: OnceLock::new() }
    }

    /// Matches that are not part of a longer word.
    pub fn find<'t>(&'static self, text: &'t str) -> impl Iterator<Item = Range<usize>> + 't {
        let bytes = text.as_bytes();
        let splits_word = move |at: usize| {
            let pair = at.checked_sub(1).and_then(|before| bytes.get(before..=at));
            // In `\ncurl`, the `n` belongs to an escape.
            pair.is_some_and(|pair| pair.iter().all(|&b| b.is_ascii_alphanumeric() || b == b'_'))
                && !bytes[..at].ends_with(b"\\n")
        };
        (!text.is_empty())
            .then(|| self.searcher().find_iter(text))
            .into_iter()
            .flatten()
            .map(|found| found.range())
            .filter(move |found| !splits_word(found.start) && !splits_word(found.end))
    }

    #[expect(clippy::expect_used, reason = "no input reaches the builder")]
    fn searcher(&self) -> &AhoCorasick {
        self.searcher.get_or_init(|| {
            AhoCorasick::builder()
                .match_kind(MatchKind::LeftmostLongest)
                .ascii_case_insensitive(self.any_case)
                .kind(Some(AhoCorasickKind::ContiguousNFA))
                .build(self.words.split(' '))
                .expect("a few short constant words fit any automaton")
        })
    }
}

pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$') || !byte.is_ascii()
}

/// The longest runs of at least `min` bytes of a class. It reads backwards from where a run would
/// have to reach, so it skips most of ordinary text unread.
pub fn runs(
    bytes: &[u8],
    min: usize,
    class: impl Fn(u8) -> bool,
) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    std::iter::from_fn(move || {
        while let Some(other) = bytes.get(start..start + min)?.iter().rposition(|&b| !class(b)) {
            start += other + 1;
        }
        let run = start..start + bytes[start..].iter().take_while(|&&b| class(b)).count();
        start = run.end;
        Some(run)
    })
}
