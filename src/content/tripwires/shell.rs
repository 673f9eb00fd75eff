//! Shell commands wherever they are written: scripts, CI files, recipes and strings in code.
//!
//! Quotes are ignored, because a command is as often inside them as outside.

mod messages;

use std::cell::LazyCell;
use std::ops::Range;

use self::messages::is_message;
use super::source::{Kind, Needles, SourceFile};
use crate::base::text::listed;
use crate::change::role::Language;

const SHELLS: &str = "sh bash zsh dash ash ksh fish $shell ${shell} $(shell $0 eval source . iex \
    invoke-expression pwsh powershell cmd start-process msiexec";
const INTERPRETERS: &str = "python node nodejs ruby perl php deno bun osascript";
const WRAPPERS: &str =
    "sudo doas env exec command nohup time timeout nice setsid stdbuf busybox xargs then do run";

/// The rest of each command in which one of the needles stands, from the needle on.
pub fn commands(source: &SourceFile<'_>, needles: &'static Needles) -> Vec<Range<usize>> {
    let mut commands: Vec<Range<usize>> = Vec::new();
    // In these languages a command can only be written in a string.
    let is_quoted = source.language.is_code()
        && !source.language.is_shell()
        && source.language != Language::OtherCode;
    let prints = LazyCell::new(|| !runs_own_output(source));
    for found in
        source.live(needles).filter(|found| !is_quoted || source.kind_at(found.start) == Kind::Text)
    {
        let is_new = commands.last().is_none_or(|last| last.end <= found.start);
        if is_new && !(is_message(source, found.start) && *prints) {
            commands.push(found.start..command_end(source, found.start));
        }
    }
    commands
}

/// Whether a script pipes into an interpreter anything that might be the text that it prints.
fn runs_own_output(source: &SourceFile<'_>) -> bool {
    let mut pipes = memchr::memchr_iter(b'|', source.text.as_bytes());
    let is_single = |at: usize| source.before(at, 1) != "|" && source.kind_at(at) == Kind::Code;
    let is_download = |at: usize| {
        let stage = source.before(at, 400).rsplit(['\n', ';', '&', '|', '(', '`']).next();
        let first = words(stage.unwrap_or_default()).find(|word| !is_preamble(word));
        first.is_some_and(|word| listed("curl wget", word))
    };
    source.language.is_shell()
        && pipes.any(|at| {
            is_single(at)
                && pipes_into_interpreter(source.after(at, 80).lines().next().unwrap_or_default())
                && !is_download(at)
        })
}

/// The parts of a line of commands, cut at each `&&` and `; `.
pub fn parts<'a>(
    source: &'a SourceFile<'_>,
    line: Range<usize>,
) -> impl Iterator<Item = Range<usize>> + 'a {
    let mut at = line.start;
    let pieces =
        source.slice(line).split_inclusive("&&").flat_map(|piece| piece.split_inclusive("; "));
    pieces.map(move |piece| {
        at += piece.len();
        at - piece.len()..at
    })
}

/// The first command of a line, so that an edit to its neighbours does not change it.
pub fn up_to_next_command(source: &SourceFile<'_>, line: Range<usize>) -> Range<usize> {
    let cut = parts(source, line.clone())
        .find(|part| part.end < line.end && source.kind_at(part.end - 2) == Kind::Code);
    line.start..cut.map_or(line.end, |part| part.end - 2)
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
        let is_escaped = source.language == Language::PowerShell && text.ends_with('`');
        if !(is_escaped || text.ends_with(['\\', '|', '+']) || text.is_empty() || folded || joined)
        {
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
    word.starts_with('-') || word.contains('=') || is_amount || is_among(WRAPPERS, program(word))
}

/// The program that a word names, without its folder, version or `.exe`.
fn program(word: &str) -> &str {
    let name = word.rsplit(['/', '\\']).next().unwrap_or(word).trim_start_matches('@');
    let name = name.strip_suffix(".exe").or(name.strip_suffix(".EXE")).unwrap_or(name);
    let unversioned = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    if unversioned.len() > 1 { unversioned } else { name }
}

fn is_among(programs: &str, program: &str) -> bool {
    listed(programs, &program.to_ascii_lowercase())
}

pub fn is_interpreter(word: &str) -> bool {
    let program = program(word);
    is_among(SHELLS, program) || is_among(INTERPRETERS, program)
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
        if is_among(SHELLS, program) || (is_among(INTERPRETERS, program) && reads_code) {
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
