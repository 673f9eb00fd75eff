//! Scripts and PHP inside HTML, and JSX elements inside scripts.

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

    /// Reads the page up to the next `<?`, where PHP starts again.
    pub(super) fn page_text(&mut self) {
        let (start, rest) = (self.at, self.rest());
        let opens = |at: &usize| !rest[*at..].starts_with(b"<?xml");
        self.at += rest.find_iter("<?").find(opens).map_or(rest.len(), |at| at + 2);
        self.push(start, Kind::Text);
    }

    /// A Blade template is text, but for the PHP between these marks.
    pub(super) fn blade(&mut self) {
        const MARKS: [(&str, &str); 4] =
            [("<?", "?>"), ("@php(", "\n"), ("{{", "}}"), ("{!!", "!!}")];
        let (page, mut start) = (self.bytes, 0);
        while let rest @ [_, ..] = self.rest() {
            let mut marks = MARKS.iter().chain(&[("@php", "@endphp")]);
            let mark = marks.find(|(open, _)| rest.starts_with(open.as_bytes()));
            let Some((open, close)) = mark.filter(|_| !rest.starts_with(b"{{--")) else {
                self.at += 1;
                continue;
            };
            let end = self.at + rest.find(close).unwrap_or(rest.len());
            self.at += open.len();
            self.push(start, Kind::Text);
            self.bytes = &page[..end.max(self.at)];
            self.code(None);
            (start, self.at, self.bytes) = (self.bytes.len(), self.bytes.len(), page);
        }
        self.push(start, Kind::Text);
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
