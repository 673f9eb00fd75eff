//! A job's artifact archive.

use std::fs::File;

use super::error::found;
use super::{GitLab, Job, Result};
use crate::base::limits;

impl GitLab {
    /// Writes the zip to `file`, since a build's output can be larger than memory. False if the job
    /// kept none or it has expired.
    pub fn artifacts(&self, job: &Job, file: &File) -> Result<bool> {
        let route = job.pipeline.project_id.route(format_args!("jobs/{}/artifacts", job.id));
        Ok(found(self.get(route).saved_in(file).download(limits::ARCHIVE))?.is_some())
    }
}
