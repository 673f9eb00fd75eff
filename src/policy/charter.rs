//! A charter: its text, parsed and validated.

use std::ops::Deref;

use super::{Policy, validate};
use crate::base::{Error, text, yaml};

/// A policy that has passed validation, and the text that it came from.
#[derive(Debug, Clone)]
pub struct Charter {
    policy: Policy,
    /// The file's name, as messages show it.
    pub name: String,
    pub source: String,
    /// It binds every project of the gate, so its caps are shared by all of them.
    pub is_floor: bool,
    floor: Option<Box<Self>>,
}

impl Charter {
    const BUILT_IN: &str = "the built-in charter";

    /// Gives every problem it finds, and at least one.
    pub fn parse(name: &str, bytes: &[u8]) -> Result<Self, Vec<Error>> {
        let source = text::decode(bytes).into_owned();
        let problems = match yaml::parse::<Policy>(&source) {
            Ok(policy) => match validate::problems(&policy, &source) {
                problems if problems.is_empty() => {
                    let name = name.to_owned();
                    return Ok(Self { policy, name, source, is_floor: false, floor: None });
                }
                problems => problems,
            },
            Err(error) => vec![error],
        };
        Err(problems.into_iter().map(|problem| problem.in_file(name)).collect())
    }

    /// As [`Self::parse`], for a caller that needs a charter rather than a list of repairs.
    pub fn load(name: &str, bytes: &[u8]) -> Result<Self, Error> {
        Self::parse(name, bytes).map_err(|mut problems| problems.swap_remove(0))
    }

    /// For a charter in a record. The release that judged under it may have let more mistakes through.
    pub fn as_stored(name: &str, source: &str) -> Result<Self, Error> {
        let policy = yaml::parse(source).map_err(|error| error.in_file(name))?;
        let (name, source) = (name.to_owned(), source.to_owned());
        Ok(Self { policy, name, source, is_floor: false, floor: None })
    }

    /// Every default and nothing else.
    pub fn built_in() -> Result<Self, Error> {
        Self::load(Self::BUILT_IN, b"version: 1\n")
    }

    pub fn is_built_in(&self) -> bool {
        self.name == Self::BUILT_IN
    }

    /// The gate's second charter, which no project can loosen.
    pub fn floor(&self) -> Option<&Self> {
        self.floor.as_deref()
    }

    /// Every charter that a change must pass: the project's, then the floor.
    pub fn layers(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(self.floor())
    }

    pub fn line(&self, number: u64) -> Option<&str> {
        self.source.lines().nth(usize::try_from(number).ok()?.checked_sub(1)?)
    }
}

impl Deref for Charter {
    type Target = Policy;

    fn deref(&self) -> &Policy {
        &self.policy
    }
}
