//! Environments and deployments.

use serde::Deserialize;

use super::GitHub;
use super::graphql::PAGE;
use super::projects::Named;
use crate::base::Oid;
use crate::forge::{DeployingJob, Deployment, Environment, ProjectId, Status, Time};
use crate::http::Result;

/// It holds the gate's key. Each run of the gate is recorded as a deployment to it.
pub const GATE_ENVIRONMENT: &str = "charter";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Recorded {
    database_id: u64,
    commit_oid: Oid,
    #[serde(rename = "ref")]
    git_ref: Option<Named>,
    environment: Option<String>,
    state: Option<String>,
    created_at: Time,
    latest_status: Option<LatestStatus>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct LatestStatus {
    log_url: Option<String>,
}

fn environment(name: String) -> Environment {
    let is_production = ["production", "prod"].iter().any(|it| name.eq_ignore_ascii_case(it));
    Environment { tier: is_production.then(|| "production".into()), name }
}

impl From<&Recorded> for Deployment {
    fn from(it: &Recorded) -> Self {
        let status = match it.state.as_deref() {
            // One that a later deployment has replaced is inactive.
            Some("ACTIVE" | "SUCCESS" | "INACTIVE" | "DESTROYED") => Status::Success,
            Some("ERROR" | "FAILURE") => Status::Failed,
            Some("ABANDONED") => Status::Canceled,
            Some("WAITING") => Status::Manual,
            _ => Status::Running,
        };
        Self {
            id: it.database_id,
            sha: it.commit_oid.clone(),
            git_ref: it.git_ref.as_ref().map(|it| it.name.clone()).unwrap_or_default(),
            status,
            environment: environment(it.environment.clone().unwrap_or_default()),
            created_at: Some(it.created_at),
            job: it.latest_status.as_ref().map(|it| DeployingJob { web_url: it.log_url.clone() }),
        }
    }
}

impl GitHub {
    pub(super) fn read_environments(&self, project: ProjectId) -> Result<Vec<Environment>> {
        let all: Vec<Named> = self.get(project, "environments")?.items_in("environments").list()?;
        Ok(all
            .into_iter()
            .filter(|it| it.name != GATE_ENVIRONMENT)
            .map(|it| environment(it.name))
            .collect())
    }

    /// Newest first, until `is_last` says yes.
    pub(super) fn deployments(
        &self,
        project: ProjectId,
        environments: &[&str],
        mut is_last: impl FnMut(Deployment) -> bool,
    ) -> Result<()> {
        let selection = format!(
            "deployments(first: 100, after: $after, environments: $names, orderBy: {{ field: CREATED_AT, direction: DESC }}) {{
               {PAGE} nodes {{ databaseId commitOid ref {{ name }} environment state createdAt latestStatus {{ logUrl }} }} }}"
        );
        let query = self.query_in(project, "the deployments", &selection)?.at("deployments");
        let query = query.with("names", "[String!]", environments);
        query.list_while(|it: &Recorded| !is_last(it.into())).map(drop)
    }

    /// Any writer can record a deployment and give it any log's address. Only a job's own has a
    /// check run.
    pub(super) fn job_that_made(
        &self,
        project: ProjectId,
        deployment: &Deployment,
    ) -> Result<Option<DeployingJob>> {
        let made_it = self.check_runs(project, &deployment.sha)?.into_iter().find(|run| {
            run.deployment.as_ref().is_some_and(|it| it.id == deployment.id)
                && run.state.status().is_success()
        });
        Ok(made_it.map(|run| DeployingJob { web_url: run.html_url }))
    }
}
