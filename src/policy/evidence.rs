//! The `evidence` and `licences` sections.

mod licence;

use schemars::JsonSchema;
use serde::Deserialize;

pub use self::licence::Licences;
use super::syntax::{Reason, WordOr, stated};
use super::{At, Patterns};
use crate::base::{EvidenceKind, RepoPath};

/// The reports that a change must come with.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Evidence {
    #[serde(deserialize_with = "stated")]
    pub require: Option<Vec<At<Requirement>>>,
    /// Files among the reports and artifacts that are no evidence, such as test data.
    pub ignore: Vec<Ignored>,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub struct Ignored {
    pub paths: Patterns,
    pub reason: Reason,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(from = "WordOr<EvidenceKind, Conditional>")]
pub struct Requirement {
    pub kind: EvidenceKind,
    pub when_changed: Option<Patterns>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
struct Conditional {
    kind: EvidenceKind,
    /// Only a change to one of these paths needs the report.
    when_changed: Option<Patterns>,
}

impl From<WordOr<EvidenceKind, Conditional>> for Requirement {
    fn from(written: WordOr<EvidenceKind, Conditional>) -> Self {
        match written {
            WordOr::Word(kind) => Self { kind, when_changed: None },
            WordOr::Map(Conditional { kind, when_changed }) => Self { kind, when_changed },
        }
    }
}

impl Evidence {
    pub fn reason_to_ignore(&self, path: &str) -> Option<&str> {
        let entry = self.ignore.iter().find(|entry| entry.paths.contains(&path.into()))?;
        Some(&entry.reason.0)
    }

    /// What a change to these paths must come with.
    pub fn required<'a>(&self, paths: impl Iterator<Item = &'a RepoPath>) -> Vec<&At<Requirement>> {
        let paths: Vec<&RepoPath> = paths.collect();
        let is_touched =
            |patterns: &Patterns| paths.iter().any(|path| patterns.find_any_case(path).is_some());
        self.require
            .iter()
            .flatten()
            .filter(|required| required.when_changed.as_ref().is_none_or(is_touched))
            .collect()
    }
}
