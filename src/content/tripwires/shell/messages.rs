//! Commands that are only shown to a person: usage text, hints and pages.

use std::ops::Range;

use crate::base::text::listed;
use crate::change::role::Language;

use crate::content::tripwires::source::{Kind, SourceFile};

const SHELL_PRINTERS: &str = "printf Write-Host Write-Warning Write-Error";
const PRINTERS: &str = "print println printf eprintln eprint fprintf puts echo log warn info error \
    Print Println Printf Fprint Fprintln Fprintf WriteLine";
/// Found in the names that text for people is kept under.
const TEXT_NAMES: [&str; 8] =
    ["usage", "help", "example", "epilog", "hint", "instruction", "description", "long"];

pub fn is_message(source: &SourceFile<'_>, at: usize) -> bool {
    let quoted = source.span_at(at).filter(|(kind, _)| *kind == Kind::Text).map(|(_, span)| span);
    match (source.language, quoted) {
        (Language::Markup, Some(_)) => is_shown_as_code(source, at),
        (Language::Shell, Some(quoted)) if is_printed_document(source, at) => {
            !is_substituted(source, quoted.start, at)
        }
        (language, Some(quoted)) if language.is_code() && !language.is_shell() => {
            is_printed(source, at) || is_text_for_people(source, quoted.start, at)
        }
        (_, Some(quoted)) => {
            is_echoed(source, &quoted) && !is_substituted(source, quoted.start, at)
        }
        (_, None) => false,
    }
}

fn is_substituted(source: &SourceFile<'_>, start: usize, at: usize) -> bool {
    let line = source.before(at, (at - start).min(200)).rsplit('\n').next().unwrap_or_default();
    let is_literal = source.after(start, 1) == "'" || source.before(start, 40).contains("<<'");
    !is_literal && (line.contains("$(") || line.replace("\\`", "").contains('`'))
}

fn is_echoed(source: &SourceFile<'_>, quoted: &Range<usize>) -> bool {
    let mut before = source.before(quoted.start, 40).split_whitespace();
    let printer = before.rfind(|word| !word.starts_with(['-', '>']) && !word.contains("%s"));
    let rest_of_line = source.after(quoted.end, 40).lines().next().unwrap_or_default().trim();
    printer.is_some_and(|word| word.ends_with("echo") || listed(SHELL_PRINTERS, word))
        && matches!(rest_of_line, "" | ">&2" | "1>&2")
}

/// A here-document that `cat` writes to the terminal, and to no file, pipe or variable.
fn is_printed_document(source: &SourceFile<'_>, at: usize) -> bool {
    let tokens = source.tokens();
    let piece = tokens.index_at(at);
    // Holes cut a document into pieces. Only the first starts with a new line.
    let is_document =
        |at: usize| tokens.is_text(at) && tokens.at(at).starts_with(['\n', '\r', ')']);
    let first = (piece.saturating_sub(64)..=piece)
        .rfind(|&at| tokens.is_text(at) && tokens.at(at).starts_with(['\n', '\r']));
    let Some(first) = first.filter(|_| is_document(piece)) else { return false };
    let mut above = source.before(tokens.offset(first), 200).rsplit('\n');
    let (heading, previous) = (above.next().unwrap_or_default(), above.next().unwrap_or_default());
    let heading = heading.replace("1>&2", "").replace(">&2", "");
    let command = heading.rsplit(['{', ';']).next().unwrap_or_default().trim();
    let previous = previous.trim_end();
    let is_continued = previous.ends_with(['(', '\\', '`']) && !previous.ends_with("&& \\");
    command.strip_prefix("cat").is_some_and(|rest| rest.trim_start().starts_with("<<"))
        && !heading.contains(['|', '>', '$', '`', '&'])
        && !is_continued
}

/// The string is an argument of a function that prints, as in `console.log("…")`.
fn is_printed(source: &SourceFile<'_>, at: usize) -> bool {
    let tokens = source.tokens();
    let string = tokens.index_at(at);
    let is_between = |at: &usize| tokens.reads(*at, "(|!|,|.|stderr|stdout|os|Stderr|Stdout");
    let callee = (string.saturating_sub(6)..string).rfind(|at| !is_between(at));
    // A write to any other stream may be one to a shell.
    let is_terminal = |callee: usize| {
        !tokens.is_member(callee)
            || tokens.follows(callee, "console|fmt|log|logger|logging|Console|out|err|click .")
    };
    let is_redirected = tokens.reads(string + 1, ", file")
        || tokens.at(string).starts_with('`')
            && source.language != Language::JavaScript
            && source.language != Language::Go;
    callee.is_some_and(|callee| listed(PRINTERS, tokens.at(callee)) && is_terminal(callee))
        && !is_redirected
}

/// A docstring, a page or a string named as help, in a file that runs no command or code.
fn is_text_for_people(source: &SourceFile<'_>, start: usize, at: usize) -> bool {
    let tokens = source.tokens();
    let string = tokens.index_at(start);
    let is_docstring = source.language == Language::Python
        && (string == 0
            || tokens.follows(string, ":")
                && tokens.starts_line(string)
                && tokens.at(string).ends_with("\"\"\""));
    let is_named = || {
        let names = (1..=3)
            .map(|steps| tokens.back(string, steps))
            .filter(|name| name.len() < 64)
            .map(str::to_ascii_lowercase);
        tokens.follows(string, "=|:")
            && names.clone().any(|name| TEXT_NAMES.iter().any(|part| name.contains(part)))
    };
    is_docstring || (is_named() || is_shown_as_code(source, at)) && source.calls().is_empty()
}

/// Inside `<code>` or `<pre>`, and in no tag by which a template runs code.
fn is_shown_as_code(source: &SourceFile<'_>, at: usize) -> bool {
    let before = source.before(at, 400);
    let open = ["<code", "<pre", "<kbd"].iter().filter_map(|tag| before.rfind(tag)).max();
    open.is_some_and(|open| {
        !["</code", "</pre", "</kbd", "<%", "<?"].iter().any(|tag| before[open..].contains(tag))
    })
}
