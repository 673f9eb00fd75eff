//! One match of one rule, with a fingerprint by which it is recognised in another version.

use std::ops::Range;

use crate::change::ChangedFile;
use crate::content::tripwires::calls::Call;
use crate::content::tripwires::source::{SourceFile, fingerprint};

pub struct Shape {
    pub what: &'static str,
    /// A fingerprint of what the shape says, whatever its layout.
    pub content: u64,
    /// In the source's text; none when the whole file is meant.
    pub bytes: Option<Range<usize>>,
}

impl Shape {
    pub fn in_text(source: &SourceFile<'_>, bytes: Range<usize>, what: &'static str) -> Self {
        let is_layout = |byte: &u8| byte.is_ascii_whitespace() || b"\\\"'`,;".contains(byte);
        let said: Vec<u8> = source.slice(bytes.clone()).bytes().filter(|b| !is_layout(b)).collect();
        Self { what, content: fingerprint(said), bytes: Some(bytes) }
    }

    pub fn in_tokens(source: &SourceFile<'_>, range: Range<usize>, what: &'static str) -> Self {
        let tokens = source.tokens();
        let said = range.clone().filter(|&at| !matches!(tokens.at(at), "," | ";" | "(" | ")"));
        let content = said.fold(0, |so_far, at| fingerprint((so_far, tokens.unquoted(at))));
        Self { what, content, bytes: Some(tokens.bytes(range)) }
    }

    /// From the last part of the name, so that respelling an import adds nothing, and up to any
    /// callback, whose body is no part of the command.
    pub fn of_call(source: &SourceFile<'_>, call: &Call, what: &'static str) -> Self {
        let (tokens, arguments) = (source.tokens(), call.arguments.clone());
        let callback = arguments.clone().find(|&at| {
            tokens.follows(at, ",")
                && (tokens.reads(at, "function|async") || tokens.reads(tokens.group_end(at), "= >"))
        });
        let end = callback.unwrap_or(arguments.end);
        let name = arguments.start.saturating_sub(1).max(call.start);
        Self {
            bytes: Some(tokens.bytes(call.start..end)),
            ..Self::in_tokens(source, name..end, what)
        }
    }

    pub fn whole_file(source: &SourceFile<'_>, what: &'static str) -> Self {
        Self { what, content: fingerprint(source.bytes), bytes: None }
    }

    /// The first of its lines that the change adds, or else its first line.
    pub fn place(&self, source: &SourceFile<'_>, file: &ChangedFile) -> Option<u32> {
        let bytes = self.bytes.as_ref()?;
        let first = source.line_number(bytes.start);
        let last = source.line_number(bytes.end.saturating_sub(1));
        Some((first..=last).find(|&line| file.adds_line(line)).unwrap_or(first))
    }
}
