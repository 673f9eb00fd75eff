//! Scripts inside HTML, and JSX elements inside scripts.

use bstr::ByteSlice;

use super::{JavaScript, Kind, Lexer, Quote, is_word_byte};

/// A type parameter or a cast starts like an element, and each one costs a second reading.
const MOST_FALSE_STARTS: u8 = 16;

impl Lexer<'_> {
    /// Scripts are JavaScript, and the page around them is text.
    pub(super) fn markup(&mut self) {
        let (page, lower) = (self.bytes, self.bytes.to_ascii_lowercase());
        let find =
            |from: usize, what: &str| lower[from..].find(what).map_or(page.len(), |n| from + n);
        self.language = JavaScript;
        while self.at < page.len() {
            let start = self.at;
            self.bytes = page;
            self.at = find(find(start, "<script"), ">") + 1;
            self.push(start, Kind::Text);
            self.bytes = &page[..find(self.at, "</script")];
            self.code(None);
            self.at = self.bytes.len();
        }
    }

    /// Reads the JSX element that starts here, if one does.
    pub(super) fn element(&mut self) -> bool {
        let (start, spans_before, after) = (self.at, self.spans.len(), &self.rest()[1..]);
        let name = &after[..after.iter().take_while(|&&byte| is_word_byte(byte)).count()];
        // In a Vue or Svelte component these tags hold code, not text.
        let is_section = matches!(name, b"script" | b"style" | b"template");
        let is_tag = name.first().map_or(after.starts_with(b">"), |byte| !byte.is_ascii_digit());
        if !is_tag || is_section || self.false_starts >= MOST_FALSE_STARTS || !self.expects_value()
        {
            return false;
        }
        let closed = self.tags_and_text();
        if !closed {
            self.false_starts = self.false_starts.saturating_add(1);
            self.at = start;
            self.spans.truncate(spans_before);
        }
        closed
    }

    /// Between tags, a quote or `/*` opens nothing. The text is left as code, in case it is a cast.
    fn tags_and_text(&mut self) -> bool {
        let (mut open, mut in_tag, mut closing) = (0_usize, false, false);
        while let rest @ [byte, ..] = self.rest() {
            match byte {
                b'{' => {
                    self.at += 1;
                    self.nested_code(Some(b'{'));
                }
                b'"' | b'\'' if in_tag => {
                    self.string(0, 1, Quote::raw(&rest[..1]));
                    continue;
                }
                b'/' if in_tag && matches!(rest, [_, b'/' | b'*', ..]) && self.literal(b'/') => {
                    continue;
                }
                b'<' if !in_tag => {
                    (in_tag, closing) = (true, rest.starts_with(b"</"));
                    open += usize::from(!closing);
                }
                b'>' if in_tag => {
                    in_tag = false;
                    open -= usize::from(closing || self.read().ends_with(b"/"));
                    if open == 0 {
                        self.at += 1;
                        return true;
                    }
                }
                b'<' | b'>' | b'}' => break,
                _ => {}
            }
            self.at += 1;
        }
        false
    }
}
