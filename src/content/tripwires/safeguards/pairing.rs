//! Tells the guards that a change takes away from those that it keeps, moves or edits.

use std::collections::HashMap;

use super::guard::{Form, Guard, subject};
use super::logic::{self, Shift};
use super::loosened::is_loosened;
use super::optional::is_made_optional;
use super::remains::Remains;
use crate::content::tripwires::edit::code::Code;
use crate::content::tripwires::edit::{Edit, Side};
use crate::content::tripwires::multiset::Multiset;

/// The guards that only the old version has, and those that only the new one has.
pub fn difference(edit: &Edit<'_>, old: Vec<Guard>, new: Vec<Guard>) -> (Vec<Guard>, Vec<Guard>) {
    let identity = |code: &Code, guard: &Guard| {
        let protected = guard.protects.map(|line| subject(code.line(line)));
        (guard.kind, code.line(guard.line).signature(), protected, logic::refuses(code, guard))
    };
    let all = |side: &Side<'_>, guards: &[Guard]| -> Multiset<_> {
        guards.iter().map(|guard| identity(side.code(), guard)).collect()
    };
    let (in_old, in_new) = (all(&edit.old, &old), all(&edit.new, &new));
    let unmatched = |side: &Side<'_>, mut guards: Vec<Guard>, mut other: Multiset<_>| {
        // Of equal guards, those that the change left alone are matched first.
        guards.sort_by_key(|guard| side.is_changed(guard.line));
        guards.retain(|guard| !other.take(&identity(side.code(), guard)));
        guards.sort_by_key(|guard| guard.line);
        guards
    };
    (unmatched(&edit.old, old, in_new), unmatched(&edit.new, new, in_old))
}

/// Takes out each lost guard whose place a new one of its kind has taken, and that new one. Where
/// that does less, the old guard stays lost, and is marked.
pub fn pair_edited(
    remains: &Remains<'_>,
    mut lost: Vec<Guard>,
    gained: Vec<Guard>,
) -> (Vec<(Guard, bool)>, Vec<Guard>) {
    // A new line that repeats an old guard is the partner of that one.
    lost.sort_by_cached_key(|guard| !remains.is_joined_to_another(guard));
    let mut is_paired = vec![false; gained.len()];
    let (old_code, new_code) = (remains.edit.old.code(), remains.edit.new.code());
    let routes = gained.iter().enumerate().filter(|(_, new)| new.form == Form::Route);
    let routes: HashMap<_, _> =
        routes.map(|(index, new)| ((new.kind, subject(new_code.line(new.line))), index)).collect();
    let still_lost = |old: Guard| {
        let in_place = || remains.in_place_of(&old, &gained);
        let shift = logic::shift(remains.edit, &old, in_place().map(|new| &gained[new]));
        let same_route = (old.form == Form::Route).then(|| subject(old_code.line(old.line)));
        let same_route = same_route.and_then(|route| routes.get(&(old.kind, route)).copied());
        let partner = in_place().chain(same_route).find(|&new| {
            !is_paired[new]
                && gained[new].kind == old.kind
                && gained[new].is_attached() == old.is_attached()
        });
        let Some(new) = partner else { return (shift != Shift::Kept).then_some((old, false)) };
        is_paired[new] = true;
        let does_less = is_loosened(remains.edit, &old, &gained[new], shift)
            || remains.only_asks_for_presence(&old)
            || is_made_optional(remains, &old, &gained[new])
            || remains.comes_too_late(&old, &gained[new]);
        does_less.then_some((old, true))
    };
    let lost = lost.into_iter().filter_map(still_lost).collect();
    let unpaired = gained.into_iter().zip(is_paired).filter(|(_, is_paired)| !is_paired);
    (lost, unpaired.map(|(guard, _)| guard).collect())
}
