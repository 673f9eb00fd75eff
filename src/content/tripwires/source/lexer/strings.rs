//! Reads a string, given its quoting.

use super::{CSharp, Kind, Lexer, Python, Quote};

impl Lexer<'_> {
    /// Reads a string whose `prefix` is already read and whose `opener` is not.
    pub(super) fn string(&mut self, prefix: usize, opener: usize, quote: Quote<'_>) {
        let (mut start, spans_before) = (self.at - prefix, self.spans.len());
        let mut open = 0_usize;
        self.at += opener;
        let hole = quote.hole.unwrap_or_default();
        let (closer, hole_start) = (quote.close.first(), hole.first());
        while let Some(byte) = self.bytes.get(self.at) {
            if Some(byte) == closer && self.rest().starts_with(quote.close) {
                self.at += quote.close.len();
                match open.checked_sub(1) {
                    _ if quote.doubles && self.rest().starts_with(quote.close) => self.at += 1,
                    Some(fewer) => open = fewer,
                    None => return self.push(start, Kind::Text),
                }
            } else if Some(byte) == hole_start && self.rest().starts_with(hole) {
                self.hole(&mut start, hole);
            } else if Some(*byte) == quote.escape {
                self.at += match self.rest() {
                    [_, b'\r', b'\n', ..] => 3,
                    [_, b'{', ..] if matches!(self.language, Python | CSharp) => 1,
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
        } else {
            self.at += opener.len();
            self.push(*start, Kind::Text);
            self.nested_code(opener.iter().copied().find(|byte| b"({".contains(byte)));
            *start = self.at;
        }
    }
}
