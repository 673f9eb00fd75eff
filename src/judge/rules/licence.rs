//! `licence`

use super::tests_failed::some_of;
use crate::base::Rule;
use crate::evidence::Licensed;
use crate::judge::case::Case;
use crate::judge::{Breach, CharterLine};
use crate::policy::Licences;

pub fn check(case: &Case<'_>) -> Vec<Breach> {
    let (Some(licences), Some(evidence)) = (&case.charter.licences, &case.facts.evidence) else {
        return Vec::new();
    };
    (evidence.components.iter())
        .filter_map(|group| refused(licences, group))
        .map(|breach| {
            breach.limit(licences.listed()).set_by(CharterLine::of_list(
                case.charter,
                "allow",
                licences.allow.line,
            ))
        })
        .collect()
}

fn refused(licences: &Licences, group: &Licensed) -> Option<Breach> {
    let stated = group.licences.join(", ");
    let (problem, remedy) = match licences.allows(&group.licences) {
        Some(true) => return None,
        Some(false) => (
            format!("{stated} is not allowed"),
            "use another package, or have an owner add to `licences.allow` or `licences.except`",
        ),
        None if stated.is_empty() => ("unknown licence (none is stated)".to_owned(), CLEAR_IT),
        None => (format!("unknown licence ({stated})"), CLEAR_IT),
    };
    let names: Vec<&String> = group.names.iter().filter(|name| !licences.clears(name)).collect();
    (!names.is_empty()).then(|| {
        let some = some_of(&names, names.len() as u64);
        Breach::new(Rule::Licence, format_args!("{problem}: {some}"), remedy)
            .cause(format_args!("{names:?}"))
            .value(if stated.is_empty() { "unknown" } else { &stated })
    })
}

const CLEAR_IT: &str =
    "have an owner read the licence and list the package under `licences.except`";
