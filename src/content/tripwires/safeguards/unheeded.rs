//! A check that has moved into a function, whose caller takes no notice of its answer.

use std::collections::HashSet;

use super::guard::{Form, Guard, condition_and_branch};
use crate::base::text::listed;
use crate::change::role::Language;
use crate::content::tripwires::edit::code::{Code, REACH};
use crate::content::tripwires::edit::words::names;
use crate::content::tripwires::edit::{Edit, Side};

/// These end the request by themselves, whether or not their result is returned.
const STOPS: &str = "raise throw panic abort halt die exit";

/// So do these in Next.js. Elsewhere they only build an answer.
const STOPS_IN_SCRIPTS: &str = "redirect notFound forbidden unauthorized";

/// Those of the new guards that can stop a caller.
pub fn heeded(new: &Side<'_>, mut guards: Vec<Guard>) -> Vec<Guard> {
    if !guards.iter().any(|guard| guard.kind.is_access()) {
        return guards;
    }
    let code = new.code();
    let ignored: HashSet<_> = new.changed().filter_map(|it| ignored_call(code, it)).collect();
    let in_vain = |guard: &Guard| only_answer_of(new, guard).filter(|name| ignored.contains(name));
    let functions: HashSet<_> = guards.iter().filter_map(in_vain).collect();
    // The call may be named as a guard is.
    let calls_one =
        |guard: &Guard| ignored_call(code, guard.line).is_some_and(|it| functions.contains(it));
    guards.retain(|guard| in_vain(guard).is_none() && !calls_one(guard));
    guards
}

/// The function that holds the guard, if all it does about a caller is to return a refusal.
pub fn only_answer_of<'a>(side: &'a Side<'_>, guard: &Guard) -> Option<&'a str> {
    if guard.form != Form::Condition || !guard.kind.is_access() {
        return None;
    }
    let (code, is_script) = (side.code(), side.source.language == Language::JavaScript);
    let (header, name) = code.function_around(guard.line)?;
    let stops = |name: &str| listed(STOPS, name) || is_script && listed(STOPS_IN_SCRIPTS, name);
    let (_, branch) = condition_and_branch(code, guard.line);
    let only_returns = names(&branch).any(|it| it == "return") && !names(&branch).any(stops);
    // Work that has moved along with the check is still protected by it.
    let is_work = |at: usize| at != header && code.line(at).first_name() != "return";
    (only_returns && !guard.protects.is_some_and(is_work)).then_some(name)
}

/// The function whose answer nothing reads, if a call of it stands where this check of access stood.
pub fn ignored_in_place_of<'a>(edit: &'a Edit<'_>, old: &Guard) -> Option<&'a str> {
    let place = edit.place_of(old.line).take(REACH).filter(|_| old.kind.is_access());
    place.filter(|&at| edit.new.is_changed(at)).find_map(|at| ignored_call(edit.new.code(), at))
}

/// The name of the function, if a statement that is one whole call starts on this line, and nothing
/// reads its result.
fn ignored_call(code: &Code, index: usize) -> Option<&str> {
    let line = code.line(index);
    let (target, value) = line.bare.split_once(" = ").unwrap_or(("", line.bare));
    let call = value.trim_start_matches("void ").trim_start_matches("await ");
    let (callee, arguments) = call.split_once('(')?;
    let last = if arguments.is_empty() { code.body(index).end } else { index };
    let is_whole = code.line(last).bare.trim_end_matches(';').ends_with(')')
        && !callee.contains(' ')
        && ![arguments, code.line(last).bare].iter().any(|it| it.contains(")."));
    let is_argument = code.line(index.saturating_sub(1)).bare.ends_with(['(', ',', '=']);
    let is_read = |variable: &str| {
        let mut rest = code.lines(last + 1..last + REACH).take_while(|it| it.indent > 0);
        rest.any(|below| names(below.text).any(|name| name == variable))
    };
    let mut variables = names(target).filter(|name| !listed("const let var val", name));
    let mut is_kept = || target.contains(['.', '>', '[']) || variables.any(is_read);
    names(callee).next_back().filter(|_| is_whole && !is_argument && !is_kept())
}
