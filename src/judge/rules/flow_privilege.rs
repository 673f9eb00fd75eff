//! `flow-privilege`

use crate::base::Rule;
use crate::judge::Breach;
use crate::judge::case::Case;

pub fn check(case: &Case<'_>) -> Vec<Breach> {
    let mut breaches = Vec::new();
    for (path, powers) in &case.facts.examination.flows {
        let declared = case
            .charter
            .flows
            .iter()
            .find(|(name, flow)| flow.file(name) == *path)
            .map(|(_, flow)| flow);
        for mismatch in powers.compare(declared.and_then(|flow| flow.privileges.as_deref())) {
            breaches.push(
                Breach::new(Rule::FlowPrivilege, mismatch.message(), mismatch.remedy())
                    .at(path, mismatch.line().and_then(|line| u32::try_from(line).ok()))
                    .value(mismatch.message())
                    .set_by(declared.and_then(|flow| case.charter_line(flow.line))),
            );
        }
    }
    breaches
}
