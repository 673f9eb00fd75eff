//! Whether a project's pipelines can wake the gate.

use super::secrets::Variables;
use super::subject::Subject;
use crate::base::{Error, Result};
use crate::forge::ProjectRef;
use crate::setup::{Finding, Gap};

pub const GATE_VARIABLE: &str = "CHARTER_GATE_PROJECT";
pub const TRIGGER_VARIABLE: &str = "CHARTER_TRIGGER_TOKEN";

pub fn check(subject: &Subject<'_>, found: &mut Vec<Finding>) -> Result<()> {
    let variables = Variables::of(subject.gitlab, &subject.project)?;
    for (key, gap) in [(GATE_VARIABLE, Gap::GateName), (TRIGGER_VARIABLE, Gap::Trigger)] {
        let waits = "so merges wait for the gate's schedule";
        match variables.get(key) {
            None => found.push(
                Finding::note(format!("{key} is not set, {waits}"), "run `charter setup`").is(gap),
            ),
            Some(variable) if variable.protected => found.push(Finding::note(
                format!("{key} does not reach merge requests, {waits}"),
                "take off its \"Protected\" flag",
            )),
            Some(_) => {}
        }
    }
    Ok(())
}

/// `None` if the variable is not set.
pub fn named_gate(variables: &Variables) -> Result<Option<ProjectRef>> {
    let found = variables.all.iter().find(|(_, variable)| variable.key == GATE_VARIABLE);
    let Some((owner, variable)) = found else { return Ok(None) };
    let name = variable.unmasked_value().and_then(|value| value.parse().ok());
    name.map(Some).ok_or_else(|| {
        Error::new(format_args!("{GATE_VARIABLE} of {owner} is masked, or names no project"))
            .remedy("give --gate-project, or make it a visible variable with the gate's path")
    })
}
