//! A condition as clauses that are joined and negated.

use bstr::{BString, ByteSlice};

use crate::base::text::listed;
use crate::content::tripwires::edit::code::{Code, said};
use crate::content::tripwires::edit::words::{self, names};

/// Of operators, brackets and functions together.
const DEEPEST: usize = 12;

/// These only say where a value is kept, or wait for it.
const PREFIXES: [&str; 5] = ["self.", "this.", "request.", "req.", "await "];

/// With only these besides its name, a clause asks whether a value is there at all.
const ABSENCE: &str = "is null nil None undefined is_null";

pub enum Condition {
    Clause(Clause),
    Not(Box<Self>),
    Both(Box<[Self; 2]>),
    Either(Box<[Self; 2]>),
}

#[derive(PartialEq)]
pub struct Clause {
    /// Without their layout. An equation has two, in order, since `a == b` is `b == a`.
    sides: Vec<BString>,
    words: Vec<u64>,
    /// The name, if the clause is nothing else or only compares it with null.
    lone_name: Option<String>,
}

impl Condition {
    /// A call of a function that only returns something stands for what that returns.
    pub fn parse(text: &str, code: &Code) -> Option<Self> {
        Self::within(text, Some(code), DEEPEST)
    }

    fn within(text: &str, code: Option<&Code>, room: usize) -> Option<Self> {
        let (text, room) = (text.trim().trim_end_matches(';'), room.checked_sub(1)?);
        let parse = |text| Self::within(text, code, room);
        let sides = |(left, right)| Some(Box::new([parse(left)?, parse(right)?]));
        let after_not = text.strip_prefix("not").filter(|rest| rest.starts_with([' ', '(']));
        let is_bracketed = split(text, &[")"]).is_some_and(|(_, rest)| rest.is_empty());
        if let Some((assignment, test)) = split(text, &["; "]) {
            // Go's `ok := value; !ok`.
            let (name, value) = assignment.split_once(" := ")?;
            match test.trim_start_matches('!') == name {
                true => Some(parse(value)?.negated_if(test.starts_with('!'))),
                false => split(test, &["||", "&&"]).is_none().then(|| Self::of_clause(text)),
            }
        } else if let Some(parts) = split(text, &["||", " or ", " or\n", " or\r"]) {
            sides(parts).map(Self::Either)
        } else if let Some(parts) = split(text, &["&&", " and ", " and\n", " and\r", ","]) {
            sides(parts).map(Self::Both)
        } else if let Some(rest) = text.strip_prefix('!').or(after_not) {
            Some(parse(rest)?.negated_if(true))
        } else if let Some(rest) = text.strip_prefix('(').filter(|_| is_bracketed) {
            parse(rest.strip_suffix(')')?)
        } else if let Some((item, whole)) = split(text, &[" not in "]) {
            Some(Self::of_clause(&format!("{item} in {whole}")).negated_if(true))
        } else if let Some(answer) = code.and_then(|code| answer_of(text, code)) {
            Self::within(answer, None, room)
        } else {
            Some(Self::of_clause(text))
        }
    }

    fn of_clause(text: &str) -> Self {
        let unequal = split(text, &["!==", "!=", " is not "]);
        let equation = unequal.or_else(|| split(text, &["===", "==", " is "]));
        let mut written = equation.map_or_else(|| vec![text], |(left, right)| vec![left, right]);
        for side in &mut written {
            *side = PREFIXES.iter().fold(side.trim(), |it, prefix| it.trim_start_matches(prefix));
        }
        let mut values = written.iter().flat_map(|it| names(it)).filter(|it| !listed(ABSENCE, it));
        let lone_name = values.next().filter(|_| values.next().is_none()).map(str::to_owned);
        let words = written.iter().flat_map(|side| words::of(side)).map(|word| word.id).collect();
        let mut sides = Vec::from_iter(written.iter().map(|side| BString::from_iter(said(side))));
        sides.sort();
        Self::Clause(Clause { sides, words, lone_name }).negated_if(unequal.is_some())
    }

    pub fn negated_if(self, is_negated: bool) -> Self {
        if is_negated { Self::Not(self.into()) } else { self }
    }

    /// Each one once.
    pub fn clauses(&self) -> Vec<&Clause> {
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

    /// The cases in which it holds, a bit each, from those in which each clause does.
    pub fn table(&self, column: &impl Fn(&Clause) -> Option<u64>) -> Option<u64> {
        Some(match self {
            Self::Clause(clause) => column(clause)?,
            Self::Not(inner) => !inner.table(column)?,
            Self::Both(sides) => sides[0].table(column)? & sides[1].table(column)?,
            Self::Either(sides) => sides[0].table(column)? | sides[1].table(column)?,
        })
    }
}

impl Clause {
    /// It has the other's operators, and one of the two only adds words.
    pub fn is_edit_of(&self, other: &Self) -> bool {
        let holds =
            |whole: &Self, part: &Self| part.words.iter().all(|it| whole.words.contains(it));
        let operators = |clause: &Self| {
            let marks = clause.sides.iter().flat_map(|side| side.bytes());
            (clause.sides.len(), Vec::from_iter(marks.filter(|mark| b"<>=!|".contains(mark))))
        };
        self.lone_name.is_none()
            && other.lone_name.is_none()
            && operators(self) == operators(other)
            && (holds(self, other) || holds(other, self))
    }

    /// If it only asks whether a value is there, and the other clause needs it there or asks the
    /// same: whether it holds when the value is there.
    pub fn presence_for(&self, other: &Self) -> Option<bool> {
        let name = self.lone_name.as_deref().filter(|_| self != other)?;
        let mut rests = other.sides.iter().flat_map(|side| side.split_str(name).skip(1));
        // PHP reads a member of null as null, which no other value equals.
        let is_compared = other.sides.len() == 2;
        let is_needed =
            rests.any(|it| it.starts_with(b".") || it.starts_with(b"->") && is_compared);
        let is_name_alone = matches!(&self.sides[..], [only] if only.ends_with_str(name));
        (is_needed || other.lone_name == self.lone_name).then_some(is_name_alone)
    }
}

/// At the first of the marks that stands outside all brackets and strings.
pub fn split<'a>(text: &'a str, marks: &[&str]) -> Option<(&'a str, &'a str)> {
    let (mut depth, mut quote) = (0, None);
    text.char_indices().find_map(|(at, c)| {
        if quote.is_some() || matches!(c, '"' | '\'') {
            quote = quote.map_or(Some(c), |open| (open != c).then_some(open));
            return None;
        }
        depth += i32::from("([".contains(c)) - i32::from(")]".contains(c));
        let mark = marks.iter().find(|mark| depth == 0 && text[at..].starts_with(**mark))?;
        Some((&text[..at], &text[at + mark.len()..]))
    })
}

/// What a function of the same file returns, if it does nothing else and each argument is named as
/// its parameter is.
fn answer_of<'a>(clause: &str, code: &'a Code) -> Option<&'a str> {
    let (callee, arguments) = clause.strip_suffix(')')?.split_once('(')?;
    let header = code.definition(names(callee).next_back().filter(|_| !callee.contains(' '))?)?;
    let (parameters, _) = code.line(header).bare.split_once('(')?.1.split_once(')')?;
    let parameters =
        parameters.split(',').filter_map(|it| names(it).next()).filter(|it| *it != "self");
    let is_passed_on = !arguments.contains(['"', '\'', '('])
        && parameters.eq(arguments.split(',').filter_map(|it| names(it).next_back()));
    let body = Some(code.body(header)).filter(|body| body.len() == 1 && is_passed_on)?;
    code.line(body.start).text.strip_prefix("return ")
}
