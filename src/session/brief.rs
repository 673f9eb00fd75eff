//! The limits, in words for a model. It stays under 400 words however long the charter is.

use strum::IntoEnumIterator;

use super::{Checkout, Limits};
use crate::base::figure::short;
use crate::base::text::printable;
use crate::base::{Family, Rule};
use crate::judge::{Budget, Verdict};
use crate::policy::{Mode, Patterns};

/// A list is cut after this many words.
const WORDS_IN_A_LIST: usize = 24;

/// `verdict` is of the work so far.
pub fn brief(checkout: &Checkout<'_>, verdict: &Verdict) -> String {
    let charter = &checkout.limits.charter;
    let outcome = match charter.mode {
        Mode::Enforce => "Work inside them can merge by itself. Anything else waits for a person.",
        Mode::Observe => "They are only observed: nothing is refused, and a person merges.",
    };
    let opening = format!(
        "Your limits come from {} on {}. {outcome}",
        printable(&charter.name),
        printable(&checkout.target.name)
    );
    let closing = "Before you finish, run `charter check --working-tree --defer spend --defer \
                   evidence`. If the task needs more than these limits allow, stop and say so. Do \
                   not work around them.";
    let sections = [
        opening,
        section("Where you may work", paths(&checkout.limits)),
        section("What needs a person", for_a_person(&checkout.limits)),
        section(
            "What is left",
            verdict.budgets.iter().filter_map(left).chain(of_areas(&checkout.limits)).collect(),
        ),
        closing.to_owned(),
    ];
    sections.join("\n\n") + "\n"
}

fn section(title: &str, lines: Vec<String>) -> String {
    format!("{title}:\n- {}", lines.join("\n- "))
}

fn paths(limits: &Limits) -> Vec<String> {
    let (paths, agent) = (&limits.charter.paths, limits.agent());
    let allowed = agent.and_then(|agent| agent.paths.as_ref()).or(paths.allow.as_ref());
    let lifted = (paths.unprotect.iter().map(|lifted| lifted.path.to_string()))
        .chain(agent.into_iter().flat_map(|agent| texts(&agent.unprotect)));
    let place = match allowed {
        Some(allowed) => list("Only in", texts(allowed)).unwrap_or("Nowhere.".to_owned()),
        None => "Anywhere that is not protected.".to_owned(),
    };
    let bumps = limits.charter.dependencies_of(agent).map(|allowed| {
        format!("You may bump a dependency's version by up to a {} release.", allowed.bump.value)
    });
    [
        Some(place),
        bumps,
        list("You may change these, though they are protected by default:", lifted),
    ]
    .into_iter()
    .flatten()
    .collect()
}

fn for_a_person(limits: &Limits) -> Vec<String> {
    let charter = &limits.charter;
    let built_in = "Changing CHARTER.yml, CI files, agents' settings and instructions, build, test \
                    and scanner configuration, manifests or lockfiles. Adding a symlink or submodule.";
    let of_content = |rule: &Rule| {
        matches!(rule.family(), Family::Review | Family::Tripwire | Family::Silencing)
    };
    let rules: Vec<_> = Rule::iter().filter(of_content).map(in_words).collect();
    let mut required: Vec<_> =
        charter.evidence.require.iter().flatten().map(|it| it.kind).collect();
    required.sort();
    required.dedup();
    let reports = required.iter().map(ToString::to_string);
    let lines = [
        list("Changing", texts(&charter.paths.protect)),
        list("Changing", charter.parents.iter().map(|it| it.file.to_string())),
        Some(built_in.to_owned()),
        Some(format!("A change with any of these: {}.", rules.join("; "))),
        list("A failing test, a new finding or a missing report from CI:", reports),
    ];
    lines.into_iter().flatten().collect()
}

/// Most ids explain themselves.
fn in_words(rule: Rule) -> String {
    match rule {
        Rule::NeedsReview => {
            "a migration, or authentication, cryptography, infrastructure, API contract or licence files"
        }
        Rule::DependencyChange => "a new dependency",
        Rule::SafeguardRemoved => "a security check removed",
        Rule::NewHost => "a new outbound host",
        Rule::DynamicCode => "eval or other dynamic code",
        Rule::Suppression => "a silenced linter or scanner",
        Rule::TestWeakened => "a test removed, skipped or loosened",
        Rule::FlowPrivilege => "a Duo flow's new privilege",
        Rule::TooLarge => "a huge file",
        other => return other.to_string().replace('-', " "),
    }
    .to_owned()
}

fn unit(rule: Rule) -> &'static str {
    match rule {
        Rule::BudgetCredits => "credits",
        Rule::BudgetUsd => "US dollars",
        Rule::BudgetCarbon => "grams of CO2e",
        Rule::BudgetRisk => "risk points",
        Rule::BudgetFiles => "changed files",
        _ => "lines added or deleted",
    }
}

fn of_areas(limits: &Limits) -> impl Iterator<Item = String> {
    limits.charter.areas.listed().iter().flat_map(move |area| {
        Rule::iter().filter_map(move |rule| {
            let limit = area.budgets.stated(rule)?.limit;
            let of_agent = limits.agent().and_then(|agent| agent.budgets.stated(rule));
            let limit = of_agent.map_or(limit, |own| own.limit.min(limit));
            Some(format!("In {} the limit is {limit} {}.", area.name(), unit(rule)))
        })
    })
}

fn left(budget: &Budget) -> Option<String> {
    let (limit, what) = (budget.limit?, unit(budget.rule));
    let what = budget.scope.as_ref().map_or(what.to_owned(), |scope| format!("{what} {scope}"));
    Some(match budget.headroom().map(short) {
        Some(left) if left.is_sign_negative() => format!("None of {limit} {what}: {} over.", -left),
        Some(left) => format!("{left} of {limit} {what}."),
        None => format!("{limit} {what} for the whole task."),
    })
}

fn texts(patterns: &Patterns) -> impl Iterator<Item = String> {
    patterns.0.iter().map(|pattern| pattern.value.to_string())
}

/// `None` if there is nothing to list.
fn list(lead: &str, items: impl Iterator<Item = String>) -> Option<String> {
    let (mut shown, mut words, mut rest) = (Vec::new(), 0, 0);
    for item in items {
        words += item.split_whitespace().count();
        match words <= WORDS_IN_A_LIST {
            true => shown.push(format!("`{}`", printable(&item))),
            false => rest += 1,
        }
    }
    shown.extend((rest > 0).then(|| format!("and {rest} more in the charter")));
    (!shown.is_empty()).then(|| format!("{lead} {}.", shown.join(", ")))
}
