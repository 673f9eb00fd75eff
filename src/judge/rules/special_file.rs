//! `special-file`

use crate::base::Rule;
use crate::change::FileKind;
use crate::judge::Breach;
use crate::judge::case::Case;

pub fn check(case: &Case<'_>) -> Vec<Breach> {
    let breach = |what: &str| {
        Breach::new(
            Rule::SpecialFile,
            format_args!("it is a {what}, which points at content that the diff does not show"),
            "have a person look at where it points",
        )
    };
    (case.facts.change.files.iter())
        .filter_map(|file| match file.kind {
            FileKind::Symlink => Some(breach("symlink").at(&file.path, None)),
            FileKind::Submodule => Some(breach("submodule").at(&file.path, None)),
            FileKind::Text | FileKind::Binary => None,
        })
        .collect()
}
