//! GitLab's numbers, each with a type of its own so that none is mistaken for another.

use std::fmt::{self, Display};
use std::num::ParseIntError;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::http::segment;
use crate::base::Error;

macro_rules! numbers {
    ($($(#[$meta:meta])* $name:ident,)*) => {$(
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(pub u64);

        impl Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }

        impl FromStr for $name {
            type Err = ParseIntError;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                text.trim().parse().map(Self)
            }
        }
    )*};
}

numbers! {
    ProjectId,
    UserId,
    PipelineId,
    JobId,
    SessionId,
    /// The number of a merge request or issue within its project.
    Iid,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct MrId {
    pub project: ProjectId,
    pub iid: Iid,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct IssueId {
    pub project: ProjectId,
    pub iid: Iid,
}

/// Something that has notes and labels.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Noteable {
    MergeRequest(MrId),
    Issue(IssueId),
}

/// A project or group as people name it. Only a number survives a move, so every other call takes
/// the [`ProjectId`] that this resolves to.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum ProjectRef {
    Id(ProjectId),
    Path(String),
}

impl ProjectId {
    pub(super) fn route(self, rest: impl Display) -> String {
        format!("projects/{self}/{rest}")
    }
}

impl Noteable {
    pub(super) fn route(self) -> String {
        match self {
            Self::MergeRequest(id) => id.project.route(format_args!("merge_requests/{}", id.iid)),
            Self::Issue(id) => id.project.route(format_args!("issues/{}", id.iid)),
        }
    }
}

impl MrId {
    pub(super) fn route(self, rest: &str) -> String {
        format!("{}/{rest}", Noteable::from(self).route())
    }
}

impl From<MrId> for Noteable {
    fn from(id: MrId) -> Self {
        Self::MergeRequest(id)
    }
}

impl From<IssueId> for Noteable {
    fn from(id: IssueId) -> Self {
        Self::Issue(id)
    }
}

impl From<ProjectId> for ProjectRef {
    fn from(id: ProjectId) -> Self {
        Self::Id(id)
    }
}

impl ProjectRef {
    pub(super) fn segment(&self) -> String {
        segment(&self.to_string())
    }
}

impl FromStr for ProjectRef {
    type Err = Error;

    fn from_str(typed: &str) -> Result<Self, Error> {
        let path = typed.trim().trim_matches('/');
        let is_name = |part: &str| {
            !part.trim_matches('.').is_empty()
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "._-+".contains(c))
        };
        match path.parse() {
            Ok(id) => Ok(Self::Id(id)),
            Err(_) if path.split('/').all(is_name) => Ok(Self::Path(path.to_owned())),
            Err(_) => Err(Error::new("expected a numeric id or a path such as `acme/shop`")),
        }
    }
}

impl Display for ProjectRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Id(id) => id.fmt(f),
            Self::Path(path) => f.pad(path),
        }
    }
}
