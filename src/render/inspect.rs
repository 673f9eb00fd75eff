//! What `charter inspect` says about each file.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::terminal::{CAUTION, STRONG, paint};
use crate::base::text::{count, printable};
use crate::base::{EvidenceKind, Severity};
use crate::evidence::{Body, Report};
use crate::spend;

#[derive(Debug, Serialize)]
pub struct Entry {
    file: String,
    #[serde(flatten)]
    content: Content,
}

#[derive(Debug, Serialize)]
#[serde(untagged)]
enum Content {
    Report {
        kind: &'static str,
        #[serde(flatten)]
        figures: Figures,
        counts_as: Vec<EvidenceKind>,
        defect: Option<String>,
        warnings: Vec<String>,
    },
    Usage(spend::Summary),
}

#[derive(Debug, Serialize)]
#[serde(untagged)]
enum Figures {
    Tests {
        tests: u64,
        failed: u64,
        skipped: u64,
    },
    Scan {
        findings: u64,
        by_severity: BTreeMap<Severity, u64>,
        suppressed: u64,
        files: BTreeSet<String>,
    },
    Components {
        components: u64,
    },
    Coverage {
        lines: u64,
        covered: u64,
    },
}

impl Entry {
    pub fn report(file: String, report: Report) -> Self {
        let Report { format: kind, kinds: counts_as, defect, warnings, body, .. } = report;
        let figures = Figures::of(body);
        Self { file, content: Content::Report { kind, figures, counts_as, defect, warnings } }
    }

    pub fn usage(file: String, usage: spend::Summary) -> Self {
        Self { file, content: Content::Usage(usage) }
    }

    fn lines(&self) -> Vec<String> {
        match &self.content {
            Content::Usage(usage) => vec![printable(&usage.to_string()).into_owned()],
            Content::Report { kind, figures, counts_as, defect, warnings } => {
                let kinds: Vec<&str> = counts_as.iter().map(Into::into).collect();
                let counts_as =
                    if kinds.is_empty() { "nothing".to_owned() } else { kinds.join(" and ") };
                let remark = |label, text| format!("{} {text}", paint(CAUTION, label));
                std::iter::once(format!("{kind}: {}; counts as {counts_as}", figures.text()))
                    .chain(defect.iter().map(|defect| remark("incomplete:", defect)))
                    .chain(warnings.iter().map(|warning| remark("warning:", warning)))
                    .collect()
            }
        }
    }
}

impl Figures {
    fn of(body: Body) -> Self {
        match body {
            Body::Tests(tests) => {
                Self::Tests { tests: tests.total, failed: tests.failed, skipped: tests.skipped }
            }
            Body::Scan { findings, suppressed } => {
                let mut by_severity = BTreeMap::new();
                findings.iter().for_each(|it| *by_severity.entry(it.severity).or_default() += 1);
                let files =
                    findings.iter().filter_map(|it| Some(it.path.as_ref()?.path.clone())).collect();
                Self::Scan { findings: findings.len() as u64, by_severity, suppressed, files }
            }
            Body::Bill { components, .. } => {
                Self::Components { components: components.len() as u64 }
            }
            Body::Coverage(files) => {
                let lines = || files.iter().flat_map(|file| &file.lines);
                Self::Coverage {
                    lines: lines().count() as u64,
                    covered: lines().filter(|(_, ran)| *ran).count() as u64,
                }
            }
        }
    }

    fn text(&self) -> String {
        match self {
            Self::Tests { tests, failed, skipped } => {
                format!("{}, {failed} failed, {skipped} skipped", count(*tests, "test"))
            }
            Self::Scan { findings, by_severity, suppressed, files } => {
                let mut text = count(*findings, "finding");
                if !files.is_empty() {
                    text += &format!(" in {}", count(files.len() as u64, "file"));
                }
                for (severity, n) in by_severity.iter().rev() {
                    text += &format!(", {n} {severity}");
                }
                if *suppressed > 0 {
                    text += &format!(", and {suppressed} more suppressed");
                }
                text
            }
            Self::Components { components } => count(*components, "component"),
            Self::Coverage { lines, covered } => {
                format!("{covered} of {} covered", count(*lines, "line"))
            }
        }
    }
}

pub fn text(entries: &[Entry]) -> String {
    let entry = |entry: &Entry| {
        format!("{}\n  {}\n", paint(STRONG, printable(&entry.file)), entry.lines().join("\n  "))
    };
    entries.iter().map(entry).collect()
}
