//! Whom a condition turns away, worked out for every answer that its clauses can give. So two
//! conditions compare alike however they are joined, negated, split or wrapped in a function.

use super::guard::{self, Guard};
use crate::base::text::listed;
use crate::content::tripwires::edit::Edit;
use crate::content::tripwires::edit::code::{Code, signature};
use crate::content::tripwires::edit::words::{self, any_listed, names};

/// A truth table has a bit for each of 64 cases. These are the cases in which each clause holds.
const COLUMNS: [u64; 6] = [
    0xaaaa_aaaa_aaaa_aaaa,
    0xcccc_cccc_cccc_cccc,
    0xf0f0_f0f0_f0f0_f0f0,
    0xff00_ff00_ff00_ff00,
    0xffff_0000_ffff_0000,
    0xffff_ffff_0000_0000,
];

/// Of operators, brackets and functions together.
const DEEPEST: usize = 12;

/// Marks of a comparison, and words that only say where a value is kept.
const IGNORED: &str = "== != ! ? not request req self this ctx current await";

/// With only these besides its name, a clause asks whether a value is there at all.
const ABSENCE: &str = "is null nil none undefined";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shift {
    /// Whoever was turned away still is.
    Kept,
    Loosened,
    /// A clause has become another, or the condition was not understood.
    Unknown,
}

enum Logic {
    Clause(Clause),
    Not(Box<Self>),
    Both(Box<[Self; 2]>),
    Either(Box<[Self; 2]>),
}

#[derive(PartialEq)]
struct Clause {
    /// Sorted, since `a == b` is `b == a`.
    words: Vec<u64>,
    /// `<`, `>=` and the like. `==` also stands for `!=`.
    relation: String,
    asks_for_presence: bool,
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
        let is_related = |new: &Logic| {
            new.clauses()
                .iter()
                .any(|it| asked.iter().any(|old| it.is_within(old) || old.is_within(it)))
        };
        let new = new.filter_map(new_refusal).filter(is_related);
        between(&old, &new.take(COLUMNS.len()).reduce(|a, b| Logic::Either([a, b].into()))?)
    };
    compare().unwrap_or(Shift::Unknown)
}

fn between(old: &Logic, new: &Logic) -> Option<Shift> {
    let (before, after) = (old.clauses(), new.clauses());
    let mut lost = Vec::from_iter(before.iter().copied().filter(|it| !after.contains(it)));
    // Each clause with its column. An edited clause has that of its old form.
    let mut columns = Vec::from_iter(before.iter().copied().zip(0..));
    let (mut is_edited, mut added) = (false, 0);
    for clause in after.iter().filter(|it| !before.contains(it)) {
        let was = |old: &&Clause| {
            !old.asks_for_presence
                && !clause.asks_for_presence
                && (old.is_within(clause) || clause.is_within(old))
        };
        if let Some(old) = lost.iter().position(was).map(|at| lost.remove(at)) {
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
    // Without `!doc ||`, a missing document fails on the next clause.
    let guards_another =
        |it: &&Clause| it.asks_for_presence && after.iter().any(|other| it.has_subject_in(other));
    let (presences, lost): (Vec<_>, Vec<_>) = lost.into_iter().partition(guards_another);
    let mut let_in = old.table(&column)? & !new.table(&column)?;
    for holds in presences.into_iter().map(column).collect::<Option<Vec<_>>>()? {
        let_in = if let_in & holds == 0 || let_in & !holds == 0 { 0 } else { let_in };
    }
    Some(match let_in {
        0 if !is_edited => Shift::Kept,
        0 => Shift::Unknown,
        _ if !lost.is_empty() && added > 0 => Shift::Unknown,
        _ => Shift::Loosened,
    })
}

fn branch_of(code: &Code, guard: &Guard) -> u64 {
    signature(&guard::condition_and_branch(code, guard.line).1)
}

/// Its branch turns a caller away, and does not hold the work.
fn refuses(code: &Code, guard: &Guard) -> bool {
    guard.protects.is_some_and(|it| !(guard.line..code.body(guard.line).end).contains(&it))
}

/// What holds when the guard turns a caller away.
fn refusal(code: &Code, guard: &Guard, refuses: bool) -> Option<Logic> {
    let line = code.line(guard.line);
    let (condition, _) = guard::condition_and_branch(code, guard.line);
    let statement = if condition.is_empty() { line.bare } else { condition };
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
    Logic::parse(asked, code, DEEPEST).map(|logic| logic.negated_if(is_negated))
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

/// At the first of the marks that stands outside all brackets.
fn split<'a>(text: &'a str, marks: &[&str]) -> Option<(&'a str, &'a str)> {
    let mut depth = 0;
    text.char_indices().find_map(|(at, c)| {
        depth += i32::from("([".contains(c)) - i32::from(")]".contains(c));
        let mark = marks.iter().find(|mark| depth == 0 && text[at..].starts_with(**mark))?;
        Some((&text[..at], &text[at + mark.len()..]))
    })
}

impl Logic {
    fn parse(text: &str, code: &Code, room: usize) -> Option<Self> {
        let (text, room) = (text.trim().trim_end_matches(';'), room.checked_sub(1)?);
        let parse = |text| Self::parse(text, code, room);
        let sides = |(left, right)| Some(Box::new([parse(left)?, parse(right)?]));
        let inner = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
        if let Some((value, is_negated)) = plain_test(text) {
            parse(value).map(|logic| logic.negated_if(is_negated))
        } else if let Some(parts) = split(text, &["||", " or ", " or\n", " or\r"]) {
            sides(parts).map(Self::Either)
        } else if let Some(parts) = split(text, &["&&", " and ", " and\n", " and\r"]) {
            sides(parts).map(Self::Both)
        } else if let Some(rest) = text.strip_prefix('!').or(text.strip_prefix("not ")) {
            parse(rest).map(|logic| logic.negated_if(true))
        } else if let Some(inner) =
            inner.filter(|_| split(text, &[")"]).is_some_and(|it| it.1.is_empty()))
        {
            parse(inner)
        } else if let Some(answer) = answer_of(text, code) {
            // Its own calls are not followed, so that the work stays small.
            Self::parse(answer, &Code::default(), room)
        } else {
            let is_negated = split(text, &["!=", " is not ", " not in "]).is_some();
            Some(Self::Clause(Clause::of(text)).negated_if(is_negated))
        }
    }

    fn negated_if(self, is_negated: bool) -> Self {
        if is_negated { Self::Not(self.into()) } else { self }
    }

    /// Each one once.
    fn clauses(&self) -> Vec<&Clause> {
        match self {
            Self::Clause(clause) => vec![clause],
            Self::Not(inner) => inner.clauses(),
            Self::Both(sides) | Self::Either(sides) => {
                let [mut left, mut right] = sides.each_ref().map(Self::clauses);
                right.retain(|clause| !left.contains(clause));
                left.append(&mut right);
                left
            }
        }
    }

    fn table(&self, column: &impl Fn(&Clause) -> Option<u64>) -> Option<u64> {
        Some(match self {
            Self::Clause(clause) => column(clause)?,
            Self::Not(inner) => !inner.table(column)?,
            Self::Both(sides) => sides[0].table(column)? & sides[1].table(column)?,
            Self::Either(sides) => sides[0].table(column)? | sides[1].table(column)?,
        })
    }
}

/// The value in Go's `ok := value; !ok`, and whether it is negated.
fn plain_test(text: &str) -> Option<(&str, bool)> {
    let (assignment, test) = split(text, &["; "])?;
    let (name, value) = assignment.split_once(" := ")?;
    (test.trim_start_matches('!') == name).then(|| (value, test.starts_with('!')))
}

/// What a function of the same file returns, if the clause only calls it and it does nothing else.
fn answer_of<'a>(clause: &str, code: &'a Code) -> Option<&'a str> {
    let (callee, _) = clause.split_once('(').filter(|_| split(clause, &[" "]).is_none())?;
    let body = code.body(code.definition(names(callee).next_back()?)?);
    code.line(body.start).bare.strip_prefix("return ").filter(|_| body.len() == 1)
}

impl Clause {
    fn of(text: &str) -> Self {
        let mut said = words::of(text);
        said.retain(|word| !any_listed(&[*word], IGNORED));
        let values = names(text)
            .filter(|name| !name.split('_').all(|it| listed(ABSENCE, &it.to_lowercase())));
        let asks_for_presence = values.filter(|name| !listed(IGNORED, name)).count() <= 1;
        let mut words = Vec::from_iter(said.iter().map(|word| word.id));
        words.sort_unstable();
        let relation = |mark| match mark {
            "==" | "===" | "!=" | "!==" | "is" => Some("=="),
            _ => listed("< <= > >=", mark).then_some(mark),
        };
        let relation = text.split_whitespace().filter_map(relation).collect();
        Self { words, relation, asks_for_presence }
    }

    fn is_within(&self, other: &Self) -> bool {
        self.relation == other.relation && self.words.iter().all(|it| other.words.contains(it))
    }

    fn has_subject_in(&self, other: &Self) -> bool {
        let absence = words::of(ABSENCE);
        let mut subject = self.words.iter().filter(|id| absence.iter().all(|it| it.id != **id));
        !other.asks_for_presence && subject.all(|id| other.words.contains(id))
    }
}
