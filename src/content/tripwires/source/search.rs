//! Searches that are cheap enough to run on every file before anything is lexed.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, Input, MatchKind, packed};

use crate::base::text::ByteSet;

/// Words to look for, written with spaces between them and compiled on first use.
pub struct Needles {
    words: &'static str,
    any_case: bool,
    searcher: OnceLock<Searcher>,
}

enum Searcher {
    /// Several times as fast, but only for few words, and not on every processor.
    Vectorised(packed::Searcher),
    Automaton(AhoCorasick),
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
        let searched = match self.any_case {
            true => Cow::Owned(bytes.to_ascii_lowercase()),
            false => Cow::Borrowed(bytes),
        };
        let mut from = 0;
        let next = move || {
            let rest = Some(from..searched.len()).filter(|rest| !rest.is_empty())?;
            let found = match self.searcher() {
                Searcher::Vectorised(searcher) => searcher.find_in(&searched, rest.into()),
                Searcher::Automaton(searcher) => searcher.find(Input::new(&searched).span(rest)),
            };
            from = found.map_or(searched.len(), |found| found.end());
            Some(found?.range())
        };
        std::iter::from_fn(next)
            .filter(move |found| !splits_word(found.start) && !splits_word(found.end))
    }

    #[expect(clippy::expect_used, reason = "no input reaches the builder")]
    fn searcher(&self) -> &Searcher {
        self.searcher.get_or_init(|| {
            let words = if self.any_case { &self.words.to_ascii_lowercase() } else { self.words };
            let words = || words.split_whitespace();
            let mut config = packed::Config::new();
            let mut builder = config.match_kind(packed::MatchKind::LeftmostLongest).builder();
            let vectorised = builder.extend(words()).build().map(Searcher::Vectorised);
            vectorised.unwrap_or_else(|| {
                let automaton = AhoCorasick::builder()
                    .match_kind(MatchKind::LeftmostLongest)
                    .kind(Some(AhoCorasickKind::ContiguousNFA))
                    .build(words());
                Searcher::Automaton(
                    automaton.expect("a few short constant words fit any automaton"),
                )
            })
        })
    }
}

#[inline]
pub fn is_word_byte(byte: u8) -> bool {
    const { &ByteSet::alphanumeric_and(b"_$") }.has(byte) || !byte.is_ascii()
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
