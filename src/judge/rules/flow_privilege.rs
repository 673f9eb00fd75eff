//! `flow-privilege`

use crate::base::Rule;
use crate::judge::Breach;
use crate::judge::case::Case;

pub fn check(case: &Case<'_>) -> Vec<Breach> {
    let mut breaches = Vec::new();
    for (path, powers) in &case.facts.examination.flows {
        // A file that several flows share answers to each of their grants.
        let named = case.charter.flows.iter().filter(|(name, flow)| flow.file(name) == *path);
        let mut declarations: Vec<_> = named.map(|(_, flow)| Some(flow)).collect();
        if declarations.is_empty() {
            declarations.push(None);
        }
        for declared in declarations {
            let mismatches = powers.compare(declared.and_then(|flow| flow.privileges.as_deref()));
            breaches.extend(mismatches.iter().map(|mismatch| {
                Breach::new(Rule::FlowPrivilege, mismatch.message(), mismatch.remedy())
                    .at(path, mismatch.line().and_then(|line| u32::try_from(line).ok()))
                    .value(mismatch.message())
                    .set_by(declared.and_then(|flow| case.charter_line(flow.line)))
            }));
        }
    }
    breaches
}
