//! What became of an old guard, and of the code that it protected.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::branch;
use super::guard::{self, Form, Guard, subject};
use super::kinds::{BYPASSES, Kind, NAMES, Name};
use super::logic;
use crate::base::text::listed;
use crate::content::tripwires::edit::Edit;
use crate::content::tripwires::edit::code::{Code, Line, REACH};
use crate::content::tripwires::edit::words::{self, Word, any_listed, are_alike, holds, names};
use crate::content::tripwires::source::fingerprint;

/// How many lines are searched for the new form of a line.
const NEARBY: usize = 40;

/// Tells which lines of the old version are still in the new one.
pub struct Remains<'a> {
    pub edit: &'a Edit<'a>,
    /// How many times more the new version has each line than the old.
    surplus: HashMap<u64, isize>,
    /// Fingerprints of the names that the new lines use, and do not define.
    used: OnceCell<HashSet<u64>>,
}

impl<'a> Remains<'a> {
    pub fn of(edit: &'a Edit<'a>) -> Self {
        let mut surplus = HashMap::new();
        for (side, step) in [(&edit.old, -1), (&edit.new, 1)] {
            for line in side.changed() {
                *surplus.entry(subject(side.code().line(line))).or_default() += step;
            }
        }
        Self { edit, surplus, used: OnceCell::new() }
    }

    fn is_kept(&self, old: usize) -> bool {
        let line = self.edit.old.code().line(old);
        self.surplus.get(&subject(line)).is_none_or(|surplus| *surplus >= 0)
    }

    pub fn is_added(&self, new: usize) -> bool {
        let line = self.edit.new.code().line(new);
        self.surplus.get(&subject(line)).is_some_and(|surplus| *surplus > 0)
    }

    fn rewritten(&self, old: usize) -> Option<Line<'a>> {
        let text = self.edit.old.code().line(old).text;
        let mut new = self.edit.new.code().lines(self.edit.place_of(old)).take(NEARBY);
        new.find(|line| self.edit.old.is_changed(old) && are_alike(text, line.text))
    }

    pub fn keeps_what_is_protected_by(&self, guard: &Guard) -> bool {
        let code = self.edit.old.code();
        let line = code.line(guard.line);
        let Some(protected) = guard.protects else { return self.rewritten(guard.line).is_some() };
        let is_same_definition = |new: Line<'_>| called(new) == called(code.line(protected));
        let has_input = |new: Line<'_>| names(new.text).any(|it| inputs(line).any(|old| old == it));
        match guard.form {
            Form::Route => self.is_kept(protected),
            Form::Annotation | Form::Parameter => {
                self.is_kept(protected) || self.rewritten(protected).is_some_and(is_same_definition)
            }
            Form::Wrapper => {
                let is_used_raw = !self.is_kept(protected) && line.text.contains('=');
                self.rewritten(guard.line).is_some_and(has_input)
                    || is_used_raw && self.rewritten(protected).is_some_and(has_input)
            }
            Form::Condition | Form::Statement => {
                let stays = self.is_kept(protected) || self.rewritten(protected).is_some();
                stays && (guard.kind != Kind::Validation || self.keeps_input_of(guard))
                    || guard.form == Form::Statement && self.rewritten(guard.line).is_some()
            }
        }
    }

    /// A validation may go together with the value that it was about.
    fn keeps_input_of(&self, guard: &Guard) -> bool {
        let (old, new) = (self.edit.old.code(), self.edit.new.code());
        let uses = |code: &Code, start: usize, input: &str| {
            code.lines(start..start + NEARBY).any(|line| names(line.text).any(|it| it == input))
        };
        let place = self.edit.place_of(guard.line).start;
        let after = old.body(guard.line).end;
        let used: Vec<_> = inputs(old.line(guard.line)).filter(|it| uses(old, after, it)).collect();
        let stands_alone = guard.form == Form::Statement || guard.protects < Some(guard.line);
        (stands_alone || !used.is_empty()) && used.iter().all(|input| uses(new, place, input))
    }

    /// The new lines in a guard's place, but for logging and the new form of what it protected.
    pub fn replacement(&self, guard: &Guard) -> impl Iterator<Item = (usize, Line<'a>)> {
        let (old, new) = (self.edit.old.code(), self.edit.new.code());
        let protected = guard.protects.map_or("", |line| old.line(line).text);
        let language = self.edit.new.source.language;
        let lines = self.edit.place_of(guard.line).take(NEARBY).map(move |at| (at, new.line(at)));
        lines.filter(move |(_, line)| {
            line.has_names()
                && !line.is_logging()
                && !guard::discards(*line, language)
                && line.text != protected
                && (line.opens_condition()
                    || called(*line) != called(Line { text: protected, ..*line }))
        })
    }

    /// Whether the same guard now stands earlier in its block, where it protects more.
    pub fn is_hoisted(&self, guard: &Guard, gained: &[Guard]) -> bool {
        let old = self.edit.old.code().line(guard.line);
        let (code, place) = (self.edit.new.code(), self.edit.place_of(guard.line).start);
        let stands_above = |new: &Guard| {
            let line = code.line(new.line);
            (1..=old.indent).contains(&line.indent)
                && line.signature() == old.signature()
                && code.lines(new.line..place).all(|between| between.indent >= line.indent)
        };
        let above = &gained[..gained.partition_point(|new| new.line < place)];
        !guard.is_attached()
            && !guard.kind.is_inline()
            && above.iter().rev().take_while(|new| place - new.line <= 2 * REACH).any(stands_above)
    }

    /// Whether the lookup of a record now takes the owner with whom a dropped condition compared it.
    pub fn is_folded_into_lookup(&self, guard: &Guard) -> bool {
        let (old, new) = (self.edit.old.code(), self.edit.new.code());
        let condition = old.line(guard.line);
        let Some((record, owner)) = condition.bare.split_once("!=") else { return false };
        let [record, owner] = [record, owner].map(|bare| inputs(Line { bare, ..condition }).next());
        let lookup = |code: &'a Code, end: usize| {
            let above = (end.saturating_sub(NEARBY)..end).rev().map(|at| code.line(at));
            let statements = above.filter(|line| !line.opens_condition());
            let mut assignments = statements.filter_map(|line| line.bare.split_once("= "));
            let is_record = |target| names(target).any(|name| Some(name) == record);
            assignments.find(|(target, _)| is_record(target)).map(|(_, value)| words::of(value))
        };
        let has_owner = |lookup: Vec<Word>| {
            let owner = words::of(owner.unwrap_or_default());
            !owner.is_empty() && owner.iter().all(|it| lookup.iter().any(|word| word.id == it.id))
        };
        (guard.kind, guard.form) == (Kind::Permission, Form::Condition)
            && !any_listed(&condition.words(), "&& || and or role roles")
            && lookup(old, guard.line).map(has_owner) == Some(false)
            && lookup(new, self.edit.place_of(guard.line).end).is_some_and(has_owner)
    }

    /// Whether a query that was narrowed to the user now starts from the user, as `user.notes` does.
    pub fn starts_from_the_user(&self, guard: &Guard) -> bool {
        let squashed = |name: &str| name.replace('_', "").to_ascii_lowercase();
        let old = self.edit.old.code().line(guard.line);
        let is_of_the_model = |relation: &str| {
            let mut models = names(old.bare).filter(|it| it.starts_with(char::is_uppercase));
            models.any(|it| squashed(relation).starts_with(squashed(it).trim_end_matches('y')))
        };
        let new = self.edit.new.code().lines(self.edit.place_of(guard.line)).take(NEARBY);
        let mut relations = new.filter_map(|line| {
            let (_, rest) = ["user.", "user()->", "current_account.", "current_tenant."]
                .iter()
                .find_map(|it| line.bare.split_once(it))?;
            names(rest).next()
        });
        (guard.kind, guard.form) == (Kind::Permission, Form::Statement)
            && any_listed(&old.words(), "where filter find get")
            && relations.any(is_of_the_model)
    }

    /// Whether a check within a function has become an annotation on it.
    pub fn is_on_its_function(&self, guard: &Guard, gained: &[Guard]) -> bool {
        let (old, new) = (self.edit.old.code(), self.edit.new.code());
        let Some(header) = old.header(guard.line).filter(|_| guard.kind.is_access()) else {
            return false;
        };
        let place = self.edit.place_of(header);
        let above = &gained[..gained.partition_point(|new| new.line < place.end)];
        above.iter().rev().take(NEARBY).any(|it| {
            let is_same =
                |at| place.contains(&at) && called(new.line(at)) == called(old.line(header));
            it.form == Form::Annotation
                && it.kind.covers(guard.kind)
                && it.protects.is_some_and(is_same)
        })
    }

    /// Whether a validation has become part of another line, as in `validates :name, :email` or
    /// `[Required, MaxLength(9)]`.
    pub fn is_joined_to_another(&self, guard: &Guard) -> bool {
        let old = self.edit.old.code().line(guard.line);
        let holds_it = |line: Line<'_>| {
            let has_all = match old.is_annotation() && line.is_annotation() {
                true => holds(&words::of(line.bare), &words::of(old.bare), "min max"),
                false => {
                    line.first_name() == old.first_name()
                        && names(old.text).all(|name| names(line.text).any(|it| it == name))
                }
            };
            has_all && !any_listed(&line.words(), "if unless on allow or ||")
        };
        guard.kind == Kind::Validation
            && matches!(guard.form, Form::Statement | Form::Annotation)
            && self.edit.new.code().lines(self.edit.place_of(guard.line)).take(NEARBY).any(holds_it)
    }

    /// Whether the line declared a field with its validation, and the change declares it no more.
    pub fn goes_with_its_field(&self, guard: &Guard) -> bool {
        let code = self.edit.old.code();
        let field =
            code.line(guard.line).bare.split_once(" = ").filter(|it| it.1.contains("Field("));
        let name_of = |target| names(target).find(|name| *name != "self");
        let mut in_place = self.edit.new.code().lines(self.edit.place_of(guard.line)).take(NEARBY);
        guard.kind == Kind::Validation
            && field.is_some_and(|(target, _)| {
                !in_place.any(|line| names(line.bare).any(|it| Some(it) == name_of(target)))
            })
    }

    /// Whether the same condition still turns the caller away, though with another failure.
    pub fn refuses_another_way(&self, guard: &Guard) -> bool {
        let (condition, before) = branch::condition_and_branch(self.edit.old.code(), guard.line);
        let refuses = |at: usize| {
            let (asked, branch) = branch::condition_and_branch(self.edit.new.code(), at);
            let words = words::of(&branch);
            asked == condition
                && branch != before
                && any_listed(&words, "return raise throw")
                && !any_listed(&words, "if unless next")
                && branch::turns_away(&words)
        };
        guard.form == Form::Condition
            && logic::refuses(self.edit.old.code(), guard)
            && self.edit.place_of(guard.line).take(NEARBY).any(refuses)
    }

    /// Whether the same check of access now follows the call that it stood before.
    pub fn comes_too_late(&self, old: &Guard, new: &Guard) -> bool {
        let (before, after) = (self.edit.old.code(), self.edit.new.code());
        let (guard, work) = (before.line(old.line), old.protects.map(|line| before.line(line)));
        let Some(work) = work.filter(|work| work.indent == guard.indent && work.bare.contains('('))
        else {
            return false;
        };
        let precedes = |code: &Code, line: usize| {
            let above = (line.saturating_sub(NEARBY)..line).rev().map(|at| code.line(at));
            above.take_while(|it| it.indent >= guard.indent).any(|it| it.text == work.text)
        };
        old.kind.is_access()
            && !old.is_attached()
            && !work.is_logging()
            && guard.signature() == after.line(new.line).signature()
            && precedes(after, new.line)
            && !precedes(before, old.line)
    }

    /// The new lines before a guard's place in its block, nearest first.
    fn above(&self, guard: &Guard) -> impl Iterator<Item = (usize, Line<'a>)> {
        let (code, place) = (self.edit.new.code(), self.edit.place_of(guard.line).start);
        let indent = self.edit.old.code().line(guard.line).indent;
        let above = (place.saturating_sub(NEARBY)..place).rev().map(|at| (at, code.line(at)));
        above.take_while(move |(_, line)| line.indent >= indent)
    }

    /// Whether the lines that led up to a guard gain a call, which may now hold it.
    pub fn gains_a_call_above(&self, guard: &Guard) -> bool {
        self.above(guard)
            .any(|(at, line)| self.is_added(at) && line.bare.contains('(') && !line.is_logging())
    }

    /// Whether the value of a validation is still tested: in its place, by a condition that does
    /// something or by a call, or by a new validation elsewhere in the file.
    pub fn still_tests(&self, guard: &Guard, gained: &[Guard]) -> bool {
        let (old, new) = (self.edit.old.code().line(guard.line), self.edit.new.code());
        let has_input =
            |line: Line<'_>| inputs(old).any(|input| names(line.text).any(|it| it == input));
        let acts = |line: Line<'_>| line.has_names() && !line.is_logging() && line.text != "pass";
        let tests = |(at, line): (usize, Line<'_>)| match line.opens_condition() {
            true => {
                !BYPASSES.is_in(&words::of(line.bare))
                    && !branch::only_answers(new, at)
                    && (new.body(at).is_empty() && line.text.ends_with(';')
                        || new.lines(new.body(at)).any(acts))
            }
            false => {
                listed("assert switch match case", line.first_name()) || line.text.contains('(')
            }
        };
        let mut validations = gained.iter().take(NEARBY).filter(|it| it.kind == Kind::Validation);
        guard.form == Form::Condition
            && (self.replacement(guard).filter(|(_, line)| has_input(*line)).any(tests)
                || validations.any(|it| self.is_added(it.line) && has_input(new.line(it.line))))
    }

    /// The indices of the new guards that stand where an old one stood.
    pub fn in_place_of(&self, old: &Guard, gained: &[Guard]) -> impl Iterator<Item = usize> {
        let Range { start, end } = self.edit.place_of(old.line);
        let first = gained.partition_point(|new| new.line + 3 < start);
        let near = (first..gained.len()).take_while(move |&new| gained[new].line < end + 3);
        // While the old definition stands, a guard on another one does not protect it.
        let kept = old.protects.filter(|&line| old.is_attached() && self.is_kept(line));
        let kept = kept.map(|line| subject(self.edit.old.code().line(line)));
        near.take(NEARBY).filter(move |&new| {
            let protected = gained[new].protects.map(|it| subject(self.edit.new.code().line(it)));
            (kept.is_none() || !gained[new].is_attached() || protected == kept)
                && !self.is_stranded(old, &gained[new])
        })
    }

    /// Whether a check has left its function for a new one, which nothing in the file calls.
    pub fn is_stranded(&self, old: &Guard, new: &Guard) -> bool {
        let (before, after) = (self.edit.old.code(), self.edit.new.code());
        let is_check = old.kind.is_access() && old.form == Form::Condition;
        let homes = || before.function_around(old.line).zip(after.function_around(new.line));
        let Some(((_, left), (header, entered))) = is_check.then(homes).flatten() else {
            return false;
        };
        let used = || {
            let lines = self.edit.new.changed().map(|at| after.line(at));
            let used =
                |it: Line<'a>| names(it.text).filter(move |name| Some(*name) != it.function());
            lines.flat_map(used).map(fingerprint).collect()
        };
        before.definition(entered).is_none()
            && after.definition(left).is_some()
            && !after.line(header.saturating_sub(1)).is_annotation()
            && !self.used.get_or_init(used).contains(&fingerprint(entered))
    }

    /// A named validator has given way to the question whether the value is there at all.
    pub fn only_asks_for_presence(&self, old: &Guard) -> bool {
        const PRESENCE: &str = "if unless not is nil null None undefined len length 0";
        let line = self.edit.old.code().line(old.line);
        let words = line.words();
        let is_named = NAMES.find(&words).any(|(name, _)| *name == Name::Asks(Kind::Validation));
        let is_bare = |new: Line<'_>| {
            let mut asked = names(new.bare).filter(|name| !listed(PRESENCE, name));
            let is_input = |name| inputs(line).any(|it| it == name);
            new.opens_condition() && asked.next().is_some_and(is_input) && asked.next().is_none()
        };
        let mut replacement = self.replacement(old).map(|(_, line)| line);
        is_named && replacement.next().is_some_and(is_bare) && replacement.next().is_none()
    }

    pub fn has_stronger(&self, old: &Guard, gained: &[Guard]) -> bool {
        self.in_place_of(old, gained).any(|new| gained[new].kind.covers(old.kind))
    }
}

/// The name before the first bracket.
pub fn called(line: Line<'_>) -> Option<&str> {
    names(line.text.split('(').next()?).last()
}

/// The values that a line works on: its names that are neither keywords nor called.
fn inputs(line: Line<'_>) -> impl Iterator<Item = &str> {
    const KEYWORDS: &str = "if unless elif else not and or in is return raise throw new self this \
        null nil None true false True False const let var val await err length typeof \
        undefined";
    const MOST_INPUTS: usize = 12;
    let value = line.bare.split_once(" = ").filter(|_| !line.opens_condition());
    let pieces = value
        .map_or(line.bare, |(_, value)| value)
        .split_inclusive(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    // In Go, `in` is a common name for a request.
    let is_value = |piece: &&str| {
        *piece == "in."
            || !piece.ends_with(['(', '"', '\'']) && !names(piece).any(|it| listed(KEYWORDS, it))
    };
    (pieces.filter(is_value).flat_map(names))
        .filter(|name| !name.starts_with(|c: char| c.is_ascii_digit()))
        .take(MOST_INPUTS)
}
