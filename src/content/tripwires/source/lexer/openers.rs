//! The strings whose opening marks are particular to one language.

use super::{Lexer, Quote, last_word, partner};

/// C++ allows no longer delimiter in a raw string, and C# needs none.
const LONGEST_DELIMITER: usize = 16;

impl Lexer<'_> {
    pub(super) fn rust_string(&mut self) {
        let read = self.read();
        let hashes = read.iter().rev().take_while(|&&byte| byte == b'#').count();
        match last_word(&read[..read.len() - hashes]) {
            prefix @ (b"r" | b"br" | b"cr") => {
                let close = [b"\"".as_slice(), &read[read.len() - hashes..]].concat();
                self.string(prefix.len() + hashes, 1, Quote::raw(&close));
            }
            _ => self.string(0, 1, Quote::block(b"\"")),
        }
    }

    /// A lifetime starts with the same mark. Only the characters that could mislead need reading.
    pub(super) fn rust_character(&mut self) -> bool {
        let is_character = matches!(self.rest(), [_, b'\\', ..] | [_, _, b'\'', ..]);
        if is_character {
            self.string(0, 1, Quote::line(b"'"));
        }
        is_character
    }

    /// `$'` is a variable and `?"` a character.
    pub(super) fn is_ruby_character(&self) -> bool {
        matches!(self.read(), [.., b'$'] | [.., b' ' | b'(', b'?'])
    }

    pub(super) fn percent_literal(&mut self) -> bool {
        let (letter, open, opener) = match *self.rest() {
            [_, letter, open, ..] if b"qQwWiIrsx".contains(&letter) => (letter, open, 3),
            [_, open, ..] if open != b'=' && self.expects_value() => (b'Q', open, 2),
            _ => return false,
        };
        if open.is_ascii_punctuation() {
            let close = [partner(open)];
            let quote = Quote { nests: (close != [open]).then_some(open), ..Quote::block(&close) };
            self.string(0, opener, quote.with(b"#{", b"QWIrx".contains(&letter)));
        }
        open.is_ascii_punctuation()
    }

    /// `@` turns escapes off, `$` turns holes on, and three quotes or more make a raw string.
    pub(super) fn csharp_string(&mut self) {
        let (read, rest) = (self.read(), self.rest());
        let prefix =
            &read[read.len() - read.iter().rev().take_while(|b| b"@$".contains(b)).count()..];
        let quotes = rest.iter().take(LONGEST_DELIMITER).take_while(|&&byte| byte == b'"').count();
        let quote = if prefix.contains(&b'@') {
            Quote { doubles: true, ..Quote::raw(b"\"") }
        } else if quotes >= 3 {
            Quote::raw(&rest[..quotes])
        } else {
            Quote::line(b"\"")
        };
        self.string(prefix.len(), quote.close.len(), quote.with(b"{", prefix.contains(&b'$')));
    }

    /// Each `#` before the quotes must follow them too, and turns escapes off.
    pub(super) fn swift_string(&mut self) {
        let read = self.read();
        let hashes = read.iter().rev().take_while(|&&byte| byte == b'#').count();
        let quotes: &[u8] = if self.rest().starts_with(b"\"\"\"") { b"\"\"\"" } else { b"\"" };
        let close = [quotes, &read[read.len() - hashes..]].concat();
        let quote = match hashes {
            0 => Quote::line(&close).with(b"\\(", true),
            _ => Quote::raw(&close).with(b"\\#(", true),
        };
        self.string(hashes, quotes.len(), Quote { multiline: quotes.len() > 1, ..quote });
    }

    /// `R"x(` is closed only by `)x"`.
    pub(super) fn c_string(&mut self) {
        let (prefix, rest) = (last_word(self.read()), self.rest());
        let bracket = rest.iter().take(LONGEST_DELIMITER + 2).position(|&byte| byte == b'(');
        match (prefix, bracket) {
            (b"R" | b"LR" | b"uR" | b"UR" | b"u8R", Some(bracket)) => {
                let close = [b")", &rest[1..bracket], b"\""].concat();
                self.string(prefix.len(), bracket + 1, Quote::raw(&close));
            }
            _ => self.string(0, 1, Quote::line(b"\"")),
        }
    }

    /// A here-string opens with `@` and a quote that ends its line.
    pub(super) fn powershell_string(&mut self, mark: u8) {
        let is_here = self.read().ends_with(b"@") && matches!(self.rest(), [_, b'\r' | b'\n', ..]);
        let (plain, here) = ([mark], [b'\n', mark, b'@']);
        let (expands, close) = (mark == b'"', if is_here { &here[..] } else { &plain[..] });
        let quote =
            Quote { escape: expands.then_some(b'`'), doubles: !is_here, ..Quote::raw(close) };
        self.string(usize::from(is_here), 1, quote.with(b"$(", expands));
    }
}
