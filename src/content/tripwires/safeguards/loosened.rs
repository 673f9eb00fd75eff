//! A check that stays, and may let more through.

use std::cmp::Ordering;

use super::branch::condition_and_branch;
use super::guard::{Form, Guard};
use super::kinds::{Kind, NAMES, Name};
use super::logic::Shift;
use super::remains::called;
use crate::base::text::{listed, offset_in};
use crate::content::tripwires::edit::Edit;
use crate::content::tripwires::edit::code::{Code, Line};
use crate::content::tripwires::edit::words::{self, Word, any_listed, holds, is_in_name, names};

/// Words that join and compare values, and that open Ruby's lists.
const OPERATORS: &str = "! not == != && and || or | i w";

const EXCEPTIONS: &str = "except only if unless skip exclude optional any or |";

/// To ask for any other right in place of one of these is to ask for more.
const LEAST_RIGHTS: &str = "view read show index list any viewer reader user member guest";

/// Arguments that only word a refusal.
const WORDING: &str = "code message detail error reason login_url";

const MOST_CONSTANTS: usize = 8;

/// One version of the check.
struct Check<'a> {
    line: Line<'a>,
    words: Vec<Word>,
    /// With the file's constants replaced by their values.
    resolved: Vec<Word>,
}

/// From one version of the check to the next. Operators count neither as kept nor as added.
struct Step<'a> {
    before: Check<'a>,
    after: Check<'a>,
    /// The new version has every word of the old one.
    keeps_all: bool,
    /// It has no other word.
    adds_none: bool,
}

/// `shift` is what the clauses of the check show by themselves.
pub fn is_loosened(edit: &Edit<'_>, old: &Guard, new: &Guard, shift: Shift) -> bool {
    if !old.kind.is_gate() {
        return shift == Shift::Loosened
            && (old.kind == Kind::Comparison
                || old.kind == Kind::Validation && is_only_cut(edit, old, new));
    }
    let (before, after) = (Check::of(edit.old.code(), old), Check::of(edit.new.code(), new));
    let step = Step {
        keeps_all: holds(&after.words, &before.words, OPERATORS),
        adds_none: holds(&before.words, &after.words, OPERATORS),
        before,
        after,
    };
    let is_condition = [old, new].map(|guard| guard.form == Form::Condition);
    // A promise that nobody waits for counts as true, and stops nothing.
    let is_awaited = match old.form {
        Form::Condition => {
            is_condition[1] && condition_and_branch(edit.old.code(), old.line).0.contains("await")
        }
        form => form == Form::Statement && called(step.before.line) == called(step.after.line),
    };
    if is_awaited && step.only_loses("await") && !edit.old.changes_text("async ")
        || step.covers_fewer_actions(edit.new.code())
    {
        return true;
    } else if matches!(shift, Shift::Loosened | Shift::Kept) {
        return shift == Shift::Loosened;
    }
    step.admits_more(old.kind)
        || is_condition == [true; 2] && step.is_rearranged(shift)
        || !step.drops_a_role(old.kind)
            && asks_for_another_right(edit, old.kind, &step.before, &step.after)
        || !is_condition[1] && step.gains_an_exception()
        || (old.kind, new.form) == (Kind::Permission, Form::Statement)
            && step.newly_asks_only_to_read()
        || matches!(new.form, Form::Annotation | Form::Statement) && step.only_loses("is guard")
}

impl Step<'_> {
    fn growth(&self, list: &str) -> Ordering {
        self.after.count(list).cmp(&self.before.count(list))
    }

    fn only_loses(&self, list: &str) -> bool {
        self.adds_none && self.growth(list).is_lt()
    }

    fn roles(&self, kind: Kind) -> [Option<usize>; 2] {
        [&self.before, &self.after].map(|check| roles(check.line, kind))
    }

    fn drops_a_role(&self, kind: Kind) -> bool {
        self.adds_none && matches!(self.roles(kind), [Some(before), Some(after)] if after < before)
    }

    /// It names one more role, or one more action that it does not apply to.
    fn admits_more(&self, kind: Kind) -> bool {
        let choices = |check: &Check<'_>, roles: usize| roles + check.count("or ||");
        let gains_a_role = matches!(self.roles(kind), [Some(before), Some(after)]
            if choices(&self.after, after) > choices(&self.before, before));
        self.keeps_all && (gains_a_role || !self.adds_none && self.before.count("except") > 0)
    }

    fn gains_an_exception(&self) -> bool {
        self.keeps_all && self.growth(EXCEPTIONS).is_gt()
    }

    /// A filter no longer names an action that its file still has.
    fn covers_fewer_actions(&self, code: &Code) -> bool {
        let actions = self.before.line.text.split_once("only:").map_or("", |(_, actions)| actions);
        let is_named = |action: &str| names(self.after.line.text).any(|it| it == action);
        self.after.count("only") > 0
            && names(actions).any(|it| !is_named(it) && code.definition(it).is_some())
    }

    /// Pundit asks for the right that is named after the action, unless it is given another.
    fn newly_asks_only_to_read(&self) -> bool {
        self.keeps_all && self.before.rights().next().is_none() && self.growth("show index").is_gt()
    }

    /// Its clauses are joined or negated anew. Which way that goes is not known here.
    fn is_rearranged(&self, shift: Shift) -> bool {
        let Self { keeps_all, adds_none, .. } = *self;
        let is_rejoined = (keeps_all || adds_none) && self.growth("&& and || or").is_ne();
        shift == Shift::Unread && is_rejoined
            || keeps_all && adds_none && self.growth("! not !=").is_ne()
    }
}

/// A validation may gain an exception, as it does when a value becomes optional. A clause may also
/// become a condition of its own.
fn is_only_cut(edit: &Edit<'_>, old: &Guard, new: &Guard) -> bool {
    const NEARBY: usize = 16;
    let (before, code) = (edit.old.code().line(old.line).words(), edit.new.code());
    let after = code.line(new.line).words();
    let later = code.lines(new.line + 1..new.line + NEARBY).filter(|line| line.opens_condition());
    let later = Vec::from_iter(later.flat_map(Line::words));
    let lost =
        Vec::from_iter(before.iter().copied().filter(|it| !holds(&after, &[*it], OPERATORS)));
    holds(&before, &after, OPERATORS) && (lost.is_empty() || !holds(&later, &lost, ""))
}

impl<'a> Check<'a> {
    fn of(code: &'a Code, guard: &Guard) -> Self {
        let line = code.line(guard.line);
        let value = |name| Some((name, code.line(code.definition(name)?).text.split_once('=')?.1));
        let values = constants(line.bare).take(MOST_CONSTANTS).filter_map(value);
        let resolved =
            values.fold(line.text.to_owned(), |text, (name, it)| text.replacen(name, it, 1));
        Self { line, words: line.words(), resolved: words::of(&resolved) }
    }

    /// In `first_or_404`, `or` is no operator.
    fn count(&self, list: &str) -> usize {
        let is_in_a_name = |word: &Word| !word.starts_name && any_listed(&[*word], "or");
        self.words.iter().filter(|word| any_listed(&[**word], list) && !is_in_a_name(word)).count()
    }

    /// The strings, symbols and constants that the check is given.
    fn rights(&self) -> impl Iterator<Item = &'a str> {
        let text = if self.line.is_annotation() { self.line.text } else { self.line.bare };
        let checks = NAMES.find(&self.words).filter(|(name, _)| {
            matches!(name.kind(), Kind::Permission | Kind::Admin)
                && !matches!(name, Name::Refuses(_))
        });
        let start = checks.map(|(_, found)| self.words[found.start].at as usize).min();
        let call = start.and_then(|start| text.get(start..)).unwrap_or_default();
        let quote = call.chars().find(|c| matches!(c, '"' | '\'')).unwrap_or('"');
        let pieces = || arguments(call).split(quote);
        let is_a_right = |key: &str| !names(key).next_back().is_some_and(|it| listed(WORDING, it));
        let strings = pieces().step_by(2).zip(pieces().skip(1).step_by(2));
        let strings = strings.filter_map(move |(key, string)| is_a_right(key).then_some(string));
        pieces().step_by(2).flat_map(constants).chain(strings)
    }
}

/// What follows the first name, up to the end of its call or clause.
fn arguments(call: &str) -> &str {
    let rest = call.trim_start_matches(|c| c == '@' || u8::try_from(c).is_ok_and(is_in_name));
    let mut depth = 0;
    let ends = |c: char| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth <= 0 && ")&|{".contains(c)
    };
    rest.split(ends).next().unwrap_or(rest)
}

/// `EDIT`, `Right.Edit` and Ruby's `:edit`, but not Go's `doc.OwnerID`, nor a class, key or function.
fn constants(code: &str) -> impl Iterator<Item = &str> {
    names(code).filter(|name| {
        let start = offset_in(code, name);
        let (before, after) = (&code[..start], code[start + name.len()..].trim_start());
        let is_symbol = before.ends_with(':') && !before.ends_with("::");
        let owner = before.strip_suffix('.').and_then(|it| names(it).next_back());
        let is_constant =
            [Some(*name), owner].iter().flatten().all(|it| it.starts_with(char::is_uppercase));
        let is_path = after.starts_with(['.', ':']) && name.contains(char::is_lowercase);
        let is_class = name.contains(char::is_lowercase) && !before.ends_with(['.', ':']);
        (is_symbol || is_constant && !is_class) && !is_path && !after.starts_with(['=', '('])
    })
}

/// Which of two rights is the wider one is written nowhere in the diff, unless one is the least.
fn asks_for_another_right(edit: &Edit<'_>, kind: Kind, old: &Check<'_>, new: &Check<'_>) -> bool {
    if !matches!(kind, Kind::Permission | Kind::Admin) || old.count("except") > 0 {
        return false;
    }
    let is_replaced = !holds(&old.words, &new.words, OPERATORS);
    let spared = &format!("{OPERATORS} {}", if is_replaced { LEAST_RIGHTS } else { "" });
    // An action that a filter no longer names may have gone from the file.
    let is_missed = |right| old.count("only") == 0 || edit.new.code().definition(right).is_some();
    // A constant that the new line names too is the same right, whatever its value.
    let is_kept = |right: &str| {
        holds(&new.resolved, &words::of(right), spared)
            || names(new.line.bare).any(|it| it == right)
    };
    old.rights().any(|right| !is_kept(right) && is_missed(right))
}

/// How many roles a check names, of which any one will do.
fn roles(line: Line<'_>, kind: Kind) -> Option<usize> {
    let text = line.text.to_ascii_lowercase();
    let start = text.find("role").or(text.find("authorize(").filter(|_| kind == Kind::Admin))?;
    let (name, rest) = text[start..].split_at(text[start..].find(['(', ':', '='])?);
    let list = match rest.strip_prefix('(') {
        Some(arguments) => arguments.split(')').next(),
        None => rest.trim_start_matches([':', '=', ' ', '"']).split(['"', '\'']).next(),
    };
    let needs_all = name.ends_with("required") || any_listed(&line.words(), "all");
    let list = list.filter(|_| !needs_all && names(name).count() == 1)?;
    Some(list.split([',', '|']).filter(|it| !it.contains('=') && !it.trim().is_empty()).count())
}
