//! Both versions of one file, for the rules that judge what a change does to it.
//!
//! A rule first asks what the changed lines mention. Only then is the file lexed.

#[cfg(test)]
pub mod cases;
pub mod code;
pub mod comments;
pub mod phrases;
pub mod words;

use std::cell::OnceCell;
use std::ops::Range;

use self::code::Code;
use self::phrases::Phrases;
use self::words::Word;
use super::source::{SourceFile, fingerprint};
use crate::base::text;
use crate::change::Hunk;
use crate::change::role::{Language, Role};

pub struct Edit<'a> {
    pub old: Side<'a>,
    pub new: Side<'a>,
    hunks: &'a [Hunk],
}

/// The file before or after the change.
pub struct Side<'a> {
    pub source: &'a SourceFile<'a>,
    /// For each hunk, its lines on this side, counted from 0.
    hunks: Vec<Range<u32>>,
    changed_bytes: OnceCell<Vec<Range<usize>>>,
    changed_words: OnceCell<Vec<Word>>,
    header_words: OnceCell<Vec<Word>>,
    path_words: OnceCell<Vec<Word>>,
    code: OnceCell<Code>,
}

/// What one rule makes of one file.
#[derive(Default)]
pub struct Findings {
    pub raised: Vec<Finding>,
    /// Each cancels one finding in any file that has its key, because the code has only moved.
    pub excuses: Vec<u64>,
}

pub struct Finding {
    pub what: &'static str,
    pub line: Option<u32>,
    pub key: u64,
}

impl Findings {
    /// Raises a finding that nothing excuses.
    pub fn raise(&mut self, what: &'static str, line: Option<u32>) {
        self.raised.push(Finding { what, line, key: fingerprint(what) });
    }
}

impl<'a> Edit<'a> {
    /// A file that comes from among tests, examples or copies is all new.
    pub fn new(old: &'a SourceFile<'a>, new: &'a SourceFile<'a>, hunks: &'a [Hunk]) -> Self {
        const ALL_NEW: &[Hunk] = &[Hunk { old: 0..0, new: 0..u32::MAX }];
        let is_promoted = new.role.is_own_work() && !old.role.is_own_work();
        let hunks = if is_promoted { ALL_NEW } else { hunks };
        Self {
            old: Side::new(old, hunks.iter().map(|hunk| hunk.old.clone()).collect()),
            new: Side::new(new, hunks.iter().map(|hunk| hunk.new.clone()).collect()),
            hunks,
        }
    }

    /// The new line at which the old line of this number stood.
    pub fn place_of_number(&self, old: u32) -> Option<u32> {
        self.new.source.place_of(old, self.hunks)
    }

    /// Each hunk, as lines of the old and of the new [`Code`].
    pub fn hunks(&self) -> impl Iterator<Item = [Range<usize>; 2]> {
        (self.old.hunks.iter().zip(&self.new.hunks))
            .map(|(old, new)| [self.old.code().within(old), self.new.code().within(new)])
    }

    /// The new lines that stand where an old one stood: none if it was only deleted.
    pub fn place_of(&self, old_line: usize) -> Range<usize> {
        let number = self.old.code().line(old_line).number.saturating_sub(1);
        let next = self.old.hunks.partition_point(|hunk| hunk.end <= number);
        let numbers = match (self.old.hunk_of(old_line), next.checked_sub(1)) {
            (Some(hunk), _) => self.new.hunks[hunk].clone(),
            (None, None) => number..number + 1,
            (None, Some(last)) => {
                let moved =
                    self.new.hunks[last].end.saturating_add(number - self.old.hunks[last].end);
                moved..moved.saturating_add(1)
            }
        };
        self.new.code().within(&numbers)
    }

    /// The number of the new line nearest to where an old one stood.
    pub fn number_near(&self, old_line: usize) -> Option<u32> {
        let code = self.new.code();
        Some(code.line(self.place_of(old_line).start.min(code.all().last()?)).number)
    }
}

impl<'a> Side<'a> {
    fn new(source: &'a SourceFile<'a>, hunks: Vec<Range<u32>>) -> Self {
        let (changed_bytes, changed_words, header_words, path_words, code) = Default::default();
        Self { source, hunks, changed_bytes, changed_words, header_words, path_words, code }
    }

    pub fn code(&self) -> &Code {
        self.code.get_or_init(|| Code::of(self.source))
    }

    /// The code must be that of the same source.
    pub fn set_code(&mut self, code: Option<Code>) {
        self.code = code.map(OnceCell::from).unwrap_or_default();
    }

    /// None if no rule has needed it.
    pub fn into_code(self) -> Option<Code> {
        self.code.into_inner()
    }

    /// The changed lines of the [`Code`].
    pub fn changed(&self) -> impl Iterator<Item = usize> {
        self.around_changes(0)
    }

    /// The lines of the [`Code`] that are at most `margin` lines of the file from a hunk.
    pub fn around_changes(&self, margin: u32) -> impl Iterator<Item = usize> {
        let mut done = 0;
        self.hunks.iter().flat_map(move |hunk| {
            let numbers = hunk.start.saturating_sub(margin)..hunk.end.saturating_add(margin);
            let lines = self.code().within(&numbers);
            lines.start.max(std::mem::replace(&mut done, lines.end))..lines.end
        })
    }

    pub fn is_changed(&self, line: usize) -> bool {
        self.hunk_of(line).is_some()
    }

    fn hunk_of(&self, line: usize) -> Option<usize> {
        let code = self.code();
        let hunk = self.hunks.partition_point(|hunk| code.within(hunk).end <= line);
        code.within(self.hunks.get(hunk)?).contains(&line).then_some(hunk)
    }

    /// The text of each hunk, comments included.
    pub fn changed_text(&self) -> impl Iterator<Item = &str> {
        self.changed_bytes().iter().map(|bytes| self.source.slice(bytes.clone()))
    }

    pub fn changed_lines(&self) -> impl Iterator<Item = &str> {
        self.changed_text().flat_map(text::lines)
    }

    /// The line above each hunk.
    pub fn text_above_changes(&self) -> impl Iterator<Item = &str> {
        let above = |bytes: &Range<usize>| self.source.before(bytes.start, 200).lines().next_back();
        self.changed_bytes().iter().filter_map(above)
    }

    /// For each hunk, the lines that open the blocks around it, read from their indentation alone.
    fn headers_of_changes(&self) -> impl Iterator<Item = &str> {
        const REACH: usize = 1500;
        let indent = |line: &str| line.len() - line.trim_ascii_start().len();
        let is_filled = |line: &&str| line.trim_ascii().len() > 1;
        self.changed_bytes().iter().flat_map(move |bytes| {
            let first = text::lines(self.source.slice(bytes.clone())).find(is_filled);
            let (mut depth, mut above) =
                (first.map_or(0, indent), self.source.before(bytes.start, REACH));
            std::iter::from_fn(move || {
                while depth > 0 && !above.is_empty() {
                    let end = memchr::memrchr(b'\n', above.as_bytes());
                    let line = &above[end.map_or(0, |end| end + 1)..];
                    above = &above[..end.unwrap_or(0)];
                    if is_filled(&line) && indent(line) < depth {
                        depth = indent(line);
                        return Some(line);
                    }
                }
                None
            })
        })
    }

    /// The rest of the file after each hunk.
    pub fn text_below_changes(&self) -> impl Iterator<Item = &str> {
        self.changed_bytes()
            .iter()
            .map(|bytes| self.source.slice(bytes.end..self.source.text.len()))
    }

    fn changed_bytes(&self) -> &[Range<usize>] {
        self.changed_bytes.get_or_init(|| self.source.bytes_of(self.hunks.iter()))
    }

    pub fn changed_words(&self) -> &[Word] {
        self.changed_words.get_or_init(|| {
            let bytes: usize = self.changed_text().map(str::len).sum();
            let mut all = Vec::with_capacity(bytes / words::BYTES_PER_WORD);
            self.changed_lines().for_each(|line| words::append(line, &mut all));
            all
        })
    }

    /// Whether a changed line has one of the phrases, if only in a comment.
    pub fn mentions<T>(&self, phrases: &Phrases<T>) -> bool {
        phrases.is_in(self.changed_words())
    }

    /// The same, or the first line of a block around a change has one.
    pub fn mentions_in_or_around<T>(&self, phrases: &Phrases<T>) -> bool {
        self.mentions(phrases) || phrases.is_in(self.header_words())
    }

    /// Of the lines that open the blocks around the changes, each line once.
    pub fn header_words(&self) -> &[Word] {
        self.header_words.get_or_init(|| {
            let (mut all, mut seen) = (Vec::new(), foldhash::HashSet::default());
            let headers = self.headers_of_changes().filter(|line| seen.insert(line.as_ptr()));
            headers.for_each(|line| words::append(line, &mut all));
            all
        })
    }

    pub fn changes_text(&self, piece: &str) -> bool {
        self.changed_text().any(|text| text.contains(piece))
    }

    /// Whether the path has one of these space-separated words.
    pub fn is_named(&self, list: &str) -> bool {
        words::any_listed(
            self.path_words.get_or_init(|| words::of(self.source.path.as_str())),
            list,
        )
    }

    /// The project's own code or settings, and not those for a developer's machine or a test run.
    pub fn is_live(&self) -> bool {
        const NOT_LIVE: &str = "dev development devcontainer local test tests testing smoketest e2e playwright ci \
            example examples sample samples demo doc docs locale locales lang i18n translations";
        let source = self.source;
        let is_settings = !source.language.is_code()
            || source.role == Role::Config
            || self.is_named("settings environments env");
        let is_production = || {
            self.is_named("prod production") && !self.is_named("example examples sample samples")
        };
        source.role.is_own_work()
            && !source.path.as_str().starts_with(".github/ISSUE_TEMPLATE/")
            && (!is_settings || !self.is_named(NOT_LIVE) || is_production())
    }

    /// Code that draws a page. What it checks only guides the user, since the server decides.
    pub fn is_view(&self) -> bool {
        const VIEWS: &str = "tsx jsx vue svelte astro blade razor";
        let is_script = self.source.language == Language::JavaScript;
        // Where Rails and Laravel keep the scripts of their pages.
        const FOLDERS: [&str; 3] = ["app/javascript/", "assets/javascripts/", "resources/js/"];
        let is_filed = || FOLDERS.iter().any(|folder| self.source.path.as_str().contains(folder));
        self.is_named(VIEWS)
            || is_script && (self.is_named("components frontend webui ui static") || is_filed())
    }
}
