//! A check that stays, and that no longer stands in every caller's way.

use super::guard::{Form, Guard};
use super::kinds::{Kind, NAMES};
use super::remains::{Remains, called};
use crate::base::text::listed;
use crate::content::tripwires::edit::code::{Code, Line};
use crate::content::tripwires::edit::phrases::Phrases;
use crate::content::tripwires::edit::words::names;

/// How many lines around the new block are read.
const NEARBY: usize = 8;

/// Besides conditions, these open a block that may run late or never.
static UNCERTAIN: Phrases<()> = Phrases::new(&[(
    (),
    "^ else/for/foreach/while/each/case/when/switch/spawn/launch/go $, for each $, ? let $,
    if present (, set timeout/immediate (, next tick (, ^ task ;, ^ task run/detached, cache fetch",
)]);

/// With only these and the names of the value, a condition asks whether there is one to validate.
const PRESENCE: &str = "if unless not is in nil null None undefined len length 0 present blank \
    empty isset let Some typeof string";

pub fn is_made_optional(remains: &Remains<'_>, old: &Guard, new: &Guard) -> bool {
    let (before, after) = (remains.edit.old.code(), remains.edit.new.code());
    let is_check = match old.form {
        Form::Condition => old.kind.is_gate(),
        form => form == Form::Statement && (old.kind.is_gate() || old.kind == Kind::Validation),
    };
    let (was, is) = (before.line(old.line), after.line(new.line));
    let work = old.protects.filter(|&it| it > old.line);
    if !is_check || work.is_some_and(|it| before.body(old.line).contains(&it)) {
        return false;
    }
    let work = work.map(|it| before.line(it));
    if was.signature() != is.signature() {
        return !was.bare.contains("Promise.") && work.is_some_and(|it| races_with(is, it));
    }
    let blocks = after.outwards(new.line).skip(1);
    let mut new_blocks =
        blocks.take_while(|&at| after.line(at).indent >= was.indent && remains.is_added(at));
    new_blocks.any(|header| {
        let (opening, end) = (after.line(header), after.body(header).end);
        let is_work =
            |at: &usize| work.is_some_and(|it| it.signature() == after.line(*at).signature());
        let work_at = (end..end + NEARBY).find(is_work);
        let may_be_skipped = match work_at {
            Some(work) if listed("try do begin", opening.first_name()) => !leaves(after, end, work),
            // With no work, the check is all that its function does.
            None if work.is_some() => false,
            _ => opening.opens_condition() || UNCERTAIN.is_in(&opening.words()),
        };
        let only_asks_for_a_value = old.kind == Kind::Validation
            && opening.opens_condition()
            && names(opening.bare)
                .all(|it| listed(PRESENCE, it) || names(is.text).any(|name| name == it));
        may_be_skipped && !only_asks_for_a_value && !checks_otherwise(remains, header, old.kind)
    })
}

fn races_with(check: Line<'_>, work: Line<'_>) -> bool {
    check.bare.contains("Promise.all") && names(check.bare).any(|it| Some(it) == called(work))
}

/// Whether the handlers of an error keep the work from running.
fn leaves(code: &Code, handlers: usize, work: usize) -> bool {
    let exits = |line: Line<'_>| {
        names(line.bare).any(|it| listed("return throw raise abort continue exit", it))
    };
    code.lines(handlers..work).any(exits)
}

/// Whether another new branch beside this block has a check of its own.
fn checks_otherwise(remains: &Remains<'_>, header: usize, kind: Kind) -> bool {
    let code = remains.edit.new.code();
    let (indent, end) = (code.line(header).indent, code.body(header).end);
    let checks = |line: Line<'_>| {
        NAMES.find(&line.words()).any(|(name, _)| name.kind() == kind || name.kind().is_gate())
    };
    let mut beside = (header.saturating_sub(NEARBY)..header).chain(end..end + NEARBY);
    beside.any(|at| code.line(at).indent > indent && remains.is_added(at) && checks(code.line(at)))
}
