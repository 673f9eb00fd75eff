//! GitLab's answers to [`Deliveries`].

use serde::Deserialize;
use serde_json::json;

use super::GitLab;
use super::address::Route;
use super::landing::{Mainline, is_fast_forward};
use super::pipelines::tests_code;
use crate::base::Oid;
use crate::change::{self, Repo, Span};
use crate::forge::{Arrival, Commit, Deliveries, DeliveryIndex, DeliveryOutline, Deployment};
use crate::forge::{Environment, NewRelease, PipelineSource, Project, ProjectId, Release};
use crate::forge::{JobResult, NewRequest, Pipeline, Request, RequestState, Tag};
use crate::http::{Result, found, or_default, segment};

#[derive(Deserialize)]
struct ReleaseEntry {
    tag_name: String,
    commit: Option<Commit>,
    #[serde(rename = "_links")]
    links: Option<Links>,
}

#[derive(Deserialize)]
struct Links {
    #[serde(rename = "self")]
    page: Option<String>,
}

impl From<ReleaseEntry> for Release {
    fn from(ReleaseEntry { tag_name, commit, links }: ReleaseEntry) -> Self {
        Self { tag_name, commit: commit.map(|it| it.id), web_url: links.and_then(|it| it.page) }
    }
}

impl GitLab {
    fn target_of<'a>(&'a self, repo: &'a Repo, request: &'a Request) -> Mainline<'a> {
        Mainline { repo, gitlab: self, project: request.id.project, branch: &request.target_branch }
    }

    fn deployments(
        &self,
        project: ProjectId,
        environment: Option<&str>,
        is_last: &mut dyn FnMut(Deployment) -> bool,
    ) -> Result<()> {
        let call = self.get(project.route("deployments")).query_if("environment", environment);
        let call = call.query("order_by", "id").query("sort", "desc");
        call.find(|deployment| is_last(deployment).then_some(())).map(drop)
    }

    fn release_entry(&self, project: ProjectId, tag: &str) -> Result<Option<ReleaseEntry>> {
        found(self.get(project.route(format_args!("releases/{}", segment(tag)))).send())
    }

    /// Whether the merge ended in this commit: as GitLab names it, or as a rebased copy of the
    /// request's head, which keeps its author and message. A job token and no clone are enough.
    fn ended_in(&self, request: &Request, commit: &Oid) -> Result<bool> {
        let Some(named) = request.named_commit() else { return Ok(false) };
        if named == commit || !is_fast_forward(request) {
            return Ok(named == commit);
        }
        let kept = |id: &Oid| -> Result<_> {
            let commit = found(self.read_commit(request.id.project, id.as_str()))?;
            Ok(commit.map(|it| (it.author_email, it.message)))
        };
        Ok(kept(named)? == kept(commit)?)
    }
}

impl Deliveries for GitLab {
    fn commit(&self, project: ProjectId, name: &str) -> Result<Commit> {
        self.read_commit(project, name)
    }

    fn request_that_landed(&self, project: ProjectId, commit: &Oid) -> Result<Option<Request>> {
        let mut merged = self.merge_requests_of(project, commit)?;
        merged.retain(|request| request.state == RequestState::Merged);
        merged.sort_by_key(|request| (request.merged_at, request.id));
        for request in merged.iter().filter(|_| merged.len() > 1) {
            if self.ended_in(request, commit)? {
                return Ok(Some(request.clone()));
            }
        }
        Ok(merged.into_iter().next())
    }

    fn arrival(
        &self,
        repo: &Repo,
        project: ProjectId,
        branch: &str,
        tip: &change::Commit,
    ) -> Result<Arrival> {
        Ok(Mainline { repo, gitlab: self, project, branch }.arrival(tip)?)
    }

    fn landed_commit(&self, repo: &Repo, request: &Request) -> Result<Option<Oid>> {
        Ok(self.target_of(repo, request).landed_commit(request)?)
    }

    fn landed_span(&self, repo: &Repo, request: &Request, landed: &Oid) -> Result<Span> {
        Ok(self.target_of(repo, request).landed(request, landed)?)
    }

    fn tags(&self, project: ProjectId) -> Result<Vec<Tag>> {
        self.get(project.route("repository/tags")).list()
    }

    fn release(&self, project: ProjectId, tag: &str) -> Result<Option<Release>> {
        Ok(self.release_entry(project, tag)?.map(Release::from))
    }

    fn create_release(&self, project: ProjectId, new: NewRelease) -> Result<Release> {
        let existing = || self.release_entry(project, new.tag_name);
        let call = (self.post(project.route("releases")).json(json!(new)))
            .needs("the Developer role, and the right to create the tag if it is protected");
        match call.send_or_find(existing) {
            Err(error) if error.status() == Some(409) => Ok(existing()?.ok_or(error)?.into()),
            created => Ok(created?.into()),
        }
    }

    fn environments(&self, project: ProjectId) -> Result<Vec<Environment>> {
        self.get(project.route("environments")).list()
    }

    fn each_deployment(
        &self,
        project: ProjectId,
        environment: &str,
        is_last: &mut dyn FnMut(Deployment) -> bool,
    ) -> Result<()> {
        self.deployments(project, Some(environment), is_last)
    }

    fn outline(
        &self,
        project: &Project,
        request: &Request,
        landed: &Oid,
        known: &mut DeliveryIndex,
    ) -> Result<DeliveryOutline> {
        known.reach_back_to(request.created_at, |is_last| {
            or_default(self.deployments(project.id, None, is_last))?;
            let releases =
                or_default(self.get(project.id.route("releases")).list::<ReleaseEntry>())?;
            Ok(releases.into_iter().map(Release::from).collect())
        })?;
        let mut pipelines = self.commit_pipelines(project.id, landed)?;
        pipelines.retain(|pipeline| {
            use PipelineSource::{MergeRequestEvent, Schedule};
            tests_code(pipeline) && !matches!(pipeline.source, Some(Schedule | MergeRequestEvent))
        });
        let pages =
            ["releases", "environments"].map(|list| format!("{}/-/{list}", project.web_url));
        Ok(known.outline(request, landed, pipelines, pages))
    }

    fn branch_pipelines(
        &self,
        project: ProjectId,
        branch: &str,
        commit: &Oid,
    ) -> Result<Vec<Pipeline>> {
        or_default(self.pipelines_on_branch(project, branch, commit))
    }

    fn job_results(&self, newest_first: &[Pipeline]) -> Result<Vec<JobResult>> {
        self.results_of(newest_first)
    }

    fn last_changed_pipelines(&self, project: ProjectId, branch: &str) -> Result<Vec<Pipeline>> {
        let call = self.get(project.route("pipelines")).query("ref", branch);
        or_default(call.query("order_by", "updated_at").query("sort", "desc").send())
    }

    fn own_request_from(&self, project: ProjectId, branch: &str) -> Result<Option<Request>> {
        Ok(self.own_requests_from(project, branch)?.into_iter().next())
    }

    fn revert(&self, repo: &Repo, new: NewRequest, commits: &[Oid]) -> Result<Option<Oid>> {
        self.revert_commits(repo, new, commits)
    }

    fn open_request(&self, new: NewRequest) -> Result<Request> {
        self.open_once(new)
    }
}
