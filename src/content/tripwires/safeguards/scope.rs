//! A query over several lines that loses the line which kept it to one owner or tenant.

use super::swapped::SCOPE;
use crate::base::text::{listed, starts_with_any};
use crate::content::tripwires::edit::code::Code;
use crate::content::tripwires::edit::phrases::Phrases;
use crate::content::tripwires::edit::words::{self, names};
use crate::content::tripwires::edit::{Edit, Findings};

static OWNERS: Phrases<()> = Phrases::new(&[(
    (),
    "owner/user/tenant/organization/organisation/org/workspace/account/team id $,
    ^ owner/tenant/organization/organisation/workspace $",
)]);

/// Calls and keys whose arguments narrow a query, in lower case.
const NARROWERS: &str = "where andwhere filter filter_by eq findone findoneby findby";

/// A longer deletion takes more than a clause with it.
const LONGEST_CLAUSE: usize = 2;

pub fn compare(edit: &Edit<'_>, findings: &mut Findings) {
    let (old, new) = (&edit.old, &edit.new);
    let is_server_code = || new.source.language.is_code() && new.is_live() && !new.is_view();
    // An owner on a new line may be the same clause in another place.
    if !old.mentions(&OWNERS) || new.mentions(&OWNERS) || !is_server_code() {
        return;
    }
    for [removed, added] in edit.hunks() {
        if !added.is_empty() || removed.len() > LONGEST_CLAUSE {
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

/// If the line narrows a query, an earlier line of that query.
fn statement_of_clause(code: &Code, index: usize) -> Option<usize> {
    let narrows = |name: &str| listed(NARROWERS, &name.to_ascii_lowercase());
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
