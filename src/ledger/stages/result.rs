//! One row of a receipt.

use serde::{Deserialize, Serialize};

use crate::base::{Stage, term};
use crate::ledger::Link;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct StageResult {
    pub stage: Stage,
    pub state: State,
    /// A few words of plain text, which may quote what users wrote.
    pub summary: String,
    /// The objects in GitLab that prove it.
    pub proof: Vec<Link>,
}

term! {
    State { Passed, Failed, Running, Skipped, NoEvidence, NotUsed }
}

impl State {
    pub fn words(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Running => "running",
            Self::Skipped => "skipped",
            Self::NoEvidence => "no evidence",
            Self::NotUsed => "not used",
        }
    }
}
