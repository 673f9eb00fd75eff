//! What a condition does to a caller for whom it holds.

use super::kinds::{ANSWERS, FAILURES, Kind, NAMES, Name};
use crate::base::text::{listed, offset_in};
use crate::content::tripwires::edit::code::Code;
use crate::content::tripwires::edit::words::{self, Word, any_listed, names};

/// What the body of a condition does.
pub enum Branch {
    /// It leaves, with an error of this kind or with none.
    Refuses(Option<Kind>),
    /// It holds the work that the condition allows.
    Admits,
    /// It runs when the check fails, and stops nothing.
    GoesOn,
}

impl Branch {
    pub fn of(code: &Code, index: usize, condition: &[Word]) -> Self {
        const LONGEST_REFUSAL: usize = 8;
        let body = code.body(index);
        let mut words = condition.to_vec();
        let direct =
            code.lines(body.clone()).filter(|it| it.indent <= code.line(body.start).indent);
        let logs = body.clone().filter(|&at| code.line(at).is_logging());
        let is_short =
            || body.len() <= LONGEST_REFUSAL + logs.map(|at| code.body(at).len()).sum::<usize>();
        direct.take(LONGEST_REFUSAL).for_each(|line| words::append(line.bare, &mut words));
        let refusals = NAMES.find(&words).filter_map(|(name, _)| match name {
            Name::Refuses(kind) => Some(*kind),
            _ => None,
        });
        let kind = refusals.min();
        let is_negative =
            any_listed(condition, "! not unless != guard cannot denies false anonymous");
        let leaves = any_listed(&words, "return continue break exit redirect next");
        let runs_on = || {
            let has_else = code.lines(body.end..body.end + 2).any(|it| it.first_name() == "else");
            !leaves && !has_else && !any_listed(&words, "raise throw panic else")
        };
        match kind.is_some() && is_short() {
            true if ANSWERS.is_in(&words) && runs_on() => Self::GoesOn,
            true => Self::Refuses(
                kind.filter(|kind| *kind != Kind::Validation || validates(code, index)),
            ),
            _ if !is_negative => Self::Admits,
            _ if leaves || kind.is_some() => Self::Refuses(None),
            _ => Self::GoesOn,
        }
    }
}

/// Whether the condition sends a refusal, and then lets the handler run on.
pub fn only_answers(code: &Code, index: usize) -> bool {
    // A branch that does not leave may share the line of its condition.
    let (condition, branch) = condition_and_branch(code, index);
    [condition, &branch].iter().any(|text| ANSWERS.is_in(&words::of(text)))
        && matches!(Branch::of(code, index, &code.line(index).words()), Branch::GoesOn)
}

/// What a statement asks, and what it then does apart from logging.
pub fn condition_and_branch(code: &Code, index: usize) -> (&str, String) {
    let line = code.line(index);
    let (condition, inline) = if line.opens_condition() {
        let exit = names(line.bare).find(|name| listed("return throw raise", name));
        let exit = exit.map(|name| offset_in(line.bare, name));
        line.bare.split_at(exit.unwrap_or(line.bare.len()))
    } else {
        let trailing = [" if ", " unless "].iter().find_map(|word| line.bare.find(word));
        let (inline, condition) = line.bare.split_at(trailing.unwrap_or(line.bare.len()));
        (condition, inline)
    };
    let body = code.lines(code.body(index)).filter(|line| !line.is_logging());
    (condition, body.fold(inline.to_owned(), |branch, line| branch + " " + line.bare))
}

/// Whether these words of a branch answer with a failure of any kind.
pub fn turns_away(words: &[Word]) -> bool {
    FAILURES.is_in(words) || NAMES.find(words).any(|(name, _)| matches!(name, Name::Refuses(_)))
}

/// A condition validates nothing if it passes an error on, picks one case of many, or only looks
/// for a null that would fail anyway.
fn validates(code: &Code, index: usize) -> bool {
    let line = code.line(index);
    let has = |list| names(line.bare).any(|name| listed(list, name));
    let is_null_check =
        has("null nil None undefined") && !has("or and") && !line.bare.contains(['|', '&']);
    let is_one_of_many = has("else elif elsif elseif") && line.first_name() != "guard";
    // Joi and its like return their verdict, and only the condition acts on it.
    let reads_a_verdict = || {
        let above = code.line(index.saturating_sub(1)).bare.split_once(" = ");
        above.is_some_and(|(_, value)| any_listed(&words::of(value), "validate validation"))
    };
    let passes_on = has("err e ex exception") || has("error errors") && !reads_a_verdict();
    !passes_on && !is_one_of_many && !is_null_check
}

/// The access that is refused where a condition does not hold: in its `else`, or right after a
/// branch that returns.
pub fn refusal_otherwise(code: &Code, index: usize) -> Option<Kind> {
    let end = code.body(index).end;
    let next = (end..end + 2).find(|&at| code.line(at).has_names())?;
    let line = Some(code.line(next)).filter(|it| it.indent == code.line(index).indent)?;
    let words = match names(line.bare).eq(["else"]) {
        true => Vec::new(),
        false
            if listed("raise throw return abort", line.first_name())
                && code.line(end - 1).first_name() == "return" =>
        {
            line.words()
        }
        false => return None,
    };
    match Branch::of(code, next, &words) {
        Branch::Refuses(kind) => kind.filter(|kind| kind.is_access()),
        _ => None,
    }
}
