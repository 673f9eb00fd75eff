//! One version of a file as lines of code, whose blocks are told by their indentation.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::ops::Range;

use super::comments;
use super::words::{self, Word, names};
use crate::base::text::{listed, starts_with_any};
use crate::change::role::Language;
use crate::content::tripwires::source::{SourceFile, fingerprint};
use crate::content::tripwires::suite::InlineTests;

/// A longer line is read in pieces, which bounds the work that any one line can cause.
const LONGEST_LINE: usize = 2000;

/// How many lines a block is followed for.
pub const REACH: usize = 120;

/// How many blocks around a line are looked at.
const DEEPEST: usize = 8;

/// How many lines of one condition or annotation are joined.
const MOST_JOINED: u32 = 12;

/// Their arguments need no brackets.
const RUBY_MACROS: [&str; 2] = ["before_action ", "validates "];

/// Without blank lines, comments and inline tests. Lines are named by their index.
#[derive(Default)]
pub struct Code {
    views: [String; 2],
    lines: Vec<Place>,
    /// By the fingerprint of the name.
    definitions: OnceCell<HashMap<u64, usize>>,
}

struct Place {
    bytes: Range<usize>,
    numbers: Range<u32>,
    indent: usize,
}

/// A condition, an annotation or a list of guards that runs over several lines counts as one.
#[derive(Debug, Clone, Copy, Default)]
pub struct Line<'a> {
    /// Counted from 1.
    pub number: u32,
    pub indent: usize,
    pub text: &'a str,
    /// With spaces in place of the strings that hold sentences.
    pub bare: &'a str,
}

impl Code {
    pub fn of(source: &SourceFile<'_>) -> Self {
        let (views, tests) = (comments::blank(source), InlineTests::of(source));
        let is_test = |offset| {
            source.language == Language::Rust && tests.hold(source.tokens().index_at(offset))
        };
        let (mut lines, mut offset) = (Vec::<Place>::new(), 0);
        let (mut open, mut head, mut previous) = (0, "", "");
        let ends = memchr::memchr_iter(b'\n', views[0].as_bytes()).chain([views[0].len()]);
        for (number, end) in (0..).zip(ends) {
            let rest =
                views[0].get(offset..end).unwrap_or_default().trim_ascii_start().trim_start();
            let (text, indent) = (rest.trim_end(), end - offset - rest.len());
            let bytes = offset + indent..offset + indent + text.len();
            offset = end + 1;
            if bytes.is_empty() || is_test(bytes.start) {
                continue;
            }
            let bare = views[1].get(bytes.clone()).unwrap_or_default();
            let has_room = |last: &&mut Place| {
                number - last.numbers.start < MOST_JOINED
                    && bytes.end - last.bytes.start <= LONGEST_LINE
            };
            let goes_on = open > 0 || !head.is_empty() && continues(head, previous, text);
            previous = text;
            if let Some(last) = lines.last_mut().filter(|_| goes_on).filter(has_room) {
                (last.bytes.end, last.numbers.end) = (bytes.end, number + 1);
                open = still_open(open.max(1), bare);
                continue;
            }
            let is_joined = is_condition(text) || is_annotation(text) || is_list_of_guards(text);
            (open, head) = if is_joined { (still_open(1, bare), text) } else { (0, "") };
            let mut start = bytes.start;
            while start < bytes.end {
                let end = views[0].floor_char_boundary(start + LONGEST_LINE).min(bytes.end);
                lines.push(Place { bytes: start..end, numbers: number..number + 1, indent });
                start = end;
            }
        }
        Self { views, lines, definitions: OnceCell::new() }
    }

    pub fn all(&self) -> Range<usize> {
        0..self.lines.len()
    }

    /// Empty past the end.
    pub fn line(&self, index: usize) -> Line<'_> {
        self.lines.get(index).map_or_else(Line::default, |place| {
            let view = |view: usize| self.views[view].get(place.bytes.clone()).unwrap_or_default();
            let (number, indent) = (place.numbers.start + 1, place.indent);
            Line { number, indent, text: view(0), bare: view(1) }
        })
    }

    pub fn lines(&self, range: Range<usize>) -> impl Iterator<Item = Line<'_>> {
        (range.start..range.end.min(self.lines.len())).map(|index| self.line(index))
    }

    /// The lines that hold any of these lines of the file, which are counted from 0.
    pub fn within(&self, numbers: &Range<u32>) -> Range<usize> {
        let start = self.lines.partition_point(|line| line.numbers.end <= numbers.start);
        start..self.lines.partition_point(|line| line.numbers.start < numbers.end).max(start)
    }

    /// The lines of the block that this one opens.
    pub fn body(&self, index: usize) -> Range<usize> {
        let indent = self.line(index).indent;
        let start = index + 1 + usize::from(self.line(index + 1).text == "{");
        let inside = self.lines(start..start + REACH).take_while(|line| line.indent > indent);
        start..start + inside.count()
    }

    /// The line that opens the block which holds this one.
    pub fn header(&self, index: usize) -> Option<usize> {
        let indent = self.line(index).indent;
        let opens = |line: Line<'_>| line.indent < indent && line.has_names();
        (index.saturating_sub(REACH)..index).rev().find(|&earlier| opens(self.line(earlier)))
    }

    /// The line itself, and then the header of each block around it.
    pub fn outwards(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(index), |&at| self.header(at)).take(DEEPEST)
    }

    /// The last line that defines a function or a constant of this name.
    pub fn definition(&self, name: &str) -> Option<usize> {
        let defined = |index| {
            let line = self.line(index);
            let constant = || {
                let name = names(line.bare.split_once(" = ")?.0.split(':').next()?).next_back();
                name.filter(|name| name.starts_with(char::is_uppercase))
            };
            Some((fingerprint(line.function().or_else(constant)?), index))
        };
        let all = self.definitions.get_or_init(|| self.all().filter_map(defined).collect());
        all.get(&fingerprint(name)).copied()
    }

    /// The first line and the name of the function that holds this one.
    pub fn function_around(&self, index: usize) -> Option<(usize, &str)> {
        self.outwards(index).skip(1).find_map(|at| Some((at, self.line(at).function()?)))
    }
}

/// How deep a statement is after one more of its lines: 1 and its open brackets, or 0 at its end.
fn still_open(open: usize, line: &str) -> usize {
    let count = |brackets: &[u8]| line.bytes().filter(|byte| brackets.contains(byte)).count();
    let open = (open + count(b"([")).saturating_sub(count(b")]"));
    if open > 1 { open } else { usize::from(line.ends_with("&&") || line.ends_with("||")) }
}

/// Whether `text` belongs to the statement that starts with `head`, though no bracket is open.
fn continues(head: &str, previous: &str, text: &str) -> bool {
    let is_link =
        matches!(text.as_bytes(), [b'&', b'&', ..] | [b'|', b'|', ..] | [b'.', b'a'..=b'z', ..]);
    let is_swift_guard = head.starts_with("guard ");
    match previous.as_bytes().last() {
        Some(b'{' | b':') => false,
        Some(b',') => is_swift_guard || starts_with_any(head, &RUBY_MACROS),
        _ => is_link && is_condition(head) || is_swift_guard && text.starts_with("else"),
    }
}

/// As Django REST framework, Laravel and Rails write it.
fn is_list_of_guards(text: &str) -> bool {
    const LISTS: [&str; 4] =
        ["permission_classes", "authentication_classes", "abort_if(", "abort_unless("];
    starts_with_any(text, &LISTS) || starts_with_any(text, &RUBY_MACROS)
}

fn is_condition(text: &str) -> bool {
    let text = text.trim_start_matches(['}', ' ']);
    let text = text.strip_prefix("else ").unwrap_or(text);
    let mut parts =
        text.as_bytes().split(|byte| matches!(byte, b' ' | b'(' | b'!' | b'\n' | b'\r'));
    matches!(parts.next(), Some(b"if" | b"elif" | b"elsif" | b"elseif" | b"unless" | b"guard"))
}

fn is_annotation(text: &str) -> bool {
    match text.as_bytes() {
        // Ruby assigns to names that start with `@`.
        [b'@', next, ..] => {
            next.is_ascii_alphabetic() && !text.split('(').next().unwrap_or(text).contains('=')
        }
        [b'[', next, ..] => next.is_ascii_uppercase(),
        bytes => bytes.starts_with(b"#["),
    }
}

impl<'a> Line<'a> {
    pub fn opens_condition(self) -> bool {
        is_condition(self.text)
    }

    /// A decorator or an attribute.
    pub fn is_annotation(self) -> bool {
        is_annotation(self.text)
    }

    /// Without sentences. The strings of an annotation, and Ruby's lists of symbols, are none.
    pub fn words(self) -> Vec<Word> {
        words::of(if self.is_annotation() || self.text.contains('%') && self.text.contains("%i[") {
            self.text
        } else {
            self.bare
        })
    }

    pub fn first_name(self) -> &'a str {
        names(self.bare).next().unwrap_or_default()
    }

    /// It is more than brackets or the `end` of a block.
    pub fn has_names(self) -> bool {
        names(self.text).any(|name| !listed("end fi done", name))
    }

    /// The name of the function that the line defines.
    pub fn function(self) -> Option<&'a str> {
        const DEFINERS: &str =
            "def defp function func fn fun public private protected internal static";
        const OTHERS: &str =
            "if for while switch catch with return class object interface struct new";
        // Go writes the receiver of a method before its name.
        let method = self.bare.strip_prefix("func (").and_then(|rest| rest.split_once(')'));
        let head = method.map_or(self.bare, |(_, rest)| rest).split('(').next()?;
        let has_definer = names(head).any(|name| listed(DEFINERS, name));
        let (head, is_function) = match head.split_once('=') {
            Some((target, _)) => {
                (target, self.bare.ends_with("=> {") && !head.ends_with(char::is_alphanumeric))
            }
            None => {
                let is_plain_method = self.bare.ends_with('{')
                    && !self.bare.contains("=>")
                    && !head.contains(['.', '{']);
                (head, method.is_some() || has_definer || is_plain_method)
            }
        };
        let mut keywords = names(head).rev().skip(usize::from(has_definer));
        names(head).next_back().filter(|_| is_function && !keywords.any(|it| listed(OTHERS, it)))
    }

    pub fn is_import(self) -> bool {
        let rest = self.text.split_once(' ').map_or("", |(_, rest)| rest);
        match self.first_name() {
            "import" | "from" | "package" | "require_relative" => true,
            "use" | "using" => self.text.ends_with(';') && !self.text.contains(['(', '=']),
            "require" | "include" => rest.starts_with(['"', '\'', '<']) && !self.text.contains('('),
            _ => self.text.contains("= require(") || self.text.starts_with("} from "),
        }
    }

    /// A statement that only writes to a log.
    pub fn is_logging(self) -> bool {
        #[rustfmt::skip]
        const LOGGERS: [&str; 20] = [
            "log", "logger", "logging", "slog", "console", "print", "println", "printf", "eprintln",
            "puts", "echo", "warn", "warning", "debug", "trace", "tracing", "printstacktrace",
            "error_log", "writeline", "nslog",
        ];
        let callee = self.text.split(['(', '"', '\'', '{', '=']).next().unwrap_or_default();
        let is_logger =
            |name: &str| LOGGERS.iter().any(|it| it.eq_ignore_ascii_case(name.trim_matches('_')));
        !self.opens_condition()
            && !self.text[callee.len()..].starts_with('=')
            && (names(callee).take(3).any(is_logger) || callee == "Write-Host ")
            // In Go, these also end the program.
            && !callee.contains(".Fatal") && !callee.contains(".Panic")
            && self.bare.split_once(';').is_none_or(|(_, rest)| names(rest).next().is_none())
    }

    /// The same for any spacing, quotes and trailing commas.
    pub fn signature(self) -> u64 {
        signature(self.text)
    }
}

pub fn signature(text: &str) -> u64 {
    let mut bytes = Vec::with_capacity(text.len());
    bytes.extend(said(text));
    fingerprint(bytes)
}

/// The bytes that a formatter leaves alone.
pub fn said(text: &str) -> impl Iterator<Item = u8> {
    text.bytes()
        .filter(|byte| !byte.is_ascii_whitespace() && !matches!(byte, b'"' | b'\'' | b',' | b';'))
}
