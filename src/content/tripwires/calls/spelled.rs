//! Ways to start a process that are no call of a named function. Each gives the tokens that say what
//! is started.

use std::ops::Range;

use super::syntax::REACH;
use crate::base::text::listed;
use crate::change::role::Language;
use crate::content::tripwires::source::Tokens;

/// The string at `start`, if it is a command or names what runs one.
pub fn in_text(tokens: Tokens<'_>, language: Language, start: usize) -> Option<Range<usize>> {
    let (text, said) = (tokens.at(start), tokens.unquoted(start));
    let opens_with = |marks: &[&str]| marks.iter().any(|mark| text.starts_with(mark));
    let runs = match language {
        Language::Ruby => {
            let callee = start - usize::from(tokens.back(start, 1) == "(");
            opens_with(&["`", "%x", "<<`", "<<~`", "<<-`"])
                || tokens.back(callee, 1) == "open" && said.starts_with('|')
        }
        Language::Php => {
            let is_callable = listed("system exec shell_exec passthru", said)
                && (tokens.follows(start, "call_user_func|call_user_func_array|array_map (")
                    || tokens.at(start + 1) == "(");
            opens_with(&["`"]) || is_callable
        }
        // A module that is re-exported or loaded as a native binding, so that its calls cannot be
        // followed. Imports are not read as calls, so a `from` here belongs to an `export`.
        _ => match said {
            "child_process" | "node:child_process" => tokens.back(start, 1) == "from",
            "spawn_sync" | "process_wrap" => tokens.follows(start, "binding ("),
            _ => false,
        },
    };
    let has_hole = text.ends_with("#{") || text.ends_with("{$");
    runs.then(|| start..if has_hole { tokens.statement_end(start, REACH) } else { start + 1 })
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
