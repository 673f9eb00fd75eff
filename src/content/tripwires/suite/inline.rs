//! Rust's tests that stand in the same file as their code.

use std::ops::Range;

use crate::base::text::offset_in;
use crate::change::ChangedFile;
use crate::change::role::Language;
use crate::content::tripwires::source::{Needles, SourceFile};

/// The items of a Rust file that exist only for tests, as ranges of tokens.
pub struct InlineTests(Vec<Range<usize>>);

impl InlineTests {
    pub fn of(source: &SourceFile<'_>) -> Self {
        static MARKS: Needles = Needles::new("cfg(test) cfg(all(test #[test] ::test] #[rstest]");
        let mut items: Vec<Range<usize>> = Vec::new();
        if source.language != Language::Rust {
            return Self(items);
        }
        for found in source.live(&MARKS) {
            let tokens = source.tokens();
            let start = tokens.index_at(found.start);
            if tokens.is_text(start) || items.last().is_some_and(|item| item.contains(&start)) {
                continue;
            }
            let is_attribute = tokens.reads(start, "#|:") || tokens.follows(start, "[");
            let mut depth = 0;
            let last = (start..tokens.all().end).take_while(|_| is_attribute).find(|&at| {
                depth += isize::from(tokens.at(at) == "{") - isize::from(tokens.at(at) == "}");
                depth <= 0 && matches!(tokens.at(at), "}" | ";")
            });
            if is_attribute {
                items.push(start..last.map_or(tokens.all().end, |last| last + 1));
            }
        }
        Self(items)
    }

    pub fn items(&self) -> &[Range<usize>] {
        &self.0
    }

    pub fn hold(&self, token: usize) -> bool {
        self.0
            .get(self.0.partition_point(|item| item.end <= token))
            .is_some_and(|item| item.contains(&token))
    }

    /// `line` is a slice of the source's text.
    pub fn hold_line(&self, source: &SourceFile<'_>, line: &str) -> bool {
        let offset = offset_in(&source.text, line);
        !self.0.is_empty() && self.hold(source.tokens().index_at(offset))
    }

    pub fn gain_lines(&self, source: &SourceFile<'_>, file: &ChangedFile) -> bool {
        self.0.iter().any(|item| {
            let bytes = source.tokens().bytes(item.clone());
            (source.line_number(bytes.start)..=source.line_number(bytes.end))
                .any(|line| file.adds_line(line))
        })
    }
}
