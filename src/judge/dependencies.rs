//! Holds each changed manifest and lockfile against the bumps that its authors may make.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::base::RepoPath;
use crate::content::dependencies::{Bump, DependencyFile, Step};
use crate::policy::{Agent, BumpSize, Dependencies, Policy, ZeroMinor};

/// Where `unprotect` opens a manifest and the charter has no `dependencies`.
const UNSTATED: Allowance =
    Allowance { bump: BumpSize::Minor, zero_minor: ZeroMinor::Breaking, line: None };

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Allowance {
    pub bump: BumpSize,
    zero_minor: ZeroMinor,
    /// `None` where the charter does not state it.
    pub line: Option<u64>,
}

/// One file, and the allowance of each of its authors.
pub struct Ruling<'a> {
    pub file: &'a DependencyFile,
    allowances: Vec<Allowance>,
    /// Some author has neither `dependencies` nor `unprotect` for it, which is `protected-path`.
    pub is_closed: bool,
}

/// A row of the verdict's table.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct JudgedBump {
    #[serde(flatten)]
    pub bump: Bump,
    /// Whether the charter allows a step of this size in these files.
    pub allowed: bool,
    pub paths: Vec<RepoPath>,
}

impl Allowance {
    fn stated(Dependencies { bump, zero_minor }: Dependencies) -> Self {
        Self { bump: bump.value, zero_minor, line: Some(bump.line) }
    }

    fn allows(self, step: Step) -> bool {
        let size = match (step, self.zero_minor) {
            (Step::Patch, _) => BumpSize::Patch,
            (Step::Minor, _) | (Step::ZeroMinor, ZeroMinor::Compatible) => BumpSize::Minor,
            (Step::Major, _) | (Step::ZeroMinor, ZeroMinor::Breaking) => BumpSize::Major,
        };
        size <= self.bump
    }
}

impl<'a> Ruling<'a> {
    /// `None` among the authors stands for the charter's own settings.
    pub fn new(policy: &Policy, file: &'a DependencyFile, authors: &[Option<&Agent>]) -> Self {
        let stated = |author: &Option<&Agent>| policy.dependencies_of(*author);
        let allowance = |author| stated(author).map_or(UNSTATED, Allowance::stated);
        let is_closed =
            |author| stated(author).is_none() && !policy.unprotects(*author, &file.path);
        Self {
            file,
            allowances: authors.iter().map(allowance).collect(),
            is_closed: authors.is_empty() || authors.iter().any(is_closed),
        }
    }

    /// The allowance that a step of this size exceeds.
    pub fn exceeded_by(&self, step: Step) -> Option<Allowance> {
        self.allowances.iter().copied().find(|allowance| !allowance.allows(step))
    }

    /// The line of the tightest `dependencies` that applies.
    pub fn line(&self) -> Option<u64> {
        self.allowances.iter().min_by_key(|allowance| allowance.bump)?.line
    }

    /// Such a file costs no size.
    pub fn is_only_stated_bumps(&self) -> bool {
        !self.is_closed
            && self.allowances.iter().all(|allowance| allowance.line.is_some())
            && self.file.edits.is_empty()
            && self.file.bumps.iter().all(|bump| self.exceeded_by(bump.step).is_none())
    }
}

/// A bump that a manifest and its lockfile both show is one row.
pub fn table<'a>(rulings: impl Iterator<Item = &'a Ruling<'a>>) -> Vec<JudgedBump> {
    let mut rows = BTreeMap::new();
    for ruling in rulings {
        for bump in &ruling.file.bumps {
            let new = || JudgedBump { bump: bump.clone(), allowed: true, paths: Vec::new() };
            let row = rows.entry(spelling_aside(bump)).or_insert_with(new);
            row.allowed &= !ruling.is_closed && ruling.exceeded_by(bump.step).is_none();
            row.paths.push(ruling.file.path.clone());
        }
    }
    rows.into_values().collect()
}

/// A manifest may have `Py_Pad` and `1.2` where its lockfile has `py-pad` and `v1.2`.
fn spelling_aside(bump: &Bump) -> (String, [&str; 2]) {
    let versions = [&bump.from, &bump.to].map(|version| version.trim_start_matches('v'));
    (bump.package.to_lowercase().replace('_', "-"), versions)
}
