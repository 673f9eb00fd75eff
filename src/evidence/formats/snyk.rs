//! What `snyk test --json` writes for one project.

use std::collections::HashSet;

use super::format::{File, Format};
use super::json::{self, Scalar, objects};
use crate::base::{EvidenceKind, Result, Severity};
use crate::evidence::{Body, Package, Reading, Report, Reported, WrittenPath, redact};

pub const FORMAT: Format =
    Format { name: "snyk", owns_name: |_| false, may_start: json::may_start, read };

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

fn read(File { text, .. }: File<'_>) -> Result<Option<Reading>> {
    // A damaged one is left to GitLab's format, which has the same key and names the fault.
    let Ok(Some(Document {
        ok,
        package_manager,
        display_target_file,
        vulnerabilities: Some(listed),
    })) = json::parse(text, "packageManager")
    else {
        return Ok(None);
    };
    if ok.text().is_none() || package_manager.text().is_none() {
        return Ok(None);
    }
    let is_image = ["apk", "deb", "rpm", "linux"].iter().any(|name| package_manager.is(name));
    let kind = if is_image { EvidenceKind::Container } else { EvidenceKind::Dependencies };
    // Snyk repeats an entry for each chain of dependencies that leads to the package.
    let mut seen = HashSet::new();
    let distinct = listed.iter().filter(|entry| {
        seen.insert([entry.id, entry.package_name, entry.version, entry.severity].map(Scalar::text))
    });
    let findings = distinct.map(|entry| {
        let package = entry.package_name.text().zip(entry.version.text());
        Reported {
            kind,
            severity: entry.severity.parse().unwrap_or(Severity::Unknown),
            title: redact::title(kind, entry.title.text().as_deref(), entry.id.text().as_deref()),
            path: display_target_file.text().map(WrittenPath::new),
            line: None,
            end_line: None,
            commit: None,
            package: package.and_then(|(name, version)| Package::of(kind, &name, &version)),
        }
    });
    Ok(Some(Report::new([kind], Body::Scan { findings: findings.collect(), suppressed: 0 }).into()))
}
