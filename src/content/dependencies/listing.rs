//! What every parser gives.

use std::collections::{BTreeSet, HashSet};

use super::model::Dependency;
use super::outline::Outline;

/// The content of one lockfile or manifest.
#[derive(Debug, Default)]
pub struct Listing {
    pub dependencies: Vec<Dependency>,
    /// Whatever else decides a version that the file leaves open, such as a parent POM or a
    /// constraints file. It is only ever compared.
    pub settings: BTreeSet<String>,
    /// `None` if the parser does not account for the whole file.
    pub(super) outline: Option<Outline>,
}

impl Listing {
    pub(super) fn with_outline(self, outline: Outline) -> Self {
        Self { outline: Some(outline), ..self }
    }

    /// Adds entries that take the place of what the file declares elsewhere for their packages.
    pub(super) fn override_with(&mut self, overrides: Vec<Dependency>) {
        let names: HashSet<_> = overrides.iter().map(|entry| entry.name.to_lowercase()).collect();
        for entry in &mut self.dependencies {
            if names.contains(&entry.name.to_lowercase()) {
                entry.version.leave_open();
            }
        }
        self.dependencies.extend(overrides);
    }
}

impl FromIterator<Dependency> for Listing {
    fn from_iter<I: IntoIterator<Item = Dependency>>(entries: I) -> Self {
        Self { dependencies: Vec::from_iter(entries), ..Self::default() }
    }
}
