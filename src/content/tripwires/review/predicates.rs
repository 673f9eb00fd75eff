//! Functions such as `isAdmin`, which are permission code in whatever file they stand.

use std::ops::Range;

use super::locals::Renamed;
use crate::base::text::offset_in;
use crate::content::tripwires::edit::code::{Code, said};
use crate::content::tripwires::edit::phrases::Phrases;
use crate::content::tripwires::edit::{Edit, Side};

static PREDICATES: Phrases<()> = Phrases::new(&[(
    (),
    "^ is [site/super] admin/administrator/superuser/staff/owner/authorized $, ^ def admin/authorized ?,
    ^ has [object/view/add/change/delete] role/permission/access $, ^ test func $, ^ can activate $,
    function authorize $ ( [bool] ;, vote on attribute,
    ^ can edit/delete/view/access/manage/modify,
    ^ can invite/approve/impersonate/moderate/administer/grant/revoke/refund, ^ user can $,
    ^ editable/visible/viewable/accessible/deletable/destroyable/manageable/owned by/to,
    ^ is editable/visible/viewable/accessible/deletable/manageable/owned by/to",
)]);

/// The line at which one of them comes to give another answer.
pub fn changed(edit: &Edit<'_>) -> Option<u32> {
    let (old, new) = (&edit.old, &edit.new);
    if !new.source.language.is_code()
        || old.source.text.is_empty()
        || !new.is_live()
        || new.is_view()
        || ![old, new].iter().any(|side| side.mentions_in_or_around(&PREDICATES))
    {
        return None;
    }
    let renamed = Renamed::of(edit);
    let [_, added] = edit.hunks().find(|[removed, added]| {
        let [before, after] = [(old, removed), (new, added)].map(|(side, lines)| {
            let header = lines.clone().find_map(|index| predicate_around(side.code(), index));
            header.map(|header| side.is_changed(header))
        });
        // A function whose first line changes may also be a new one, or one that goes.
        let is_edited = before.and(after).is_some() || [before, after].contains(&Some(false));
        is_edited && says(old, removed, &Renamed::default()) != says(new, added, &renamed)
    })?;
    Some(new.code().line(added.start.min(new.code().all().last()?)).number)
}

/// Without the function's first line, its docstring and its logging.
fn says(side: &Side<'_>, lines: &Range<usize>, renamed: &Renamed<'_>) -> Vec<u8> {
    let code = side.code();
    let counts = |&index: &usize| {
        let line = code.line(index);
        let is_in_body = || code.header(index).is_some_and(|it| code.line(it).function().is_some());
        !(line.function().is_some()
            || line.is_logging()
            || line.bare.trim().is_empty() && is_in_body())
    };
    let texts = lines.clone().filter(counts).map(|index| renamed.undo(code.line(index).text));
    texts.flat_map(|text| Vec::from_iter(said(&text))).collect()
}

fn predicate_around(code: &Code, index: usize) -> Option<usize> {
    let (header, name) = code.function_around(index)?;
    let (line, words) = (code.line(header), code.line(header).words());
    let start = offset_in(line.bare, name);
    let is_its_name = |found: Range<usize>| words[found].iter().any(|it| it.at as usize == start);
    PREDICATES.find(&words).any(|(_, found)| is_its_name(found)).then_some(header)
}
