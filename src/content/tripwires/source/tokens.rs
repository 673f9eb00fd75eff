//! Code as words, strings and single punctuation characters, without comments or white space.

use std::ops::Range;

use super::{Kind, Span, is_word_byte};
use crate::base::text::split_at_byte;
use crate::change::role::Language;

/// Brackets are followed no deeper, so no token is read by more than this many enclosing calls.
const DEEPEST: usize = 16;

const QUOTES: [char; 3] = ['"', '\'', '`'];

pub(super) fn split(bytes: &[u8], spans: &[Span]) -> Vec<Span> {
    // Doubled twice, this holds a token for each byte and has no room to spare.
    let mut tokens = Vec::with_capacity(bytes.len().div_ceil(4));
    let mut at = 0;
    for &span in spans.iter().chain([&Span::new(bytes.len()..bytes.len(), Kind::Comment)]) {
        let code = &bytes[..span.start as usize];
        while let Some(&byte) = code.get(at) {
            let start = at;
            at += 1;
            if is_word_byte(byte) {
                at += code[at..].iter().take_while(|&&next| is_word_byte(next)).count();
            } else if byte <= b' ' || byte == b'\\' {
                continue;
            }
            tokens.push(Span::new(start..at, Kind::Code));
        }
        if span.kind == Kind::Text {
            tokens.push(span);
        }
        at = span.end as usize;
    }
    tokens
}

/// Tokens are named by their index. Any index is valid: those out of range are empty.
#[derive(Clone, Copy)]
pub struct Tokens<'a> {
    text: &'a str,
    list: &'a [Span],
    language: Language,
}

impl<'a> Tokens<'a> {
    #[inline]
    pub(super) fn new(text: &'a str, list: &'a [Span], language: Language) -> Self {
        Self { text, list, language }
    }

    #[inline]
    pub fn all(self) -> Range<usize> {
        0..self.list.len()
    }

    #[inline]
    pub fn at(self, index: usize) -> &'a str {
        self.list.get(index).and_then(|token| self.text.get(token.range())).unwrap_or_default()
    }

    #[inline]
    pub fn back(self, index: usize, steps: usize) -> &'a str {
        index.checked_sub(steps).map_or("", |earlier| self.at(earlier))
    }

    #[inline]
    pub fn is_text(self, index: usize) -> bool {
        self.list.get(index).is_some_and(|token| token.kind == Kind::Text)
    }

    #[inline]
    pub fn is_word(self, index: usize) -> bool {
        let code = self.list.get(index).filter(|token| token.kind != Kind::Text);
        code.and_then(|token| self.text.as_bytes().get(token.start as usize).copied())
            .is_some_and(is_word_byte)
    }

    /// The places of the words in these ranges.
    pub fn words_in(self, ranges: &[Range<usize>]) -> Vec<usize> {
        // Each place is written and only words are counted, since a branch would be mispredicted.
        let (mut words, mut count) = (vec![0; ranges.iter().map(Range::len).sum()], 0);
        for at in ranges.iter().cloned().flatten() {
            words[count] = at;
            count += usize::from(self.is_word(at));
        }
        words.truncate(count);
        words
    }

    /// Whether the tokens from `index` on are those of `pattern`, which has spaces between tokens
    /// and `|` between choices.
    pub fn reads(self, index: usize, pattern: &str) -> bool {
        (index..).zip(split_at_byte(pattern, b' ')).all(|(index, choices)| {
            let token = self.at(index).as_bytes();
            choices
                .split(|byte| *byte == b'|')
                .any(|choice| choice.first() == token.first() && choice == token)
        })
    }

    /// Whether `pattern` ends just before `index`.
    pub fn follows(self, index: usize, pattern: &str) -> bool {
        index
            .checked_sub(split_at_byte(pattern, b' ').count())
            .is_some_and(|start| self.reads(start, pattern))
    }

    /// After `.`, `::` or `->`, though not after the `...` that spreads a value or the `.` that
    /// joins PHP's strings.
    pub fn is_member(self, index: usize) -> bool {
        match (self.back(index, 2), self.back(index, 1)) {
            (before, ".") => before != "." && self.language != Language::Php,
            ("-", ">") => matches!(self.language, Language::Php | Language::C),
            (":", ":") => true,
            _ => false,
        }
    }

    /// The token that holds the byte at `offset`, or else the next one.
    pub fn index_at(self, offset: usize) -> usize {
        self.list.partition_point(|token| token.end as usize <= offset)
    }

    #[inline]
    pub fn offset(self, index: usize) -> usize {
        self.list.get(index).map_or(self.text.len(), |token| token.start as usize)
    }

    #[inline]
    pub fn bytes(self, range: Range<usize>) -> Range<usize> {
        let start = self.offset(range.start);
        let last = range.end.checked_sub(1).and_then(|last| self.list.get(last));
        start..last.map_or(self.text.len(), |token| token.end as usize).max(start)
    }

    /// The width of the space before a token that is the first of its line.
    #[inline]
    pub fn indent(self, index: usize) -> Option<usize> {
        let Some(previous) = index.checked_sub(1) else { return Some(0) };
        let gap = self.list.get(previous)?.end as usize..self.offset(index);
        self.text.as_bytes().get(gap)?.iter().rev().position(|byte| matches!(byte, b'\n' | b'\r'))
    }

    pub fn starts_line(self, index: usize) -> bool {
        self.indent(index).is_some() || index >= self.list.len()
    }

    /// How a token changes the depth of brackets.
    #[inline]
    pub fn nesting(self, index: usize) -> isize {
        match self.at(index) {
            "(" | "[" | "{" => 1,
            ")" | "]" | "}" => -1,
            _ => 0,
        }
    }

    /// The index after the bracket that closes the one at `open`.
    pub fn group_end(self, open: usize) -> usize {
        let mut depth = 0;
        let last = (open..self.list.len()).find(|&index| {
            depth += self.nesting(index);
            depth <= 0 || depth > DEEPEST as isize
        });
        last.map_or(self.list.len().max(open), |last| last + 1)
    }

    /// The index after a statement that has no closing mark of its own, of at most `reach` tokens.
    pub fn statement_end(self, start: usize, reach: usize) -> usize {
        let (mut depth, limit) = (0, start.saturating_add(reach).min(self.list.len()).max(start));
        let end = (start..limit).find(|&index| {
            let ends = depth == 0 && index > start && self.ends_statement_before(index);
            depth += self.nesting(index);
            ends || depth < 0
        });
        end.unwrap_or(limit)
    }

    fn ends_statement_before(self, index: usize) -> bool {
        let previous = index - 1;
        let complete =
            self.is_word(previous) || self.is_text(previous) || self.nesting(previous) < 0;
        let continues = !self.is_word(index) && !self.is_text(index) && !self.reads(index, "(|!");
        self.at(previous) == ";" || (complete && !continues && self.starts_line(index))
    }

    /// What a string says, without its prefix and quotes.
    #[inline]
    pub fn unquoted(self, index: usize) -> &'a str {
        let token = self.at(index);
        if !self.is_text(index) {
            return token;
        }
        // A here-document, or the piece after a value in a string, does not start with a quote.
        let opened = token.trim_start_matches(|c| "bBcfFLrRuU8@$#".contains(c));
        let has_prefix = opened.len() > 1 && opened.starts_with(QUOTES);
        if has_prefix { opened } else { token }.trim_matches(QUOTES)
    }

    /// A string, or several joined by `+`, and the index after it.
    pub fn constant(self, mut index: usize) -> Option<(String, usize)> {
        let mut value = self.is_text(index).then(|| self.unquoted(index).to_owned())?;
        while self.at(index + 1) == "+" && self.is_text(index + 2) {
            index += 2;
            value.push_str(self.unquoted(index));
        }
        Some((value, index + 1))
    }
}
