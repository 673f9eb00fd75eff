//! Whether a project's pipelines can wake the gate.

use super::secrets::Variables;
use super::subject::Subject;
use crate::base::Result;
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

pub fn named_gate(variables: &Variables) -> Option<ProjectRef> {
    variables.get(GATE_VARIABLE)?.unmasked_value()?.parse().ok()
}
