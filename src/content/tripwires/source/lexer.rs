//! Finds comments and strings. One that is never closed counts as code, so that it hides nothing.

mod markup;

use bstr::ByteSlice;

use super::{Kind, Span, is_word_byte};
use crate::base::limits;
use crate::base::text::listed;
use crate::change::role::Language::{self, *};

/// A `/` with no partner this near is taken for division, which keeps the lexer linear.
const LONGEST_REGEX: usize = 400;
const BEFORE_A_VALUE: &str = "return case typeof in of from import export default else void throw \
    yield await delete do new if unless when and or not while split match scan gsub sub";

pub fn spans(bytes: &[u8], language: Language) -> Vec<Span> {
    let (heredocs, spans) = Default::default();
    let mut lexer = Lexer { bytes, language, at: 0, depth: 0, false_starts: 0, heredocs, spans };
    match language {
        Prose => {}
        Markup => lexer.markup(),
        _ => lexer.code(None),
    }
    lexer.spans
}

struct Lexer<'a> {
    bytes: &'a [u8],
    language: Language,
    at: usize,
    depth: u64,
    false_starts: u8,
    /// The terminators of here-documents that start on the next line, and whether they interpolate.
    heredocs: Vec<(&'a [u8], bool)>,
    spans: Vec<Span>,
}

#[derive(Clone, Copy)]
struct Quote<'a> {
    close: &'a [u8],
    /// An opening bracket that takes one `close` for itself.
    nests: Option<u8>,
    escapes: bool,
    multiline: bool,
    /// What opens code inside the string; its last byte is the bracket.
    hole: Option<&'static [u8]>,
}

impl<'a> Quote<'a> {
    fn line(close: &'a [u8]) -> Self {
        Self { close, nests: None, escapes: true, multiline: false, hole: None }
    }

    fn block(close: &'a [u8]) -> Self {
        Self { multiline: true, ..Self::line(close) }
    }

    fn raw(close: &'a [u8]) -> Self {
        Self { escapes: false, ..Self::block(close) }
    }

    fn with(self, hole: &'static [u8], interpolates: bool) -> Self {
        Self { hole: interpolates.then_some(hole), ..self }
    }
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a [u8] {
        self.bytes.get(self.at..).unwrap_or_default()
    }

    fn read(&self) -> &'a [u8] {
        self.bytes.get(..self.at).unwrap_or(self.bytes)
    }

    fn push(&mut self, start: usize, kind: Kind) {
        self.at = self.at.min(self.bytes.len());
        if start < self.at {
            self.spans.push(Span::new(start..self.at, kind));
        }
    }

    /// Reads to the end, or up to the partner of the bracket that opened a hole in a string.
    fn code(&mut self, opened_by: Option<u8>) {
        let mut open = 0_usize;
        while let Some(&byte) = self.bytes.get(self.at) {
            match byte {
                b'"' | b'\'' | b'`' | b'/' | b'#' | b'%' | b'<' | b'=' if self.literal(byte) => {
                    continue;
                }
                b'\\' => self.at += 1,
                b'\n' if !self.heredocs.is_empty() => {
                    self.heredoc_bodies();
                    continue;
                }
                b'(' | b'{' if opened_by == Some(byte) => open += 1,
                b')' | b'}' if opened_by.map(partner) == Some(byte) => match open.checked_sub(1) {
                    Some(fewer) => open = fewer,
                    None => return,
                },
                _ => {}
            }
            self.at += 1;
        }
    }

    /// Reads the comment or string that starts here, if one does.
    fn literal(&mut self, byte: u8) -> bool {
        let (rest, previous) = (self.rest(), self.read().last().copied().unwrap_or(b'\n'));
        let slashes = matches!(self.language, JavaScript | Go | Rust | Java | Json | OtherCode);
        let triple = rest.get(..3).filter(|three| three.iter().all(|&b| b == byte));
        let single = &rest[..1];
        match (self.language, byte) {
            // An address in the text of a component is no comment.
            (JavaScript, b'/') if rest.starts_with(b"//") && previous == b':' => self.at += 2,
            (_, b'/') if slashes && rest.starts_with(b"//") => self.line_comment(),
            (_, b'/') if slashes && rest.starts_with(b"/*") => self.block_comment(b"*/"),
            (JavaScript | Ruby, b'/') if self.expects_value() => return self.regex(),
            (Ruby, b'=') if previous == b'\n' && rest.starts_with(b"=begin") => {
                self.block_comment(b"\n=end");
            }
            (Ruby, b'"' | b'\'' | b'`' | b'#') if self.is_ruby_character() => return false,
            (Python | Ruby, b'#') => self.line_comment(),
            (_, b'#') if !slashes && previous.is_ascii_whitespace() => self.line_comment(),
            (JavaScript, b'<') => return self.element(),
            (Ruby, b'%') => return self.percent_literal(),
            (Ruby | Shell, b'<') => return self.heredoc_start(),
            (JavaScript, b'`') => self.string(0, 1, Quote::block(single).with(b"${", true)),
            (Go, b'`') | (Shell, b'\'') if previous != b'$' => {
                self.string(0, 1, Quote::raw(single))
            }
            (Ruby, b'"' | b'`' | b'\'') => {
                self.string(0, 1, Quote::block(single).with(b"#{", byte != b'\''));
            }
            (Shell, b'"') => self.string(0, 1, Quote::block(single).with(b"$(", true)),
            (Python, b'"' | b'\'') => {
                let prefix = self.prefix("r b f t u rb br rf fr rt tr");
                let quote = triple.map_or(Quote::line(single), Quote::block);
                let formats = prefix.find_byteset(b"fFtT").is_some();
                self.string(prefix.len(), quote.close.len(), quote.with(b"{", formats));
            }
            (Rust, b'"') => self.rust_string(),
            (Rust, b'\'') => return self.rust_character(),
            (Java, b'"' | b'\'') if triple.is_some() => self.string(0, 3, Quote::block(&rest[..3])),
            // An apostrophe inside a word, as in the text of a component or a YAML value.
            (_, b'\'') if previous.is_ascii_alphabetic() && !self.expects_value() => return false,
            (_, b'"' | b'\'') => self.string(0, 1, Quote::line(single)),
            _ => return false,
        }
        true
    }

    fn line_comment(&mut self) {
        let (start, rest) = (self.at, self.rest());
        self.at += memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
        let is_command = self.language == Go && rest.starts_with(b"//go:generate");
        self.push(start, if is_command { Kind::Text } else { Kind::Comment });
    }

    fn block_comment(&mut self, close: &[u8]) {
        let start = self.at;
        self.at += 2;
        let nests = self.language == Rust;
        let mut open = 1_usize;
        while self.at < self.bytes.len() {
            if self.rest().starts_with(close) {
                self.at += close.len();
                open -= 1;
                if open == 0 {
                    return self.push(start, Kind::Comment);
                }
            } else if nests && self.rest().starts_with(b"/*") {
                self.at += 2;
                open += 1;
            } else {
                self.at += 1;
            }
        }
    }

    /// Reads a string whose `prefix` is already read and whose `opener` is not.
    fn string(&mut self, prefix: usize, opener: usize, quote: Quote<'_>) {
        let (mut start, spans_before) = (self.at - prefix, self.spans.len());
        let mut open = 0_usize;
        self.at += opener;
        let (closer, hole_start) = (quote.close.first(), quote.hole.and_then(<[u8]>::first));
        while let Some(byte) = self.bytes.get(self.at) {
            if Some(byte) == closer && self.rest().starts_with(quote.close) {
                self.at += quote.close.len();
                match open.checked_sub(1) {
                    Some(fewer) => open = fewer,
                    None => return self.push(start, Kind::Text),
                }
            } else if Some(byte) == hole_start {
                self.hole(&mut start, quote.hole.unwrap_or_default());
            } else if *byte == b'\\' && quote.escapes {
                self.at += match self.rest() {
                    [_, b'\r', b'\n', ..] => 3,
                    [_, b'{', ..] if self.language == Python => 1,
                    _ => 2,
                };
            } else if matches!(byte, b'\n' | b'\r') && !quote.multiline {
                break;
            } else {
                open += usize::from(quote.nests == Some(*byte));
                self.at += 1;
            }
        }
        // A here-document has no closer: its end was found beforehand.
        if quote.close.is_empty() {
            self.push(start, Kind::Text);
        } else {
            self.spans.truncate(spans_before);
        }
    }

    /// Reads the code in a string. `start` is that of the piece of the string being read.
    fn hole(&mut self, start: &mut usize, opener: &[u8]) {
        if self.rest().starts_with(b"{{") {
            self.at += 2;
        } else if self.rest().starts_with(opener) {
            self.at += opener.len();
            self.push(*start, Kind::Text);
            self.nested_code(opener.last().copied());
            *start = self.at;
        } else {
            self.at += 1;
        }
    }

    fn nested_code(&mut self, opened_by: Option<u8>) {
        if self.depth < limits::NESTING.max {
            self.depth += 1;
            self.code(opened_by);
            self.depth -= 1;
        } else {
            self.at = self.bytes.len();
        }
    }

    /// The word that ends here, if it is one of `allowed` in any letter case.
    fn prefix(&self, allowed: &str) -> &'a [u8] {
        let word = last_word(self.read());
        let known = allowed.split(' ').any(|prefix| prefix.as_bytes().eq_ignore_ascii_case(word));
        if known { word } else { b"" }
    }

    fn expects_value(&self) -> bool {
        let mut code = self.read().trim_ascii_end();
        for span in self.spans.iter().rev().take(8) {
            match span.kind {
                _ if (span.end as usize) < code.len() => break,
                Kind::Comment => code = self.bytes[..span.start as usize].trim_ascii_end(),
                _ => return code.ends_with(b"{"),
            }
        }
        match code {
            [.., b')' | b']' | b'}' | b'<'] | [.., b'+', b'+'] | [.., b'-', b'-'] => false,
            [.., last] if is_word_byte(*last) => {
                let word = last_word(code);
                !code[..code.len() - word.len()].ends_with(b".")
                    && listed(BEFORE_A_VALUE, &word.to_str_lossy())
            }
            _ => true,
        }
    }

    fn regex(&mut self) -> bool {
        let (mut in_class, mut escaped) = (false, false);
        for (length, byte) in self.rest().iter().enumerate().take(LONGEST_REGEX).skip(1) {
            match byte {
                b'\n' | b'\r' => break,
                _ if std::mem::take(&mut escaped) => {}
                b'\\' => escaped = true,
                b'[' | b']' => in_class = *byte == b'[',
                b'/' if !in_class && self.language == Ruby => {
                    self.string(0, 1, Quote::line(b"/").with(b"#{", true));
                    return true;
                }
                b'/' if !in_class => {
                    self.at += length + 1;
                    self.push(self.at - length - 1, Kind::Text);
                    return true;
                }
                _ => {}
            }
        }
        false
    }

    fn rust_string(&mut self) {
        let read = self.read();
        let hashes = read.iter().rev().take_while(|&&byte| byte == b'#').count();
        match last_word(&read[..read.len() - hashes]) {
            prefix @ (b"r" | b"br" | b"cr") => {
                let close = [b"\"".as_slice(), &read[read.len() - hashes..]].concat();
                self.string(prefix.len() + hashes, 1, Quote::raw(&close));
            }
            _ => self.string(0, 1, Quote::block(b"\"")),
        }
    }

    /// A lifetime starts with the same mark. Only the characters that could mislead need reading.
    fn rust_character(&mut self) -> bool {
        let is_character = matches!(self.rest(), [_, b'\\', ..] | [_, _, b'\'', ..]);
        if is_character {
            self.string(0, 1, Quote::line(b"'"));
        }
        is_character
    }

    /// `$'` is a variable and `?"` a character.
    fn is_ruby_character(&self) -> bool {
        matches!(self.read(), [.., b'$'] | [.., b' ' | b'(', b'?'])
    }

    fn percent_literal(&mut self) -> bool {
        let (letter, open, opener) = match *self.rest() {
            [_, letter, open, ..] if b"qQwWiIrsx".contains(&letter) => (letter, open, 3),
            [_, open, ..] if open != b'=' && self.expects_value() => (b'Q', open, 2),
            _ => return false,
        };
        if open.is_ascii_punctuation() {
            let close = [partner(open)];
            let quote = Quote { nests: (close != [open]).then_some(open), ..Quote::block(&close) };
            self.string(0, opener, quote.with(b"#{", b"QWIrx".contains(&letter)));
        }
        open.is_ascii_punctuation()
    }

    fn heredoc_start(&mut self) -> bool {
        let Some(mut rest) = self.rest().strip_prefix(b"<<") else { return false };
        let marked = matches!(rest, [b'-' | b'~', ..]);
        rest = &rest[usize::from(marked)..];
        if self.language == Shell {
            rest = rest.strip_prefix(b" ").unwrap_or(rest);
        }
        let quote = rest.first().filter(|byte| b"'\"`".contains(byte));
        rest = &rest[usize::from(quote.is_some())..];
        let name = &rest[..rest.iter().take_while(|&&byte| is_word_byte(byte)).count()];
        let is_name =
            name.first().is_some_and(|b| b.is_ascii_uppercase() || marked || quote.is_some());
        if !is_name || self.read().ends_with(b"<") {
            return false;
        }
        let start = self.at;
        self.at = self.bytes.len() - rest.len() + name.len() + usize::from(quote.is_some());
        self.push(start, Kind::Text);
        self.heredocs.push((name, quote != Some(&b'\'')));
        true
    }

    fn heredoc_bodies(&mut self) {
        let whole = self.bytes;
        for (name, interpolates) in std::mem::take(&mut self.heredocs) {
            let mut end = self.at;
            let closed = self.rest().lines_with_terminator().any(|line| {
                end += line.len();
                line.trim_ascii() == name
            });
            if closed {
                self.bytes = &whole[..end];
                let hole: &[u8] = if self.language == Ruby { b"#{" } else { b"$(" };
                self.string(0, 0, Quote::block(b"").with(hole, interpolates));
                self.bytes = whole;
            }
            self.at = end;
        }
    }
}

fn partner(bracket: u8) -> u8 {
    match bracket {
        b'(' => b')',
        b'[' | b'{' | b'<' => bracket + 2,
        other => other,
    }
}

fn last_word(bytes: &[u8]) -> &[u8] {
    &bytes[bytes.len() - bytes.iter().rev().take_while(|&&byte| is_word_byte(byte)).count()..]
}
