//! Lists in which one entry more, or one less, takes a protection away.

use std::cell::LazyCell;
use std::collections::HashSet;

use crate::content::tripwires::edit::code::Line;
use crate::content::tripwires::edit::phrases::Phrases;
use crate::content::tripwires::edit::words::{self, any_listed, names};
use crate::content::tripwires::edit::{Edit, Findings, Side};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum List {
    /// Addresses that need no login.
    Open,
    /// Addresses that need no CSRF token.
    Unchecked,
    /// Fields that callers may read or set.
    Exposed,
    /// Fields that they may not.
    Withheld,
}

static LISTS: Phrases<List> = Phrases::new(&[
    (
        List::Open,
        "public/open/exempt/unprotected/anonymous/unauthenticated paths/routes/urls/endpoints,
        no/skip auth paths/routes/urls",
    ),
    (
        List::Unchecked,
        "csrf [tokens] except, csrf exempt/ignore/ignored/excluded paths/routes/urls",
    ),
    (List::Exposed, "protected fillable/visible, ^ fields $, ^ permit (, attr accessible"),
    (
        List::Withheld,
        "protected hidden/guarded, read/write only fields, filter parameters,
        sensitive/redacted/redact/hidden fields/keys/paths, ^ exclude $",
    ),
]);

/// Words in the name of a field that callers are kept from.
const GUARDED_FIELDS: &str = "admin staff superuser role roles digest secret ssn";
const PASSWORD: &str = "password";
const HIDDEN_FIELDS: &str = "password token owner user balance tenant company account organization";

impl List {
    fn what(self) -> &'static str {
        match self {
            Self::Open => "adds an address to those that need no login",
            Self::Unchecked => "adds an address to those that need no CSRF token",
            Self::Exposed | Self::Withheld => {
                "lets callers read or set a field that was kept from them"
            }
        }
    }

    fn minds(self, entry: &str) -> bool {
        let has = |list| any_listed(&words::of(entry), list);
        match self {
            Self::Open => entry.starts_with(['/', '^']),
            Self::Unchecked => true,
            Self::Exposed => has(GUARDED_FIELDS) || has(PASSWORD),
            Self::Withheld => has(GUARDED_FIELDS) || has(HIDDEN_FIELDS),
        }
    }
}

struct Entry<'a> {
    list: List,
    /// The line that names the list.
    header: usize,
    text: &'a str,
}

pub fn compare(edit: &Edit<'_>, findings: &mut Findings) {
    let (old, new) = (&edit.old, &edit.new);
    if old.source.text.is_empty()
        || !new.source.language.is_code()
        || !(may_change_a_list(old) || may_change_a_list(new))
    {
        return;
    }
    let [before, after] = [old, new].map(|side| Vec::from_iter(entries(side)));
    let [was, is] = [&before, &after]
        .map(|all| HashSet::<_>::from_iter(all.iter().map(|it| (it.list, it.text))));
    // A list that is new may only name what the file had in another form.
    let quoted = LazyCell::new(|| HashSet::<_>::from_iter(old.source.text.split(['"', '\''])));
    let listed =
        LazyCell::new(|| HashSet::<_>::from_iter(LISTS.find(old.changed_words()).map(|it| *it.0)));
    let is_new_list =
        |entry: &Entry<'_>| new.is_changed(entry.header) && !listed.contains(&entry.list);
    // Callers may send a password. Only a serializer would send it back.
    let shows_passwords = new.is_named("serializer serializers") && !new.changes_text("write_only");
    let is_gained = |entry: &&Entry<'_>| match entry.list {
        _ if was.contains(&(entry.list, entry.text)) => false,
        List::Withheld => false,
        List::Exposed
            if !shows_passwords && !any_listed(&words::of(entry.text), GUARDED_FIELDS) =>
        {
            false
        }
        List::Exposed => !is_new_list(entry) && !new.is_view(),
        List::Open | List::Unchecked => !is_new_list(entry) || !quoted.contains(entry.text),
    };
    if let Some(entry) = after.iter().find(is_gained) {
        findings.raise(entry.list.what(), Some(new.code().line(entry.header).number));
    }
    // A list that goes whole may go with its class, or give way to another kind of list.
    let is_only_deleted = |at: usize| {
        edit.place_of(at).is_empty() && old.code().header(at).is_some_and(|it| !old.is_changed(it))
    };
    let is_still_listed = LISTS.find(new.changed_words()).any(|(list, _)| *list == List::Withheld);
    let read_only = LazyCell::new(|| still_read_only(edit));
    let stays_read_only = |entry: &Entry<'_>| {
        old.code().line(entry.header).first_name() == "read_only_fields"
            && read_only.contains(entry.text)
    };
    let is_lost = |entry: &&Entry<'_>| {
        entry.list == List::Withheld
            && !is.contains(&(entry.list, entry.text))
            && !stays_read_only(entry)
            && (!old.is_changed(entry.header) || is_still_listed || is_only_deleted(entry.header))
    };
    if let Some(entry) = before.iter().find(is_lost) {
        findings.raise(entry.list.what(), edit.number_near(entry.header));
    }
}

/// In Django REST framework, the fields that have left their serializer or are declared read-only.
fn still_read_only<'a>(Edit { old, new, .. }: &'a Edit<'_>) -> HashSet<&'a str> {
    let (mut seen, kept) =
        (HashSet::new(), HashSet::<_>::from_iter(new.changed_lines().flat_map(names)));
    let in_both_lists = old.changed_lines().flat_map(names).filter(|name| !seen.insert(*name));
    let is_gone = |name: &&str| ![name, "__all__", "exclude"].iter().any(|it| kept.contains(it));
    let declared = new.changed_lines().filter(|line| line.contains("read_only=True"));
    in_both_lists.filter(is_gone).chain(declared.filter_map(|line| names(line).next())).collect()
}

/// Read from the text alone, which spares lexing nearly every file.
fn may_change_a_list(side: &Side<'_>) -> bool {
    let is_minded = |list: &List| match list {
        List::Open | List::Unchecked => true,
        List::Exposed | List::Withheld => side.changed_text().any(|text| list.minds(text)),
    };
    let is_entry = |text: &str| text.trim_start().starts_with(['"', '\'', ':']);
    let mut named = HashSet::<&List>::from_iter(LISTS.find(side.changed_words()).map(|it| it.0));
    if side.changed_text().any(is_entry) {
        named.extend(LISTS.find(side.header_words()).map(|it| it.0));
    }
    // A list of addresses can be too long for its first line to be found that way.
    let is_address = |text: &str| is_entry(text) && text.trim_start().get(1..2) == Some("/");
    named.into_iter().any(is_minded) || side.changed_text().any(is_address)
}

/// Those on the changed lines that matter to their list.
fn entries<'a>(side: &'a Side<'_>) -> impl Iterator<Item = Entry<'a>> {
    let code = side.code();
    side.changed().flat_map(move |index| {
        let named = |at: usize| Some((at, *LISTS.first(&code.line(at).words())?));
        let header = || code.header(index).filter(|&at| !code.line(at).opens_condition());
        let list = named(index).or_else(|| named(header()?));
        literals(code.line(index)).filter_map(move |text| {
            let (header, list) = list?;
            list.minds(text).then_some(Entry { list, header, text })
        })
    })
}

/// The strings, and Ruby's symbols.
fn literals(line: Line<'_>) -> impl Iterator<Item = &str> {
    let symbols =
        line.bare.split([' ', '[', '(']).filter_map(|it| names(it.strip_prefix(':')?).next());
    line.text.split(['"', '\'']).skip(1).step_by(2).chain(symbols)
}
