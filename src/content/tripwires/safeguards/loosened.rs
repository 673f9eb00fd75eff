//! A check that stays, and may let more through.

use std::cmp::Ordering;

use super::guard::{Form, Guard};
use super::kinds::{Kind, NAMES, Name};
use crate::content::tripwires::edit::Edit;
use crate::content::tripwires::edit::code::{Code, Line};
use crate::content::tripwires::edit::words::{self, Word, any_listed, is_in_name, names};

const BOTH: &str = "&& and";
const EITHER: &str = "|| or";
const NEGATIONS: &str = "! not !=";
const OPERATORS: &str = "! not == != && and || or";

/// A clause that has only these besides a name asks whether that is there at all.
const ABSENCE: &str = "is null nil none undefined";

const EXCEPTIONS: &str = "except only unless skip exclude optional any or";

/// To ask for any other right in place of one of these is to ask for more.
const LEAST_RIGHTS: &str = "view read show index list any viewer reader user member guest";

/// How many lines in a check's place are searched for a clause that it has lost.
const NEARBY: usize = 12;

/// One version of the check.
struct Check<'a> {
    line: Line<'a>,
    words: Vec<Word>,
    /// It is a condition under which callers are turned away, and not let in.
    refuses: bool,
}

pub fn is_loosened(edit: &Edit<'_>, old: &Guard, new: &Guard) -> bool {
    if !old.kind.is_gate() && (old.kind, old.form) != (Kind::Validation, Form::Condition) {
        return false;
    }
    let (before, after) = (Check::of(edit.old.code(), old), Check::of(edit.new.code(), new));
    let growth = |list| after.count(list).cmp(&before.count(list));
    let keeps_all = holds(&after.words, &before.words, OPERATORS);
    let adds_none = holds(&before.words, &after.words, OPERATORS);
    let [admitted, admits] = [&before, &after].map(|check| roles(check.line, old.kind));
    let drops_a_role = adds_none && admits.is_some() && admits < admitted;
    if keeps_all && admitted.is_some() && admits > admitted
        || !drops_a_role && asks_for_another_right(edit, old.kind, &before, &after)
    {
        return true;
    }
    if [old.form, new.form] != [Form::Condition; 2] {
        return keeps_all && growth(EXCEPTIONS).is_gt()
            || adds_none && new.form != Form::Route && growth("is guard").is_lt();
    }
    let [widens, narrows] = match before.refuses && before.count("unless") == 0 {
        true => [BOTH, EITHER],
        false => [EITHER, BOTH],
    };
    let is_negated = growth(NEGATIONS).is_ne();
    // `!a || !b` and `!(a && b)` say the same.
    if is_negated && growth(widens).is_ne() && growth(widens) == growth(narrows).reverse() {
        return false;
    }
    let keeps_its_clauses = growth(narrows) != Ordering::Less;
    if adds_none && !keeps_its_clauses && loses_a_clause(edit, old, &before) {
        return true;
    } else if !old.kind.is_gate() {
        return false;
    }
    keeps_all && growth(widens).is_gt()
        || keeps_all && adds_none && keeps_its_clauses && is_negated && before.refuses == after.refuses
        // A promise that nobody waits for counts as true.
        || adds_none && growth("await").is_lt() && !edit.old.changes_text("async ")
}

impl<'a> Check<'a> {
    fn of(code: &'a Code, guard: &Guard) -> Self {
        let (line, own_lines) = (code.line(guard.line), guard.line..code.body(guard.line).end);
        let refuses = guard.protects.is_some_and(|it| !own_lines.contains(&it));
        Self { line, words: line.words(), refuses }
    }

    fn count(&self, list: &str) -> usize {
        self.words.iter().filter(|word| any_listed(&[**word], list)).count()
    }

    /// The words of the strings, symbols and constants that the check is given.
    fn rights(&self) -> Vec<Word> {
        let text = if self.line.is_annotation() { self.line.text } else { self.line.bare };
        let checks = NAMES.find(&self.words).filter(|(name, _)| {
            matches!(name.kind(), Kind::Permission | Kind::Admin)
                && !matches!(name, Name::Refuses(_))
        });
        let start = checks.map(|(_, found)| self.words[found.start].at as usize).min();
        let call = start.and_then(|start| text.get(start..)).unwrap_or_default();
        let pieces = arguments(call).split(['"', '\'']).enumerate();
        let rights = pieces.flat_map(|(index, piece)| match index % 2 {
            0 => constants(piece).collect(),
            _ => vec![piece],
        });
        rights.flat_map(words::of).collect()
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

/// `EDIT` in `Right.EDIT`, and Ruby's `:edit`. A name before `=`, `.` or `(` only leads to a value.
fn constants(code: &str) -> impl Iterator<Item = &str> {
    names(code).filter(|name| {
        let start = name.as_ptr().addr() - code.as_ptr().addr();
        let (before, after) = (&code[..start], code[start + name.len()..].trim_start());
        let is_symbol = before.ends_with(':') && !before.ends_with("::");
        (is_symbol || name.starts_with(char::is_uppercase))
            && !after.starts_with(['=', '.', '(', ':'])
    })
}

/// Which of two rights is the wider one is written nowhere in the diff, unless one is the least.
fn asks_for_another_right(edit: &Edit<'_>, kind: Kind, old: &Check<'_>, new: &Check<'_>) -> bool {
    if !matches!(kind, Kind::Permission | Kind::Admin) || old.count("except") > 0 {
        return false;
    }
    let rights = old.rights();
    let is_replaced = !holds(&old.words, &new.words, OPERATORS);
    // An action that a filter no longer names may have gone from the file.
    let is_missed = |right: &Word| {
        let code = edit.new.code();
        old.count("only") == 0
            || code.lines(code.all()).any(|line| holds(&line.words(), &[*right], ""))
    };
    let spared = if is_replaced { LEAST_RIGHTS } else { "" };
    rights.iter().any(|right| !holds(&new.words, &[*right], spared) && is_missed(right))
}

/// A clause may also have become a condition of its own.
fn loses_a_clause(edit: &Edit<'_>, old: &Guard, before: &Check<'_>) -> bool {
    let lines = edit.new.code().lines(edit.place_of(old.line)).take(NEARBY);
    let still_asked = lines.filter(|line| line.opens_condition() || line.text.contains(" unless "));
    let still_asked = Vec::from_iter(still_asked.flat_map(Line::words));
    !holds(&still_asked, &before.words, &format!("{OPERATORS} {ABSENCE}"))
}

/// Whether `whole` has every word of `part`, but for those that are listed.
fn holds(whole: &[Word], part: &[Word], but: &str) -> bool {
    part.iter().all(|word| whole.iter().any(|it| it.id == word.id) || any_listed(&[*word], but))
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
