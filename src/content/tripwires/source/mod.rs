//! One version of one file, lexed no further than the rules ask.

mod lexer;
mod search;
mod span;
mod tokens;

use std::borrow::Cow;
use std::cell::OnceCell;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

pub use self::search::{Needles, is_word_byte, runs};
pub use self::span::Kind;
use self::span::Span;
pub use self::tokens::Tokens;
use super::calls::{self, Call};
use crate::base::{RepoPath, text};
use crate::change::FileKind;
use crate::change::role::{Language, Role, is_translation};

pub struct SourceFile<'a> {
    pub path: &'a RepoPath,
    pub role: Role,
    pub language: Language,
    pub bytes: &'a [u8],
    /// Without NULs, which shells skip. Empty for a binary that no interpreter would be given.
    pub text: Cow<'a, str>,
    readings: Readings,
}

/// What has been worked out from one version of a file, each part when it was first needed.
#[derive(Default)]
pub struct Readings {
    spans: OnceCell<Vec<Span>>,
    tokens: OnceCell<Vec<Span>>,
    newlines: OnceCell<Vec<u32>>,
    calls: OnceCell<Vec<Call>>,
}

impl<'a> SourceFile<'a> {
    pub fn new(path: &'a RepoPath, bytes: &'a [u8], kind: FileKind) -> Self {
        let language = Language::of(path, bytes);
        let role = Role::when_read(path, language);
        let opaque =
            language == Language::Other && (kind == FileKind::Binary || role == Role::Asset);
        let mut text = text::decode(if opaque { b"" } else { bytes });
        if memchr::memchr(0, text.as_bytes()).is_some() {
            text = Cow::Owned(text.replace('\0', ""));
        }
        if language == Language::Php
            && bytes.ends_with(b"GBMB")
            && let Some(end) = end_of_stub(&text, path)
        {
            text.to_mut().truncate(end);
        }
        Self { path, role, language, bytes, text, readings: Readings::default() }
    }

    /// The readings must be of the same bytes under the same path.
    pub fn with(self, readings: Readings) -> Self {
        Self { readings, ..self }
    }

    pub fn into_readings(self) -> Readings {
        self.readings
    }

    /// Whether something may run this file, or commands in it. Code may, wherever it is kept.
    pub fn may_run(&self) -> bool {
        static COMMAND_KEYS: Needles = Needles::new(
            r#"script: before_script: after_script: run: command: entry: "scripts" "command""#,
        );
        match self.language {
            Language::Prose => false,
            Language::Markup => self.role == Role::Source,
            Language::Recipe | Language::Terraform => true,
            language if language.is_code() => true,
            _ if self.role == Role::Lockfile => false,
            _ if matches!(self.role, Role::Config | Role::Source) && !self.is_translation() => true,
            _ => COMMAND_KEYS.find(&self.text).next().is_some(),
        }
    }

    pub fn is_translation(&self) -> bool {
        is_translation(self.path, self.language)
    }

    fn spans(&self) -> &[Span] {
        self.readings
            .spans
            .get_or_init(|| lexer::spans(self.text.as_bytes(), self.language, self.path))
    }

    /// The comment or string that holds the byte at `offset`.
    pub fn span_at(&self, offset: usize) -> Option<(Kind, Range<usize>)> {
        let spans = self.spans();
        let span = spans.get(spans.partition_point(|span| span.end as usize <= offset))?;
        span.range().contains(&offset).then(|| (span.kind, span.range()))
    }

    pub fn kind_at(&self, offset: usize) -> Kind {
        self.span_at(offset).map_or(Kind::Code, |(kind, _)| kind)
    }

    /// The matches of the needles that are outside comments.
    pub fn live(&self, needles: &'static Needles) -> impl Iterator<Item = Range<usize>> {
        needles.find(&self.text).filter(|found| self.kind_at(found.start) != Kind::Comment)
    }

    #[inline]
    pub fn tokens(&self) -> Tokens<'_> {
        let list =
            self.readings.tokens.get_or_init(|| tokens::split(self.text.as_bytes(), self.spans()));
        Tokens::new(&self.text, list, self.language)
    }

    /// The calls that evaluate code or start a process.
    pub fn calls(&self) -> &[Call] {
        self.readings.calls.get_or_init(|| match calls::dialect_of(self.language) {
            Some(dialect) if self.live(&dialect.needles).next().is_some() => {
                calls::find(dialect, self.language, &self.text, self.tokens())
            }
            _ => Vec::new(),
        })
    }

    /// Empty when the range is not one of whole characters.
    #[inline]
    pub fn slice(&self, range: Range<usize>) -> &str {
        self.text.get(range).unwrap_or_default()
    }

    /// At most `reach` bytes that end at `offset`.
    pub fn before(&self, offset: usize, reach: usize) -> &str {
        self.slice(self.text.ceil_char_boundary(offset.saturating_sub(reach))..offset)
    }

    /// At most `reach` bytes that start at `offset`.
    pub fn after(&self, offset: usize, reach: usize) -> &str {
        self.slice(offset..self.text.floor_char_boundary(offset + reach))
    }

    fn newlines(&self) -> &[u32] {
        let find = || memchr::memchr_iter(b'\n', self.text.as_bytes()).map(|at| at as u32);
        self.readings.newlines.get_or_init(|| find().collect())
    }

    /// Counted from 1, as git counts.
    pub fn line_number(&self, offset: usize) -> u32 {
        self.newlines().partition_point(|&newline| (newline as usize) < offset) as u32 + 1
    }

    /// The line that holds `offset`, without its line feed.
    pub fn line_at(&self, offset: usize) -> Range<usize> {
        let (newlines, index) = (self.newlines(), self.line_number(offset) as usize - 1);
        let start = index.checked_sub(1).map_or(0, |previous| newlines[previous] as usize + 1);
        start..newlines.get(index).map_or(self.text.len(), |&end| end as usize)
    }
}

/// Where PHP stops reading a signed PHAR. What follows is an archive, and is read no more than a zip.
fn end_of_stub(text: &str, path: &RepoPath) -> Option<usize> {
    let halt = text.find("__HALT_COMPILER();")?;
    let spans = lexer::spans(text.as_bytes(), Language::Php, path);
    let is_statement = text[..halt].ends_with([' ', '\n', ';']);
    (is_statement && !spans.iter().any(|span| span.range().contains(&halt))).then_some(halt)
}

pub fn fingerprint(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
