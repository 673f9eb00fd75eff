//! Whom a condition turns away, worked out for every answer that its clauses can give. So two
//! conditions compare alike however they are joined, negated, split or wrapped in a function.

use super::branch;
use super::condition::{Clause, Condition, split};
use super::guard::Guard;
use crate::base::text::{listed, offset_in};
use crate::content::tripwires::edit::Edit;
use crate::content::tripwires::edit::code::{Code, signature};
use crate::content::tripwires::edit::words::names;

/// A truth table has a bit for each of 64 cases. These are the cases in which each clause holds.
const COLUMNS: [u64; 6] = [
    0xaaaa_aaaa_aaaa_aaaa,
    0xcccc_cccc_cccc_cccc,
    0xf0f0_f0f0_f0f0_f0f0,
    0xff00_ff00_ff00_ff00,
    0xffff_0000_ffff_0000,
    0xffff_ffff_0000_0000,
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shift {
    /// Whoever was turned away still is.
    Kept,
    Loosened,
    /// A clause has become another.
    Rewritten,
    /// It is no condition, or too long a one.
    Unread,
}

/// From an old guard to the new ones that stand in its place.
pub fn shift<'a>(edit: &Edit<'_>, old: &Guard, new: impl Iterator<Item = &'a Guard>) -> Shift {
    let (before, after) = (edit.old.code(), edit.new.code());
    let (branch, was_refusing) = (branch_of(before, old), refuses(before, old));
    let new_refusal = |guard: &Guard| {
        // The same branch has the same job, whether or not its words show which.
        let is_same = branch_of(after, guard) == branch;
        refusal(after, guard, if is_same { was_refusing } else { refuses(after, guard) })
    };
    let compare = || {
        let old = refusal(before, old, was_refusing)?;
        let asked = old.clauses();
        let is_known = |new: &&Clause| asked.iter().any(|old| old == new || old.is_edit_of(new));
        let is_related = |new: &Condition| new.clauses().iter().any(is_known);
        let new = new.filter_map(new_refusal).filter(is_related);
        between(&old, &new.take(COLUMNS.len()).reduce(|a, b| Condition::Either([a, b].into()))?)
    };
    compare().unwrap_or(Shift::Unread)
}

fn between(old: &Condition, new: &Condition) -> Option<Shift> {
    let (before, after) = (old.clauses(), new.clauses());
    let mut lost = Vec::from_iter(before.iter().copied().filter(|it| !after.contains(it)));
    // Each clause with its column. An edited clause has that of its old form.
    let mut columns = Vec::from_iter(before.iter().copied().zip(0..));
    let (mut is_edited, mut added) = (false, 0);
    for clause in after.iter().filter(|it| !before.contains(it)) {
        if let Some(old) =
            lost.iter().position(|old| old.is_edit_of(clause)).map(|at| lost.remove(at))
        {
            columns.push((clause, before.iter().position(|it| *it == old)?));
            is_edited = true;
        } else {
            columns.push((clause, before.len() + added));
            added += 1;
        }
    }
    let column = |clause: &Clause| {
        COLUMNS.get(columns.iter().find(|(known, _)| *known == clause)?.1).copied()
    };
    let mut let_in = old.table(&column)? & !new.table(&column)?;
    // Without `!doc ||`, a missing document fails on the next clause, and gets no further.
    lost.retain(|clause| {
        let holds_if_there = before.iter().find_map(|other| clause.presence_for(other));
        let cases = holds_if_there.zip(column(clause));
        cases.inspect(|(holds, cases)| let_in &= if *holds { *cases } else { !cases }).is_none()
    });
    Some(match let_in {
        0 if !is_edited => Shift::Kept,
        0 => Shift::Rewritten,
        _ if !lost.is_empty() && added > 0 => Shift::Rewritten,
        _ => Shift::Loosened,
    })
}

fn branch_of(code: &Code, guard: &Guard) -> u64 {
    signature(&branch::condition_and_branch(code, guard.line).1)
}

/// Its branch turns a caller away, and does not hold the work.
pub fn refuses(code: &Code, guard: &Guard) -> bool {
    guard.protects.is_some_and(|it| !(guard.line..code.body(guard.line).end).contains(&it))
}

/// What holds when the guard turns a caller away.
fn refusal(code: &Code, guard: &Guard, refuses: bool) -> Option<Condition> {
    let line = code.line(guard.line);
    let (condition, _) = branch::condition_and_branch(code, guard.line);
    // The same stretch with its strings, which tell one clause from another.
    let start = offset_in(line.bare, condition);
    let statement = line.text.get(start..start + condition.len()).filter(|it| !it.is_empty());
    let statement = statement.unwrap_or(line.text);
    let keyword = names(statement).find(|name| *name != "else")?;
    let rest = statement.split_once(keyword)?.1.trim();
    let (asked, is_negated) = match keyword {
        "if" | "elif" | "elsif" | "elseif" => (without_branch(rest), !refuses),
        "unless" | "guard" => (without_branch(rest), refuses),
        "abort_if" | "abort_unless" => (split(rest.get(1..)?, &[","])?.0, keyword != "abort_if"),
        // Spring's expressions say who is let in.
        "PreAuthorize" => (line.text.split('"').nth(1)?, true),
        _ => return None,
    };
    Some(Condition::parse(asked, code)?.negated_if(is_negated))
}

fn without_branch(text: &str) -> &str {
    let end =
        [" else", " then", " {"].iter().filter_map(|mark| Some(split(text, &[mark])?.0.len()));
    let text = text[..end.min().unwrap_or(text.len())].trim_end_matches([':', ' ']);
    let is_statement = |rest: &str| {
        names(rest).next().is_some_and(|it| !listed("and or in is not", it))
            && rest.starts_with(char::is_alphabetic)
    };
    match split(text, &[" "]) {
        Some((condition, rest)) if condition.starts_with('(') && is_statement(rest) => condition,
        _ => text,
    }
}
