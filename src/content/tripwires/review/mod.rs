//! `needs-review`: kinds of file in which a mistake is costly, whatever the size of the change.

mod contract;
mod kinds;
mod liquibase;
mod locals;
mod meaning;
mod migration;
mod predicates;
#[cfg(test)]
mod tests;

use self::kinds::Kind;
use self::locals::Renamed;
use super::edit::{Edit, Findings, Side};

const LICENCE_TAGS: [&str; 2] = ["SPDX-License-Identifier:", "Licensed under"];

pub fn compare(edit: &Edit<'_>) -> Findings {
    let mut findings = Findings::default();
    let kinds = [Kind::of(&edit.old), Kind::of(&edit.new)];
    if let Some(kind) = kinds[1].or(kinds[0]) {
        let renamed = Renamed::of(edit);
        if meaning::differs(edit, kind, kinds.map(|it| it.is_some()), &renamed) {
            findings.raise(kind.what(), meaning::first_changed_line(edit, kind, &renamed));
        }
    } else if let Some(line) = changed_licence_header(edit) {
        findings.raise(Kind::Licence.what(), Some(line));
    } else if let Some(line) = predicates::changed(edit) {
        findings.raise(Kind::Permissions.what(), Some(line));
    }
    migration::compare(edit, &mut findings);
    contract::compare(edit, &mut findings);
    findings
}

fn changed_licence_header(edit: &Edit<'_>) -> Option<u32> {
    let (old, new) = (&edit.old, &edit.new);
    if !new.source.role.is_own_work() || new.source.text.is_empty() {
        return None;
    }
    let header = |side: &Side<'_>, tag: &str| {
        let at = side.source.text.find(tag)?;
        let value = side.source.text[at + tag.len()..].lines().next()?;
        Some((
            value.trim_matches([' ', '*', '/', '-', '>']).to_owned(),
            side.source.line_number(at),
        ))
    };
    let tag = LICENCE_TAGS.into_iter().find(|tag| old.changes_text(tag))?;
    match header(new, tag) {
        Some((value, line)) => (value != header(old, tag)?.0).then_some(line),
        // One kind of header may take the place of the other.
        None => LICENCE_TAGS.iter().all(|tag| header(new, tag).is_none()).then_some(1),
    }
}
