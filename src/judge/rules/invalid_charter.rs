//! `invalid-charter`

use crate::base::Rule;
use crate::judge::Breach;
use crate::judge::case::Case;
use crate::policy::FILE_NAME;

pub fn check(case: &Case<'_>) -> Vec<Breach> {
    (case.facts.examination.charter_problems.iter())
        .map(|problem| {
            let line = problem.place.as_ref().and_then(|place| u32::try_from(place.line?).ok());
            let remedy = problem.remedy.as_deref().unwrap_or("run `charter validate`");
            Breach::new(
                Rule::InvalidCharter,
                format_args!("the change leaves the charter invalid: {}", problem.problem),
                remedy,
            )
            .at(&FILE_NAME.into(), line)
        })
        .collect()
}
