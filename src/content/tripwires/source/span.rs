//! A stretch of a file that is code, a comment or a string.

use std::ops::Range;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Code,
    Comment,
    /// A string, a regular expression or a here-document, with its delimiters.
    Text,
}

#[derive(Debug, Clone, Copy)]
pub struct Span {
    pub start: u32,
    pub end: u32,
    pub kind: Kind,
}

impl Span {
    /// Offsets fit: `limits::CHANGED_TEXT` is far below 4 GiB.
    #[inline]
    pub fn new(range: Range<usize>, kind: Kind) -> Self {
        Self { start: range.start as u32, end: range.end as u32, kind }
    }

    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}
