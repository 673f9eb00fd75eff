//! Finds comments and strings. One that is never closed counts as code, so that it hides nothing.

mod heredoc;
mod markup;
mod openers;
mod quote;
mod strings;

use bstr::ByteSlice;

use self::quote::Quote;
use super::{Kind, Span, is_word_byte};
use crate::base::text::{ByteSet, listed, split_at_byte};
use crate::base::{RepoPath, limits};
use crate::change::role::Language::{self, *};

/// A `/` with no partner this near is taken for division, which keeps the lexer linear.
const LONGEST_REGEX: usize = 400;
const BEFORE_A_VALUE: &str = "return case typeof in of from import export default else void throw \
    yield await delete do new if unless when and or not while split match scan gsub sub";

pub fn spans(bytes: &[u8], language: Language, path: &RepoPath) -> Vec<Span> {
    let is_kotlin_like = language == Java && path.extension() != "java";
    let (heredocs, spans) = Default::default();
    let mut lexer = Lexer {
        bytes,
        language,
        is_kotlin_like,
        at: 0,
        depth: 0,
        false_starts: 0,
        heredocs,
        spans,
    };
    match language {
        Prose => {}
        Markup => lexer.markup(),
        Php if path.file_name().ends_with(".blade.php") => lexer.blade(),
        Php if bytes.contains_str("<?") => {
            lexer.page_text();
            lexer.code(None);
        }
        _ => lexer.code(None),
    }
    lexer.spans
}

struct Lexer<'a> {
    bytes: &'a [u8],
    language: Language,
    /// Kotlin, Groovy and Scala have holes in strings and quoted names, which Java lacks.
    is_kotlin_like: bool,
    at: usize,
    depth: u64,
    false_starts: u8,
    /// The terminators of here-documents that start on the next line, and whether they interpolate.
    heredocs: Vec<(&'a [u8], bool)>,
    spans: Vec<Span>,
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
        while let Some(byte) = self.next_mark(opened_by) {
            match byte {
                b'"' | b'\'' | b'`' | b'/' | b'#' | b'<' if self.literal(byte) => continue,
                b'%' | b'=' if self.language == Ruby && self.literal(byte) => continue,
                b'?' if self.language == Php && self.rest().starts_with(b"?>") => {
                    self.page_text();
                    continue;
                }
                b'\\' if self.language != PowerShell => self.at += 1,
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

    /// Goes on to the next byte that [`Self::code`] may act on.
    fn next_mark(&mut self, opened_by: Option<u8>) -> Option<u8> {
        let plain = match opened_by.is_none() && self.heredocs.is_empty() && self.language != Ruby {
            true => const { &ByteSet::alphanumeric_and(b"_ \t.,:;[]*+->&|!(){}=\n") },
            false => const { &ByteSet::alphanumeric_and(b"_ \t.,:;[]*+->&|!") },
        };
        self.at += self.rest().iter().take_while(|&&byte| plain.has(byte)).count();
        self.rest().first().copied()
    }

    /// Reads the comment or string that starts here, if one does.
    fn literal(&mut self, byte: u8) -> bool {
        let (rest, previous) = (self.rest(), self.read().last().copied().unwrap_or(b'\n'));
        let slashes = matches!(
            self.language,
            JavaScript | Go | Rust | Java | Php | CSharp | Swift | C | Terraform | Json | OtherCode
        );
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
            (Python | Ruby | Terraform, b'#') => self.line_comment(),
            (Php, b'#') if !rest.starts_with(b"#[") => self.line_comment(),
            (PowerShell, b'<') if rest.starts_with(b"<#") => self.block_comment(b"#>"),
            (PowerShell, b'#') if b";{}()".contains(&previous) => self.line_comment(),
            (PowerShell, b'`') => self.at += 2,
            (_, b'#') if !slashes && previous.is_ascii_whitespace() => self.line_comment(),
            (JavaScript, b'<') => return self.element(),
            (Ruby, b'%') => return self.percent_literal(),
            (Ruby | Shell | Php | Terraform, b'<') => return self.heredoc_start(),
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
            (Java, b'"' | b'\'') if triple.is_some() || byte == b'"' => {
                let quote = triple.map_or(Quote::line(single), Quote::block);
                self.string(
                    0,
                    quote.close.len(),
                    quote.with(b"${", self.is_kotlin_like && byte == b'"'),
                );
            }
            (Java, b'`') if self.is_kotlin_like => self.string(0, 1, Quote::line(single)),
            (Php, b'"' | b'`' | b'\'') => {
                self.string(0, 1, Quote::block(single).with(b"{$", byte != b'\''));
            }
            (CSharp, b'"') => self.csharp_string(),
            (Swift, b'"') => self.swift_string(),
            (C, b'"') => self.c_string(),
            (PowerShell, b'"' | b'\'') => self.powershell_string(byte),
            (Terraform, b'"') => self.string(0, 1, Quote::line(single).with(b"${", true)),
            (Swift | Terraform, b'\'') => return false,
            // A mark between digits, as in `1'000`.
            (C, b'\'') if last_word(self.read()).first().is_some_and(u8::is_ascii_digit) => {
                return false;
            }
            // An apostrophe inside a word, as in the text of a component or a YAML value.
            (_, b'\'') if previous.is_ascii_alphabetic() && !self.expects_value() => return false,
            (_, b'"' | b'\'') => self.string(0, 1, Quote::line(single)),
            _ => return false,
        }
        true
    }

    fn line_comment(&mut self) {
        let (start, rest) = (self.at, self.rest());
        let ends = |at: &usize| matches!(rest[*at..], [b'\n' | b'\r', ..] | [b'?', b'>', ..]);
        let end = match self.language {
            Php => memchr::memchr3_iter(b'\n', b'\r', b'?', rest).find(ends),
            _ => memchr::memchr2(b'\n', b'\r', rest),
        };
        self.at += end.unwrap_or(rest.len());
        let is_command = self.language == Go && rest.starts_with(b"//go:generate");
        self.push(start, if is_command { Kind::Text } else { Kind::Comment });
    }

    fn block_comment(&mut self, close: &[u8]) {
        let start = self.at;
        self.at += 2;
        let nests = matches!(self.language, Rust | Swift);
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
        let known = split_at_byte(allowed, b' ').any(|prefix| prefix.eq_ignore_ascii_case(word));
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
