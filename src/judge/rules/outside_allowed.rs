//! `outside-allowed`

use crate::base::{RepoPath, Rule};
use crate::judge::case::Case;
use crate::judge::{Breach, CharterLine};
use crate::policy::Agent;

pub fn check(case: &Case<'_>) -> Vec<Breach> {
    let files = case.facts.change.files.iter();
    (files.flat_map(|file| file.paths().map(move |path| (file, path))))
        .filter_map(|(file, path)| {
            let mut authors = case.authors_of(file.own_name(path)).into_iter();
            Some(authors.find_map(|author| outside(case, author, path))?.at_path_of(file, path))
        })
        .collect()
}

fn outside(case: &Case<'_>, author: Option<&Agent>, path: &RepoPath) -> Option<Breach> {
    let (allowed, key, whose) =
        match author.and_then(|agent| Some((agent.paths.as_ref()?, &agent.username))) {
            Some((paths, name)) => (paths, "paths", format!("the paths of {}", name.value)),
            None => (case.charter.paths.allow.as_ref()?, "allow", "the allowed paths".to_owned()),
        };
    (!allowed.contains(path)).then(|| {
        Breach::new(
            Rule::OutsideAllowed,
            format_args!("it is outside {whose}"),
            "take this file out of the change, or have an owner allow its path",
        )
        .limit(&allowed.value)
        .set_by(CharterLine::of_list(case.charter, key, allowed.line))
    })
}
