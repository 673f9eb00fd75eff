//! Functions such as `isAdmin`, which are permission code in whatever file they stand.

use std::ops::Range;

use super::locals::Renamed;
use crate::content::tripwires::edit::code::{Code, said};
use crate::content::tripwires::edit::phrases::Phrases;
use crate::content::tripwires::edit::words;
use crate::content::tripwires::edit::{Edit, Side};

static PREDICATES: Phrases<()> = Phrases::new(&[(
    (),
    "^ is [site/super] admin/administrator/superuser/staff/owner/authorized $, ^ def admin/authorized ?,
    ^ has [object/view/add/change/delete] role/permission/access $, ^ test func $, ^ can activate $,
    function authorize $ ( [bool] ;, vote on attribute,
    ^ can edit/delete/view/access/manage/modify, ^ user can $",
)]);

/// The line at which one of them comes to give another answer.
pub fn changed(edit: &Edit<'_>) -> Option<u32> {
    let (old, new) = (&edit.old, &edit.new);
    let may_be_in_one =
        |side: &Side<'_>| side.headers_of_changes().any(|it| PREDICATES.is_in(&words::of(it)));
    if !new.source.language.is_code()
        || old.source.text.is_empty()
        || !(may_be_in_one(old) || may_be_in_one(new))
        || !new.is_live()
        || new.is_view()
    {
        return None;
    }
    let renamed = Renamed::of(edit);
    let [_, added] = edit.hunks().find(|[removed, added]| {
        let says = |side: &Side<'_>, lines: &Range<usize>, renamed: &Renamed<'_>| {
            let lines = side.code().lines(lines.clone()).filter(|line| !line.is_logging());
            let lines = lines.filter(|line| !line.bare.trim().is_empty());
            Vec::from_iter(lines.flat_map(|it| Vec::from_iter(said(&renamed.undo(it.text)))))
        };
        let is_in_one = |side: &Side<'_>, lines: &Range<usize>| {
            let predicate = predicate_around(side.code(), lines.start);
            !lines.is_empty() && predicate.is_some_and(|header| !side.is_changed(header))
        };
        (is_in_one(old, removed) || is_in_one(new, added))
            && says(old, removed, &Renamed::default()) != says(new, added, &renamed)
    })?;
    Some(new.code().line(added.start.min(new.code().all().last()?)).number)
}

fn predicate_around(code: &Code, index: usize) -> Option<usize> {
    let (header, name) = code.function_around(index)?;
    let (line, words) = (code.line(header), code.line(header).words());
    let start = name.as_ptr().addr() - line.bare.as_ptr().addr();
    let is_its_name = |found: Range<usize>| words[found].iter().any(|it| it.at as usize == start);
    PREDICATES.find(&words).any(|(_, found)| is_its_name(found)).then_some(header)
}
