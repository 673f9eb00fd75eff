//! Shell commands wherever they are written: scripts, CI files, recipes and strings in code.
//!
//! Quotes are ignored, because a command is as often inside them as outside.

use std::ops::Range;

use super::source::{Kind, Needles, SourceFile};
use crate::base::text::listed;
use crate::change::role::Language;

const SHELLS: &str = "sh bash zsh dash ash ksh fish $shell ${shell} $(shell $0 eval source . iex \
    invoke-expression pwsh powershell cmd";
const INTERPRETERS: &str = "python node nodejs ruby perl php deno bun osascript";
const WRAPPERS: &str =
    "sudo doas env exec command nohup time timeout nice setsid stdbuf busybox xargs then do run";

/// The rest of each command in which one of the needles stands, from the needle on.
pub fn commands(source: &SourceFile<'_>, needles: &'static Needles) -> Vec<Range<usize>> {
    let mut commands: Vec<Range<usize>> = Vec::new();
    for found in source.live(needles) {
        let is_new = commands.last().is_none_or(|last| last.end <= found.start);
        if is_new && !is_message(source, found.start) {
            commands.push(found.start..command_end(source, found.start));
        }
    }
    commands
}

/// A quoted instruction that a script only prints.
fn is_message(source: &SourceFile<'_>, at: usize) -> bool {
    let Some((Kind::Text, quoted)) = source.span_at(at) else { return false };
    let printer = source
        .before(quoted.start, 40)
        .split_whitespace()
        .rfind(|word| !word.starts_with(['-', '>']));
    let rest_of_line = source.after(quoted.end, 40).lines().next().unwrap_or_default().trim();
    printer.is_some_and(|word| word.ends_with("echo") || word == "printf")
        && matches!(rest_of_line, "" | ">&2")
        && source.before(at, at - quoted.start).bytes().rev().take(200).all(|b| !b"(`".contains(&b))
}

fn command_end(source: &SourceFile<'_>, from: usize) -> usize {
    let mut line = from..source.line_at(from).end;
    while line.end < source.text.len() {
        let next = source.line_at(line.end + 1);
        let (text, next_text) = (source.slice(line).trim(), source.slice(next.clone()).trim());
        // YAML folds lines, and code joins strings, with no mark at the end of the line.
        let folded = source.language == Language::Yaml
            && ["-", "http", "\"", "$"].iter().any(|start| next_text.starts_with(start))
            && !next_text.starts_with("- ");
        let joined = next_text.trim_start_matches(['"', '\'', '+', ' ']).starts_with('|');
        if !(text.ends_with(['\\', '|', '+']) || text.is_empty() || folded || joined) {
            return next.start - 1;
        }
        line = next;
    }
    line.end
}

/// The words of a command, with quotes and brackets gone and each separator a word of its own.
pub fn words(command: &str) -> impl Iterator<Item = &str> {
    const SEPARATORS: [char; 6] = ['|', ';', '&', '>', '\n', '\r'];
    command
        .split_inclusive(SEPARATORS)
        .flat_map(|part| {
            let (text, separator) =
                part.split_at(part.strip_suffix(SEPARATORS).unwrap_or(part).len());
            let continued = text.trim_end().ends_with('\\') || text.trim().is_empty();
            let is_layout = continued && matches!(separator, "\n" | "\r");
            let words = text.split([' ', '\t', '"', '\'', '`', ',', '[', ']']);
            words
                .flat_map(|word| word.split("\\n"))
                .map(|word| word.trim_matches(['\\', '(', ')', '{']))
                .chain((!is_layout).then_some(separator))
        })
        .filter(|word| !word.is_empty())
}

pub fn is_separator(word: &str) -> bool {
    matches!(word, "|" | ";" | "&" | "\n" | "\r")
}

/// Whether the word comes before the program in a command, as `sudo`, an option or `A=1` does.
pub fn is_preamble(word: &str) -> bool {
    let is_amount = word.trim_end_matches(['s', 'm']).parse::<u32>().is_ok();
    word.starts_with('-') || word.contains('=') || is_amount || listed(WRAPPERS, &program(word))
}

/// The program that a word names, without its folder, version or `.exe`.
fn program(word: &str) -> String {
    let name = word.rsplit('/').next().unwrap_or(word).trim_start_matches('@').to_ascii_lowercase();
    let name = name.trim_end_matches(".exe");
    let unversioned = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    if unversioned.len() > 1 { unversioned } else { name }.to_owned()
}

pub fn is_interpreter(word: &str) -> bool {
    let program = program(word);
    listed(SHELLS, &program) || listed(INTERPRETERS, &program)
}

/// Whether any stage of a pipeline after the first runs its input as a program.
pub fn pipes_into_interpreter(command: &str) -> bool {
    let mut stages = command.split('|').skip(1);
    while let Some(stage) = stages.next() {
        if stage.is_empty() {
            stages.next();
            continue;
        }
        let mut names_user = false;
        let mut words = words(stage.trim_start_matches('&')).skip_while(|&word| {
            std::mem::replace(&mut names_user, word == "-u") || is_preamble(word)
        });
        let program = words.next().map(program).unwrap_or_default();
        // `python -m json.tool` and `node filter.js` read their input as data.
        let mut arguments =
            words.take_while(|word| !is_separator(word) && !listed("> - 2 #", word));
        let reads_code = arguments.all(|word| word.starts_with(['-', '}']) || word == "run");
        if listed(SHELLS, &program) || (listed(INTERPRETERS, &program) && reads_code) {
            return true;
        }
    }
    false
}

/// Whether the command at `at` stands in `$( )`, `<( )` or backticks that an interpreter is given.
pub fn is_substituted_into_interpreter(source: &SourceFile<'_>, at: usize) -> bool {
    let before = source.before(at, 200);
    let Some(open) = before.rfind(['(', '`']) else { return false };
    if before[open..].contains(')') || before[open..].trim_end().contains('\n') {
        return false;
    }
    let outer = before[..open].trim_end_matches(['$', '<', '(', ' ']);
    // In code, `eval(` is a call and not a substitution.
    let is_call = !source.language.is_shell() && before[..open].ends_with("eval");
    let runner = words(outer).filter(|word| !word.starts_with(['-', '<'])).last();
    !is_call && runner.is_some_and(is_interpreter)
}
