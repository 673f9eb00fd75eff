//! Jobs, and running one again.

use super::GitLab;
use super::address::Route;
use crate::forge::{Job, JobId, JobPipeline, PipelineId, Project, ProjectId};
use crate::http::{Result, or_default};

impl GitLab {
    pub(super) fn job_by_url(&self, project: &Project, url: &str) -> Result<Option<Job>> {
        let id = (url.rsplit_once("/-/jobs/"))
            .filter(|(address, _)| address.eq_ignore_ascii_case(&project.web_url))
            .and_then(|(_, id)| id.trim_end_matches('/').parse::<JobId>().ok());
        let Some(id) = id else { return Ok(None) };
        or_default(self.get(project.id.route(format_args!("jobs/{id}"))).send())
    }

    /// Of this pipeline alone, oldest first, retried ones too.
    pub fn jobs(&self, project: ProjectId, pipeline: PipelineId) -> Result<Vec<Job>> {
        let call = self.get(project.route(format_args!("pipelines/{pipeline}/jobs")));
        let mut jobs: Vec<Job> = call.query("include_retried", true).list()?;
        jobs.sort_by_key(|job| job.id);
        jobs.dedup_by_key(|job| job.id);
        Ok(jobs)
    }

    /// Returns the job that replaces this one, whoever started it.
    pub fn retry_job(&self, job: &Job) -> Result<Job> {
        let JobPipeline { project_id, id: pipeline } = job.pipeline;
        let replacement = || {
            let jobs = self.jobs(project_id, pipeline)?;
            Ok(jobs.into_iter().rfind(|other| other.name == job.name && other.id > job.id))
        };
        let call = self.post(project_id.route(format_args!("jobs/{}/retry", job.id)));
        match call.send_or_find(replacement) {
            Err(error) if error.status() == Some(403) => replacement()?.ok_or(error),
            retried => retried,
        }
    }
}
