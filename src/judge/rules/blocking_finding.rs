//! `blocking-finding`

use crate::base::{EvidenceKind, Rule, Severity};
use crate::evidence::Finding;
use crate::judge::Breach;
use crate::judge::case::Case;

pub fn check(case: &Case<'_>) -> Vec<Breach> {
    case.facts
        .evidence
        .iter()
        .flat_map(|evidence| &evidence.findings)
        .filter_map(blocking)
        .collect()
}

fn blocking(finding: &Finding) -> Option<Breach> {
    let path = finding.path.as_ref().filter(|_| !finding.inherited)?;
    let (what, remedy) = match finding.kind {
        EvidenceKind::Secrets => ("a secret", "revoke it, then take it out of every commit"),
        _ if finding.severity != Severity::Critical => return None,
        _ if finding.package.is_some() => ("a critical finding", "use a version that has the fix"),
        _ => ("a critical finding", "fix it, or have a person judge it"),
    };
    let found = match &finding.package {
        Some(package) => format!("{} in {package}", finding.title),
        None => finding.title.clone(),
    };
    Some(
        Breach::new(Rule::BlockingFinding, format_args!("{what}: {found}"), remedy)
            .at(path, finding.line)
            .value(found),
    )
}
