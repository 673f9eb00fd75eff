//! The jobs that `Charter-Usage` commit trailers point at, checked against the host.

use std::collections::BTreeSet;

use super::Workspace;
use super::artifacts::read_job_logs;
use crate::base::{Error, Result};
use crate::change::Commit;
use crate::forge::Job;
use crate::inputs::Intake;
use crate::spend::UsageSource;

/// Feeds each finished job's logs to the meter, and gives every job that was found.
pub fn meter_linked_jobs(
    Workspace { forge, project, .. }: &Workspace<'_>,
    commits: &[Commit],
    intake: &mut Intake,
) -> Result<Vec<Job>> {
    let links: BTreeSet<&str> =
        commits.iter().flat_map(|commit| &commit.usage_links).map(|link| link.trim()).collect();
    let mut jobs: Vec<Job> = Vec::new();
    for link in links {
        let attempts = forge.attempts_at(project, link)?;
        if attempts.is_empty() {
            let problem = Error::new(format_args!("`{link}` is not a job of {}", project.path))
                .remedy(format!(
                    "write the trailer as `Charter-Usage: {}`, in a job of this project",
                    forge.host().job_url()
                ));
            intake.add_unknown_usage(&UsageSource::named("a Charter-Usage trailer"), problem)
        }
        for job in attempts {
            if jobs.iter().all(|known| known.id != job.id) {
                if job.status.is_finished() {
                    read_job_logs(*forge, &job, intake)?;
                }
                jobs.push(job);
            }
        }
    }
    Ok(jobs)
}
