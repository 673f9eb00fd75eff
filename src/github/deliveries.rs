//! GitHub's answers to [`Deliveries`].

use std::collections::BTreeMap;

use super::GitHub;
use crate::base::Oid;
use crate::change::{self, Repo, Span};
use crate::forge::*;
use crate::http::{Result, or_default};

impl Deliveries for GitHub {
    fn commit(&self, project: ProjectId, name: &str) -> Result<Commit> {
        self.read_commit(project, name)
    }

    fn request_that_landed(&self, project: ProjectId, commit: &Oid) -> Result<Option<Request>> {
        let merged = self.merged_with(project, commit)?;
        let ended_in_it = merged.iter().find(|it| it.merge_commit.as_ref() == Some(commit));
        Ok(ended_in_it.or(merged.first()).cloned())
    }

    fn arrival(
        &self,
        repo: &Repo,
        project: ProjectId,
        branch: &str,
        tip: &change::Commit,
    ) -> Result<Arrival> {
        self.arrival_of(repo, project, branch, tip)
    }

    fn landed_commit(&self, _: &Repo, request: &Request) -> Result<Option<Oid>> {
        Ok(request.named_commit().cloned())
    }

    fn landed_span(&self, repo: &Repo, request: &Request, landed: &Oid) -> Result<Span> {
        self.landed(repo, request, landed)
    }

    fn tags(&self, project: ProjectId) -> Result<Vec<Tag>> {
        self.read_tags(project)
    }

    fn release(&self, project: ProjectId, tag: &str) -> Result<Option<Release>> {
        self.read_release(project, tag)
    }

    fn create_release(&self, project: ProjectId, new: NewRelease) -> Result<Release> {
        self.publish(project, new)
    }

    fn environments(&self, project: ProjectId) -> Result<Vec<Environment>> {
        self.read_environments(project)
    }

    fn each_deployment(
        &self,
        project: ProjectId,
        environment: &str,
        is_last: &mut dyn FnMut(Deployment) -> bool,
    ) -> Result<()> {
        let mut asked = Ok(());
        self.deployments(project, &[environment], |deployment| {
            match self.job_that_made(project, &deployment) {
                Ok(job) => is_last(Deployment { job, ..deployment }),
                Err(error) => {
                    asked = Err(error);
                    true
                }
            }
        })?;
        asked
    }

    fn outline(
        &self,
        project: &Project,
        request: &Request,
        landed: &Oid,
        known: &mut DeliveryIndex,
    ) -> Result<DeliveryOutline> {
        known.reach_back_to(request.created_at, |is_last| {
            let environments = or_default(self.read_environments(project.id))?;
            let names = Vec::from_iter(environments.iter().map(|it| it.name.as_str()));
            if !names.is_empty() {
                or_default(self.deployments(project.id, &names, is_last))?;
            }
            or_default(self.read_releases(project.id))
        })?;
        let pipelines =
            self.to_pipelines(project.id, &self.delivering_runs(project.id, landed)?)?;
        let pages = ["releases", "deployments"].map(|list| format!("{}/{list}", project.web_url));
        Ok(known.outline(request, landed, pipelines, pages))
    }

    fn branch_pipelines(
        &self,
        project: ProjectId,
        branch: &str,
        commit: &Oid,
    ) -> Result<Vec<Pipeline>> {
        let mut runs = self.runs_after("push", project, commit)?;
        runs.retain(|run| run.is_on(branch));
        self.to_pipelines(project, &runs)
    }

    fn job_results(&self, newest_first: &[Pipeline]) -> Result<Vec<JobResult>> {
        let mut results = BTreeMap::<_, JobResult>::new();
        for pipeline in newest_first.iter().rev() {
            for work in self.works_of(pipeline)?.iter().rev() {
                for job in
                    work.earlier.iter().chain(&work.latest).filter(|it| it.kind == JobKind::Job)
                {
                    // Two workflows may each have a job of one name.
                    let name = format!("{} ({})", job.name, work.run.name());
                    let result = results.entry((job.name.clone(), work.run.workflow_id));
                    let result =
                        result.or_insert_with(|| JobResult { name, ..JobResult::default() });
                    Attempt::from(job).add_to(result, work.run.status().is_success());
                }
            }
        }
        Ok(results.into_values().collect())
    }

    fn last_changed_pipelines(&self, project: ProjectId, branch: &str) -> Result<Vec<Pipeline>> {
        self.to_pipelines(project, &self.newest_runs(project, branch)?)
    }

    fn own_request_from(&self, project: ProjectId, branch: &str) -> Result<Option<Request>> {
        self.first_own_pull(project, branch)
    }

    fn revert(&self, repo: &Repo, new: NewRequest, commits: &[Oid]) -> Result<Option<Oid>> {
        self.revert_branch(repo, new, commits).map(Some)
    }

    fn open_request(&self, new: NewRequest) -> Result<Request> {
        self.open_once(new)
    }
}
