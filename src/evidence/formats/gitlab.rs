//! GitLab's SAST, secret, dependency and container reports, schemas 2 to 15.
//! `raw_source_code_extract` and `description` can hold a secret, and are never read.

use serde::Deserialize;

use super::format::File;
use super::json::{self, Scalar, objects};
use crate::base::{EvidenceKind, Result, Severity};
use crate::evidence::{Body, Package, Reading, Report, Reported, WrittenPath, redact};

#[derive(Deserialize)]
struct Document<'a> {
    #[serde(borrow, default, deserialize_with = "json::present")]
    vulnerabilities: Option<Option<Vec<Vulnerability<'a>>>>,
    #[serde(borrow, default, deserialize_with = "json::or_default")]
    scan: Scan<'a>,
}

objects! { "snake_case";
    Scan { r#type: Scalar<'a>, status: Scalar<'a>, scanner: Named<'a>, }
    Vulnerability {
        category: Scalar<'a>,
        name: Scalar<'a>,
        message: Scalar<'a>,
        severity: Scalar<'a>,
        identifiers: Vec<Identifier<'a>>,
        location: Location<'a>,
    }
    Identifier { name: Scalar<'a>, value: Scalar<'a>, }
    Location {
        file: Scalar<'a>,
        start_line: Scalar<'a>,
        end_line: Scalar<'a>,
        commit: Commit<'a>,
        dependency: Dependency<'a>,
    }
    Commit { sha: Scalar<'a>, }
    Dependency { package: Named<'a>, version: Scalar<'a>, }
    Named { name: Scalar<'a>, }
}

pub fn owns_name(name: &str) -> bool {
    let scan = name.strip_prefix("gl-").and_then(|name| name.strip_suffix("-report.json"));
    scan.is_some_and(|scan| kind_of(&scan.replace('-', "_")).is_some())
}

pub fn read(File { name, text, .. }: File<'_>) -> Result<Option<Reading>> {
    let Some(Document { vulnerabilities: Some(listed), scan }) =
        json::parse(text, "vulnerabilities")?
    else {
        return Ok(None);
    };
    let scanned = scanned_kind(&scan, name);
    let entries = listed.as_deref().unwrap_or_default();
    let findings = entries.iter().map(|entry| entry.finding(scanned)).collect();
    let kinds = entries.iter().filter_map(Vulnerability::stated_kind).chain(scanned);
    let mut report = Report::new(kinds, Body::Scan { findings, suppressed: 0 });
    report.tool = scan.scanner.name.string();
    if scan.status.text().is_some() && !scan.status.is("success") {
        report.defect = Some("the scan failed".to_owned());
    } else if listed.is_none() {
        report.defect = Some("the scan gave no list of findings".to_owned());
    }
    if report.kinds.is_empty() {
        let warning = "`scan.type` names no kind of scan that a charter can require";
        report.warnings.push(warning.to_owned());
    }
    Ok(Some(report.into()))
}

/// Before schema 15 `scan` is optional, and only the file's name says what a clean scan looked for.
/// Semgrep calls its scan for secrets `sast`.
fn scanned_kind(scan: &Scan<'_>, file_name: &str) -> Option<EvidenceKind> {
    let name = file_name.to_lowercase().replace('-', "_");
    let named = TYPES.iter().find(|(word, _)| name.contains(word)).map(|(_, kind)| *kind);
    match scan.r#type.text().map(|stated| kind_of(&stated)) {
        Some(Some(EvidenceKind::Sast)) if named == Some(EvidenceKind::Secrets) => named,
        Some(stated) => stated,
        None => named,
    }
}

const TYPES: [(&str, EvidenceKind); 5] = [
    ("sast", EvidenceKind::Sast),
    ("secret_detection", EvidenceKind::Secrets),
    ("dependency_scanning", EvidenceKind::Dependencies),
    ("container_scanning", EvidenceKind::Container),
    ("cluster_image_scanning", EvidenceKind::Container),
];

fn kind_of(scan_type: &str) -> Option<EvidenceKind> {
    let found = TYPES.iter().find(|(word, _)| scan_type.trim().eq_ignore_ascii_case(word));
    found.map(|(_, kind)| *kind)
}

impl Vulnerability<'_> {
    fn stated_kind(&self) -> Option<EvidenceKind> {
        kind_of(&self.category.text()?)
    }

    fn finding(&self, scanned: Option<EvidenceKind>) -> Reported {
        let kind = self.stated_kind().or(scanned).unwrap_or(EvidenceKind::Sast);
        let rule = self.identifiers.first().and_then(|id| id.name.text().or(id.value.text()));
        let words = self.name.text().or_else(|| self.message.text());
        let Dependency { package, version } = &self.location.dependency;
        let package = package.name.text().zip(version.text());
        Reported {
            kind,
            severity: self.severity.parse().unwrap_or(Severity::Unknown),
            title: redact::title(kind, words.as_deref(), rule.as_deref()),
            path: self.location.file.text().map(WrittenPath::new),
            line: self.location.start_line.line(),
            end_line: self.location.end_line.line(),
            commit: self.location.commit.sha.parse().map(Box::new),
            package: package.and_then(|(name, version)| Package::of(kind, &name, &version)),
        }
    }
}
