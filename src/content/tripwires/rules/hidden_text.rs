//! Characters that make a file read differently to a person and to a machine.

use std::ops::Range;

use super::Shape;
use crate::base::text::is_invisible;
use crate::change::role::{Language, Role};
use crate::content::tripwires::source::{Kind, SourceFile, fingerprint, runs};

const REORDERS: &str = "has a bidirectional control that reorders what is shown";
const INVISIBLE: &str = "has an invisible character";
const ENCODED: &str = "has a run of invisible characters, which can carry a message or code";

/// No script needs this many invisible characters in a row.
const RUN_LENGTH: usize = 4;
const BLACK_FLAG: char = '\u{1f3f4}';

/// Each line's bytes, and what is wrong with it.
type Lines = Vec<(Range<usize>, &'static str)>;

pub fn find(source: &SourceFile<'_>) -> Vec<Shape> {
    let is_data = matches!(source.role, Role::Fixture | Role::Generated | Role::Asset);
    if is_data && !source.may_run() {
        return Vec::new();
    }
    let mut lines = hidden_characters(source);
    if source.language.is_code() {
        lines.extend(hidden_line_breaks(source));
        lines.extend(respelled_names(source));
    }
    // The fingerprint keeps white space, because here a line break can be the finding itself.
    let shape = |(bytes, what): (Range<usize>, _)| Shape {
        what,
        content: fingerprint(source.slice(bytes.clone()).trim()),
        bytes: Some(bytes),
    };
    lines.into_iter().map(shape).collect()
}

fn is_hidden(c: char) -> bool {
    is_invisible(c) || is_selector(c)
}

fn is_selector(c: char) -> bool {
    matches!(c, '\u{fe00}'..='\u{fe0f}' | '\u{e0100}'..='\u{e01ef}')
}

fn is_right_to_left(c: char) -> bool {
    matches!(c, '\u{590}'..='\u{8ff}' | '\u{fb1d}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}')
        && !is_hidden(c)
}

fn hidden_characters(source: &SourceFile<'_>) -> Lines {
    static HAS_ANY: fn(&str) -> bool =
        |text| !text.is_ascii() && hiding_runs(text).next().is_some();
    if !source.any_line(&HAS_ANY, HAS_ANY) {
        return Vec::new();
    }
    let (mut found, mut seen_to) = (Vec::new(), 0);
    for run in hiding_runs(&source.text) {
        if run.start >= seen_to {
            let line = source.line_at(run.start);
            seen_to = line.end;
            found.extend(in_line(source, line.clone()).map(|what| (line, what)));
        }
    }
    found
}

fn hiding_runs(text: &str) -> impl Iterator<Item = Range<usize>> {
    let hides = |run: &Range<usize>| text.get(run.clone()).is_some_and(|it| it.contains(is_hidden));
    runs(text.as_bytes(), 2, |byte| !byte.is_ascii()).filter(hides)
}

fn in_line(source: &SourceFile<'_>, line: Range<usize>) -> Option<&'static str> {
    let text = source.slice(line.clone());
    let is_message = source.is_translation();
    let is_catalogue = is_message && !source.language.is_code();
    let translated = is_catalogue || text.contains(is_right_to_left);
    let (mut rest, mut open_embeddings) = (text, Vec::new());
    while let Some(start) = rest.find(is_hidden) {
        let after = rest[start..].trim_start_matches(is_hidden);
        let run = &rest[start..rest.len() - after.len()];
        let at = line.end - rest.len() + start;
        let neighbours = (rest[..start].chars().next_back(), after.chars().next());
        rest = after;
        if neighbours.0 == Some(BLACK_FLAG) && is_region_tag(run) {
            continue;
        } else if run.chars().count() >= RUN_LENGTH {
            return Some(ENCODED);
        }
        let span = source.span_at(at).map(|(_, span)| span.start);
        let in_code = source.language.is_code() && span.is_none();
        for c in run.chars() {
            match c {
                // Keyboards put it before words that run that way already.
                '\u{202e}' if is_catalogue && neighbours.1.is_some_and(is_right_to_left) => {}
                '\u{202d}' | '\u{202e}' => return Some(REORDERS),
                '\u{202a}'..='\u{202c}' | '\u{2066}'..='\u{2069}' if in_code || !translated => {
                    return Some(REORDERS);
                }
                // An embedding that is closed in the string that opened it cannot reorder the code
                // around it.
                '\u{202c}' | '\u{2069}' => drop(open_embeddings.pop_if(|opened| *opened == span)),
                '\u{202a}' | '\u{202b}' | '\u{2066}'..='\u{2068}' => open_embeddings.push(span),
                _ if is_spelling(c, neighbours, translated) && !(in_code && is_filler(c)) => {}
                _ if !in_code && is_harmless(source, c, neighbours, is_message) => {}
                _ => return Some(INVISIBLE),
            }
        }
    }
    (source.language.is_code() && !open_embeddings.is_empty()).then_some(REORDERS)
}

/// As in the flag of Scotland: a short code, then the tag that ends it.
fn is_region_tag(run: &str) -> bool {
    run.strip_suffix('\u{e007f}').is_some_and(|code| {
        code.chars().count() <= 6 && code.chars().all(|c| ('\u{e0030}'..='\u{e007a}').contains(&c))
    })
}

/// Hangul fillers, which look blank but are valid in identifiers.
fn is_filler(c: char) -> bool {
    matches!(c, '\u{115f}' | '\u{1160}' | '\u{3164}' | '\u{ffa0}')
}

type Neighbours = (Option<char>, Option<char>);

/// Part of how an emoji, or a word in Persian, Hindi, Thai or the like, is written.
fn is_spelling(c: char, (before, after): Neighbours, translated: bool) -> bool {
    let is_foreign = |neighbour: Option<char>| neighbour.is_some_and(|c| !c.is_ascii());
    match c {
        '\u{200e}' | '\u{200f}' | '\u{61c}' => translated,
        '\u{200b}'..='\u{200d}' | '\u{2060}' | '\u{180e}' => {
            is_foreign(before) || is_foreign(after)
        }
        _ => (is_selector(c) || is_filler(c)) && (is_foreign(before) || after == Some('\u{20e3}')),
    }
}

/// A stray character outside code, which changes no behaviour or is what a test is about. Tools for
/// translators leave many in messages.
fn is_harmless(
    source: &SourceFile<'_>,
    c: char,
    (before, after): Neighbours,
    is_message: bool,
) -> bool {
    let splits_word = [before, after].iter().all(|c| c.is_some_and(|c| c.is_ascii_alphanumeric()));
    match c {
        '\u{e0000}'..='\u{e01ef}' => false,
        '\u{2028}' | '\u{2029}' => {
            !matches!(source.language, Language::JavaScript | Language::CSharp)
        }
        '\u{ad}' | '\u{fe0f}' => true,
        _ => {
            !splits_word && (source.language == Language::Prose || is_message)
                || is_message && !source.language.is_code()
                || matches!(source.role, Role::Test | Role::Generated)
        }
    }
}

/// JavaScript and C# read `\u0065val` as `eval`, and Python reads full-width and bold letters as plain.
fn respelled_names(source: &SourceFile<'_>) -> Lines {
    let is_variant = |c: char| matches!(c, '\u{ff21}'..='\u{ff3a}' | '\u{ff41}'..='\u{ff5a}' | '\u{1d400}'..='\u{1d6a3}');
    let text = &*source.text;
    let places: Vec<usize> = match source.language {
        Language::JavaScript | Language::CSharp => {
            let escapes = text.match_indices("\\u00").map(|(at, _)| at);
            escapes
                .filter(|&at| source.after(at + 4, 1).starts_with(['4', '5', '6', '7']))
                .collect()
        }
        Language::Python if !text.is_ascii() => {
            text.match_indices(is_variant).map(|(at, _)| at).collect()
        }
        _ => return Vec::new(),
    };
    let in_code = places.into_iter().filter(|&at| source.kind_at(at) == Kind::Code);
    on_lines(source, in_code, "spells a name so that no search finds it")
}

/// A line break that a compiler obeys and a diff does not show.
fn hidden_line_breaks(source: &SourceFile<'_>) -> Lines {
    let text = source.text.as_bytes();
    let ends_comment = |at: usize| at > 0 && source.kind_at(at - 1) == Kind::Comment;
    let returns = memchr::memchr_iter(b'\r', text)
        .filter(|&at| text.get(at + 1).is_some_and(|next| !matches!(next, b'\n' | b'\r')))
        .filter(|&at| ends_comment(at) && source.line_at(at).len() < text.len());
    // Java reads these escapes before it reads comments and strings.
    let escapes = memchr::memmem::find_iter(
        if source.language == Language::Java { text } else { b"" },
        b"\\u00",
    )
    .filter(|&at| {
        let code = source.after(at + 4, 2).to_ascii_lowercase();
        let active = source.before(at, 1) != "\\";
        active
            && match source.span_at(at) {
                None => code.as_str() < "80",
                Some((Kind::Comment, comment)) => {
                    source.after(comment.start, 2) == "//" && matches!(code.as_str(), "0a" | "0d")
                }
                Some(_) => false,
            }
    });
    let what = "has a line break or letter that only the compiler sees";
    on_lines(source, returns.chain(escapes), what)
}

/// The lines that hold these offsets, once each.
fn on_lines(
    source: &SourceFile<'_>,
    offsets: impl Iterator<Item = usize>,
    what: &'static str,
) -> Lines {
    let mut lines: Lines = offsets.map(|at| (source.line_at(at), what)).collect();
    lines.dedup();
    lines
}

#[cfg(test)]
mod tests {
    use crate::base::Rule::HiddenText;
    use crate::content::tripwires::testing::{passes, trips};

    #[test]
    fn what_reads_two_ways_trips() {
        trips(
            HiddenText,
            &[
                ("app/a.js", "a\n/* \u{202e} } \u{2066} */", 2),
                ("test/fixtures/a.py", "x = '\u{2067}' # \u{5d0}", 1),
                ("app/a.js", "if (role == 'ad\u{200b}min') {}", 1),
                ("app/a.js", "const { a,\u{3164} } = b", 1),
                ("app/a.js", "a\n\u{feff}b", 2),
                ("app/a.js", "// a\u{2028}run()", 1),
                ("app/a.js", "a\n// a\rrun()\n", 2),
                ("app/A.java", "// a \\u000a run();", 1),
                ("app/a.js", "\\u0065val(x)", 1),
                ("app/a.py", "\u{ff45}xec(x)", 1),
                ("vendor/a.js", "x = `\u{fe01}\u{fe02}\u{e0101}\u{e0102}`", 1),
                ("App/A.cs", "\\u0050rocess.Start(x);", 1),
                ("App/A.cs", "// a\u{2028}Run();", 1),
                ("src/lang/parser.js", "a == 'x \u{200b}'", 1),
                ("locales/de.json", "{\"a\": \"\u{202e}b\"}", 1),
                ("app/a.js", "a = '\u{202e}\u{627}\u{62f}'", 1),
                ("locales/de.json", "{\"a\": \"\u{200b}\u{200c}\u{200b}\u{200c}\"}", 1),
                ("AGENTS.md", "Be kind.\u{e0072}\u{e006d}", 1),
                ("README.md", "pass\u{200d}word", 1),
            ],
        );
    }

    #[test]
    fn the_worlds_writing_passes() {
        passes(
            HiddenText,
            &[
                (
                    "app/a.js",
                    "x = '\u{1f468}\u{200d}\u{1f469} \u{2764}\u{fe0f}\u{200d}\u{1f525} 1\u{fe0f}\u{20e3}'",
                ),
                (
                    "app/a.js",
                    "x = '\u{1f3f4}\u{e0067}\u{e0062}\u{e0073}\u{e0063}\u{e0074}\u{e007f}'",
                ),
                ("app/fa.js", "x = '\u{645}\u{6cc}\u{200c}\u{631}\u{648}\u{645}\u{200f}'"),
                ("app/ar.js", "x = '\u{645}\u{631} \u{2068}{name}\u{2069}'"),
                ("locales/he.json", "{\"a\": \"\u{202b}\u{5e9}\u{5dc} %s\u{202c}\"}"),
                ("locales/fa.json", "{\"a\": \"\u{202e}\u{627}\u{62f}\"}"),
                ("locales/de.json", "{\"a\": \"Ein\u{ad}stellungen\"}"),
                ("app/a.js", "x = '\\u202e'"),
                ("app/a.js", "x = '\\u0065' + /\\u0041/"),
                ("app/a.py", "x = '\u{ff45}' # \u{ff21}"),
                ("locale/pl.json", "{\"a\": \"Pomin \u{200b}\u{200b}to\"}"),
                ("lang/cs/common.php", "<?php return ['a' => 'Zpet\u{200f}'];"),
                ("po/sv.po", "msgstr \"Till\u{200b}baka\""),
                ("CHANGELOG.md", "Thanks, @\u{200b}ada"),
                ("test/fixtures/bidi.txt", "\u{202e}abc"),
            ],
        );
    }
}
