//! What `doctor` reports, and how a terminal shows it.

use std::fmt::{Display, Write};

use serde::Serialize;

use super::terminal::{BAD, CAUTION, FAINT, GOOD, STRONG, paint};
use crate::base::Error;
use crate::base::text::{count, printable};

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
pub enum Status {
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
    pub status: Status,
    pub message: String,
    pub fix: Option<String>,
}

impl Finding {
    fn new(status: Status, message: impl Display, fix: impl Display) -> Self {
        Self { status, message: message.to_string(), fix: Some(fix.to_string()) }
    }

    pub fn ok(message: &str) -> Self {
        Self { status: Status::Ok, message: message.into(), fix: None }
    }

    pub fn note(message: impl Display, fix: impl Display) -> Self {
        Self::new(Status::Note, message, fix)
    }

    pub fn unknown(error: Error) -> Self {
        Self { status: Status::Unknown, message: error.to_string(), fix: error.remedy }
    }

    pub fn stall(message: impl Display, fix: impl Display) -> Self {
        Self::new(Status::Stall, message, fix)
    }

    pub fn bypass(message: impl Display, fix: impl Display) -> Self {
        Self::new(Status::Bypass, message, fix)
    }
}

impl Diagnosis {
    pub fn count(&self, status: Status) -> u64 {
        self.checks.iter().filter(|checked| checked.finding.status == status).count() as u64
    }

    pub fn text(&self) -> String {
        let mut out = format!("{}\n\n", paint(STRONG, printable(&self.project)));
        for Checked { check, finding } in &self.checks {
            let style = match finding.status {
                Status::Ok => GOOD,
                Status::Note | Status::Unknown => CAUTION,
                Status::Stall | Status::Bypass => BAD,
            };
            let status = paint(style, format!("{:7}", finding.status));
            let _ = writeln!(out, "  {status}  {check}: {}", printable(&finding.message));
            if let Some(fix) = &finding.fix {
                let _ = writeln!(out, "{:11}{} {}", "", paint(FAINT, "fix:"), printable(fix));
            }
        }
        let [ways, stalls, unknown] =
            [Status::Bypass, Status::Stall, Status::Unknown].map(|status| self.count(status));
        let summary = format!(
            "{} around the gate, {}, {unknown} unknown",
            count(ways, "way"),
            count(stalls, "stall")
        );
        format!(
            "{out}\n{}\n",
            paint(if ways + stalls + unknown == 0 { GOOD } else { BAD }, summary)
        )
    }
}
