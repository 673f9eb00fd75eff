//! Deployments and environments.

use serde::Deserialize;

use super::{GitLab, ProjectId, Result, Status, Time};
use crate::base::Oid;

#[derive(Debug, Clone, Deserialize)]
pub struct Deployment {
    pub id: u64,
    pub sha: Oid,
    #[serde(rename = "ref")]
    pub git_ref: String,
    pub status: Status,
    pub environment: Environment,
    pub created_at: Option<Time>,
    /// The job that deployed. `None` for a deployment that was only recorded through the API.
    pub deployable: Option<Deployable>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Deployable {
    pub name: Option<String>,
    pub web_url: Option<String>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Environment {
    pub name: String,
    /// Such as `production`. Only in the list of environments.
    pub tier: Option<String>,
}

impl GitLab {
    pub fn environments(&self, project: ProjectId) -> Result<Vec<Environment>> {
        self.get(project.route("environments")).list()
    }

    /// Goes through the deployments, newest first, until `pick` returns something.
    pub fn find_deployment<T>(
        &self,
        project: ProjectId,
        environment: Option<&str>,
        pick: impl FnMut(Deployment) -> Option<T>,
    ) -> Result<Option<T>> {
        let call = self.get(project.route("deployments")).query_if("environment", environment);
        call.query("order_by", "id").query("sort", "desc").find(pick)
    }
}
