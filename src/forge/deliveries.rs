//! After the merge: how a commit landed, and its tags, releases and deployments.

use serde::{Deserialize, Serialize};

use super::{Pipeline, Project, ProjectId, Request, Status, Time};
use crate::base::Oid;
use crate::change::{self, Repo, Span};
use crate::http::Result;

pub trait Deliveries {
    /// `name` is a full or short commit id, a branch or a tag.
    fn commit(&self, project: ProjectId, name: &str) -> Result<Commit>;
    /// Of the merged requests that hold the commit: the one that ended in it, else the first.
    fn request_that_landed(&self, project: ProjectId, commit: &Oid) -> Result<Option<Request>>;
    /// How the commit got to the tip of the branch.
    fn arrival(
        &self,
        repo: &Repo,
        project: ProjectId,
        branch: &str,
        tip: &change::Commit,
    ) -> Result<Arrival>;
    /// What the request's merge left at the target's tip; `None` if it is not merged.
    fn landed_commit(&self, repo: &Repo, request: &Request) -> Result<Option<Oid>>;
    /// What the merge put on the target, up to that commit. Where no commit there is the
    /// request's alone, as when it came in with another request, this is its own diff.
    fn landed_span(&self, repo: &Repo, request: &Request, landed: &Oid) -> Result<Span>;

    fn tags(&self, project: ProjectId) -> Result<Vec<Tag>>;
    fn release(&self, project: ProjectId, tag: &str) -> Result<Option<Release>>;
    /// Makes the tag too. Returns the tag's release whoever made it, so check its commit.
    fn create_release(&self, project: ProjectId, new: NewRelease) -> Result<Release>;
    fn environments(&self, project: ProjectId) -> Result<Vec<Environment>>;
    /// Goes through the deployments, newest first, until `is_last` says yes.
    fn each_deployment(
        &self,
        project: ProjectId,
        environment: Option<&str>,
        is_last: &mut dyn FnMut(Deployment) -> bool,
    ) -> Result<()>;
    /// What followed the merge that landed this commit. `known` serves all of one project.
    fn outline(
        &self,
        project: &Project,
        request: &Request,
        landed: &Oid,
        known: &mut DeliveryIndex,
    ) -> Result<DeliveryOutline>;
}

#[derive(Debug, Clone)]
pub enum Arrival {
    /// The host merged the request, which moved the branch from `before`.
    Merged {
        request: Request,
        before: Oid,
    },
    /// Somebody pushed the request's commits, and the host then marked it merged.
    MergedLocally(Request),
    Pushed,
}

/// A commit as the host describes it.
#[derive(Debug, Clone, Deserialize)]
pub struct Commit {
    pub id: Oid,
    #[serde(default)]
    pub parent_ids: Vec<Oid>,
    #[serde(default)]
    pub message: String,
    pub committed_date: Option<Time>,
    pub author_email: Option<String>,
    pub committer_email: Option<String>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Tag {
    pub name: String,
    /// `None` for a tag of something other than a commit.
    pub commit: Option<Commit>,
}

#[derive(Debug, Clone)]
pub struct Release {
    pub tag_name: String,
    pub commit: Option<Oid>,
    pub web_url: Option<String>,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct NewRelease<'a> {
    pub tag_name: &'a str,
    /// Where the tag is made, unless it exists.
    #[serde(rename = "ref")]
    pub commit: &'a Oid,
    pub description: &'a str,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Deployment {
    pub id: u64,
    pub sha: Oid,
    #[serde(rename = "ref")]
    pub git_ref: String,
    pub status: Status,
    pub environment: Environment,
    pub created_at: Option<Time>,
    /// `None` for a deployment that was only recorded through the API.
    #[serde(rename = "deployable")]
    pub job: Option<DeployingJob>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct DeployingJob {
    pub web_url: Option<String>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Environment {
    pub name: String,
    /// Such as `production`. Only in the list of environments.
    pub tier: Option<String>,
}

/// A project's releases, and its deployments back to `since`. Hosts cannot filter them by commit.
#[derive(Debug, Default)]
pub struct DeliveryIndex {
    pub since: Option<Time>,
    pub releases: Vec<Release>,
    pub deployments: Vec<Deployment>,
}

/// Newest first and without jobs: cheap, and enough to tell whether anything has changed.
#[derive(Debug, Default)]
pub struct DeliveryOutline {
    pub pipelines: Vec<Pipeline>,
    /// Each with the page that shows it.
    pub releases: Vec<(Release, String)>,
    pub deployments: Vec<(Deployment, String)>,
}
