//! One report as its producer wrote it, before anything is placed in a repository.

use super::{Package, Summary, TestCase, Tests};
use crate::base::{Error, EvidenceKind, Oid, Severity};

#[derive(Debug, Clone)]
pub enum Reading {
    Report(Box<Report>),
    /// charter's own SARIF.
    Verdict,
    NotAReport,
    Unreadable(Error),
}

#[derive(Debug, Clone)]
pub struct Report {
    /// Tells a person where it is.
    pub source: String,
    /// From the repository's root, as far as that is known.
    pub path: String,
    /// The job that wrote it. On disk, its path below the folder that was searched.
    pub job: String,
    pub format: &'static str,
    /// The scanner's own name for itself; may be empty.
    pub tool: String,
    pub kinds: Vec<EvidenceKind>,
    /// Why it is not the whole story, such as a scan that did not finish.
    pub defect: Option<String>,
    /// Oddities that change no count.
    pub warnings: Vec<String>,
    pub body: Body,
    /// Every test of a test report, where a baseline needs them.
    pub cases: Option<Vec<TestCase>>,
}

#[derive(Debug, Clone)]
pub enum Body {
    Tests(Tests),
    Scan { findings: Vec<Reported>, suppressed: u64 },
    Bill { components: Vec<Component>, findings: Vec<Reported> },
    Coverage(Vec<Measured>),
}

/// A finding, with its path as the scanner wrote it.
#[derive(Debug, Clone)]
pub struct Reported {
    pub kind: EvidenceKind,
    pub severity: Severity,
    pub title: String,
    pub path: Option<WrittenPath>,
    pub line: Option<u32>,
    pub end_line: Option<u32>,
    /// Where a scan of the history found it.
    pub commit: Option<Box<Oid>>,
    pub package: Option<Package>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct WrittenPath {
    pub path: String,
    /// The folders that the report says a relative path may start from.
    pub bases: std::sync::Arc<[String]>,
}

#[derive(Debug, Clone)]
pub struct Component {
    /// `name@version`.
    pub name: String,
    /// All of them apply.
    pub licences: Vec<String>,
    /// False for an entry that only describes what was scanned, such as a lockfile.
    pub needs_licence: bool,
}

/// One file of a coverage report.
#[derive(Debug, Clone)]
pub struct Measured {
    pub path: WrittenPath,
    /// Each measured line once, in order, and whether it ran.
    pub lines: Vec<(u32, bool)>,
}

impl Report {
    /// Whoever reads the file fills in its format and where it came from.
    pub(super) fn new(kinds: impl IntoIterator<Item = EvidenceKind>, body: Body) -> Self {
        let mut kinds = Vec::from_iter(kinds);
        kinds.sort_unstable();
        kinds.dedup();
        let (source, path, job, format, tool, defect, warnings, cases) = Default::default();
        Self { source, path, job, format, tool, kinds, defect, warnings, body, cases }
    }

    pub fn is_scan(&self) -> bool {
        matches!(self.body, Body::Scan { .. }) || !self.findings().is_empty()
    }

    /// It names no failed test and no finding.
    pub fn is_clean(&self) -> bool {
        self.findings().is_empty() && !matches!(&self.body, Body::Tests(tests) if tests.failed > 0)
    }

    pub fn findings(&self) -> &[Reported] {
        match &self.body {
            Body::Scan { findings, .. } | Body::Bill { findings, .. } => findings,
            _ => &[],
        }
    }

    pub fn summary(&self) -> Summary {
        Summary {
            source: self.source.clone(),
            format: self.format.to_owned(),
            kinds: self.kinds.clone(),
            defect: self.defect.clone(),
            empty: match &self.body {
                Body::Tests(tests) => tests.total == tests.skipped,
                Body::Coverage(files) => files.iter().all(|file| file.lines.is_empty()),
                Body::Scan { .. } | Body::Bill { .. } => false,
            },
        }
    }
}

impl From<Report> for Reading {
    fn from(report: Report) -> Self {
        Self::Report(Box::new(report))
    }
}

impl Reported {
    /// One that is unlocated, and about no package.
    pub(super) fn new(kind: EvidenceKind, severity: Option<Severity>, title: String) -> Self {
        let severity = severity.unwrap_or(Severity::Unknown);
        let (path, line, end_line, commit, package) = Default::default();
        Self { kind, severity, title, path, line, end_line, commit, package }
    }
}

impl WrittenPath {
    pub(super) fn new(path: impl Into<String>) -> Self {
        Self { path: path.into(), bases: Default::default() }
    }
}

/// Leaves each line once: it ran if any record says so.
pub fn merge_lines(lines: &mut Vec<(u32, bool)>) {
    lines.sort_unstable_by_key(|&(line, ran)| (line, !ran));
    lines.dedup_by_key(|(line, _)| *line);
}
