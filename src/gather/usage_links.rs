//! The jobs that `Charter-Usage` commit trailers point at, checked against GitLab.

use std::collections::BTreeSet;

use super::Workspace;
use super::artifacts::read_job_logs;
use crate::base::{Error, Result};
use crate::change::Commit;
use crate::gitlab::{Job, JobId};
use crate::inputs::Intake;
use crate::spend::UsageSource;

/// Feeds each finished job's logs to the meter, and gives every job that was found.
pub fn meter_linked_jobs(
    workspace: &Workspace<'_>,
    commits: &[Commit],
    intake: &mut Intake,
) -> Result<Vec<Job>> {
    let links: BTreeSet<&str> =
        commits.iter().flat_map(|commit| &commit.usage_links).map(|link| link.trim()).collect();
    let mut jobs: Vec<Job> = Vec::new();
    for link in links {
        match find(workspace, link)? {
            Ok(job) if jobs.iter().any(|known| known.id == job.id) => {}
            Ok(job) => {
                if job.status.is_finished() {
                    read_job_logs(workspace.gitlab, &job, intake)?;
                }
                jobs.push(job);
            }
            Err(problem) => {
                intake.add_unknown_usage(&UsageSource::named("a Charter-Usage trailer"), problem)
            }
        }
    }
    Ok(jobs)
}

/// The address is never requested: only its number is, from this project.
fn find(workspace: &Workspace<'_>, link: &str) -> Result<Result<Job>> {
    let project = &workspace.project;
    let wrong = || {
        Error::new(format_args!("`{link}` is not a job of {}", project.path_with_namespace))
            .remedy("write the trailer as `Charter-Usage: $CI_JOB_URL`, in a job of this project")
    };
    let id = (link.rsplit_once("/-/jobs/"))
        .filter(|(address, _)| address.eq_ignore_ascii_case(&project.web_url))
        .and_then(|(_, id)| id.trim_end_matches('/').parse::<JobId>().ok());
    match id.map(|id| workspace.gitlab.job(project.id, id)) {
        Some(Err(error)) if !error.is_denied() => Err(error.into()),
        Some(Ok(job)) => Ok(Ok(job)),
        None | Some(Err(_)) => Ok(Err(wrong())),
    }
}
