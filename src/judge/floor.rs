//! The floor's part of a verdict: the same rules again, kept where the floor states the limit.

use std::collections::HashSet;

use super::case::Case;
use super::{Breach, rules};
use crate::base::Rule;

const WHOSE: &str = "this limit is the floor's, so only the floor's owners can accept or change it";

/// `of_project` are the breaches of the project's own charter.
pub(super) fn breaches(case: &Case<'_>, of_project: &[Breach]) -> Vec<Breach> {
    let place = |it: &Breach| (it.rule, it.path.clone(), it.line);
    let raised: HashSet<_> = of_project.iter().map(place).collect();
    let [unprotect, exempt] = ["paths.unprotect", "exempt"]
        .map(|key| case.charter.line_of(key).and_then(|line| case.charter_line(line)));
    // A built-in rule is the project's affair, unless the project lifts it where the floor lists
    // the only exceptions.
    let lifted = |breach: &Breach| match breach.rule {
        _ if raised.contains(&place(breach)) => None,
        Rule::ProtectedPath => unprotect.clone(),
        rule if rule.can_be_exempted() => exempt.clone(),
        _ => None,
    };
    let stated = |breach: Breach| {
        let set_by = Some(breach.set_by.clone().or_else(|| lifted(&breach))?);
        let remedy = match breach.remedy.split_once('\n') {
            Some((words, lines)) => format!("{WHOSE}; {words}\n{lines}"),
            None => format!("{}; {WHOSE}", breach.remedy),
        };
        Some(Breach { set_by, remedy, of_floor: true, ..breach })
    };
    rules::breaches(case).into_iter().filter_map(stated).collect()
}
