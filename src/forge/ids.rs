//! A host's numbers, each with a type of its own so that none is mistaken for another.

use std::fmt::{self, Display};
use std::num::ParseIntError;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::base::{Error, term};
use crate::policy::Dialect;

term! {
    "lowercase",
    Host { GitLab, GitHub }
}

pub type Time = chrono::DateTime<chrono::Utc>;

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
    Number,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RequestId {
    #[serde(default = "Host::first")]
    pub host: Host,
    pub project: ProjectId,
    #[serde(rename = "iid")]
    pub number: Number,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct IssueId {
    #[serde(rename = "project_id")]
    pub project: ProjectId,
    #[serde(rename = "iid")]
    pub number: Number,
}

/// Something that has comments and labels.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Topic {
    Request(RequestId),
    Issue(IssueId),
}

/// A project or group as people name it. Only a number survives a move, so every other call takes
/// the [`ProjectId`] that this resolves to.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum ProjectRef {
    Id(ProjectId),
    Path(String),
}

impl Host {
    /// The host of every record that names none. Its records lie at the top of a ledger.
    pub const fn first() -> Self {
        Self::GitLab
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::GitLab => "GitLab",
            Self::GitHub => "GitHub",
        }
    }

    pub fn request_noun(self) -> &'static str {
        match self {
            Self::GitLab => "merge request",
            Self::GitHub => "pull request",
        }
    }

    /// How a job's script writes its own address.
    pub fn job_url(self) -> &'static str {
        match self {
            Self::GitLab => "$CI_JOB_URL",
            Self::GitHub => "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID",
        }
    }

    /// A request's number, as it is written after the project's path.
    pub fn reference(self, number: Number) -> String {
        format!("{}{number}", if self == Self::GitLab { '!' } else { '#' })
    }

    /// A project's folder, in a ledger and in a site.
    pub fn folder(self, project: ProjectId) -> String {
        if self == Self::first() { project.to_string() } else { format!("{self}-{project}") }
    }

    /// How it reads CODEOWNERS.
    pub fn dialect(self) -> Dialect {
        match self {
            Self::GitLab => Dialect::GitLab,
            Self::GitHub => Dialect::GitHub,
        }
    }

    pub fn request(self, project: ProjectId, number: Number) -> RequestId {
        RequestId { host: self, project, number }
    }
}

impl RequestId {
    pub fn folder(self) -> String {
        self.host.folder(self.project)
    }

    /// `None` unless both are spelt exactly as charter writes them.
    pub fn in_folder(folder: &str, number: &str) -> Option<Self> {
        let (host, project) = match folder.split_once('-') {
            Some((host, project)) => (host.parse().ok()?, project),
            None => (Host::first(), folder),
        };
        let id = host.request(project.parse().ok()?, number.parse().ok()?);
        (id.folder() == folder && id.number.to_string() == number).then_some(id)
    }

    pub fn reference(self) -> String {
        self.host.reference(self.number)
    }

    pub fn still_merging(self) -> Error {
        Error::new(format_args!("{} is still merging {}", self.host.name(), self.reference()))
            .remedy("run this again when it has finished")
    }

    /// Tells a project from one of another host that has the same number.
    pub fn project_on_host(self) -> (Host, ProjectId) {
        (self.host, self.project)
    }
}

impl From<RequestId> for Topic {
    fn from(id: RequestId) -> Self {
        Self::Request(id)
    }
}

impl From<IssueId> for Topic {
    fn from(id: IssueId) -> Self {
        Self::Issue(id)
    }
}

impl From<ProjectId> for ProjectRef {
    fn from(id: ProjectId) -> Self {
        Self::Id(id)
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
