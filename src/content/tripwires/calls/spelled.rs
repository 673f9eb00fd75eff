//! Ways to start a process that are no call of a named function. Each gives the tokens that say what
//! is started.

use std::ops::Range;

use super::syntax::REACH;
use crate::base::text::{listed, starts_with_any};
use crate::change::role::Language;
use crate::content::tripwires::source::Tokens;

/// The string at `start`, if it is a command or names what runs one.
pub fn in_text(tokens: Tokens<'_>, language: Language, start: usize) -> Option<Range<usize>> {
    let (text, said) = (tokens.at(start), || tokens.unquoted(start));
    let runs = match language {
        Language::Ruby => {
            let callee = start - usize::from(tokens.back(start, 1) == "(");
            starts_with_any(text, &["`", "%x", "<<`", "<<~`", "<<-`"])
                || tokens.back(callee, 1) == "open" && said().starts_with('|')
        }
        Language::Php => {
            let is_called = tokens.at(start + 1) == "("
                || tokens.back(start, 1) == "("
                    && matches!(
                        tokens.back(start, 2),
                        "call_user_func" | "call_user_func_array" | "array_map"
                    );
            text.as_bytes().first() == Some(&b'`')
                || is_called && listed("system exec shell_exec passthru", said())
        }
        // A module that is re-exported or loaded as a native binding, so that its calls cannot be
        // followed. Imports are not read as calls, so a `from` here belongs to an `export`.
        _ => match tokens.back(start, 1) {
            "from" => names_child_process(tokens, start),
            "(" if tokens.back(start, 2) == "binding" => listed("spawn_sync process_wrap", said()),
            _ => false,
        },
    };
    let has_hole = || text.ends_with("#{") || text.ends_with("{$");
    runs.then(|| start..if has_hole() { tokens.statement_end(start, REACH) } else { start + 1 })
}

pub fn names_child_process(tokens: Tokens<'_>, at: usize) -> bool {
    tokens.at(at).len() >= "child_process".len()
        && matches!(tokens.unquoted(at), "child_process" | "node:child_process")
}

/// A value of the type named at `start` is made: by `new`, by `Type name = new(…)`, as a C++
/// variable or by Objective-C's `alloc`.
pub fn construction(tokens: Tokens<'_>, start: usize) -> Option<Range<usize>> {
    let is_qualifier =
        |at: &usize| tokens.reads(*at, ".|:|global|System|Diagnostics|Symfony|Component|Process");
    let before = (start.saturating_sub(8)..start).rfind(|at| !is_qualifier(at));
    let open =
        if before.is_some_and(|at| tokens.at(at) == "new") && tokens.reads(start + 1, "(|{|;") {
            start + 1
        } else if tokens.is_word(start + 1) && tokens.reads(start + 2, "= new (") {
            start + 4
        } else if tokens.at(start) == "QProcess"
            && tokens.is_word(start + 1)
            && tokens.reads(start + 2, ";|(|{")
            || tokens.at(start) == "NSTask" && tokens.follows(start, "[")
        {
            start + 1
        } else {
            return None;
        };
    let end = tokens.group_end(open);
    let has_initialiser = tokens.at(open) == "(" && tokens.at(end) == "{";
    Some(open..if has_initialiser { tokens.group_end(end) } else { end })
}
