//! What a well-formed charter can still get wrong.

use super::mistyped::{Kind, is_folded, mistake};
use super::{Area, At, NamePattern, Pattern, Policy, is_charter};
use crate::base::{Error, Username, text};

/// In line order.
pub fn problems(policy: &Policy, source: &str) -> Vec<Error> {
    let checks = [
        version,
        names,
        paths,
        accounts,
        areas,
        lifted_charter,
        exemptions,
        conditions,
        flow_names,
        windows,
    ];
    let mut problems: Vec<Error> = checks.iter().flat_map(|check| check(policy)).collect();
    problems.extend(folded_patterns(policy, source));
    problems.sort_by_key(|problem| problem.place.as_ref().map(|place| place.line));
    problems
}

fn version(policy: &Policy) -> Vec<Error> {
    let unknown = (policy.version.whole() != 1).then(|| {
        Error::new(format_args!("this charter reads format 1, not {}", *policy.version))
            .at_line(policy.version.line)
            .remedy("write `version: 1`, or use a newer charter")
    });
    unknown.into_iter().collect()
}

fn name_patterns(policy: &Policy) -> impl Iterator<Item = (Kind, &At<NamePattern>)> {
    let packages = policy.licences.iter().flat_map(|licences| &licences.except);
    (policy.humans.iter().map(|pattern| (Kind::Email, pattern)))
        .chain(policy.branches.iter().map(|pattern| (Kind::Branch, pattern)))
        .chain(packages.map(|cleared| (Kind::Package, &cleared.package)))
        .chain(policy.stages.jobs.values().flatten().map(|pattern| (Kind::Job, pattern)))
}

fn names(policy: &Policy) -> Vec<Error> {
    let is_no_email = |text: &str| {
        text.starts_with('@') || !text.contains(['@', '*']) || text.contains(['<', ','])
    };
    let problem = |kind: Kind, text: &str| match kind {
        Kind::Email if is_no_email(text) => {
            Some(Error::new(format_args!("`{text}` can match no commit email")).remedy(
                "write \"ada@example.com\" for one person, or \"*@example.com\" for a domain",
            ))
        }
        _ => mistake(kind, text).map(Error::new),
    };
    name_patterns(policy)
        .filter_map(|(kind, it)| Some(problem(kind, it.as_str().trim())?.at_line(it.line)))
        .collect()
}

fn path_patterns(policy: &Policy) -> impl Iterator<Item = (&Pattern, u64)> {
    let ignored = policy.evidence.ignore.iter().flat_map(|entry| &entry.paths.0);
    let ignored = ignored.map(|pattern| (&pattern.value, pattern.line));
    policy.exact_patterns().chain(policy.any_case_patterns()).chain(ignored)
}

fn paths(policy: &Policy) -> Vec<Error> {
    path_patterns(policy)
        .filter_map(|(it, line)| Some(Error::new(mistake(Kind::Path, it.as_str())?).at_line(line)))
        .collect()
}

/// Only paths and jobs may have spaces; in other names, any space is an error already.
fn folded_patterns(policy: &Policy, source: &str) -> Vec<Error> {
    let paths = path_patterns(policy);
    let jobs = policy.stages.jobs.values().flatten().map(|job| (job.as_str(), job.line));
    (paths.map(|(pattern, line)| (pattern.as_str(), line)).chain(jobs))
        .filter(|(text, _)| is_folded(text, source))
        .map(|(text, line)| {
            Error::new(format_args!("YAML joins several lines into the one pattern `{text}`"))
                .at_line(line)
                .remedy("start each entry with `- `, one below the other; inside `[ ]`, put commas between them")
        })
        .collect()
}

fn accounts(policy: &Policy) -> Vec<Error> {
    let problem = |name: &At<Username>, problem: &str, remedy: &str| {
        Error::new(format_args!("`{}` {problem}", name.value)).at_line(name.line).remedy(remedy)
    };
    let agents: Vec<&At<Username>> = policy.agents.iter().map(|agent| &agent.username).collect();
    let mut problems = Vec::new();
    for name in policy.all_owners().filter(|name| !name.is_account_or_group()) {
        problems.push(problem(
            name,
            "is not a username or group",
            "write an exact name, such as `ada` or `acme/web-team`: no email, role or pattern",
        ));
    }
    for name in agents.iter().filter(|name| !name.is_well_formed()) {
        problems.push(problem(
            name,
            "is not a username",
            "write one account's exact name, such as `ada`: no email, group or pattern",
        ));
    }
    for (index, name) in agents.iter().enumerate() {
        if policy.all_owners().any(|owner| owner.value == name.value) {
            problems.push(problem(
                name,
                "is an agent and an owner, so it could accept its own breaches",
                "take it out of `owners`",
            ));
        }
        if agents[..index].iter().any(|earlier| earlier.value == name.value) {
            problems.push(problem(name, "is listed twice", "merge the two entries into one"));
        }
    }
    problems
}

fn areas(policy: &Policy) -> Vec<Error> {
    let selects_nothing = |area: &&At<Area>| area.paths.0.iter().all(|it| it.is_negated());
    let empty = policy.areas.listed().iter().filter(selects_nothing).map(|area| {
        Error::new("this area has no files")
            .at_line(area.line)
            .remedy("list its folders under `paths`, such as \"/web/\"")
    });
    empty.collect()
}

fn lifted_charter(policy: &Policy) -> Vec<Error> {
    let by_agents = policy.agents.iter().flat_map(|agent| &agent.unprotect.0);
    let names_charter = |pattern: &&At<Pattern>| is_charter(&pattern.to_string().as_str().into());
    (policy.paths.unprotect.iter().map(|lifted| &lifted.path).chain(by_agents))
        .filter(names_charter)
        .map(|pattern| {
            Error::new("the charter can never be unprotected")
                .at_line(pattern.line)
                .remedy("remove this entry")
        })
        .collect()
}

fn exemptions(policy: &Policy) -> Vec<Error> {
    policy
        .exempt
        .iter()
        .filter(|exemption| !exemption.rule.can_be_exempted())
        .map(|exemption| {
            Error::new(format_args!("`{}` cannot be exempted", *exemption.rule))
                .at_line(exemption.rule.line)
                .remedy("change its own setting under `budgets`, `paths`, `evidence` or `licences`")
        })
        .collect()
}

fn conditions(policy: &Policy) -> Vec<Error> {
    (policy.evidence.require.iter().flatten())
        .filter(|required| required.when_changed.as_ref().is_some_and(|paths| paths.0.is_empty()))
        .map(|required| {
            Error::new(format_args!(
                "`when_changed` is empty, so `{}` would never be required",
                required.kind
            ))
            .at_line(required.line)
            .remedy("list the paths, or remove `when_changed` to require it always")
        })
        .collect()
}

fn flow_names(policy: &Policy) -> Vec<Error> {
    let named = policy
        .repair
        .iter()
        .map(|repair| &repair.flow)
        .chain(policy.chronicle.iter().map(|chronicle| &chronicle.flow));
    named
        .filter(|name| !policy.flows.contains_key(&name.value))
        .map(|name| {
            let add = format!("add `flows: {{{}: {{}}}}`", name.value);
            let remedy = text::suggest(name, policy.flows.keys().map(String::as_str), add);
            Error::new(format_args!("there is no flow `{}` under `flows`", name.value))
                .at_line(name.line)
                .remedy(remedy)
        })
        .collect()
}

fn windows(policy: &Policy) -> Vec<Error> {
    let empty = policy.windows.iter().filter(|windows| windows.allow.is_empty()).map(|windows| {
        Error::new("`allow` is empty, so the gate would never merge")
            .at_line(windows.line)
            .remedy("list the hours, or set CHARTER_PAUSED to stop all merging")
    });
    empty.collect()
}
