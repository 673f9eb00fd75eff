//! What `snyk test --json` writes for one project.

use std::collections::HashSet;

use super::format::File;
use super::json::{self, Scalar, objects};
use crate::base::{EvidenceKind, Result};
use crate::evidence::{Body, Package, Reading, Report, Reported, WrittenPath, redact};

objects! { "camelCase";
    Document {
        ok: Scalar<'a>,
        package_manager: Scalar<'a>,
        display_target_file: Scalar<'a>,
        vulnerabilities: Option<Vec<Vulnerability<'a>>>,
    }
    Vulnerability {
        id: Scalar<'a>,
        title: Scalar<'a>,
        severity: Scalar<'a>,
        package_name: Scalar<'a>,
        version: Scalar<'a>,
    }
}

pub fn read(File { text, .. }: File<'_>) -> Result<Option<Reading>> {
    // A damaged one is left to GitLab's format, which has the same key and names the fault.
    let document: Document<'_> =
        json::parse(text, "packageManager").ok().flatten().unwrap_or_default();
    let Document { ok, package_manager, display_target_file, vulnerabilities } = document;
    let (Some(listed), Some(_), Some(_)) = (vulnerabilities, ok.text(), package_manager.text())
    else {
        return Ok(None);
    };
    let is_image = ["apk", "deb", "rpm", "linux"].iter().any(|name| package_manager.is(name));
    let kind = if is_image { EvidenceKind::Container } else { EvidenceKind::Dependencies };
    // Snyk repeats an entry for each chain of dependencies that leads to the package.
    let mut seen = HashSet::new();
    let distinct = listed.iter().filter(|entry| {
        seen.insert([entry.id, entry.package_name, entry.version, entry.severity].map(Scalar::text))
    });
    let findings = distinct.map(|entry| {
        let package = entry.package_name.text().zip(entry.version.text());
        let title = redact::title(kind, entry.title.text().as_deref(), entry.id.text().as_deref());
        Reported {
            path: display_target_file.text().map(WrittenPath::new),
            package: package.and_then(|(name, version)| Package::of(kind, &name, &version)),
            ..Reported::new(kind, entry.severity.parse(), title)
        }
    });
    Ok(Some(Report::new([kind], Body::Scan { findings: findings.collect(), suppressed: 0 }).into()))
}
