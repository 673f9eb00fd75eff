//! Everything that a verdict depends on, besides the charter.

use serde::{Deserialize, Serialize};

use super::{Acceptance, Examination, Membership, OtherRuns, PathOwners, Provenance};
use crate::base::RepoPath;
use crate::change::{Change, ChangedFile, Span};
use crate::content::background::Background;
use crate::evidence::Evidence;
use crate::spend::Run;

/// It holds no file content, so a receipt can store it and be judged again.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Facts {
    /// `None` for work that is only estimated.
    pub span: Option<Span>,
    pub change: Change,
    pub examination: Examination,
    #[serde(default, skip_serializing_if = "Background::is_empty")]
    pub background: Background,
    /// Patterns for the target's CI file and the local files that it includes.
    pub ci_files: Vec<String>,
    pub origin: Provenance,
    /// `None` where reports are out of the question, as in history or an estimate.
    pub evidence: Option<Evidence>,
    pub spend: Spend,
    #[serde(default, skip_serializing_if = "OtherRuns::is_not_asked")]
    pub other_runs: OtherRuns,
    /// Oldest first.
    pub acceptances: Vec<Acceptance>,
    #[serde(default, skip_serializing_if = "PathOwners::is_not_read")]
    pub code_owners: PathOwners,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub memberships: Vec<Membership>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Spend {
    /// Left to the gate, or out of the question.
    Deferred,
    Run(Box<Run>),
}

impl Facts {
    /// Every path that the change touches, both ends of a rename included.
    pub fn paths(&self) -> impl Iterator<Item = &RepoPath> {
        self.change.files.iter().flat_map(ChangedFile::paths)
    }

    pub fn emails(&self) -> impl Iterator<Item = &str> {
        self.change
            .commits
            .iter()
            .flat_map(|commit| [&*commit.author_email, &*commit.committer_email])
    }

    /// The change alone: by nobody known, with neither reports nor spend in question.
    pub fn of(span: Option<Span>, change: Change, examination: Examination) -> Self {
        Self {
            span,
            change,
            examination,
            background: Background::default(),
            ci_files: Vec::new(),
            origin: Provenance::default(),
            evidence: None,
            spend: Spend::Deferred,
            other_runs: OtherRuns::NotAsked,
            acceptances: Vec::new(),
            code_owners: PathOwners::NotRead,
            memberships: Vec::new(),
        }
    }
}
