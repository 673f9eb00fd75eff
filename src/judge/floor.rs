//! The floor's part of a verdict: the same rules again, kept where the floor states the limit.

use std::collections::HashSet;

use super::case::Case;
use super::{Actor, Breach, CharterLine, rules};
use crate::base::Rule;
use crate::policy::Charter;

const WHOSE: &str = "this limit is the floor's, so only the floor's owners can accept or change it";

/// The floor's limits for an agent hold whether or not the project lists that agent.
pub(super) fn case<'a>(of_project: &Case<'a>, floor: &'a Charter) -> Case<'a> {
    let Case { actor, facts, .. } = *of_project;
    let is_its_agent = || Actor::of(floor, &facts.origin, facts.emails()).0 == Actor::Agent;
    let actor = if actor == Actor::Unknown && is_its_agent() { Actor::Agent } else { actor };
    Case::by(actor, of_project.actor_reason.clone(), floor, facts)
}

/// `of_project` are the breaches of the project's own charter, and `exempt` those that it lifts.
///
/// A built-in rule is the project's affair, unless the project lifts it where the floor lists the
/// only exceptions.
pub(super) fn breaches(case: &Case<'_>, of_project: &[Breach], exempt: Vec<Breach>) -> Vec<Breach> {
    let place = |it: &Breach| (it.rule, it.path.clone(), it.line);
    let [lists_unprotected, lists_exempt] = ["paths.unprotect", "exempt"]
        .map(|key| case.charter.line_of(key).and_then(|line| case.charter_line(line)));
    let raised: HashSet<_> = of_project.iter().map(place).collect();
    let stated = |breach: Breach| {
        let is_lifted = breach.rule == Rule::ProtectedPath && !raised.contains(&place(&breach));
        let set_by = breach.set_by.clone().or(lists_unprotected.clone().filter(|_| is_lifted))?;
        Some(of_floor(breach, set_by))
    };
    let mut breaches = Vec::from_iter(rules::breaches(case).0.into_iter().filter_map(stated));
    if let Some(line) = lists_exempt {
        let raised: HashSet<_> = breaches.iter().map(place).collect();
        let unlisted = rules::set_exempt_apart(case, exempt).0.into_iter();
        let new = unlisted.filter(|breach| !raised.contains(&place(breach)));
        breaches.extend(new.map(|breach| of_floor(breach, line.clone())));
    }
    breaches
}

fn of_floor(breach: Breach, set_by: CharterLine) -> Breach {
    let remedy = match breach.remedy.split_once('\n') {
        Some((words, lines)) => format!("{WHOSE}; {words}\n{lines}"),
        None => format!("{}; {WHOSE}", breach.remedy),
    };
    Breach { set_by: Some(set_by), remedy, of_floor: true, ..breach }
}
