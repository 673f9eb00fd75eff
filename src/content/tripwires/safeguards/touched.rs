//! Whether a change may touch a guard, read from its text alone. That spares lexing most files.

use super::guard;
use super::kinds::{Kind, NAMES, Name};
use super::parameters;
use crate::base::text::starts_with_any;
use crate::change::role::Language;
use crate::content::tripwires::edit::code::Line;
use crate::content::tripwires::edit::phrases::Phrases;
use crate::content::tripwires::edit::{Edit, Side, words};

/// What starts a guard whose further lines may have no telling word.
static JOINED: Phrases<()> =
    Phrases::new(&[((), "permission classes, abort if/unless, before action, ^ guard $ let/var")]);

pub fn may_touch_a_guard(Edit { old, new, .. }: &Edit<'_>) -> bool {
    let is_named = |(name, _): (&Name, _)| *name != Name::Refuses(Kind::Validation);
    let is_a_return = |text: &str| text.trim().trim_end_matches(';') == "return";
    let validates = |line| guard::asserts_a_bound(line) || guard::parses_with_a_schema(old, line);
    let may_annotate = |line: &str| {
        line.trim_start().starts_with(['@', '['])
            || new.source.language == Language::Php && starts_with_any(line.trim(), &["#[", "*/"])
    };
    old.mentions(&NAMES)
        || NAMES.find(new.changed_words()).any(is_named)
        || old.changed_text().any(is_a_return)
        || old.changed_lines().any(validates)
        || alternatives(old) > alternatives(new)
        || old.changed_text().zip(old.text_below_changes()).any(ends_above_a_refusal)
        || new.changed_text().zip(new.text_below_changes()).any(hands_over_a_refusal)
        || JOINED.is_in(old.header_words())
        || guard::PARENT_FOLDER.iter().any(|mark| old.changes_text(mark))
        || guard::may_resolve_a_checked_path(old)
        || parameters::are_changed(old)
        // New lines may come between an annotation and its definition.
        || new.text_above_changes().any(may_annotate)
}

/// How many clauses of changed conditions suffice by themselves.
fn alternatives(side: &Side<'_>) -> usize {
    let lines = side.changed_lines().map(str::trim_ascii);
    let conditions = lines.filter(|line| line.starts_with("if ") || is_a_clause(line));
    conditions.flat_map(|line| line.split(' ')).filter(|it| matches!(*it, "||" | "or")).count()
}

/// It is one line of a longer condition.
fn is_a_clause(line: &str) -> bool {
    starts_with_any(line, &["&& ", "|| ", "and ", "or "])
        || line.ends_with("&&")
        || line.ends_with("||")
}

/// A condition need have no telling word, if a line below it turns the caller away.
fn ends_above_a_refusal((hunk, below): (&str, &str)) -> bool {
    let branches = |line: &str| {
        starts_with_any(line.trim_start_matches([' ', '\t', '}']), &["if ", "else", "guard "])
    };
    hunk.lines().next_back().is_some_and(|it| branches(it) || is_a_clause(it.trim_ascii()))
        && opens_with_a_refusal(below)
}

/// When a check moves into a helper, a diff may leave its lines alone and rename their function.
fn hands_over_a_refusal((hunk, below): (&str, &str)) -> bool {
    let defines = |text| Line { text, bare: text, ..Line::default() }.function().is_some();
    let last = hunk.lines().next_back().map(str::trim).filter(|it| it.ends_with(['{', ':', ')']));
    last.is_some_and(defines) && opens_with_a_refusal(below)
}

fn opens_with_a_refusal(text: &str) -> bool {
    let refuses = |(name, _): (&Name, _)| matches!(name, Name::Refuses(kind) if kind.is_access());
    text.lines().take(5).any(|line| NAMES.find(&words::of(line)).any(refuses))
}
