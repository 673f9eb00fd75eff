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
    #[serde(skip)]
    pub gap: Option<Gap>,
}

/// What a finding lacks, where it can be added without loosening or replacing anything.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Gap {
    /// A rule for this branch.
    Unprotected(String),
    /// The demand for green checks on this branch.
    Checks(String),
    /// The gate's account as a member.
    Membership,
    /// The ban on setting a pipeline's variables.
    PipelineVariables,
    Schedule,
    Environment,
    /// The one branch that may use the environment.
    EnvironmentBranch,
    /// The variable that names the gate's project or App.
    GateName,
    /// The gate's token or key.
    Token,
    /// The token that wakes the gate.
    Trigger,
}

impl Finding {
    fn new(status: Severity, message: impl Display, fix: impl Display) -> Self {
        Self { status, message: message.to_string(), fix: Some(fix.to_string()), gap: None }
    }

    pub fn ok(message: &str) -> Self {
        Self { status: Severity::Ok, message: message.into(), fix: None, gap: None }
    }

    /// What the named checks find.
    pub fn of_checks<S>(subject: &S, all: &[Check<S>], names: &[&str]) -> Vec<Self> {
        let named = all.iter().filter(|(name, ..)| names.contains(name));
        named.flat_map(|check| Self::of_check(subject, check)).collect()
    }

    fn of_check<S>(subject: &S, (_, all_well, run): &Check<S>) -> Vec<Self> {
        let mut found = Vec::new();
        if let Err(error) = run(subject, &mut found) {
            found.push(Self::unknown(error));
        }
        if found.is_empty() {
            found.push(Self::ok(all_well));
        }
        found
    }

    /// For a project that does not exist yet.
    pub fn of_new(gap: Gap) -> Self {
        Self::stall("it is not set up", "run `charter setup` again").is(gap)
    }

    #[must_use]
    pub fn is(self, gap: impl Into<Option<Gap>>) -> Self {
        Self { gap: gap.into(), ..self }
    }

    pub fn note(message: impl Display, fix: impl Display) -> Self {
        Self::new(Severity::Note, message, fix)
    }

    pub fn unknown(error: Error) -> Self {
        Self { status: Severity::Unknown, message: error.to_string(), fix: error.remedy, gap: None }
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
        for each @ &(check, ..) in all {
            let found = Finding::of_check(subject, each);
            checks.extend(found.into_iter().map(|finding| Checked { check, finding }));
        }
        Self { project: project.into(), checks }
    }

    pub fn count(&self, status: Severity) -> u64 {
        self.checks.iter().filter(|checked| checked.finding.status == status).count() as u64
    }

    pub fn text(&self) -> String {
        let summary = Severity::summary(|status| self.count(status));
        format!("{}\n{summary}\n", self.findings(|_| true).unwrap_or_default())
    }

    /// Under the project's name. `None` if none is `shown`.
    pub(super) fn findings(&self, shown: impl Fn(Severity) -> bool) -> Option<String> {
        let mut out = String::new();
        for Checked { check, finding } in self.checks.iter().filter(|it| shown(it.finding.status)) {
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
        (!out.is_empty()).then(|| format!("{}\n\n{out}", paint(STRONG, printable(&self.project))))
    }
}

impl Severity {
    pub(super) fn summary(total: impl Fn(Self) -> u64) -> String {
        let [ways, stalls, unknown] = [Self::Bypass, Self::Stall, Self::Unknown].map(total);
        let style = if ways + stalls + unknown == 0 { GOOD } else { BAD };
        let (ways, stalls) = (count(ways, "way"), count(stalls, "stall"));
        paint(style, format!("{ways} around the gate, {stalls}, {unknown} unknown")).to_string()
    }
}
