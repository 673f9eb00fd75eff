//! A check that has moved into a function, whose caller takes no notice of its answer.

use super::guard::{Form, Guard, condition_and_branch};
use crate::base::text::{listed, offset_in};
use crate::change::role::Language;
use crate::content::tripwires::edit::Side;
use crate::content::tripwires::edit::code::{Code, REACH};
use crate::content::tripwires::edit::words::names;

/// These end the request by themselves, whether or not their result is returned.
const STOPS: &str = "raise throw panic abort halt die exit";

/// So do these in Next.js. Elsewhere they only build an answer.
const STOPS_IN_SCRIPTS: &str = "redirect notFound forbidden unauthorized";

/// A call whose result nothing reads.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Ignored<'a> {
    function: &'a str,
    is_awaited: bool,
}

/// The calls that the change adds and whose result nothing reads, each with its line.
pub fn ignored_calls<'a>(new: &'a Side<'_>) -> impl Iterator<Item = (Ignored<'a>, u32)> {
    let code = new.code();
    new.changed().filter_map(|index| Some((ignored_call(code, index)?, code.line(index).number)))
}

/// The ways to call the function that holds the guard in which the guard stops nothing: any, if it
/// only returns its refusal, and otherwise without waiting for it.
pub fn calls_in_vain<'a>(side: &'a Side<'_>, guard: &Guard) -> impl Iterator<Item = Ignored<'a>> {
    let code = side.code();
    let is_check = guard.form == Form::Condition && guard.kind.is_access();
    let function = is_check.then(|| code.function_around(guard.line)).flatten();
    // Work that has moved along with the check is still protected by it.
    let is_work =
        |at: usize, header| at != header && !listed("return Ok", code.line(at).first_name());
    let function = function.filter(|it| !guard.protects.is_some_and(|at| is_work(at, it.0)));
    let ways = function.map(|(header, function)| {
        let (_, branch) = condition_and_branch(code, guard.line);
        let is_script = side.source.language == Language::JavaScript;
        let is_called = |name| branch[offset_in(&branch, name)..][name.len()..].starts_with('(');
        let stops =
            |it| listed(STOPS, it) || is_script && listed(STOPS_IN_SCRIPTS, it) && is_called(it);
        let only_returns = names(&branch).any(|it| it == "return") && !names(&branch).any(stops);
        let is_async = names(code.line(header).bare).any(|name| name == "async");
        [(true, only_returns), (false, only_returns || is_async)]
            .map(|(is_awaited, is_in_vain)| is_in_vain.then_some(Ignored { function, is_awaited }))
    });
    ways.into_iter().flatten().flatten()
}

/// If a statement that is one whole call starts on this line, and nothing reads its result.
fn ignored_call(code: &Code, index: usize) -> Option<Ignored<'_>> {
    let line = code.line(index);
    let (target, value) = line.bare.split_once(" = ").unwrap_or(("", line.bare));
    let value = value.strip_suffix(".ok();").unwrap_or(value);
    let call = value.trim_start_matches("void ").trim_start_matches("await ");
    let (callee, arguments) = call.split_once('(')?;
    let last = if arguments.is_empty() { code.body(index).end } else { index };
    let end = if last == index { arguments } else { code.line(last).bare };
    let is_whole =
        end.trim_end_matches(';').ends_with(')') && !callee.contains(' ') && !end.contains(").");
    // Rails and Express tell whether a helper has answered.
    let is_asked =
        ["performed?", "headersSent"].iter().any(|it| code.line(last + 1).bare.contains(it));
    let is_argument = code.line(index.saturating_sub(1)).bare.ends_with(['(', ',', '=']);
    let is_read = |variable: &str| {
        let mut rest = code.lines(last + 1..last + REACH).take_while(|it| it.indent > 0);
        rest.any(|below| names(below.text).any(|name| name == variable))
    };
    let mut variables = names(target).filter(|name| !listed("const let var val _", name));
    let mut is_kept = || target.contains(['.', '>', '[']) || variables.any(is_read);
    let is_ignored = is_whole && !is_argument && !is_asked && !is_kept();
    let function = names(callee).next_back().filter(|_| is_ignored)?;
    Some(Ignored { function, is_awaited: value.starts_with("await ") })
}
