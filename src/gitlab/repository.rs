//! Commits, branches and files.

use std::sync::{MutexGuard, PoisonError};

use serde::Deserialize;

use super::GitLab;
use super::address::Route;
use super::client::SharedFiles;
use crate::base::Oid;
use crate::base::limits::{self, Limit};
use crate::forge::{Commit, ProjectId, ProjectRef};
use crate::http::{Result, found, segment};

impl GitLab {
    /// `name` is a full or short commit id, a branch or a tag.
    pub fn read_commit(&self, project: ProjectId, name: &str) -> Result<Commit> {
        self.get(project.route(format_args!("repository/commits/{}", segment(name)))).send()
    }

    pub fn tip(&self, project: ProjectId, name: &str) -> Result<Oid> {
        #[derive(Deserialize)]
        struct Branch {
            commit: Commit,
        }
        let call = self.get(project.route(format_args!("repository/branches/{}", segment(name))));
        Ok(call.send::<Branch>()?.commit.id)
    }

    /// The names of the branches whose history has the commit.
    pub fn branches_with(&self, project: ProjectId, commit: &Oid) -> Result<Vec<String>> {
        #[derive(Deserialize)]
        struct Ref {
            name: String,
        }
        let call = self.get(project.route(format_args!("repository/commits/{commit}/refs")));
        let refs: Vec<Ref> = call.query("type", "branch").list()?;
        Ok(refs.into_iter().map(|branch| branch.name).collect())
    }

    /// `None` only when GitLab says that the file is missing, not the project or the commit.
    pub fn raw_file(
        &self,
        project: ProjectId,
        at: &str,
        path: &str,
        limit: Limit,
    ) -> Result<Option<Vec<u8>>> {
        let route = project.route(format_args!("repository/files/{}/raw", segment(path)));
        if_file_exists(self.get(route).query("ref", at).download(limit))
    }

    /// With no `ref`, GitLab reads the default branch. A job token may not ask which that is.
    pub(super) fn default_file(&self, project: &ProjectRef, path: &str) -> Result<Option<Vec<u8>>> {
        let (name, path) = (project.to_string(), segment(path));
        let route = format!("projects/{}/repository/files/{path}/raw", segment(&name));
        if_file_exists(self.get(route).download(limits::YAML_FILE)).map_err(|mut error| {
            if error.is_denied() && self.has_job_token() {
                error.shown.remedy = Some(format!(
                    "in {name}, add this project or its group to the job token allowlist \
                     (Settings > CI/CD), and let whoever starts pipelines read its code"
                ));
            }
            error
        })
    }

    pub(super) fn known_files(&self) -> MutexGuard<'_, SharedFiles> {
        self.shared_files.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn if_file_exists(answer: Result<Vec<u8>>) -> Result<Option<Vec<u8>>> {
    match answer {
        Err(error) if !error.detail.contains("File Not Found") => Err(error),
        file => found(file),
    }
}
