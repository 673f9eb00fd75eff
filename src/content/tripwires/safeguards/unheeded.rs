//! A check that has moved into a function, whose caller takes no notice of its answer.

use super::branch::condition_and_branch;
use super::guard::{Form, Guard};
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
    way: Way,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Way {
    Plain,
    Awaited,
    /// Whatever it raises is dropped too.
    Caught,
}

/// The calls that the change adds and whose result nothing reads, each with its line.
pub fn ignored_calls<'a>(new: &'a Side<'_>) -> impl Iterator<Item = (Ignored<'a>, u32)> {
    let code = new.code();
    let ignored = |index| only_logged(code, index).or_else(|| ignored_call(code, index));
    new.changed().filter_map(move |index| Some((ignored(index)?, code.line(index).number)))
}

/// The ways to call the function that holds the guard in which the guard stops nothing: any, if it
/// only returns its refusal, and otherwise those that catch it or do not wait for it.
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
        [(Way::Awaited, only_returns), (Way::Plain, only_returns || is_async), (Way::Caught, true)]
            .map(|(way, is_in_vain)| is_in_vain.then_some(Ignored { function, way }))
    });
    ways.into_iter().flatten().flatten()
}

/// If a statement that is one whole call starts on this line, and nothing reads its result.
fn ignored_call(code: &Code, index: usize) -> Option<Ignored<'_>> {
    let line = code.line(index);
    let assignment = [" = ", " := "].iter().find_map(|mark| line.bare.split_once(mark));
    let (target, value) = assignment.unwrap_or(("", line.bare));
    let value = value.strip_suffix(".ok();").unwrap_or(value);
    let call =
        ["void ", "try? ", "await "].iter().fold(value, |it, word| it.trim_start_matches(word));
    // Ruby needs no brackets.
    let is_a_name = names(call).eq([call]);
    let (callee, arguments) = call.split_once('(').or(is_a_name.then_some((call, ")")))?;
    let last = if arguments.is_empty() { code.body(index).end } else { index };
    let end = if last == index { arguments } else { code.line(last).bare };
    let is_whole =
        end.trim_end_matches(';').ends_with(')') && !callee.contains(' ') && !end.contains(").");
    // Rails and Express tell whether a helper has answered.
    let is_asked =
        ["performed?", "headersSent"].iter().any(|it| code.line(last + 1).bare.contains(it));
    let is_argument = code.line(index.saturating_sub(1)).bare.ends_with(['(', ',', '=']);
    let is_read = |variable: &str| {
        let mut rest = (last + 1..last + REACH).take_while(|&at| code.line(at).indent > 0);
        rest.any(|at| names(code.line(at).text).any(|name| name == variable) && heeds(code, at))
    };
    let mut variables = names(target).filter(|name| !listed("const let var val _", name));
    let mut is_kept = || target.contains(['.', '>', '[']) || variables.any(is_read);
    let is_ignored = is_whole && !is_argument && !is_asked && !is_kept();
    let function = names(callee).next_back().filter(|_| is_ignored)?;
    // If the work follows within the same `try`, a refusal still keeps it from running.
    let is_caught = listed("catch except rescue", code.line(last + 1).first_name())
        && only_logs(code, last + 1);
    let way = match () {
        _ if is_caught || value.starts_with("try? ") => Way::Caught,
        _ if value.starts_with("await ") => Way::Awaited,
        _ => Way::Plain,
    };
    Some(Ignored { function, way })
}

/// If a condition asks a function, and only logs the answer.
fn only_logged(code: &Code, index: usize) -> Option<Ignored<'_>> {
    let line = Some(code.line(index)).filter(|it| it.opens_condition() && !heeds(code, index))?;
    let calls = line.bare.split_inclusive('(').filter(|piece| piece.ends_with('('));
    let function = calls.filter_map(|it| names(it).next_back()).find(|it| *it != "if")?;
    Some(Ignored { function, way: Way::Awaited })
}

fn heeds(code: &Code, index: usize) -> bool {
    let line = code.line(index);
    !(line.is_logging() || line.opens_condition() && only_logs(code, index))
}

/// The block does nothing else, and has no `else`.
fn only_logs(code: &Code, index: usize) -> bool {
    let body = code.body(index);
    let direct = code.lines(body.clone()).filter(|it| it.indent <= code.line(body.start).indent);
    let mut statements = direct.filter(|it| it.has_names());
    (!body.is_empty() || code.line(index).bare.ends_with("{}"))
        && statements.all(|it| it.is_logging() || it.text == "pass")
        && !code.lines(body.end..body.end + 2).any(|it| listed("else elif", it.first_name()))
}
