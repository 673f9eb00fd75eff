//! The stretches of a test in which a failed assertion fails nothing.

use std::ops::Range;

use super::frameworks::is_assertion;
use super::outline::{Block, Outline};
use crate::change::role::Language;
use crate::content::tripwires::source::{SourceFile, Tokens};

/// How many tokens of a handler, and how many handlers of one `try`, are read.
const REACH: usize = 256;
const HANDLERS: usize = 8;

/// If the word at `at` catches failures and drops them, or switches code off, the tokens concerned.
pub fn stretch(source: &SourceFile<'_>, outline: &Outline, at: usize) -> Option<Range<usize>> {
    let tokens = source.tokens();
    match (source.language, tokens.at(at)) {
        (Language::Python, "except") | (Language::Ruby, "rescue") => {
            indented(source, outline, at).or_else(|| never_demanded(source, outline, at))
        }
        (Language::JavaScript, "expect") => {
            let subject_end = tokens.group_end(at + 1);
            let is_dropped =
                tokens.starts_line(at) && !tokens.follows(at, "(|[|,|>|=|await|return");
            (is_dropped && tokens.reads(subject_end, ". rejects|resolves"))
                .then_some(at..subject_end)
        }
        // The test ends before the callback has run, unless that tells it when it is done.
        (Language::JavaScript, "setTimeout" | "forEach")
            if tokens.reads(at, "setTimeout (") || tokens.reads(at, "forEach ( async") =>
        {
            let callback = at..tokens.group_end(at + 1);
            let mut words = callback.clone().take(REACH);
            (!words.any(|at| tokens.reads(at, "done|resolve|it|test"))).then_some(callback)
        }
        (Language::Python, "suppress" | "raises" | "assertRaises") if tokens.at(at + 1) == "(" => {
            let types = at + 2..tokens.group_end(at + 1).min(at + REACH);
            let catches = match tokens.at(at) {
                "suppress" => catches_failures(tokens, types.clone()),
                _ => tokens.at(at + 2) == "AssertionError",
            };
            catches.then(|| types.end..outline.statement(at).end)
        }
        (_, "try" | "Try") | (Language::Swift, "do") if tokens.at(at + 1) == "{" => {
            braced(source, at + 1)
        }
        (Language::Java, "runCatching") | (Language::Rust, "catch_unwind") => {
            let end = tokens.group_end(at + 1);
            let is_dropped = tokens.follows(at, "let _ =") || tokens.at(end) != ".";
            is_dropped.then_some(at..end)
        }
        (Language::JavaScript, "catch") if tokens.is_member(at) => {
            let handler = at + 1..tokens.group_end(at + 1);
            let chain = outline.around(at).take(2).find(|block| tokens.at(block.start) != ".")?;
            let is_inline = handler.clone().take(REACH).any(|at| tokens.reads(at, ">|function"));
            let drops = is_inline && !passes_on(source, handler);
            drops.then_some(chain.start..at).or_else(|| never_demanded(source, outline, at))
        }
        (_, "catch") => never_demanded(source, outline, at),
        (Language::C | Language::CSharp, "if") if tokens.follows(at, "#") => {
            let mut rest = (at + 1..tokens.all().end).filter(|&at| tokens.at(at) == "#");
            let is_off = tokens.reads(at + 1, "0|false");
            is_off.then(|| at..rest.find(|&at| tokens.reads(at + 1, "if|else|endif")).unwrap_or(at))
        }
        (_, "if") => {
            let is_off = tokens.reads(at + 1, "( false|0|$false )")
                || tokens.reads(at + 1, "false|False|0 :|{|&|and")
                || tokens.at(at + 1) == "false" && tokens.starts_line(at + 2);
            is_off.then(|| outline.statement(at))
        }
        _ => None,
    }
}

/// `try { … } catch (…) { … }`, where `open` is the first brace.
fn braced(source: &SourceFile<'_>, open: usize) -> Option<Range<usize>> {
    let tokens = source.tokens();
    let end = tokens.group_end(open);
    let mut next = end;
    for _ in 0..HANDLERS {
        let brace = (next..next + 16).find(|&at| tokens.at(at) == "{");
        let brace = brace.filter(|_| tokens.reads(next, "catch|Catch"))?;
        let (types, handler) = (next + 1..brace, brace..tokens.group_end(brace));
        next = handler.end;
        if source.language == Language::JavaScript || catches_failures(tokens, types) {
            // A loop that tries again throws the last failure when it ends.
            let throws_later = tokens.reads(next, "} throw");
            return (!throws_later && !passes_on(source, handler)).then_some(open..end);
        }
    }
    None
}

/// The block above an `except` or `rescue`, past any handlers between them.
fn indented(source: &SourceFile<'_>, outline: &Outline, at: usize) -> Option<Range<usize>> {
    let tokens = source.tokens();
    let handler = outline.around(at).next()?;
    let types_end =
        (at + 1..at + REACH).find(|&at| tokens.starts_line(at) || tokens.reads(at, "as|="))?;
    if handler.start != at {
        // Ruby's `statement rescue nil`.
        return (source.language == Language::Ruby).then_some(handler.start..at);
    } else if !catches_failures(tokens, at + 1..types_end) || passes_on(source, handler.range()) {
        return None;
    }
    let above =
        |start: usize| outline.around(start.checked_sub(1)?).find(|it| it.indent <= handler.indent);
    std::iter::successors(above(at), |block| above(block.start))
        .take(HANDLERS)
        .find(|block| !tokens.reads(block.start, "except|rescue"))
        .map(|block| block.range())
}

/// The handler at `at`, if it checks an error that nothing demands. When none is thrown, the test
/// passes with nothing checked.
fn never_demanded(source: &SourceFile<'_>, outline: &Outline, at: usize) -> Option<Range<usize>> {
    let tokens = source.tokens();
    let handler = match tokens.is_member(at) {
        true => at..tokens.group_end(at + 1),
        false => at..outline.statement(at).end,
    };
    let is_outside =
        |block: &&Block| block.start < at && !tokens.reads(block.head, "try|}|.|await|return");
    let test = outline.around(at).take(4).find(is_outside)?.range();
    let fails =
        |at: usize| tokens.reads(at, "raise|throw|fail|Fail|flunk|done|assertions|hasAssertions");
    let is_checked_otherwise =
        |at: usize| fails(at) || !handler.contains(&at) && is_assertion(source, at);
    (test.len() <= REACH && !test.clone().any(is_checked_otherwise)).then_some(handler)
}

/// Whether a handler names no type, or one that covers a failed assertion.
fn catches_failures(tokens: Tokens<'_>, types: Range<usize>) -> bool {
    let mut names =
        types.map(|at| tokens.at(at)).filter(|word| word.contains(char::is_uppercase)).peekable();
    names.peek().is_none()
        || names.any(|name| {
            matches!(name, "Exception" | "BaseException" | "Throwable" | "Error" | "StandardError")
                || ["Assert", "Expectation", "Xunit", "failureException"]
                    .iter()
                    .any(|part| name.contains(part))
        })
}

/// Whether a handler throws again, fails the test or checks what it caught.
fn passes_on(source: &SourceFile<'_>, handler: Range<usize>) -> bool {
    let tokens = source.tokens();
    handler.take(REACH).any(|at| {
        tokens.reads(at, "raise|throw|fail|flunk|reject|FAIL|ADD_FAILURE|record|Issue")
            || tokens.reads(at, "done (") && tokens.at(at + 2) != ")"
            || is_assertion(source, at)
    })
}
