//! The charter as one commit has it.

use super::{OtherProjects, load_at};
use crate::base::{Error, Oid, Result, limits};
use crate::change::Repo;
use crate::policy::{Charter, FILE_NAME};

/// Were these passed over, the built-in charter would quietly take the place of the team's own.
const MISSPELLINGS: [&str; 6] =
    ["CHARTER.yaml", "charter.yml", "charter.yaml", "Charter.yml", "CHARTER.YML", ".charter.yml"];

#[derive(Debug, Clone)]
pub enum TargetCharter {
    Valid(Box<Charter>),
    Missing,
    Invalid(Error),
    /// It has `extends`, and does not load with its parents. No earlier version may stand in for
    /// it, since that may be from before it had them.
    Unresolved(Error),
}

impl TargetCharter {
    pub fn read(repo: &Repo, commit: &Oid, others: &dyn OtherProjects) -> Result<Self> {
        if let Some(bytes) = repo.read_file(commit, &FILE_NAME.into(), limits::YAML_FILE)? {
            return Ok(match load_at(repo, commit, others, FILE_NAME, &bytes) {
                Ok(charter) => Self::Valid(charter.into()),
                Err(error) if Charter::has_parent(&bytes) => Self::Unresolved(error),
                Err(error) => Self::Invalid(error),
            });
        }
        for name in MISSPELLINGS {
            // Other tools have files of these names too.
            let file = repo.read_file(commit, &name.into(), limits::YAML_FILE).ok().flatten();
            if file.is_some_and(|bytes| load_at(repo, commit, others, name, &bytes).is_ok()) {
                let error = Error::new(format_args!("a charter is read only from `{FILE_NAME}`"));
                return Ok(Self::Invalid(error.in_file(name).remedy("rename the file")));
            }
        }
        Ok(Self::Missing)
    }

    /// `None` where there is no charter.
    pub fn into_option(self) -> Result<Option<Charter>> {
        match self {
            Self::Valid(charter) => Ok(Some(*charter)),
            Self::Missing => Ok(None),
            Self::Invalid(error) | Self::Unresolved(error) => Err(error),
        }
    }
}
