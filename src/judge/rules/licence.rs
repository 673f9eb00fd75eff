//! `licence`

use crate::base::Rule;
use crate::evidence::licence::{Allowed, Standing};
use crate::judge::Breach;
use crate::judge::case::Case;

pub fn check(case: &Case<'_>) -> Vec<Breach> {
    let (Some(licences), Some(evidence)) = (&case.charter.licences, &case.facts.evidence) else {
        return Vec::new();
    };
    // An id that cannot be read allows nothing.
    let allowed = Allowed::parse(&licences.allow.value).unwrap_or_default();
    (evidence.components.iter())
        .filter(|group| allowed.judge(&group.licences) != Standing::Allowed)
        .map(|group| {
            let stated = if group.licences.is_empty() {
                "no licence".to_owned()
            } else {
                group.licences.join(", ")
            };
            Breach::new(
                Rule::Licence,
                format_args!("{stated} is not allowed: {}", group.names.join(", ")),
                "use another package, or have an owner allow the licence",
            )
            .value(stated)
            .limit(licences.allow.join(", "))
            .set_by(case.charter_line(licences.allow.line))
        })
        .collect()
}
