//! A list of addresses that need no login, which gains one.

use std::collections::HashSet;

use crate::content::tripwires::edit::phrases::Phrases;
use crate::content::tripwires::edit::words;
use crate::content::tripwires::edit::{Edit, Findings, Side};

const OPENED: &str = "adds an address to those that need no login";

static LISTS: Phrases<()> = Phrases::new(&[(
    (),
    "public/open/exempt/unprotected/anonymous/unauthenticated paths/routes/urls/endpoints,
    no/skip auth paths/routes/urls",
)]);

pub fn compare(edit: &Edit<'_>, findings: &mut Findings) {
    let (old, new) = (&edit.old, &edit.new);
    let may_be_an_item =
        |text: &str| text.trim_start().starts_with(['"', '\'']) && text.contains('/');
    if old.source.text.is_empty()
        || !new.source.language.is_code()
        || !(new.mentions(&LISTS) || new.changed_text().any(may_be_an_item))
    {
        return;
    }
    let mut added = entries(new).peekable();
    if added.peek().is_some() {
        let known: HashSet<_> = old.source.text.split(['"', '\'']).collect();
        let listed: HashSet<_> = entries(old).map(|(_, address)| address).collect();
        // A list that is new may only name what the file had in another form.
        let is_old = |list: usize| !new.is_changed(list) || !listed.is_empty();
        let mut opened = added.filter(|&(list, address)| {
            !listed.contains(address) && (is_old(list) || !known.contains(address))
        });
        if let Some((list, _)) = opened.next() {
            findings.raise(OPENED, Some(new.code().line(list).number));
        }
    }
}

/// Each address on a changed line of such a list, after the line that names the list.
fn entries<'a>(side: &'a Side<'_>) -> impl Iterator<Item = (usize, &'a str)> {
    let code = side.code();
    side.changed().flat_map(move |index| {
        let is_list = |at: &usize| LISTS.is_in(&words::of(code.line(*at).bare));
        let strings = code.line(index).text.split(['"', '\'']).skip(1).step_by(2);
        let list = Some(index).filter(is_list).or_else(|| code.header(index).filter(is_list));
        strings.filter(|it| it.starts_with(['/', '^'])).filter_map(move |it| Some((list?, it)))
    })
}
