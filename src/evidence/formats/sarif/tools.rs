//! SARIF does not say what a scan looked for, so the tool's name and its habits have to.

use super::schema::{Outcome, Rule, Run};
use crate::base::EvidenceKind::{self, Container, Dependencies, Sast, Secrets};
use crate::evidence::Package;

/// By a part of the tool's name, in lower case and without punctuation. Any other tool is SAST.
const TOOLS: [(EvidenceKind, &str); 3] = [
    (Secrets, "gitleaks betterleaks trufflehog ggshield gitguardian noseyparker kingfisher secret"),
    (Container, "dockle dockerscout snykcontainer"),
    (
        Dependencies,
        "trivy grype osvscanner dependencycheck snykopensource govulncheck npmaudit pipaudit \
         cargoaudit cargodeny retirejs",
    ),
];

/// Linters, type checkers and compilers, by a part of the name as above. An unknown tool may be a
/// security scanner, so its levels stand.
const LINTERS: &str = "eslint oxlint biome stylelint tslint markdownlint yamllint actionlint \
    ruff pylint flake8 mypy pyright clippy golangci staticcheck revive rubocop shellcheck hadolint \
    tflint checkstyle pmd detekt ktlint swiftlint phpstan phpcs sqlfluff spectral clangtidy \
    compiler resharper inspectcode psscriptanalyzer";

fn is_one_of(run: &Run<'_>, tools: &str) -> bool {
    let mut name = run.tool.driver.name.string().to_lowercase();
    name.retain(|c| c.is_ascii_alphanumeric());
    tools.split(' ').any(|part| name.contains(part))
}

pub fn is_linter(run: &Run<'_>) -> bool {
    kind_of_scan(run) == Sast && is_one_of(run, LINTERS)
}

/// A linter's rule that a security plug-in brings: by its id or tags, or by its number in Ruff
/// (`S602`), gosec (`G204`) and .NET (`CA5351`).
pub fn is_about_security(id: Option<&str>, rule: Option<&Rule<'_>>) -> bool {
    const WORDS: [&str; 7] = ["secur", "secret", "gosec", "cwe", "owasp", "unsanitized", "eval"];
    let says_so = |text: &str| WORDS.iter().any(|word| text.to_lowercase().contains(word));
    let is_numbered = |id: &str| {
        ["S", "G", "CA3", "CA5", "SCS0"]
            .iter()
            .filter_map(|series| id.strip_prefix(series))
            .any(|number| number.len() == 3 && number.bytes().all(|byte| byte.is_ascii_digit()))
    };
    let mut tags =
        rule.iter().flat_map(|rule| &rule.properties.tags).filter_map(|tag| tag.0.text());
    // Ruff's rules against `assert` and the like, which Bandit rates low.
    let is_minor =
        |id: &str| ["S101", "S110", "S112", "S311", "S404", "S603", "S607"].contains(&id);
    id.is_some_and(|id| says_so(id) || is_numbered(id) && !is_minor(id))
        || tags.any(|tag| says_so(&tag))
}

pub fn kind_of_scan(run: &Run<'_>) -> EvidenceKind {
    match TOOLS.iter().find(|(_, tools)| is_one_of(run, tools)) {
        Some((Dependencies, _)) if run.properties.image_name.text().is_some() => Container,
        Some((kind, _)) => *kind,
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
