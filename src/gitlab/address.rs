//! The instance's address, and the routes below it.

use std::fmt::Display;
use std::str::FromStr;

use url::Url;

use crate::base::Error;
use crate::forge::{IssueId, ProjectId, RequestId, Topic};
use crate::http::{segments, server_url};

/// A GitLab instance, with its path prefix if it has one. `/api/v4` may be left out.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ApiUrl {
    /// Ends in `/`.
    root: Url,
}

impl ApiUrl {
    /// `path` is already percent-encoded.
    pub fn join(&self, path: &str) -> Url {
        let mut url = self.root.clone();
        url.set_path(&format!("{}{path}", self.root.path()));
        url
    }

    pub(super) fn repository(&self, project_path: &str) -> String {
        self.join(&format!("{}.git", segments(project_path))).into()
    }
}

impl FromStr for ApiUrl {
    type Err = Error;

    fn from_str(typed: &str) -> Result<Self, Error> {
        let refuse = |why: &str| {
            Error::new(format_args!("the address of GitLab's API {why}"))
                .remedy("give --api-url (CI_API_V4_URL) as https://gitlab.example.com/api/v4")
        };
        let mut root = server_url(typed).map_err(refuse)?;
        let path = root.path().trim_end_matches('/');
        let prefix = format!("{}/", path.strip_suffix("/api/v4").unwrap_or(path));
        root.set_path(&prefix);
        Ok(Self { root })
    }
}

/// Something that has routes below it.
pub(super) trait Route: Copy {
    fn base(self) -> String;

    fn route(self, rest: impl Display) -> String {
        format!("{}/{rest}", self.base())
    }
}

impl Route for ProjectId {
    fn base(self) -> String {
        format!("projects/{self}")
    }
}

impl Route for RequestId {
    fn base(self) -> String {
        self.project.route(format_args!("merge_requests/{}", self.number))
    }
}

impl Route for Topic {
    fn base(self) -> String {
        match self {
            Self::Request(id) => id.base(),
            Self::Issue(IssueId { project, number }) => {
                project.route(format_args!("issues/{number}"))
            }
        }
    }
}
