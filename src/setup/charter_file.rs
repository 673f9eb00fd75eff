//! The text of a first charter.

use std::fmt::Display;

use super::Choices;
use super::fit::Fit;

pub fn text(fit: &Fit, choices: &Choices, flows: Option<&str>) -> String {
    let agents = choices.agents.iter().map(|name| format!("{{username: {}}}", quoted(name)));
    let humans = list("humans", fit.humans.iter().map(quoted), "\"*@example.com\"");
    let owners = list("owners", choices.owners.iter().map(quoted), "ada");
    let agents = list("agents", agents, "{username: ai-builder-acme}");
    let allow = list("  allow", fit.allow.iter().map(quoted), "/src/");
    let protect = fit.protect.iter().map(quoted).collect::<Vec<_>>().join(", ");
    let uncounted = list("  uncounted", fit.uncounted.iter().map(quoted), "\"*.snap\"");
    let require = list("  require", &fit.evidence, "junit");
    let flows = flows.map(|section| format!("\n# What each Duo flow may do.\n{section}"));
    let flows = flows.unwrap_or_default();
    format!(
        "# The limits inside which an agent's merge request merges itself.
version: 1

# Judges and records, but never merges, fails or comments. Change it to `enforce` once the records
# show that you agree with it.
mode: observe

# The commit emails of the team's own people, from recent history. Their work answers only to the
# tripwires, so take out any bot and anyone from outside.
{humans}
# The GitLab accounts that are called in, and that may accept a breach.
{owners}
# The accounts whose work may be merged.
{agents}
# For all the work on one merge request. `charter calibrate` proposes sizes from your history.
budgets:
  credits: 25
  carbon_g: 50
  risk: 40
  files: 12
  lines: 400

paths:
  # Agents may change only these.
{allow}  # Never these, nor CI settings, lockfiles and the rest of the built-in list.
  protect: [{protect}]
  # Generated files do not count towards size. Every other rule still sees them.
{uncounted}
# The reports that this project's pipeline produces.
evidence:
{require}{flows}"
    )
}

/// JSON's quoting is YAML's too.
pub fn quoted(text: impl Display) -> String {
    serde_json::Value::from(text.to_string()).to_string()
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
