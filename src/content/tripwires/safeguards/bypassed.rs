//! A new way out of a function, above the check that every caller used to meet.

use super::branch;
use super::guard::{self, Form, Guard};
use super::kinds::{NAMES, Name};
use super::remains::called;
use crate::base::text::{self, listed};
use crate::content::tripwires::edit::code::Code;
use crate::content::tripwires::edit::phrases::Phrases;
use crate::content::tripwires::edit::words::{self, any_listed, names};
use crate::content::tripwires::edit::{Edit, Findings};

const BYPASS: &str = "returns early, above a check of who is asking";

/// A check is looked for this many lines below a hunk.
const MARGIN: usize = 12;

/// What a function returns when it has nothing to give.
const NOTHING: &str = "return nil null None undefined void Ok 0 end";

/// Words with which middleware lets a request through.
static PASSES_ON: Phrases<()> = Phrases::new(&[((), "next $, true/proceed/serve/chain/allow")]);

/// Words of a condition that finds nothing to work on.
const ABSENCE: &str = "err error nil null none undefined empty blank len length exists";

pub fn compare(edit: &Edit<'_>, findings: &mut Findings) {
    let (old, new) = (&edit.old, &edit.new);
    if !new.source.language.is_code()
        || old.source.text.is_empty()
        || !new.changed_text().zip(new.text_below_changes()).any(may_leave_above_a_check)
    {
        return;
    }
    let code = new.code();
    for guard in guard::find(new, MARGIN as u32).iter().filter(|it| is_old_check(edit, it)) {
        let indent = code.line(guard.line).indent;
        let above = (guard.line.saturating_sub(2 * MARGIN)..guard.line).rev();
        let mut steps = (above.take_while(|&at| code.line(at).indent >= indent))
            .filter(|&at| code.line(at).indent == indent && new.is_changed(at));
        if let Some(at) = steps.find(|&at| admits(code, at, guard) && is_new_exit(edit, at)) {
            findings.raise(BYPASS, Some(code.line(at).number));
        }
    }
}

/// Read from the text alone, which spares lexing nearly every file.
fn may_leave_above_a_check((hunk, below): (&str, &str)) -> bool {
    let indent = |line: &str| line.len() - line.trim_ascii_start().len();
    let lines = |text| text::lines(text).filter(|line| !line.trim_ascii().is_empty());
    let depth = || lines(hunk).map(indent).min().filter(|depth| *depth > 0);
    let Some(depth) = hunk.contains("return").then(depth).flatten() else { return false };
    let mut block = lines(below).take(MARGIN).take_while(|line| indent(line) >= depth);
    block.any(|line| NAMES.find(&words::of(line)).any(|(name, _)| name.kind().is_gate()))
}

/// It turns callers away, and did so in the same function before.
fn is_old_check(edit: &Edit<'_>, guard: &Guard) -> bool {
    let (old, new) = (&edit.old, &edit.new);
    let code = new.code();
    let is_old = |header: usize| {
        !new.is_changed(header)
            || old.changed().any(|at| called(old.code().line(at)) == called(code.line(header)))
    };
    guard.kind.is_gate()
        && matches!(guard.form, Form::Condition | Form::Statement)
        && !guard.protects.is_some_and(|it| code.body(guard.line).contains(&it))
        && !new.is_changed(guard.line)
        && code.header(guard.line).is_some_and(is_old)
}

/// An exit that was only rewritten is not new.
fn is_new_exit(edit: &Edit<'_>, at: usize) -> bool {
    let mut hunks = edit.hunks().filter(|[_, added]| added.contains(&at));
    !hunks.any(|[removed, _]| edit.old.code().lines(removed).any(|line| returns(line.bare)))
}

fn returns(code: &str) -> bool {
    names(code).any(|name| name == "return")
}

/// Whether the statement leaves with what the caller came for.
fn admits(code: &Code, index: usize, guard: &Guard) -> bool {
    let (condition, branch) = branch::condition_and_branch(code, index);
    let line = code.line(index);
    if !(line.opens_condition() || line.first_name() == "return") || !returns(&branch) {
        return false;
    }
    let (asked, done) = (words::of(condition), words::of(&branch));
    let is_negative = any_listed(&asked, "! not != unless") || line.text.contains(" unless ");
    let checks = |words| {
        NAMES
            .find(words)
            .any(|(name, _)| !matches!(name, Name::Refuses(_)) && name.kind().is_gate())
    };
    let is_nothing = |text: &str| names(text).all(|name| listed(NOTHING, name));
    let is_empty_query = branch.ends_with(".none()") || branch.ends_with(".none");
    if is_empty_query
        || branch::turns_away(&done)
        || checks(&done)
        || checks(&asked) && !is_negative
    {
        false
    } else if is_nothing(&branch) {
        // Where the check is all that a function does, to return is to let the caller in.
        guard.protects.is_none_or(|next| next < guard.line || is_nothing(code.line(next).text))
    } else {
        let lacks_a_value = any_listed(&asked, "! not unless") && !condition.contains(['.', '(']);
        PASSES_ON.is_in(&done) || !(lacks_a_value || any_listed(&asked, ABSENCE))
    }
}
