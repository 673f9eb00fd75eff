//! `needs-review`: kinds of file in which a mistake is costly, whatever the size of the change.

mod api_members;
mod contract;
mod kinds;
mod meaning;
mod migration;
#[cfg(test)]
mod tests;

use self::kinds::Kind;
use super::edit::{Edit, Findings};

pub fn compare(edit: &Edit<'_>) -> Findings {
    let mut findings = Findings::default();
    let kinds = [Kind::of(&edit.old), Kind::of(&edit.new)];
    if let Some(kind) = kinds[1].or(kinds[0]) {
        // A file that is renamed into or out of a kind comes or goes whole.
        let said = |side, its: Option<Kind>| its.map_or(Vec::new(), |_| meaning::of(side, kind));
        if said(&edit.old, kinds[0]) != said(&edit.new, kinds[1]) {
            findings.raise(kind.what(), meaning::first_changed_line(edit, kind));
        }
    } else if let Some(line) = changed_licence_header(edit) {
        findings.raise(Kind::Licence.what(), Some(line));
    }
    migration::compare(edit, &mut findings);
    contract::compare(edit, &mut findings);
    findings
}

fn changed_licence_header(edit: &Edit<'_>) -> Option<u32> {
    const TAG: &str = "SPDX-License-Identifier:";
    if !edit.new.source.role.is_own_work() || !edit.old.changes_text(TAG) {
        return None;
    }
    let [old, new] = [&edit.old, &edit.new].map(|side| {
        let at = side.source.text.find(TAG)?;
        let value = side.source.text[at + TAG.len()..].lines().next()?;
        Some((value.trim_matches([' ', '*', '/', '-', '>']), side.source.line_number(at)))
    });
    old.zip(new).filter(|(old, new)| old.0 != new.0).map(|(_, (_, line))| line)
}
