//! A file's text with spaces in place of its comments, so that every offset stays as it was.

use std::ops::Range;

use bstr::ByteVec;

use crate::base::text::{listed, offset_in, starts_with_any};
use crate::change::role::Language;
use crate::content::tripwires::source::{Kind, SourceFile};

/// Formats that the lexer does not know: their extensions, what starts a comment to the end of the
/// line, and what opens and closes a block.
const SYNTAXES: [(&str, &str, [&str; 2]); 5] = [
    ("sql cql psql pgsql lua", "--", ["/*", "*/"]),
    ("proto prisma thrift bicep rules", "//", ["/*", "*/"]),
    ("ex exs pl graphql graphqls gql", "#", ["\"\"\"", "\"\"\""]),
    ("ini service timer", ";", ["#", "\n"]),
    (PAGES, " // ", ["<!--", "-->"]),
];
pub const PAGES: &str = "xml config plist html htm xhtml ejs erb hbs twig jinja jinja2 cshtml \
    razor heex eex gohtml jsp";

/// The text without comments, and without the strings that hold sentences as well.
pub fn blank(source: &SourceFile<'_>) -> [String; 2] {
    let extension = source.path.extension();
    if let Some(&(_, line, block)) = SYNTAXES.iter().find(|row| listed(row.0, &extension)) {
        let text = by_marks(&source.text, line, block);
        return [text.clone(), text];
    }
    let mut text = source.text.as_bytes().to_vec();
    let (mut done, mut sentences) = (0, Vec::new());
    for (kind, span) in source.comments_and_strings() {
        space_out(&mut text, done..span.start);
        done = span.end;
        match kind {
            Kind::Comment if source.language == Language::Php => {
                wipe(&mut text, span.clone());
                restore_annotations(&mut text, source, span);
            }
            Kind::Comment => wipe(&mut text, span),
            _ if is_sentence(source.slice(span.clone())) => sentences.push(span),
            _ => {}
        }
    }
    space_out(&mut text, done..source.text.len());
    let mut bare = text.clone();
    sentences.into_iter().for_each(|span| wipe(&mut bare, span));
    [text, bare].map(ByteVec::into_string_lossy)
}

/// Symfony and Doctrine obey a line such as `* @IsGranted("ROLE_ADMIN")` in a comment. It is put
/// where an attribute would stand.
fn restore_annotations(text: &mut [u8], source: &SourceFile<'_>, comment: Range<usize>) {
    let comment =
        Some(source.slice(comment)).filter(|it| it.starts_with("/**")).unwrap_or_default();
    for line in comment.lines() {
        let indent = line.len() - line.trim_start_matches([' ', '\t']).len();
        let said = line.trim_start_matches(['/', '*', ' ', '\t']).trim_end_matches(['/', '*', ' ']);
        let name = said.split('(').next().unwrap_or(said);
        // The others only document the code.
        let is_obeyed = matches!(name.as_bytes(), [b'@', b'A'..=b'Z', ..])
            && name.contains(char::is_lowercase)
            && !name.contains(' ')
            && !starts_with_any(name, &["@OA\\", "@SWG\\", "@SuppressWarnings"]);
        if is_obeyed {
            // Of one that goes on for more lines, the name will do.
            let said = if said.ends_with(')') { said } else { name };
            let start = offset_in(&source.text, line) + indent.saturating_sub(1);
            text[start..][..said.len()].copy_from_slice(said.as_bytes());
            space_out(text, start..start + said.len());
        }
    }
}

/// Between tokens, a tab or a backslash is as good as a space.
fn space_out(code: &mut [u8], range: Range<usize>) {
    for byte in code.get_mut(range).unwrap_or_default() {
        *byte = if *byte == b'\\' || (*byte < b' ') & (*byte != b'\n') { b' ' } else { *byte };
    }
}

fn wipe(text: &mut [u8], range: Range<usize>) {
    for byte in text.get_mut(range).unwrap_or_default() {
        *byte = if *byte == b'\n' { b'\n' } else { b' ' };
    }
}

/// A short string with `=` in it is more likely a connection string or a command.
fn is_sentence(string: &str) -> bool {
    let spaces = string.bytes().filter(|byte| *byte == b' ').count();
    string.contains('\n') || spaces > if string.contains('=') { 7 } else { 0 }
}

fn by_marks(text: &str, line: &str, [open, close]: [&str; 2]) -> String {
    let mut kept = String::with_capacity(text.len());
    // A block that is never closed hides nothing.
    let last_close = text.rfind(close).unwrap_or(0);
    let (mut rest, mut quote) = (text, None);
    while let Some(next) = rest.chars().next() {
        let comment = match quote {
            None if rest.starts_with(line) => Some(rest.find('\n').unwrap_or(rest.len())),
            None if rest.starts_with(open) && kept.len() + open.len() <= last_close => {
                rest[open.len()..].find(close).map(|end| open.len() + end + close.len())
            }
            _ => None,
        };
        let (piece, after) = rest.split_at(comment.unwrap_or(next.len_utf8()));
        if comment.is_some() {
            push_blank(&mut kept, piece);
        } else {
            kept.push(next);
            quote = match (quote, next) {
                (None, '"' | '\'') => Some(next),
                _ => quote.filter(|quote| *quote != next && next != '\n'),
            };
        }
        rest = after;
    }
    kept
}

fn push_blank(view: &mut String, text: &str) {
    view.extend(text.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }));
}
