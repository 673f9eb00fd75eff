//! The tripwires and the two silencing rules: each sighting is a breach.

use crate::base::Family;
use crate::judge::Breach;
use crate::judge::case::Case;

pub fn check(case: &Case<'_>) -> Vec<Breach> {
    (case.facts.examination.scan.sightings.iter())
        .map(|sighting| {
            let remedy = match sighting.rule.family() {
                Family::Silencing => "fix the code and leave the check as it was, or have a person agree that the check is wrong",
                _ => "have a person read it; where it belongs, an owner can list the rule and path under `exempt`",
            };
            Breach::new(sighting.rule, &sighting.what, remedy).at(&sighting.path, sighting.line)
        })
        .collect()
}
