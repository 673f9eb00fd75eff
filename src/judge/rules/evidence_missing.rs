//! `evidence-missing`

use crate::base::Rule;
use crate::evidence::Evidence;
use crate::judge::Breach;
use crate::judge::case::Case;
use crate::policy::Requirement;

pub fn check(case: &Case<'_>) -> Vec<Breach> {
    let Some(evidence) = &case.facts.evidence else { return Vec::new() };
    let required = case.charter.evidence.required(case.facts.paths()).into_iter();
    let absent = required.filter_map(|required| {
        let breach = absent(evidence, required)?;
        Some(breach.value(required.kind).set_by(case.charter_line(required.line)))
    });
    let unreadable = evidence.unreadable.iter().map(|error| {
        let remedy = error.remedy.as_deref().unwrap_or("run the job that writes it again");
        Breach::new(Rule::EvidenceMissing, format_args!("a report cannot be read: {error}"), remedy)
            .value("unreadable")
    });
    let defective = evidence.reports.iter().filter_map(|report| {
        let message =
            format!("{} is not the whole story: {}", report.source, report.defect.as_ref()?);
        Some(
            Breach::new(Rule::EvidenceMissing, message, "run the job that writes it again")
                .value("incomplete"),
        )
    });
    absent.chain(unreadable).chain(defective).collect()
}

fn absent(evidence: &Evidence, required: &Requirement) -> Option<Breach> {
    let kind = required.kind;
    let message = match evidence.reports_of(kind).next() {
        _ if evidence.proves(kind) => return None,
        Some(report) => format!("`{kind}` is required, and {} proves nothing", report.source),
        None => format!("`{kind}` is required, and there is no such report"),
    };
    Some(Breach::new(
        Rule::EvidenceMissing,
        message,
        "pass the report with --report; in CI, keep it under `artifacts:paths` with `when: always`",
    ))
}
