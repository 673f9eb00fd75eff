//! After the merge: how a commit landed, and its tags, releases and deployments.

use serde::{Deserialize, Serialize};

use super::{Job, Number, Pipeline, Project, ProjectId, Request, Status, Time};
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
        environment: &str,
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

    /// Those that tested the commit as the branch's tip, newest first.
    fn branch_pipelines(
        &self,
        project: ProjectId,
        branch: &str,
        commit: &Oid,
    ) -> Result<Vec<Pipeline>>;
    /// One for each job of these pipelines of one commit, over all its attempts.
    fn job_results(&self, newest_first: &[Pipeline]) -> Result<Vec<JobResult>>;
    /// The few of the branch's pipelines that changed last, for one call.
    fn last_changed_pipelines(&self, project: ProjectId, branch: &str) -> Result<Vec<Pipeline>>;

    /// The first request that this account opened from the branch, in any state.
    fn own_request_from(&self, project: ProjectId, branch: &str) -> Result<Option<Request>>;
    /// Makes the request's branch from its target, reverts the commits on it in this order, and
    /// gives its tip; `None` on a conflict. It goes on from what another run has done.
    fn revert(&self, repo: &Repo, new: NewRequest, commits: &[Oid]) -> Result<Option<Oid>>;
    /// Opens one request, however many runs ask, and gives it.
    fn open_request(&self, new: NewRequest) -> Result<Request>;
}

const REVERT_BRANCHES: &str = "charter/revert-";

/// The branch on which the gate reverts the merge of this request.
pub fn revert_branch(of: Number) -> String {
    format!("{REVERT_BRANCHES}{of}")
}

impl Request {
    /// It comes from a [`revert_branch`]. No push or edit can change that.
    pub fn is_revert_request(&self) -> bool {
        self.source_branch.starts_with(REVERT_BRANCHES)
    }
}

#[derive(Debug, Clone, Copy)]
pub struct NewRequest<'a> {
    pub project: ProjectId,
    pub branch: &'a str,
    pub target: &'a str,
    pub title: &'a str,
    pub description: &'a str,
}

/// How a job fared on one commit.
#[derive(Debug, Clone, Default)]
pub struct JobResult {
    /// In a child pipeline, with the trigger job's name before its own.
    pub name: String,
    /// Whether each attempt passed, oldest first. One that was cancelled, or failed by a fault of
    /// the runner or the host, is not here.
    pub passes: Vec<bool>,
    pub is_running: bool,
    /// The pipeline does not depend on it.
    pub is_optional: bool,
    /// These three are of the last of those attempts.
    pub url: String,
    pub ended_at: Option<Time>,
    /// `None` for work in another project.
    pub job: Option<Job>,
}

impl JobResult {
    /// It has to pass, has failed, and has never passed.
    pub fn only_fails(&self) -> bool {
        !self.is_optional && !self.passes.is_empty() && !self.passes.contains(&true)
    }
}

/// One run of a job, or of work in another project.
pub struct Attempt<'a> {
    pub status: Status,
    pub url: &'a str,
    pub is_optional: bool,
    pub ended_at: Option<Time>,
    pub job: Option<&'a Job>,
}

impl Attempt<'_> {
    /// A cancelled attempt leaves the result of the one before it.
    pub fn add_to(self, result: &mut JobResult, is_in_optional_pipeline: bool) {
        result.is_running = matches!(self.status, Status::Pending | Status::Running);
        if matches!(self.status, Status::Success | Status::Failed) {
            result.passes.push(self.status.is_success());
            result.is_optional = self.is_optional || is_in_optional_pipeline;
            result.ended_at = self.ended_at;
            (result.url, result.job) = (self.url.to_owned(), self.job.cloned());
        }
    }
}

impl<'a> From<&'a Job> for Attempt<'a> {
    fn from(job: &'a Job) -> Self {
        let (status, url, is_optional) = (job.status, &job.web_url, job.allow_failure);
        Self { status, url, is_optional, ended_at: job.finished_at, job: Some(job) }
    }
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

impl DeliveryIndex {
    /// `read` shows each deployment, newest first, until it is told to stop, and gives the releases.
    pub fn reach_back_to(
        &mut self,
        since: Time,
        read: impl FnOnce(&mut dyn FnMut(Deployment) -> bool) -> Result<Vec<Release>>,
    ) -> Result<()> {
        if self.since.is_none_or(|read| read > since) {
            let mut deployments = Vec::new();
            let releases = read(&mut |deployment| {
                let is_older = deployment.created_at.is_some_and(|at| at < since);
                deployments.push(deployment);
                is_older
            })?;
            *self = Self { since: Some(since), releases, deployments };
        }
        Ok(())
    }

    /// `pipelines` are the landed commit's. The two pages stand in for a release or a deployment
    /// that has none of its own.
    pub fn outline(
        &self,
        request: &Request,
        landed: &Oid,
        mut pipelines: Vec<Pipeline>,
        [releases_page, deployments_page]: [String; 2],
    ) -> DeliveryOutline {
        let releases: Vec<_> = (self.releases.iter())
            .filter(|release| release.commit.as_ref() == Some(landed))
            .map(|it| (it.clone(), it.web_url.as_ref().unwrap_or(&releases_page).clone()))
            .collect();
        // After a fast-forward the request's own pipelines and review apps have this commit too.
        let is_delivering = |sha: &Oid, name: &str| {
            sha == landed
                && (name == request.target_branch
                    || releases.iter().any(|it| it.0.tag_name == name))
        };
        pipelines.retain(|it| it.git_ref.as_ref().is_some_and(|name| is_delivering(&it.sha, name)));
        let page = |it: &Deployment| {
            it.job
                .as_ref()
                .and_then(|job| job.web_url.as_ref())
                .unwrap_or(&deployments_page)
                .clone()
        };
        let deployed = self.deployments.iter().filter(|it| is_delivering(&it.sha, &it.git_ref));
        let deployments = deployed.map(|it| (it.clone(), page(it))).collect();
        DeliveryOutline { pipelines, releases, deployments }
    }
}

/// Newest first and without jobs: cheap, and enough to tell whether anything has changed.
#[derive(Debug, Default)]
pub struct DeliveryOutline {
    pub pipelines: Vec<Pipeline>,
    /// Each with the page that shows it.
    pub releases: Vec<(Release, String)>,
    pub deployments: Vec<(Deployment, String)>,
}
