//! `invalid-charter`

use crate::base::{Error, Rule};
use crate::judge::Breach;
use crate::judge::case::Case;
use crate::policy::{FILE_NAME, ParentFile};

pub fn check(case: &Case<'_>) -> Vec<Breach> {
    let examination = &case.facts.examination;
    examination.charter_problems.iter().chain(&examination.parent_problems).map(breach).collect()
}

fn breach(problem: &Error) -> Breach {
    let (what, file, line) = match &problem.place {
        Some(place) if ParentFile::is_in_other_project(&place.file) => {
            (problem.to_string(), FILE_NAME, None)
        }
        Some(place) => (problem.problem.clone(), place.file.as_str(), place.line),
        None => (problem.problem.clone(), FILE_NAME, None),
    };
    Breach::new(
        Rule::InvalidCharter,
        format_args!("the change leaves the charter invalid: {what}"),
        problem.remedy.as_deref().unwrap_or("run `charter validate`"),
    )
    .at(&file.into(), line.and_then(|line| u32::try_from(line).ok()))
}
