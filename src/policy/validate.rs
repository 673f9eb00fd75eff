//! What a well-formed charter can still get wrong.

use super::{At, Pattern, Policy, is_charter};
use crate::base::{Error, Family, Rule, Username, text};

/// In line order.
pub fn problems(policy: &Policy) -> Vec<Error> {
    let checks = [version, humans, accounts, lifted_charter, exemptions, conditions, flow_names];
    let mut problems: Vec<Error> = checks.iter().flat_map(|check| check(policy)).collect();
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

fn humans(policy: &Policy) -> Vec<Error> {
    let never_matches = |text: &str| {
        text.starts_with('@') || !text.contains(['@', '*']) || text.contains(['<', ','])
    };
    policy
        .humans
        .iter()
        .filter(|pattern| never_matches(pattern.as_str().trim()))
        .map(|pattern| {
            Error::new(format_args!("`{}` can match no commit email", pattern.as_str()))
                .at_line(pattern.line)
                .remedy(
                    "write \"ada@example.com\" for one person, or \"*@example.com\" for a domain",
                )
        })
        .collect()
}

fn accounts(policy: &Policy) -> Vec<Error> {
    let problem = |name: &At<Username>, problem: &str, remedy: &str| {
        Error::new(format_args!("`{}` {problem}", name.value)).at_line(name.line).remedy(remedy)
    };
    let agents: Vec<&At<Username>> = policy.agents.iter().map(|agent| &agent.username).collect();
    let mut problems = Vec::new();
    for name in
        policy.owners.iter().chain(agents.iter().copied()).filter(|name| !name.is_well_formed())
    {
        problems.push(problem(
            name,
            "is not a GitLab username",
            "write one account's exact name, such as `ada`: no email, group or pattern",
        ));
    }
    for (index, name) in agents.iter().enumerate() {
        if policy.is_owner(name) {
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
    let exemptable = |rule: Rule| {
        matches!(rule.family(), Family::Tripwire | Family::Silencing)
            || matches!(rule, Rule::SpecialFile | Rule::BlockingFinding)
    };
    policy
        .exempt
        .iter()
        .filter(|exemption| !exemptable(*exemption.rule))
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
            let remedy = match text::closest(name, policy.flows.keys().map(String::as_str)) {
                Some(likely) => format!("did you mean `{likely}`?"),
                None => format!("add `flows: {{{}: {{}}}}`", name.value),
            };
            Error::new(format_args!("there is no flow `{}` under `flows`", name.value))
                .at_line(name.line)
                .remedy(remedy)
        })
        .collect()
}
