//! `evidence-missing`

use crate::base::{EvidenceKind, Rule};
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
            .cause(format_args!(
                "{} {}",
                error.place.as_ref().map_or("", |it| &it.file),
                error.problem
            ))
    });
    let defective = evidence.reports.iter().filter_map(|report| {
        let message = format!("{} is incomplete: {}", report.source, report.defect.as_ref()?);
        Some(
            Breach::new(Rule::EvidenceMissing, &message, "read the log of the job that wrote it")
                .cause(message)
                .value("incomplete"),
        )
    });
    absent.chain(unreadable).chain(defective).collect()
}

/// A report with a defect is a breach by itself, and is not named a second time here.
fn absent(evidence: &Evidence, required: &Requirement) -> Option<Breach> {
    let kind = required.kind;
    if evidence.proves(kind) || evidence.reports_of(kind).any(|report| report.defect.is_some()) {
        return None;
    }
    let (problem, remedy) = match evidence.reports_of(kind).next() {
        Some(report) if kind == EvidenceKind::Junit => (
            format!("{} holds no test that ran", report.source),
            "check that the test runner finds the tests, and does not skip them all",
        ),
        Some(report) => (
            format!("{} measures no line", report.source),
            "check which files the coverage tool is set to include",
        ),
        None => (
            "there is no such report".to_owned(),
            "pass the report with --report; in CI, keep it as an artifact, also when its job fails",
        ),
    };
    Some(Breach::new(
        Rule::EvidenceMissing,
        format_args!("`{kind}` is required, and {problem}"),
        remedy,
    ))
}
