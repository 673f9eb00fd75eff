//! Tables of phrases, matched against the words of a line.
//!
//! Phrases are separated by commas, and their steps by spaces:
//!
//! | Step | Matches |
//! |---|---|
//! | `a/b` | one of the words |
//! | `[a/b]` | one of them, or nothing |
//! | `not:a/b` | nothing, unless one of them is next |
//! | `..` and `...` | up to 2 and up to 12 words |
//! | `^` and `$` | the start and the end of a name |
//! | `+` | the middle of a name |
//! | `(` and `;` | the bracket of a call, and the end of the line |
//!
//! A phrase starts with words, or with `^` and words.

use std::ops::Range;
use std::sync::OnceLock;

use super::words::{Word, id};
use crate::base::text::split_at_byte;

/// Rows of phrases and what each row means, compiled on first use.
pub struct Phrases<T: 'static> {
    rows: &'static [(T, &'static str)],
    index: OnceLock<Index>,
}

struct Index {
    /// One bit for each first word, which turns nearly every word away at once.
    filter: [u64; 128],
    /// Each first word and its phrase, in the order of the words.
    starts: Vec<(u64, usize)>,
    /// Each with its row.
    phrases: Vec<(usize, Vec<Step>)>,
}

enum Step {
    OneOf(Vec<u64>),
    Optional(Vec<u64>),
    NoneOf(Vec<u64>),
    Gap(usize),
    NameStart,
    NameEnd,
    InName,
    Call,
    LineEnd,
}

impl<T> Phrases<T> {
    pub const fn new(rows: &'static [(T, &'static str)]) -> Self {
        Self { rows, index: OnceLock::new() }
    }

    /// Each match, as its row's meaning and a range of the words. None runs past the end of a line.
    pub fn find<'a>(
        &'a self,
        words: &'a [Word],
    ) -> impl Iterator<Item = (&'static T, Range<usize>)> + 'a {
        let index = self.index.get_or_init(|| Index::of(self.rows.iter().map(|row| row.1)));
        let likely = words.iter().enumerate().filter(|(_, word)| {
            let (slot, bit) = filter_bit(word.id);
            index.filter[slot] & bit != 0
        });
        likely.flat_map(move |(at, word)| {
            let first = index.starts.partition_point(|start| start.0 < word.id);
            let starts = index.starts[first..].iter().take_while(|start| start.0 == word.id);
            starts.filter_map(move |&(_, phrase)| {
                let (row, steps) = &index.phrases[phrase];
                Some((&self.rows[*row].0, at..at + follow(steps, &words[at..], 0)?))
            })
        })
    }

    /// The meaning of the first match.
    pub fn first(&self, words: &[Word]) -> Option<&'static T> {
        self.find(words).next().map(|(meaning, _)| meaning)
    }

    pub fn is_in(&self, words: &[Word]) -> bool {
        !words.is_empty() && self.first(words).is_some()
    }
}

impl Index {
    fn of<'a>(rows: impl Iterator<Item = &'a str>) -> Self {
        let mut index = Self { filter: [0; 128], starts: Vec::new(), phrases: Vec::new() };
        for (row, phrases) in rows.enumerate() {
            for phrase in split_at_byte(phrases, b',') {
                let steps = phrase.split(u8::is_ascii_whitespace).filter(|step| !step.is_empty());
                let steps: Vec<_> = steps.map(Step::parse).collect();
                let first = steps.iter().find(|step| !matches!(step, Step::NameStart));
                debug_assert!(matches!(first, Some(Step::OneOf(_))), "{phrases}");
                let Some(Step::OneOf(first)) = first else { continue };
                for &word in first {
                    let (slot, bit) = filter_bit(word);
                    index.filter[slot] |= bit;
                    index.starts.push((word, index.phrases.len()));
                }
                index.phrases.push((row, steps));
            }
        }
        index.starts.sort_unstable();
        index
    }
}

#[inline]
fn filter_bit(word: u64) -> (usize, u64) {
    ((word >> 6) as usize % 128, 1 << (word % 64))
}

impl Step {
    fn parse(step: &[u8]) -> Self {
        let ids = |choices: &[u8]| choices.split(|byte| *byte == b'/').map(id).collect();
        match step {
            b".." => Self::Gap(2),
            b"..." => Self::Gap(12),
            b"^" => Self::NameStart,
            b"$" => Self::NameEnd,
            b"+" => Self::InName,
            b"(" => Self::Call,
            b";" => Self::LineEnd,
            b"://" => Self::OneOf(vec![id(step)]),
            [b'[', choices @ .., b']'] => Self::Optional(ids(choices)),
            [b'n', b'o', b't', b':', choices @ ..] => Self::NoneOf(ids(choices)),
            choices => Self::OneOf(ids(choices)),
        }
    }
}

/// Where the steps end, if they fit the words from `at` on.
fn follow(steps: &[Step], words: &[Word], at: usize) -> Option<usize> {
    let Some((step, rest)) = steps.split_first() else { return Some(at) };
    let last = at.checked_sub(1).and_then(|last| words.get(last));
    let next = words.get(at).filter(|_| !last.is_some_and(|word| word.ends_line));
    let is_next = |ids: &[u64]| next.is_some_and(|word| ids.contains(&word.id));
    let go_on = |fits: bool, to| if fits { follow(rest, words, to) } else { None };
    match step {
        Step::OneOf(ids) => go_on(is_next(ids), at + 1),
        Step::Optional(ids) => go_on(is_next(ids), at + 1).or_else(|| go_on(true, at)),
        Step::NoneOf(ids) => go_on(!is_next(ids), at),
        Step::Gap(most) => {
            let passed = words[at.saturating_sub(1)..].iter().take(*most);
            let room = passed.take_while(|word| !word.ends_line).count();
            (at..=at + room).find_map(|to| go_on(true, to))
        }
        Step::NameStart => go_on(next.is_some_and(|word| word.starts_name), at),
        Step::NameEnd => go_on(last.is_some_and(|word| word.ends_name), at),
        Step::InName => go_on(last.is_some_and(|word| !word.ends_name), at),
        Step::Call => go_on(last.is_some_and(|word| word.is_called), at),
        Step::LineEnd => go_on(next.is_none(), at),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::content::tripwires::edit::words;

    #[test]
    fn each_step_matches_what_it_says() {
        static TABLE: Phrases<()> =
            Phrases::new(&[((), "^ a [b] c/d $, e .. f not:g, h (, i j ;, m +")]);
        let found = |text: &str| {
            let mut all = Vec::new();
            text.lines().for_each(|line| words::append(line, &mut all));
            TABLE.is_in(&all)
        };
        for text in ["a c", "x.a_b(D)", "e x y f", "e f\ng", "h()", "i, j;\nk", "mX"] {
            assert!(found(text), "{text}");
        }
        for text in
            ["x_a c", "a c_x", "a\nc", "e x y z f", "e x\nf", "e f g", "h = 1", "i j k", "m x"]
        {
            assert!(!found(text), "{text}");
        }
    }
}
