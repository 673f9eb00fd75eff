//! What `doctor` reports, and how a terminal shows it.

use std::fmt::{Display, Write};

use serde::Serialize;

use crate::base::text::{count, printable};
use crate::base::{Error, Result};
use crate::render::terminal::{BAD, CAUTION, FAINT, GOOD, STRONG, paint};

/// Its name, what it says when it finds nothing, and the check. It adds to a list, so that an error
/// half-way loses nothing that it found before.
pub type Check<S> = (&'static str, &'static str, fn(&S, &mut Vec<Finding>) -> Result<()>);

#[derive(Debug, Serialize)]
pub struct Diagnosis {
    pub project: String,
    pub checks: Vec<Checked>,
}

#[derive(Debug, Serialize)]
pub struct Checked {
    pub check: &'static str,
    #[serde(flatten)]
    pub finding: Finding,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Severity {
    Ok,
    /// Worth a look, but it may be what the team wants.
    Note,
    /// The setting could not be read.
    Unknown,
    /// The gate would not merge what it should.
    Stall,
    /// An agent could get around the gate.
    Bypass,
}

#[derive(Debug, Serialize)]
pub struct Finding {
    pub status: Severity,
    pub message: String,
    pub fix: Option<String>,
}

impl Finding {
    fn new(status: Severity, message: impl Display, fix: impl Display) -> Self {
        Self { status, message: message.to_string(), fix: Some(fix.to_string()) }
    }

    pub fn ok(message: &str) -> Self {
        Self { status: Severity::Ok, message: message.into(), fix: None }
    }

    pub fn note(message: impl Display, fix: impl Display) -> Self {
        Self::new(Severity::Note, message, fix)
    }

    pub fn unknown(error: Error) -> Self {
        Self { status: Severity::Unknown, message: error.to_string(), fix: error.remedy }
    }

    pub fn stall(message: impl Display, fix: impl Display) -> Self {
        Self::new(Severity::Stall, message, fix)
    }

    pub fn bypass(message: impl Display, fix: impl Display) -> Self {
        Self::new(Severity::Bypass, message, fix)
    }
}

impl Diagnosis {
    pub fn of<S>(project: &str, charter: Finding, subject: &S, all: &[Check<S>]) -> Self {
        let mut checks = vec![Checked { check: "charter", finding: charter }];
        for &(check, all_well, run) in all {
            let mut found = Vec::new();
            if let Err(error) = run(subject, &mut found) {
                found.push(Finding::unknown(error));
            }
            if found.is_empty() {
                found.push(Finding::ok(all_well));
            }
            checks.extend(found.into_iter().map(|finding| Checked { check, finding }));
        }
        Self { project: project.into(), checks }
    }

    pub fn count(&self, status: Severity) -> u64 {
        self.checks.iter().filter(|checked| checked.finding.status == status).count() as u64
    }

    pub fn text(&self) -> String {
        let mut out = format!("{}\n\n", paint(STRONG, printable(&self.project)));
        for Checked { check, finding } in &self.checks {
            let style = match finding.status {
                Severity::Ok => GOOD,
                Severity::Note | Severity::Unknown => CAUTION,
                Severity::Stall | Severity::Bypass => BAD,
            };
            let status = paint(style, format!("{:7}", finding.status));
            let _ = writeln!(out, "  {status}  {check}: {}", printable(&finding.message));
            if let Some(fix) = &finding.fix {
                let _ = writeln!(out, "{:11}{} {}", "", paint(FAINT, "fix:"), printable(fix));
            }
        }
        let [ways, stalls, unknown] =
            [Severity::Bypass, Severity::Stall, Severity::Unknown].map(|status| self.count(status));
        let style = if ways + stalls + unknown == 0 { GOOD } else { BAD };
        let (ways, stalls) = (count(ways, "way"), count(stalls, "stall"));
        let summary = format!("{ways} around the gate, {stalls}, {unknown} unknown");
        format!("{out}\n{}\n", paint(style, summary))
    }
}
