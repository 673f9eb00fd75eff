//! The `areas` section: folders with budgets and owners of their own.

use std::fmt;

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::value::SeqAccessDeserializer;
use serde::de::{self, Deserializer, SeqAccess, Unexpected, Visitor};

use super::syntax::or_default;
use super::{At, Budgets, Patterns};
use crate::base::{RepoPath, Username, term};

/// Folders with budgets and owners of their own, or `codeowners` to take owners from CODEOWNERS.
#[derive(Debug, Clone, JsonSchema)]
#[serde(untagged)]
pub enum Areas {
    Listed(Vec<At<Area>>),
    From(OwnersFile),
}

term! {
    OwnersFile { Codeowners }
}

/// A file belongs to the last area whose `paths` match it.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Area {
    pub paths: Patterns,
    /// The accounts and groups that are called for the area's breaches, and may accept them.
    #[serde(default, deserialize_with = "or_default")]
    pub owners: Vec<At<Username>>,
    /// Each takes the place of the charter's limit for the area's files.
    #[serde(default, deserialize_with = "or_default")]
    pub budgets: Budgets,
}

impl Area {
    /// Such as `/web/, /shared/ui/`.
    pub fn name(&self) -> String {
        self.paths.to_string()
    }
}

impl Default for Areas {
    fn default() -> Self {
        Self::Listed(Vec::new())
    }
}

impl Areas {
    pub fn listed(&self) -> &[At<Area>] {
        match self {
            Self::Listed(areas) => areas,
            Self::From(_) => &[],
        }
    }

    pub fn are_from_code_owners(&self) -> bool {
        matches!(self, Self::From(OwnersFile::Codeowners))
    }

    pub fn is_empty(&self) -> bool {
        matches!(self, Self::Listed(areas) if areas.is_empty())
    }

    /// The place of the file's area in [`Self::listed`].
    pub fn index_of(&self, path: &RepoPath) -> Option<usize> {
        self.listed().iter().rposition(|area| area.paths.contains(path))
    }

    pub fn of(&self, path: &RepoPath) -> Option<&Area> {
        Some(&self.listed().get(self.index_of(path)?)?.value)
    }
}

/// Not derived, because serde's untagged enums lose the line and the cause of an error.
impl<'de> Deserialize<'de> for Areas {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        struct ListOrWord;

        impl<'de> Visitor<'de> for ListOrWord {
            type Value = Areas;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a list of areas, or `codeowners`")
            }

            fn visit_str<E: de::Error>(self, word: &str) -> Result<Areas, E> {
                match word.trim().eq_ignore_ascii_case("codeowners") {
                    true => Ok(Areas::From(OwnersFile::Codeowners)),
                    false => Err(E::invalid_value(Unexpected::Str(word), &self)),
                }
            }

            fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Areas, A::Error> {
                Vec::deserialize(SeqAccessDeserializer::new(list)).map(Areas::Listed)
            }
        }

        from.deserialize_any(ListOrWord)
    }
}
