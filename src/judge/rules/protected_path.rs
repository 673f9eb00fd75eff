//! `protected-path`

use crate::base::{RepoPath, Rule};
use crate::change::ChangedFile;
use crate::content::settings::SettingsEdit;
use crate::judge::Breach;
use crate::judge::case::Case;
use crate::judge::dependencies::Ruling;
use crate::policy::{Agent, Pattern, Protection, is_charter};

const REMEDY: &str = "take this file out of the change, and have a person change it";
const FOR_BUMPS: &str = "have a person review the bumps, or have an owner allow them with `dependencies: {bump: minor}`";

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
    if !case.charter.is_floor && case.charter.has_parent_at(path) {
        return Some(breach("the charter extends it, so it is always protected".into()));
    }
    if case.charter.takes_owners_from(path) {
        return Some(breach(
            "the charter takes its owners from it, so it is always protected".into(),
        ));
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
    let what = built_in(case, file, path)
        .or_else(|| ci_files.iter().any(|it| it.matches_any_case(path)).then(|| part_of_ci(path)))
        .or_else(|| is_a_flow(case, path).then_some("a Duo flow"))?;
    let mut authors = case.authors_of(file.own_name(path)).into_iter();
    if authors.all(|author| case.charter.unprotects(author, path)) {
        return None;
    }
    let mut breach = breach(format!("it is {what}, which is protected by default"));
    let has_only_bumps = |it: &Ruling<'_>| it.is_closed && it.file.edits.is_empty();
    if case.dependencies.get(path).is_some_and(has_only_bumps) {
        breach.remedy = FOR_BUMPS.to_owned();
    }
    Some(breach)
}

/// What the file is, where its name protects it and its content does not say otherwise.
fn built_in(case: &Case<'_>, file: &ChangedFile, path: &RepoPath) -> Option<&'static str> {
    let mut protection = Protection::of(path);
    // `dependency-change` guards such a file. An exemption from that rule must not open it.
    let is_guarded = |ruling: &Ruling<'_>| {
        !ruling.is_closed
            && (ruling.is_only_stated_bumps()
                || !case.charter.exempts(Rule::DependencyChange, path))
    };
    if case.dependencies.get(path).is_some_and(is_guarded) {
        protection = protection.but_for_dependency_files();
    }
    match case.facts.examination.settings.get(&file.path) {
        Some(SettingsEdit::OnlyStricter) => protection.but_for_check_settings().what(),
        Some(SettingsEdit::SteersTests) if *path == file.path => Some(
            "a test helper with a changed hook or setting that decides which tests or lines count",
        ),
        _ => protection.what(),
    }
}

fn part_of_ci(path: &RepoPath) -> &'static str {
    match path.extension().as_str() {
        "yml" | "yaml" => "part of the CI configuration",
        _ => "a script that CI runs",
    }
}

fn is_a_flow(case: &Case<'_>, path: &RepoPath) -> bool {
    case.facts.examination.flows.iter().any(|(flow, _)| flow == path)
        || case.charter.flows.iter().any(|(name, flow)| flow.file(name) == *path)
}
