//! Jobs, and running one again.

use std::collections::HashSet;

use serde::Deserialize;

use super::{GitLab, JobId, PipelineId, ProjectId, Result, Status, Time, User};

#[derive(Debug, Clone, Deserialize)]
pub struct Job {
    pub id: JobId,
    pub name: String,
    pub status: Status,
    #[serde(default)]
    pub allow_failure: bool,
    pub web_url: String,
    pub pipeline: JobPipeline,
    /// Who started or retried it.
    pub user: Option<User>,
    /// In seconds.
    pub duration: Option<f64>,
    pub created_at: Option<Time>,
    pub started_at: Option<Time>,
    pub finished_at: Option<Time>,
    #[serde(default)]
    pub tag_list: Vec<String>,
    #[serde(default)]
    pub artifacts: Vec<Artifact>,
    pub artifacts_expire_at: Option<Time>,
    /// A later job of the same name has replaced it. Known only in a pipeline's list.
    #[serde(skip)]
    pub retried: bool,
}

#[derive(Debug, Clone, Deserialize)]
pub struct JobPipeline {
    pub id: PipelineId,
    pub project_id: ProjectId,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Artifact {
    /// `archive`, `trace`, or a report's type such as `junit` or `sast`.
    pub file_type: String,
}

impl Job {
    /// Only the archive can be downloaded. A file that is only a report is not in it.
    pub fn has_archive(&self) -> bool {
        self.declares("archive")
    }

    pub fn declares(&self, file_type: &str) -> bool {
        self.artifacts.iter().any(|artifact| artifact.file_type == file_type)
    }

    /// It uploaded something, and all that GitLab still lists is its log.
    pub fn has_lost_artifacts(&self) -> bool {
        self.artifacts_expire_at.is_some()
            && self.artifacts.iter().all(|it| it.file_type == "trace")
    }

    /// Its name without the ` 2/4` of a parallel job.
    pub fn family(&self) -> &str {
        let is_share = |word: &str| {
            word.split_once('/')
                .is_some_and(|(n, of)| n.parse::<u32>().and(of.parse::<u32>()).is_ok())
        };
        self.name
            .rsplit_once(' ')
            .filter(|(_, last)| is_share(last))
            .map_or(&self.name, |(name, _)| name)
    }
}

impl GitLab {
    pub fn job(&self, project: ProjectId, id: JobId) -> Result<Job> {
        self.get(project.route(format_args!("jobs/{id}"))).send()
    }

    /// Of this pipeline alone, oldest first, retried ones too.
    pub fn jobs(&self, project: ProjectId, pipeline: PipelineId) -> Result<Vec<Job>> {
        let call = self.get(project.route(format_args!("pipelines/{pipeline}/jobs")));
        let mut jobs: Vec<Job> = call.query("include_retried", true).list()?;
        jobs.sort_by_key(|job| job.id);
        jobs.dedup_by_key(|job| job.id);
        let mut later = HashSet::new();
        for job in jobs.iter_mut().rev() {
            job.retried = !later.insert(job.name.clone());
        }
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
