//! `guard`, `version`, `release` and `canary`.

mod canary;
mod guard;
mod proxy;
mod release;
mod version;

use std::path::Path;

use charter_testkit::{GitLab, Project};

use crate::support::{Charter, charter};

/// The binary as a job on `main` has it, with no token but the job's.
fn job(dir: &Path, gitlab: &GitLab, project: &Project, commit: &str) -> Charter {
    (charter(dir).env("CI_API_V4_URL", gitlab.api_url()))
        .env("CI_PROJECT_ID", project.id.to_string())
        .env("CI_JOB_TOKEN", project.job_token())
        .env("CI_COMMIT_SHA", commit)
        .env("CI_COMMIT_BRANCH", "main")
        .env("CHARTER_TOKEN", "")
}
