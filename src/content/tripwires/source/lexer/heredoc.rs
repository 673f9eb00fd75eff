//! Here-documents, whose text starts on the line after the mark that opens them.

use bstr::ByteSlice;

use super::{Kind, Lexer, Php, Quote, Ruby, Shell, Terraform, is_word_byte};

impl Lexer<'_> {
    pub(super) fn heredoc_start(&mut self) -> bool {
        let opener: &[u8] = if self.language == Php { b"<<<" } else { b"<<" };
        let Some(mut rest) = self.rest().strip_prefix(opener) else { return false };
        let marked = matches!(rest, [b'-' | b'~', ..]);
        rest = &rest[usize::from(marked)..];
        if matches!(self.language, Shell | Php) {
            rest = rest.strip_prefix(b" ").unwrap_or(rest);
        }
        let quote = rest.first().filter(|byte| b"'\"`".contains(byte));
        rest = &rest[usize::from(quote.is_some())..];
        let name = &rest[..rest.iter().take_while(|&&byte| is_word_byte(byte)).count()];
        // In Ruby and in shell arithmetic, `<<` also shifts or appends.
        let is_plain = marked || quote.is_some() || matches!(self.language, Php | Terraform);
        let is_name = name.first().is_some_and(|byte| byte.is_ascii_uppercase() || is_plain);
        if !is_name || self.read().ends_with(b"<") {
            return false;
        }
        let start = self.at;
        self.at = self.bytes.len() - rest.len() + name.len() + usize::from(quote.is_some());
        self.push(start, Kind::Text);
        self.heredocs.push((name, quote != Some(&b'\'')));
        true
    }

    pub(super) fn heredoc_bodies(&mut self) {
        let whole = self.bytes;
        for (name, interpolates) in std::mem::take(&mut self.heredocs) {
            let mut end = self.at;
            let closed = self.rest().lines_with_terminator().any(|line| {
                // PHP goes on with its statement on the same line.
                let after = line.trim_ascii_start().strip_prefix(name).filter(|after| {
                    self.language == Php && !after.first().copied().is_some_and(is_word_byte)
                });
                end += line.len() - after.map_or(0, <[u8]>::len);
                after.is_some() || line.trim_ascii() == name
            });
            if closed {
                self.bytes = &whole[..end];
                let hole: &[u8] = match self.language {
                    Ruby => b"#{",
                    Php => b"{$",
                    Terraform => b"${",
                    _ => b"$(",
                };
                self.string(0, 0, Quote::block(b"").with(hole, interpolates));
                self.bytes = whole;
            }
            self.at = end;
        }
    }
}
