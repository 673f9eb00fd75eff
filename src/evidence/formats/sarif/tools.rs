//! SARIF does not say what a scan looked for, so the tool's name and its habits have to.

use super::schema::{Outcome, Rule, Run};
use crate::base::EvidenceKind::{self, Container, Dependencies, Sast, Secrets};
use crate::evidence::Package;

/// By a part of the tool's name, in lower case and without punctuation. Any other tool is SAST.
const TOOLS: [(&str, EvidenceKind); 22] = [
    ("gitleaks", Secrets),
    ("betterleaks", Secrets),
    ("trufflehog", Secrets),
    ("ggshield", Secrets),
    ("gitguardian", Secrets),
    ("noseyparker", Secrets),
    ("kingfisher", Secrets),
    ("secret", Secrets),
    ("dockle", Container),
    ("dockerscout", Container),
    ("snykcontainer", Container),
    ("trivy", Dependencies),
    ("grype", Dependencies),
    ("osvscanner", Dependencies),
    ("dependencycheck", Dependencies),
    ("snykopensource", Dependencies),
    ("govulncheck", Dependencies),
    ("npmaudit", Dependencies),
    ("pipaudit", Dependencies),
    ("cargoaudit", Dependencies),
    ("cargodeny", Dependencies),
    ("retirejs", Dependencies),
];

pub fn kind_of_scan(run: &Run<'_>) -> EvidenceKind {
    let mut name = run.tool.driver.name.text().unwrap_or_default().to_lowercase();
    name.retain(|c| c.is_ascii_alphanumeric());
    match TOOLS.iter().find(|(part, _)| name.contains(part)) {
        Some((_, Dependencies)) if run.properties.image_name.text().is_some() => Container,
        Some((_, kind)) => *kind,
        None => Sast,
    }
}

/// Trivy and Semgrep report secrets among their other results.
pub fn kind_of_result(
    scan: EvidenceKind,
    id: Option<&str>,
    rule: Option<&Rule<'_>>,
) -> EvidenceKind {
    let tagged = |tag| rule.is_some_and(|rule| rule.properties.tags.iter().any(|t| t.0.is(tag)));
    if tagged("secret") || id.is_some_and(|id| id.contains("generic.secrets.")) {
        Secrets
    } else if tagged("misconfiguration") && scan != Secrets {
        Sast
    } else {
        scan
    }
}

/// The package, from the fixed wording of Trivy's or OSV-Scanner's message, or of Grype's help.
pub fn package(
    kind: EvidenceKind,
    result: &Outcome<'_>,
    rule: Option<&Rule<'_>>,
) -> Option<Package> {
    if !matches!(kind, Dependencies | Container) {
        return None;
    }
    let labelled = |text: &str, version_label: &str| {
        let value = |label: &str| text.lines().find_map(|line| line.strip_prefix(label));
        Package::of(kind, value("Package: ")?, value(version_label)?)
    };
    let message = result.message.text.text().unwrap_or_default();
    if let Some(rest) = message.strip_prefix("Package '") {
        let (name, version) = rest.split_once('\'')?.0.rsplit_once('@')?;
        return Package::of(kind, name, version);
    }
    labelled(&message, "Installed Version: ").or_else(|| {
        // One Grype rule can serve several versions of a package; the message names this result's.
        labelled(&rule?.help.text.text()?, "Version: ").filter(|package| {
            message.split([' ', ',', '(', ')']).any(|word| word == package.version)
        })
    })
}
