//! What the reports say about one change. It holds no secret text, so a receipt can store it.

use serde::{Deserialize, Serialize};

use super::redact::short;
use crate::base::{Error, EvidenceKind, RepoPath, Severity};

/// How many failed tests are kept by name.
pub(super) const NAMES_KEPT: usize = 5;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Evidence {
    pub reports: Vec<Summary>,
    pub unreadable: Vec<Error>,
    /// The sum of every JUnit report; `None` without one.
    pub tests: Option<Tests>,
    /// Those in a changed file and those that could not be placed, gravest first.
    pub findings: Vec<Finding>,
    /// Findings in files that the change leaves alone.
    pub outside_diff: u64,
    /// Results that a scanner found and was told to overlook.
    pub suppressed: u64,
    pub components: Vec<Licensed>,
    /// `None` without a coverage report.
    pub coverage: Option<Coverage>,
}

/// One report that could be read.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Summary {
    pub source: String,
    /// `junit`, `gitlab-security`, `sarif`, `snyk`, `cyclonedx`, `cobertura` or `lcov`.
    pub format: String,
    /// What it is evidence of.
    pub kinds: Vec<EvidenceKind>,
    /// Why it is not the whole story, such as a scan that did not finish.
    pub defect: Option<String>,
    /// It holds no test that ran, or no measured line, and so proves nothing by itself.
    pub empty: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tests {
    pub total: u64,
    pub failed: u64,
    pub skipped: u64,
    /// The names of the first few that failed.
    pub failures: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub kind: EvidenceKind,
    pub severity: Severity,
    pub title: String,
    /// The changed file that it is in; `None` when it is unlocated.
    pub path: Option<RepoPath>,
    /// For an unlocated finding, the path as the scanner wrote it.
    pub written_path: Option<String>,
    pub line: Option<u32>,
    pub package: Option<Package>,
    /// It is about a version of a package that the file held before the change.
    pub inherited: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Package {
    pub name: String,
    pub version: String,
}

/// The components that state the same licences.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Licensed {
    /// Ids, expressions or free text, all of which apply; none if the components state none.
    pub licences: Vec<String>,
    /// In order, as `name@version`.
    pub names: Vec<String>,
}

/// Of the lines that the change adds.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Coverage {
    pub measured: u64,
    pub uncovered: u64,
}

impl Evidence {
    pub fn in_diff(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.path.is_some())
    }

    pub fn unlocated(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.path.is_none())
    }

    pub fn reports_of(&self, kind: EvidenceKind) -> impl Iterator<Item = &Summary> {
        self.reports.iter().filter(move |report| report.kinds.contains(&kind))
    }

    /// Some report of this kind is whole and holds something.
    pub fn proves(&self, kind: EvidenceKind) -> bool {
        self.reports_of(kind).any(|report| report.defect.is_none() && !report.empty)
    }
}

impl Tests {
    pub(super) fn add(&mut self, more: Self) {
        self.total += more.total;
        self.failed += more.failed;
        self.skipped += more.skipped;
        self.failures.extend(more.failures);
        self.failures.truncate(NAMES_KEPT);
    }
}

impl Package {
    /// Only a finding about a dependency has one: no other is excused by an old version.
    pub(super) fn of(kind: EvidenceKind, name: &str, version: &str) -> Option<Self> {
        matches!(kind, EvidenceKind::Dependencies | EvidenceKind::Container)
            .then(|| Self { name: short(name.trim()), version: short(version.trim()) })
    }
}

impl std::fmt::Display for Package {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.name, self.version)
    }
}
