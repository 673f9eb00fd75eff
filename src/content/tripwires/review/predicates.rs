//! Functions such as `isAdmin`, which are permission code in whatever file they stand.

use crate::base::text::listed;
use crate::content::tripwires::edit::code::{Code, said};
use crate::content::tripwires::edit::phrases::Phrases;
use crate::content::tripwires::edit::words::names;
use crate::content::tripwires::edit::{Edit, Side};

static SUBJECTS: Phrases<()> =
    Phrases::new(&[((), "role/roles/admin/superuser/staff/permission/permissions")]);

static PREDICATES: Phrases<()> = Phrases::new(&[(
    (),
    "^ is [site/super] admin/administrator/superuser/staff $, ^ def admin ?, ^ has role/permission $",
)]);

const DEFINERS: &str = "def function func fn fun public";

/// The line at which one of them comes to give another answer.
pub fn changed(edit: &Edit<'_>) -> Option<u32> {
    let (old, new) = (&edit.old, &edit.new);
    if !new.source.language.is_code() || !old.mentions(&SUBJECTS) || !new.is_live() || new.is_view()
    {
        return None;
    }
    let [_, added] = edit.hunks().find(|[removed, added]| {
        let says = |side: &Side<'_>, lines| {
            Vec::from_iter(side.code().lines(lines).flat_map(|it| said(it.text)))
        };
        !added.is_empty()
            && !removed.is_empty()
            && is_in_predicate(old.code(), removed.start)
            && is_in_predicate(new.code(), added.start)
            && says(old, removed.clone()) != says(new, added.clone())
    })?;
    Some(new.code().line(added.start).number)
}

fn is_in_predicate(code: &Code, index: usize) -> bool {
    code.header(index).map(|header| code.line(header)).is_some_and(|header| {
        names(header.bare).take(2).any(|name| listed(DEFINERS, name))
            && PREDICATES.find(&header.words()).any(|(_, found)| found.start <= 5)
    })
}
