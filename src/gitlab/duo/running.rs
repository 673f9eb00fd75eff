//! The sessions that run in a project's CI now, and ending one.

use chrono::{TimeDelta, Utc};
use serde::Deserialize;
use serde_json::json;

use super::graphql::global_id;
use super::sessions::{SessionStatus, variables};
use crate::base::Error;
use crate::forge::{Host, IssueId, Job, Number, Project, RunningSession, SessionId, Stop, Topic};
use crate::gitlab::GitLab;
use crate::gitlab::address::Route;
use crate::http::{Result, or_default};
use crate::spend::Meter;

/// The time is written into the text, so that the query need not name its type.
const OF_PROJECT: &str = "query($project: ID!, $after: String) {
  currentUser { username bot }
  project(fullPath: $project) { duoWorkflowWorkflows(updatedAfter: SINCE, after: $after) {
    nodes { id status lastExecutorLogsUrl workItem { iid } mergeRequest { iid } }
    pageInfo { hasNextPage endCursor } } } }";

const ONE: &str = "query($id: AiDuoWorkflowsWorkflowID!) {
  currentUser { username bot }
  duoWorkflowWorkflows(workflowId: $id) { nodes { id status lastExecutorLogsUrl } } }";

/// GitLab fails a running session that has been silent for far less than this.
const LOOK_BACK: TimeDelta = TimeDelta::days(1);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listed {
    #[serde(deserialize_with = "global_id")]
    id: SessionId,
    status: SessionStatus,
    /// The page of its CI job. A chat, or a session on somebody's laptop, has none.
    last_executor_logs_url: Option<String>,
    work_item: Option<StartedOn>,
    merge_request: Option<StartedOn>,
}

#[derive(Deserialize)]
struct StartedOn {
    #[serde(deserialize_with = "global_id")]
    iid: Number,
}

impl GitLab {
    /// None for a token without Duo, which `doctor` reports.
    pub(in crate::gitlab) fn sessions_in_ci(
        &self,
        project: &Project,
    ) -> Result<Vec<RunningSession>> {
        let text = OF_PROJECT.replace("SINCE", &json!(Utc::now() - LOOK_BACK).to_string());
        let variables = json!({ "project": project.path });
        let mut query =
            self.query(&format!("the Duo sessions of {}", project.path), &text, variables);
        let listed: Vec<Listed> = or_default(query.nodes("/project/duoWorkflowWorkflows"))?;
        let mut running = Vec::new();
        for listed in listed.iter().filter(|it| !it.status.is_finished()) {
            let Some(job) = self.job_of(project, listed)? else { continue };
            let mut meter = Meter::default();
            let session = self.meter_session(&self.session(listed.id)?, &mut meter)?;
            let request =
                listed.merge_request.as_ref().map(|it| Host::GitLab.request(project.id, it.iid));
            let issue =
                listed.work_item.as_ref().map(|it| IssueId { project: project.id, number: it.iid });
            running.push(RunningSession {
                session,
                account: job.user.map(|user| user.username),
                topic: request.map(Topic::from).or(issue.map(Topic::from)),
                usage: meter.finish(),
            });
        }
        Ok(running)
    }

    /// Only the person who started a session may stop it. Anybody else can only end its job.
    pub(in crate::gitlab) fn stop_or_cancel(
        &self,
        project: &Project,
        id: SessionId,
    ) -> Result<Stop> {
        let stop = self.for_duo(self.patch(format_args!("ai/duo_workflows/workflows/{id}")));
        match stop.json(json!({ "status_event": "stop" })).run() {
            Ok(()) => return Ok(Stop::Stopped),
            // 400 is the answer for one that has ended meanwhile.
            Err(error) if error.is_denied() || error.status() == Some(400) => {}
            Err(error) => return Err(error),
        }
        match self.cancel_pipeline_of(project, id) {
            Err(error) if error.is_denied() => Ok(Stop::Refused(error.into())),
            stop => stop,
        }
    }

    fn cancel_pipeline_of(&self, project: &Project, id: SessionId) -> Result<Stop> {
        let mut query = self.query(&format!("Duo session {id}"), ONE, variables(id));
        let listed = query.nodes::<Listed>("/duoWorkflowWorkflows")?.pop();
        let listed = listed.ok_or_else(|| query.withheld("it is missing or hidden"))?;
        if listed.status.is_finished() {
            return Ok(Stop::Stopped);
        }
        let Some(job) = self.job_of(project, &listed)? else {
            let why =
                Error::new("only the person who started it may, and it has no job in this project");
            return Ok(Stop::Refused(why.remedy("have that person cancel it on its page")));
        };
        let cancel =
            self.post(project.id.route(format_args!("pipelines/{}/cancel", job.pipeline.id)));
        cancel.run().map(|()| Stop::PipelineCancelled)
    }

    fn job_of(&self, project: &Project, listed: &Listed) -> Result<Option<Job>> {
        let url = listed.last_executor_logs_url.as_deref();
        url.map_or(Ok(None), |url| self.job_by_url(project, url))
    }
}
