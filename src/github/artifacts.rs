//! Downloading what runs have uploaded.

use std::fs::File;

use super::GitHub;
use super::jobs::job_of;
use super::runs::Run;
use crate::base::{Context, Error, limits};
use crate::forge::{Archive, Job, JobId, JobKind, Project, ProjectId};
use crate::http::{Failure, Result, found};

impl GitHub {
    pub(super) fn archives(&self, job: &Job) -> Result<Archive> {
        let (project, mut files) = (job.pipeline.project_id, Vec::new());
        match job.kind {
            JobKind::Job => return Ok(Archive::None),
            JobKind::Upload => files.push((job.name.clone(), self.download(job)?)),
            JobKind::Run => {
                let run: Run =
                    self.get(project, format_args!("actions/runs/{}", job.id))?.send()?;
                let uploads = self.uploads_of(project, &run)?;
                if run.run_attempt > Some(1)
                    && uploads.iter().all(|it| it.created_at >= run.run_started_at)
                {
                    let lost = Error::new(
                        "it was run again, and its earlier attempt has no artifacts left",
                    );
                    files.push((
                        job.name.clone(),
                        Err(lost.remedy("start a new run of an agent in place of a re-run")),
                    ));
                }
                for upload in uploads {
                    files.push((upload.name.clone(), self.download(&upload)?));
                }
            }
        }
        Ok(Archive::Named(files))
    }

    /// The inner error is one that asking again would not mend. GitHub redirects to its storage,
    /// where the token does not follow.
    fn download(&self, upload: &Job) -> Result<Result<File, Error>> {
        let file = tempfile::tempfile().context("cannot make a temporary file")?;
        let call = self
            .get(upload.pipeline.project_id, format_args!("actions/artifacts/{}/zip", upload.id))?;
        match call.saved_in(&file).download(limits::ARCHIVE) {
            Ok(_) => Ok(Ok(file)),
            Err(error) if matches!(error.status(), Some(404 | 410)) => Ok(Err(Error::new(
                "this artifact has expired, and a report or a log may have been in it",
            )
            .remedy("run its workflow again, and give it more `retention-days`"))),
            Err(error) if error.is(Failure::Unusable) => Ok(Err(error.into())),
            Err(error) => Err(error),
        }
    }

    /// The run at this address, as one job. The address is never requested.
    pub(super) fn run_at(&self, project: &Project, url: &str) -> Result<Option<Job>> {
        let start = format!("{}/actions/runs/", project.web_url).to_lowercase();
        let url = url.to_lowercase();
        let number = url.strip_prefix(&start).and_then(|rest| rest.split(['/', '?', '#']).next());
        let Some(Ok(id)) = number.map(str::parse::<JobId>) else { return Ok(None) };
        let run = found(self.get(project.id, format_args!("actions/runs/{id}"))?.send())?;
        run.map(|run| self.as_one_job(project.id, run)).transpose()
    }

    fn as_one_job(&self, project: ProjectId, run: Run) -> Result<Job> {
        let whole = job_of(project, &run, JobKind::Run, JobId(run.id), run.name().to_owned());
        let work = self.work_of(project, run, None)?;
        Ok(Job {
            status: work.run.status(),
            duration: Some(work.attempts().filter_map(|job| job.duration).sum()),
            tag_list: work.jobs().next().map(|job| job.tag_list.clone()).unwrap_or_default(),
            ..whole
        })
    }
}
