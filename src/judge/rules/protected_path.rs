//! `protected-path`

use crate::base::{RepoPath, Rule};
use crate::change::ChangedFile;
use crate::judge::Breach;
use crate::judge::case::Case;
use crate::policy::{Agent, Pattern, built_in_protection, is_charter};

const REMEDY: &str = "take this file out of the change, and have a person change it";

pub fn check(case: &Case<'_>) -> Vec<Breach> {
    let ci_files: Vec<Pattern> =
        case.facts.ci_files.iter().filter_map(|include| Pattern::parse(include)).collect();
    let files = case.facts.change.files.iter();
    (files.flat_map(|file| file.paths().map(move |path| (file, path))))
        .filter_map(|(file, path)| {
            Some(protection(case, &ci_files, file, path)?.at_path_of(file, path))
        })
        .collect()
}

fn protection(
    case: &Case<'_>,
    ci_files: &[Pattern],
    file: &ChangedFile,
    path: &RepoPath,
) -> Option<Breach> {
    let breach = |message: String| Breach::new(Rule::ProtectedPath, message, REMEDY);
    if is_charter(path) {
        return Some(breach("a charter is always protected".into()));
    }
    // One agent's right does not cover what another did to the same file.
    let every_author = |lifts: &dyn Fn(&Agent) -> bool| {
        case.authors_of(file.own_name(path)).into_iter().all(|author| author.is_some_and(lifts))
    };

    if let Some(pattern) = case.charter.paths.protect.find_any_case(path) {
        // `unprotect: [package.json]` must not open a protected `infra/`, so it has to name the entry.
        let lifts = |agent: &Agent| {
            agent.unprotect.contains(path)
                && agent.unprotect.0.iter().any(|own| own.value == pattern.value)
        };
        if !every_author(&lifts) {
            return Some(
                breach(format!("it matches the protected pattern `{}`", pattern.value))
                    .set_by(case.charter_line(pattern.line)),
            );
        }
    }
    let what = built_in_protection(path)
        .or_else(|| {
            ci_files
                .iter()
                .any(|file| file.matches_any_case(path))
                .then_some("part of the CI configuration")
        })
        .or_else(|| is_a_flow(case, path).then_some("a Duo flow"))?;
    let entry = case.charter.paths.unprotect.iter().rfind(|lifted| lifted.path.matches(path));
    let lifted = entry.is_some_and(|lifted| !lifted.path.is_negated())
        || every_author(&|agent| agent.unprotect.contains(path));
    (!lifted).then(|| breach(format!("it is {what}, which is protected by default")))
}

fn is_a_flow(case: &Case<'_>, path: &RepoPath) -> bool {
    case.facts.examination.flows.iter().any(|(flow, _)| flow == path)
        || case.charter.flows.iter().any(|(name, flow)| flow.file(name) == *path)
}
