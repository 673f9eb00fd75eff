//! A check that stays, and that some callers no longer meet.

use super::guard::{Form, Guard};
use super::kinds::NAMES;
use super::remains::Remains;
use crate::base::text::listed;

/// How many lines after the new block are searched for the work that the check protected.
const NEARBY: usize = 8;

/// Whether a new condition holds the check, and the work that it protected runs either way.
pub fn is_made_optional(remains: &Remains<'_>, old: &Guard, new: &Guard) -> bool {
    let (before, after) = (remains.edit.old.code(), remains.edit.new.code());
    let is_same = before.line(old.line).signature() == after.line(new.line).signature();
    let is_check = old.kind.is_gate() && matches!(old.form, Form::Statement | Form::Condition);
    let Some(header) = (is_same && is_check).then(|| after.header(new.line)).flatten() else {
        return false;
    };
    let (condition, end) = (after.line(header), after.body(header).end);
    let was_conditional = before.header(old.line).is_some_and(|it| {
        let line = before.line(it);
        (line.opens_condition() || line.first_name() == "else") && line.indent >= condition.indent
    });
    let work_stays_outside = match old.protects.filter(|&it| it > old.line) {
        Some(work) if before.body(old.line).contains(&work) => false,
        Some(work) => {
            let work = before.line(work).signature();
            after.lines(end..end + NEARBY).any(|it| it.signature() == work)
        }
        // The check is all that its function does.
        None => true,
    };
    let otherwise =
        (end..end + 2).find(|&at| listed("else elif elsif", after.line(at).first_name()));
    let checks_otherwise = otherwise.is_some_and(|at| {
        after.lines(at..after.body(at).end).any(|line| NAMES.is_in(&line.words()))
    });
    condition.opens_condition()
        && remains.is_added(header)
        && !was_conditional
        && work_stays_outside
        && !checks_otherwise
}
