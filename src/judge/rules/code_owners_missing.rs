//! `invalid-charter`, for `areas: codeowners` on a target whose file is missing or cannot be read.

use crate::base::Rule;
use crate::judge::case::Case;
use crate::judge::{Actor, Breach, PathOwners};

pub fn check(case: &Case<'_>) -> Vec<Breach> {
    // A person must be able to merge the file.
    let binds = case.actor != Actor::Human && case.charter.areas.are_from_code_owners();
    match &case.facts.code_owners {
        PathOwners::Unreadable(why) if binds => {
            vec![Breach::new(Rule::InvalidCharter, why, why.remedy.clone().unwrap_or_default())]
        }
        _ => Vec::new(),
    }
}
