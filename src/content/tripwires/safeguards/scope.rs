//! A query that loses the clause which kept it to one owner or tenant, or offers a way round it.

use std::ops::Range;

use super::swapped::{HOLDERS, SCOPE};
use crate::base::text::{listed, offset_in, starts_with_any};
use crate::content::tripwires::edit::code::{Code, said};
use crate::content::tripwires::edit::phrases::Phrases;
use crate::content::tripwires::edit::words::{self, names};
use crate::content::tripwires::edit::{Edit, Findings};

static OWNERS: Phrases<()> = Phrases::new(&[(
    (),
    "owner/user/tenant/organization/organisation/org/workspace/account/team id $,
    ^ owner/tenant/organization/organisation/workspace $",
)]);

static CALLERS: Phrases<()> = Phrases::new(&[(
    (),
    "req/request/ctx/context user/session/auth, current user/tenant, session user",
)]);

/// Calls and keys whose arguments narrow a query, in lower case.
const NARROWERS: &str = "where andwhere filter filter_by eq findone findoneby findby";

const ALTERNATIVE: &str = "makes the owner or tenant of a query only one alternative";

const JOINS: [[&str; 2]; 3] = [["AND ", "OR "], ["&& ", "|| "], [") & Q(", ") | Q("]];

/// The owner is looked for this many lines from a clause.
const NEARBY: usize = 4;

/// A longer deletion takes more than a clause with it.
const LONGEST_CLAUSE: usize = 2;

pub fn compare(edit: &Edit<'_>, findings: &mut Findings) {
    let (old, new) = (&edit.old, &edit.new);
    if !new.source.language.is_code() && new.source.path.extension() != "sql" {
        return;
    }
    // An owner on a new line may be the same clause in another place.
    let loses_an_owner = old.mentions(&OWNERS) && !new.mentions(&OWNERS);
    let gains_a_choice =
        || JOINS.iter().any(|[and, or]| old.changes_text(and) && new.changes_text(or));
    if !(loses_an_owner || gains_a_choice()) || new.is_view() {
        return;
    }
    for [removed, added] in edit.hunks() {
        if let Some(index) = widened(edit, &removed, &added) {
            findings.raise(ALTERNATIVE, Some(new.code().line(index).number));
        }
        if loses_an_owner && is_rewritten_without_the_caller(edit, &removed, &added) {
            findings.raise(SCOPE, Some(new.code().line(added.start).number));
        }
        // The clause that followed may have become the first.
        let is_cut = added.is_empty()
            || added.len() < removed.len() && new.code().line(added.start).first_name() == "WHERE";
        if !loses_an_owner || !is_cut || removed.len() > LONGEST_CLAUSE + added.len() {
            continue;
        }
        let code = old.code();
        let is_scope = |&index: &usize| {
            OWNERS.is_in(&words::of(code.line(index).text))
                && statement_of_clause(code, index).is_some_and(|start| !old.is_changed(start))
        };
        if let Some(index) = removed.into_iter().find(is_scope) {
            findings.raise(SCOPE, edit.number_near(index));
        }
    }
}

/// The new line that has `OR` for `AND`, outside brackets, in a query that names an owner.
fn widened(edit: &Edit<'_>, removed: &Range<usize>, added: &Range<usize>) -> Option<usize> {
    let (before, after) = (edit.old.code(), edit.new.code());
    let pairs = removed.clone().zip(added.clone()).flat_map(|pair| JOINS.map(|join| (pair, join)));
    let mut rejoined = pairs.filter(|&((old, new), [and, or])| {
        let (old, new) = (before.line(old).text, after.line(new).text);
        new.matches(or).count() > old.matches(or).count()
            && said(&old.replace(or, and)).eq(said(&new.replace(or, and)))
    });
    let ((_, index), [_, or]) = rejoined.next()?;
    let nearby = after.lines(index.saturating_sub(NEARBY)..index + NEARBY);
    let query = nearby.map(|line| line.text).collect::<Vec<_>>().join(" ");
    let mut starts = names(&query).filter(|name| narrows(name));
    starts.find_map(|start| {
        let clauses = &query[offset_in(&query, start) + start.len()..];
        let clauses = clauses.strip_prefix('(').unwrap_or(clauses).split(['`', ';']).next()?;
        let first = &clauses[..clauses.find(or)? + 1];
        let is_outermost = first.matches('(').count() == first.matches(')').count();
        (is_outermost && OWNERS.is_in(&words::of(clauses))).then_some(index)
    })
}

fn is_rewritten_without_the_caller(
    edit: &Edit<'_>,
    removed: &Range<usize>,
    added: &Range<usize>,
) -> bool {
    let (old, new) = (edit.old.code().line(removed.start), edit.new.code().line(added.start));
    [removed.len(), added.len()] == [1, 1]
        && [old, new].iter().all(|line| names(line.bare).any(narrows))
        && [&OWNERS, &CALLERS].iter().all(|phrases| phrases.is_in(&old.words()))
        && !words::any_listed(edit.new.changed_words(), HOLDERS)
        && !new.bare.contains("...")
}

fn narrows(name: &str) -> bool {
    listed(NARROWERS, &name.to_ascii_lowercase())
}

/// If the line narrows a query, an earlier line of that query.
fn statement_of_clause(code: &Code, index: usize) -> Option<usize> {
    let line = code.line(index);
    let is_chained = starts_with_any(line.text, &[".", "->"]) && narrows(line.first_name());
    if is_chained || starts_with_any(line.text, &["AND ", "WHERE "]) {
        return index.checked_sub(1);
    }
    code.header(index).filter(|&header| {
        let header = code.line(header);
        header.text.ends_with(['{', '(', '['])
            && names(header.bare).next_back().is_some_and(narrows)
    })
}
