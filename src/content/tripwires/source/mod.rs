//! One version of one file, lexed no further than the rules ask.

mod absent;
mod kept;
mod lexer;
mod search;
mod span;
mod tokens;

use std::any::Any;
use std::borrow::Cow;
use std::cell::OnceCell;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use self::absent::{Absent, Sibling};
use self::kept::Kept;
pub use self::search::{Needles, is_word_byte, runs};
pub use self::span::Kind;
use self::span::Span;
pub use self::tokens::Tokens;
use super::calls::{self, Call};
use crate::base::{RepoPath, text};
use crate::change::role::{Language, Role, is_translation};
use crate::change::{FileKind, Hunk};

pub struct SourceFile<'a> {
    pub path: &'a RepoPath,
    pub role: Role,
    pub language: Language,
    pub bytes: &'a [u8],
    /// Without NULs, which shells skip. Empty for a binary that no interpreter would be given.
    pub text: Cow<'a, str>,
    readings: Readings,
    sibling: Option<Sibling<'a>>,
}

/// What has been worked out from one version of a file, each part when it was first needed.
#[derive(Default)]
pub struct Readings {
    spans: OnceCell<Vec<Span>>,
    tokens: OnceCell<Vec<Span>>,
    newlines: OnceCell<Vec<u32>>,
    calls: OnceCell<Vec<Call>>,
    kept: Kept,
    absent: Absent,
}

impl Readings {
    pub fn absent(&self) -> Absent {
        self.absent.clone()
    }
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
        Self { path, role, language, bytes, text, readings: Readings::default(), sibling: None }
    }

    /// The readings must be of the same bytes under the same path.
    pub fn with(self, readings: Readings) -> Self {
        Self { readings, ..self }
    }

    pub fn into_readings(self) -> Readings {
        self.readings
    }

    /// Whether `finds` holds for any line. It is given whole lines, one or many at a time, and
    /// `search` is a static that stands for it alone.
    pub fn any_line<T>(&self, search: &'static T, finds: impl Fn(&str) -> bool) -> bool {
        let sibling = self.sibling.as_ref();
        let is_found = !self.readings.absent.has(search)
            && match sibling.filter(|it| it.absent_from_shared_lines.has(search)) {
                Some(it) => it.changed.iter().any(|bytes| finds(self.slice(bytes.clone()))),
                None => finds(&self.text),
            };
        if !is_found {
            self.readings.absent.add(search);
            sibling.inspect(|it| it.absent_from_shared_lines.add(search));
        }
        is_found
    }

    pub fn find(&self, needles: &'static Needles) -> impl Iterator<Item = Range<usize>> {
        let is_found = self.any_line(needles, |lines| needles.find(lines).next().is_some());
        needles.find(if is_found { &self.text } else { "" })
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
            _ => self.find(&COMMAND_KEYS).next().is_some(),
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

    pub fn comments_and_strings(&self) -> impl Iterator<Item = (Kind, Range<usize>)> {
        self.spans().iter().map(|span| (span.kind, span.range()))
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
        self.find(needles).filter(|found| self.kind_at(found.start) != Kind::Comment)
    }

    #[inline]
    pub fn tokens(&self) -> Tokens<'_> {
        let list =
            self.readings.tokens.get_or_init(|| tokens::split(self.text.as_bytes(), self.spans()));
        Tokens::new(&self.text, list, self.language)
    }

    /// The calls that evaluate code or start a process.
    pub fn calls(&self) -> &[Call] {
        const LONGEST_NAME: usize = 256;
        // A string may name a module or a function, or open a command. A sentence does neither.
        let may_lead_to_a_call = |found: Range<usize>| {
            self.span_at(found.start).is_none_or(|(_, string)| {
                found.start < string.start + "<<~`".len()
                    || string.len() <= LONGEST_NAME && !self.slice(string).contains(' ')
            })
        };
        // Among longer needles, one of a single byte would slow the search for all.
        static BACKTICK: Needles = Needles::new("`");
        let has = |needles| self.live(needles).any(may_lead_to_a_call);
        let has_command =
            || matches!(self.language, Language::Php | Language::Ruby) && has(&BACKTICK);
        self.readings.calls.get_or_init(|| match calls::dialect_of(self.language) {
            Some(dialect) if has(&dialect.needles) || has_command() => {
                calls::find(dialect, self.language, &self.text, self.tokens())
            }
            _ => Vec::new(),
        })
    }

    /// What `read` makes of this version of the file. No other reader may return the same type.
    pub fn kept<T: Any + Send>(&self, read: fn(&Self) -> T) -> &T {
        self.readings.kept.get_or_init(|| read(self))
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

    pub fn line_of_token(&self, token: usize) -> u32 {
        self.line_number(self.tokens().offset(token))
    }

    /// The bytes of each stretch of lines. These are counted from 0, and come in order.
    pub fn bytes_of<'h>(
        &self,
        stretches: impl Iterator<Item = &'h Range<u32>>,
    ) -> Vec<Range<usize>> {
        let (mut offset, mut number) = (0, 0);
        let mut start_of = |line: u32| {
            let passed = line.saturating_sub(std::mem::replace(&mut number, line));
            offset += text::length_of_lines(&self.text.as_bytes()[offset..], passed as usize);
            offset
        };
        stretches.map(|lines| start_of(lines.start)..start_of(lines.end)).collect()
    }

    /// In this new version, the first hunk from an old line on, or else the last. None if it is empty.
    pub fn place_of(&self, old_number: u32, hunks: &[Hunk]) -> Option<u32> {
        let next = hunks.get(hunks.partition_point(|hunk| hunk.old.end < old_number));
        let hunk = next.or(hunks.last())?;
        Some(self.line_number(self.text.len().checked_sub(1)?).min(hunk.new.start + 1))
    }

    /// The line that holds `offset`, without its line feed.
    pub fn line_at(&self, offset: usize) -> Range<usize> {
        let (newlines, index) = (self.newlines(), self.line_number(offset) as usize - 1);
        let start = index.checked_sub(1).map_or(0, |previous| newlines[previous] as usize + 1);
        start..newlines.get(index).map_or(self.text.len(), |&end| end as usize)
    }
}

/// Lets two versions of a text file share what their searches do not find. `shared` starts as what
/// [`Readings::absent`] gives for the old one.
pub fn link<'a>(versions: [&mut SourceFile<'a>; 2], hunks: &[Hunk], shared: &'a Absent) {
    // Text that was cut or rewritten may not have the lines that the hunks count.
    if versions.iter().all(|it| matches!(it.text, Cow::Borrowed(text) if !text.is_empty())) {
        for (side, version) in versions.into_iter().enumerate() {
            let mut changed = version.bytes_of(hunks.iter().map(|it| [&it.old, &it.new][side]));
            changed.retain(|bytes| !bytes.is_empty());
            version.sibling = Some(Sibling { absent_from_shared_lines: shared, changed });
        }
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
    fingerprint_of_all([value])
}

pub fn fingerprint_of_all(values: impl IntoIterator<Item = impl Hash>) -> u64 {
    let mut hasher = DefaultHasher::new();
    values.into_iter().for_each(|value| value.hash(&mut hasher));
    hasher.finish()
}
