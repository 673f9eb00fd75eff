//! The text of a first charter.

use std::collections::BTreeSet;
use std::fmt::Display;

use super::Choices;
use super::fit::Fit;
use super::job_rules::Runs;
use super::people::is_dependency_bot;
use super::risk_limit::RiskLimit;
use super::syntax::quoted;
use crate::base::text::printable;
use crate::base::{EvidenceKind, Username};
use crate::forge::Host;

/// In credits or dollars, which are worth about the same.
const SPEND: u32 = 25;

/// A dollar of the usual coding models emits 35 to 100 g, so a run meets its spend limit first.
const GRAMS_PER_DOLLAR: u32 = 100;

/// The estimates for Gemini's larger models are several times as high.
const GRAMS_PER_DOLLAR_OF_GEMINI: u32 = 660;

/// What the charter says differently on each host.
struct Words {
    request: &'static str,
    agent: &'static str,
    money: &'static str,
    reports: &'static str,
    gate_account: &'static str,
}

const GITLAB: Words = Words {
    request: "merge request",
    agent: "{username: ai-builder-acme}",
    money: "credits",
    reports: "pipeline produces",
    gate_account: "",
};

const GITHUB: Words = Words {
    request: "pull request",
    agent: "{username: \"acme-builder[bot]\"}",
    money: "usd",
    reports: "workflows upload",
    gate_account: "# The gate's own App.\n# gate_account: \"acme-gate[bot]\"\n\n",
};

pub fn text(fit: &Fit, choices: &Choices, risk: Option<RiskLimit>, flows: Option<&str>) -> String {
    let Words { request, agent: example, money, reports, gate_account } = match choices.host {
        Host::GitLab => GITLAB,
        Host::GitHub => GITHUB,
    };
    let gate_account = match &choices.gate_account {
        Some(name) => format!("# The gate's own account.\ngate_account: {}\n\n", quoted(name)),
        None => gate_account.into(),
    };
    let host = choices.host.name();
    let humans = list("humans", fit.people.humans.iter().map(quoted), "\"*@example.com\"");
    let machines: String = (fit.people.machines_at_own_domains.iter())
        .map(|email| format!("# A whole domain would take in {}.\n", printable(email)))
        .collect();
    let owners = list("owners", choices.owners.iter().map(quoted), "ada");
    let agents = choices.agents.iter().map(|name| agent(fit, name));
    let agents = list("agents", agents, example);
    let bot = unlisted_bot(fit, choices);
    let dependencies = bot.map(dependencies).unwrap_or_default();
    let (carbon, risk) = (SPEND * grams_per_dollar(fit, choices), risk_limit(risk));
    // A listed bot has these paths to itself.
    let is_shared = !lists_a_bot(choices);
    let bumped = fit.dependency_files.iter().filter(|it| is_shared && !fit.allows_folder_of(it));
    let allow = fit.allow.iter().cloned().chain(bumped.map(|file| format!("/{}", file.as_str())));
    let allow = list("  allow", allow.map(quoted), "/src/");
    let protect = inline(&fit.protect);
    let uncounted = list("  uncounted", fit.uncounted.iter().map(quoted), "\"*.snap\"");
    let require = list("  require", fit.evidence.iter().map(requirement), "junit");
    let flows = flows.map(|section| format!("\n# What each Duo flow may do.\n{section}"));
    let flows = flows.unwrap_or_default();
    format!(
        "# The limits inside which an agent's {request} merges itself.
version: 1

# Judges and records, but never merges, fails or comments. Change it to `enforce` once the records
# show that you agree with it.
mode: observe

# The commit emails of the team's own people, from recent history. Their work answers only to the
# tripwires, so take out any bot and anyone from outside.
{machines}{humans}
# The {host} accounts that are called in, and that may accept a breach.
{owners}
# The accounts whose work may be merged.
{agents}{dependencies}
{gate_account}# For all the work on one {request}. `charter calibrate` proposes sizes from your history.
budgets:
  {money}: {SPEND}
  carbon_g: {carbon}
  risk: {risk}
  files: 12
  lines: 400

paths:
  # Agents may change only these.
{allow}  # Never these, nor CI settings, lockfiles and the rest of the built-in list.
  protect: [{protect}]
  # Docs, translations and generated files count towards no size. Every other rule sees them.
{uncounted}
# The reports that this project's {reports}.
evidence:
{require}{flows}"
    )
}

/// A dependency bot in the history that no account under `agents` stands for.
pub fn unlisted_bot<'a>(fit: &'a Fit, choices: &Choices) -> Option<&'a str> {
    fit.people.dependency_bot.as_deref().filter(|_| !lists_a_bot(choices))
}

fn grams_per_dollar(fit: &Fit, choices: &Choices) -> u32 {
    let is_settings = |file: &str| file == "GEMINI.md" || file.starts_with(".gemini/");
    let uses_gemini = fit.files.iter().any(|file| is_settings(file.as_str()))
        || choices.agents.iter().any(|name| name.as_str().to_lowercase().contains("gemini"));
    if uses_gemini { GRAMS_PER_DOLLAR_OF_GEMINI } else { GRAMS_PER_DOLLAR }
}

fn lists_a_bot(choices: &Choices) -> bool {
    choices.agents.iter().any(|name| is_dependency_bot(name.as_str()))
}

fn agent(fit: &Fit, name: &Username) -> String {
    if !is_dependency_bot(name.as_str()) {
        return format!("{{username: {}}}", quoted(name));
    }
    let files: BTreeSet<_> = fit.dependency_files.iter().map(|file| file.file_name()).collect();
    let paths =
        if files.is_empty() { String::new() } else { format!("\n    paths: [{}]", inline(files)) };
    format!("username: {}\n    spend: none\n    dependencies: {{bump: minor}}{paths}", quoted(name))
}

fn dependencies(bot: &str) -> String {
    format!(
        "
# {} updates dependencies here.
# A change that is only patch and minor bumps may merge. Any other change to them needs a person.
dependencies: {{bump: minor}}
",
        printable(bot)
    )
}

fn risk_limit(limit: Option<RiskLimit>) -> String {
    match limit {
        Some(RiskLimit { points, changes }) => format!(
            "{points} # 99% of the {changes} recent changes that nothing else stopped scored {points} or less"
        ),
        None => "40 # the history here is too thin to tell, so this is the default of 40".into(),
    }
}

fn requirement((kind, runs): (&EvidenceKind, &Runs)) -> String {
    let paths = match runs {
        Runs::Always => return kind.to_string(),
        Runs::WhenChanged(paths) => inline(paths),
        Runs::UnlessChanged(paths) => {
            inline(["*".to_owned()].into_iter().chain(paths.iter().map(|path| format!("!{path}"))))
        }
    };
    format!("{{kind: {kind}, when_changed: [{paths}]}}")
}

fn inline(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(quoted).collect::<Vec<_>>().join(", ")
}

/// A key with no entries is left as a commented example, because an empty list is a statement.
fn list(key: &str, items: impl IntoIterator<Item = impl Display>, example: &str) -> String {
    let name = key.trim_start();
    let indent = " ".repeat(key.len() - name.len());
    let lines: String = items.into_iter().map(|item| format!("{indent}  - {item}\n")).collect();
    if lines.is_empty() {
        format!("{indent}# {name}: [{example}]\n")
    } else {
        format!("{key}:\n{lines}")
    }
}
