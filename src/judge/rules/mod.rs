//! The rules, one file each. A rule says what it sees; whom it binds is decided here.

mod blocking_finding;
mod cap_reached;
mod code_owners_missing;
mod dependency_change;
mod empty_change;
mod evidence_missing;
mod flow_privilege;
mod invalid_charter;
mod licence;
mod lost_tests;
mod outside_allowed;
mod over_budget;
mod protected_path;
mod special_file;
mod spend_unknown;
mod tests_failed;
mod too_large;
mod tripped;

use std::collections::HashMap;

use super::case::Case;
use super::{Actor, Breach};
use crate::base::RepoPath;

const RULES: &[fn(&Case<'_>) -> Vec<Breach>] = &[
    over_budget::check,
    spend_unknown::check,
    cap_reached::check,
    protected_path::check,
    outside_allowed::check,
    special_file::check,
    empty_change::check,
    dependency_change::check,
    invalid_charter::check,
    code_owners_missing::check,
    evidence_missing::check,
    tests_failed::check,
    blocking_finding::check,
    licence::check,
    tripped::check,
    lost_tests::check,
    flow_privilege::check,
    too_large::check,
];

/// Every breach, in the order of the rule ids, and apart from them those that are exempt.
pub fn breaches(case: &Case<'_>) -> (Vec<Breach>, Vec<Breach>) {
    let binds = |breach: &Breach| case.actor != Actor::Human || breach.rule.binds_humans();
    let mut found: Vec<Breach> = RULES.iter().flat_map(|check| check(case)).filter(binds).collect();
    found.sort_by_key(|breach| breach.rule);
    set_exempt_apart(case, found)
}

pub fn set_exempt_apart(case: &Case<'_>, found: Vec<Breach>) -> (Vec<Breach>, Vec<Breach>) {
    let moved = case.facts.change.files.iter().filter(|file| !file.lands_at.is_empty());
    let landings: Landings = moved.map(|file| (&file.path, &file.lands_at[..])).collect();
    found.into_iter().partition(|breach| !is_exempt(case, breach, &landings))
}

/// For each file that the target has moved, where it lands.
type Landings<'a> = HashMap<&'a RepoPath, &'a [RepoPath]>;

/// An exemption stays behind when the target moves a file away from it.
fn is_exempt(case: &Case<'_>, breach: &Breach, landings: &Landings<'_>) -> bool {
    let Some(path) = &breach.path else { return false };
    let lifted = |path: &RepoPath| case.charter.exempts(breach.rule, path);
    lifted(path) && landings.get(path).is_none_or(|paths| paths.iter().all(lifted))
}
