//! Releases.

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::error::found;
use super::http::segment;
use super::{Commit, GitLab, ProjectId, Result};
use crate::base::Oid;

#[derive(Debug, Clone, Deserialize)]
pub struct Release {
    pub tag_name: String,
    pub commit: Option<Commit>,
    #[serde(rename = "_links", default)]
    links: Links,
}

#[derive(Debug, Clone, Default, Deserialize)]
struct Links {
    #[serde(rename = "self")]
    page: Option<String>,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct NewRelease<'a> {
    pub tag_name: &'a str,
    /// Where the tag is made. GitLab ignores it when the tag exists.
    #[serde(rename = "ref")]
    pub commit: &'a Oid,
    pub description: &'a str,
}

impl Release {
    pub fn web_url(&self) -> Option<&str> {
        self.links.page.as_deref()
    }

    pub fn is_of(&self, commit: &Oid) -> bool {
        self.commit.as_ref().is_some_and(|own| own.id == *commit)
    }
}

impl GitLab {
    /// Newest first.
    pub fn releases(&self, project: ProjectId) -> Result<Vec<Release>> {
        self.get(project.route("releases")).list()
    }

    pub fn release(&self, project: ProjectId, tag: &str) -> Result<Option<Release>> {
        found(self.get(project.route(format_args!("releases/{}", segment(tag)))).send())
    }

    /// Makes the tag too. Returns the tag's release whoever made it, so check its commit.
    pub fn create_release(&self, project: ProjectId, new: NewRelease) -> Result<Release> {
        let existing = || self.release(project, new.tag_name);
        let call = (self.post(project.route("releases")).json(json!(new)))
            .needs("the Developer role, and the right to create the tag if it is protected");
        match call.send_or_find(existing) {
            Err(error) if error.status() == Some(409) => existing()?.ok_or(error),
            created => created,
        }
    }
}
