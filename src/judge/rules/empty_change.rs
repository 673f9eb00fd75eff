//! `empty-change`

use crate::base::Rule;
use crate::judge::Breach;
use crate::judge::case::Case;

pub fn check(case: &Case<'_>) -> Vec<Breach> {
    let empty = case.facts.change.files.is_empty().then(|| {
        Breach::new(
            Rule::EmptyChange,
            "no file differs from the target",
            "commit and push the work, or close the request",
        )
    });
    empty.into_iter().collect()
}
