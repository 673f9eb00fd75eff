//! What the reports say about one change. It holds no secret text, so a receipt can store it.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Fates;
use super::redact::{short, test_name};
use crate::base::{Error, EvidenceKind, RepoPath, Severity};

/// How many tests are kept by name.
const NAMES_KEPT: usize = 5;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Evidence {
    pub reports: Vec<Summary>,
    pub unreadable: Vec<Error>,
    #[serde(default)]
    pub fates: Fates,
    /// The sum of every test report; `None` without one.
    pub tests: Option<Tests>,
    /// Tests that ran on the target and do not run for the change, for each job.
    #[serde(default)]
    pub lost_tests: Vec<LostTests>,
    /// Those that count against the change, and the inherited ones in changed files. Gravest first.
    pub findings: Vec<Finding>,
    /// Findings in files or on lines that the change leaves alone, where there is no baseline.
    pub outside_diff: u64,
    /// The inherited findings that are not in `findings`.
    #[serde(default)]
    pub inherited_elsewhere: u64,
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
    /// Such as `junit`, `sarif` or `lcov`.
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
    /// Of the names of all that failed; see [`TestNames::fingerprint`].
    #[serde(default)]
    pub fingerprint: u32,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct LostTests {
    /// A report of the job that lost them.
    pub report: RepoPath,
    /// Skipped, as opposed to gone.
    pub skipped: bool,
    pub tests: TestNames,
}

/// Any number of tests, in little room.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestNames {
    pub count: u64,
    pub first: Vec<String>,
    /// Tells one set of tests from another, in whatever order and however many reports they come.
    pub fingerprint: u32,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub kind: EvidenceKind,
    pub severity: Severity,
    pub title: String,
    /// The file that it is in; `None` when it is unlocated.
    pub path: Option<RepoPath>,
    /// For an unlocated finding, the path as the scanner wrote it.
    pub written_path: Option<String>,
    pub line: Option<u32>,
    pub package: Option<Package>,
    /// The target has it too, or the file held that version of the package before the change.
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
    /// Those that count against the change.
    pub fn new_findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| !finding.inherited)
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
    pub fn add(&mut self, more: Self) {
        self.total += more.total;
        self.failed += more.failed;
        self.skipped += more.skipped;
        self.failures.extend(more.failures);
        self.failures.truncate(NAMES_KEPT);
        self.fingerprint = self.fingerprint.wrapping_add(more.fingerprint);
    }

    pub(super) fn add_failure(&mut self, test: &TestCase) {
        self.failed += 1;
        note(test, &mut self.failures, &mut self.fingerprint);
    }
}

/// Its names are as written, so they may hold a credential; only [`Self::label`] is for showing.
#[derive(Debug, Clone)]
pub struct TestCase {
    pub class: String,
    pub name: String,
    pub ran: bool,
}

impl TestCase {
    pub fn label(&self) -> String {
        let name = if self.name.trim().is_empty() { "unnamed test" } else { &self.name };
        match name.contains(&self.class) {
            true => test_name(name),
            false => test_name(&format!("{} {name}", self.class)),
        }
    }
}

impl TestNames {
    pub fn add(&mut self, test: &TestCase) {
        self.count += 1;
        note(test, &mut self.first, &mut self.fingerprint);
    }
}

fn note(test: &TestCase, first: &mut Vec<String>, fingerprint: &mut u32) {
    // Four bytes of a hash give no credential away, and tell apart tests that masking makes alike.
    let hash = Sha256::new().chain_update(&test.class).chain_update([0]).chain_update(&test.name);
    let [a, b, c, d, ..]: [u8; 32] = hash.finalize().into();
    *fingerprint = fingerprint.wrapping_add(u32::from_le_bytes([a, b, c, d]));
    first.extend((first.len() < NAMES_KEPT).then(|| test.label()));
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
