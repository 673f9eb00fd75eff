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
        environment: Option<&str>,
        is_last: &mut dyn FnMut(Deployment) -> bool,
    ) -> Result<()> {
        let call = self.get(project.route("deployments")).query_if("environment", environment);
        let call = call.query("order_by", "id").query("sort", "desc");
        call.find(|deployment| is_last(deployment).then_some(())).map(drop)
    }

    fn outline(
        &self,
        project: &Project,
        request: &Request,
        landed: &Oid,
        known: &mut DeliveryIndex,
    ) -> Result<DeliveryOutline> {
        let since = request.created_at;
        if known.since.is_none_or(|read| read > since) {
            let mut deployments = Vec::new();
            or_default(self.each_deployment(project.id, None, &mut |deployment| {
                let is_older = deployment.created_at.is_some_and(|at| at < since);
                deployments.push(deployment);
                is_older
            }))?;
            let releases =
                or_default(self.get(project.id.route("releases")).list::<ReleaseEntry>())?;
            let releases = releases.into_iter().map(Release::from).collect();
            *known = DeliveryIndex { since: Some(since), releases, deployments };
        }
        let page = |own: Option<&String>, list: &str| {
            own.cloned().unwrap_or_else(|| format!("{}/-/{list}", project.web_url))
        };
        let releases: Vec<_> = (known.releases.iter())
            .filter(|release| release.commit.as_ref() == Some(landed))
            .map(|release| (release.clone(), page(release.web_url.as_ref(), "releases")))
            .collect();
        // After a fast-forward the request's own pipelines and review apps have this commit too.
        let is_delivering = |sha: &Oid, name: &str| {
            sha == landed
                && (name == request.target_branch
                    || releases.iter().any(|it| it.0.tag_name == name))
        };
        let mut pipelines = self.commit_pipelines(project.id, landed)?;
        pipelines.retain(|pipeline| {
            use PipelineSource::{MergeRequestEvent, Schedule};
            pipeline.git_ref.as_ref().is_some_and(|name| is_delivering(&pipeline.sha, name))
                && tests_code(pipeline)
                && !matches!(pipeline.source, Some(Schedule | MergeRequestEvent))
        });
        let job_page = |it: &Deployment| {
            page(it.job.as_ref().and_then(|job| job.web_url.as_ref()), "environments")
        };
        let deployed = known.deployments.iter().filter(|it| is_delivering(&it.sha, &it.git_ref));
        let deployments = deployed.map(|it| (it.clone(), job_page(it))).collect();
        Ok(DeliveryOutline { pipelines, releases, deployments })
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
