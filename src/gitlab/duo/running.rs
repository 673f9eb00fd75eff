//! The sessions of a project's CI, and ending one.

use chrono::{TimeDelta, Utc};
use serde::Deserialize;
use serde_json::json;

use super::graphql::global_id;
use super::sessions::{SessionStatus, variables};
use crate::base::Error;
use crate::forge::{CiSession, Host, IssueId, Job, Number, Project, SessionId, Stop, Topic};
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

/// Longer than a weekend without a sweep. GitLab fails a silent session much sooner.
const LOOK_BACK: TimeDelta = TimeDelta::days(3);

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
    /// Without a token for Duo, the team may well not use it, and a refusal is no fault.
    pub(in crate::gitlab) fn sessions_in_ci(
        &self,
        project: &Project,
        wanted: &dyn Fn(SessionId) -> bool,
    ) -> Result<Vec<CiSession>> {
        let text = OF_PROJECT.replace("SINCE", &json!(Utc::now() - LOOK_BACK).to_string());
        let variables = json!({ "project": project.path });
        let mut query =
            self.query(&format!("the Duo sessions of {}", project.path), &text, variables);
        let listed: Vec<Listed> = match query.nodes("/project/duoWorkflowWorkflows") {
            listed if self.settings.duo_token.is_some() => listed?,
            listed => or_default(listed)?,
        };
        let mut sessions = Vec::new();
        for listed in listed.iter().filter(|it| !it.status.is_finished() || wanted(it.id)) {
            let Some(job) = self.job_of(project, listed)? else { continue };
            let mut meter = Meter::default();
            let session = self.meter_session(&self.session(listed.id)?, &mut meter)?;
            let request =
                listed.merge_request.as_ref().map(|it| Host::GitLab.request(project.id, it.iid));
            let issue =
                listed.work_item.as_ref().map(|it| IssueId { project: project.id, number: it.iid });
            sessions.push(CiSession {
                session,
                account: job.user.map(|user| user.username),
                topic: request.map(Topic::from).or(issue.map(Topic::from)),
                usage: meter.finish(),
            });
        }
        Ok(sessions)
    }

    /// Only the person who started a session may stop it. Anybody else can only end its job.
    pub(in crate::gitlab) fn stop_or_cancel(
        &self,
        project: &Project,
        id: SessionId,
    ) -> Result<Stop> {
        let mut query = self.query(&format!("Duo session {id}"), ONE, variables(id));
        let listed = query.nodes::<Listed>("/duoWorkflowWorkflows")?.pop();
        let listed = listed.ok_or_else(|| query.withheld("it is missing or hidden"))?;
        if listed.status.is_finished() {
            return Ok(Stop::Stopped);
        }
        let Some(job) = self.job_of(project, &listed)? else {
            let why = Error::new("it runs in no job of this project, so it may be somebody's chat");
            return Ok(Stop::Refused(why.remedy("have the person who started it cancel it")));
        };
        let stop = self.for_duo(self.patch(format_args!("ai/duo_workflows/workflows/{id}")));
        if stop.json(json!({ "status_event": "stop" })).run().is_ok() {
            return Ok(Stop::Stopped);
        }
        let cancel =
            self.post(project.id.route(format_args!("pipelines/{}/cancel", job.pipeline.id)));
        cancel.run().map(|()| Stop::PipelineCancelled)
    }

    fn job_of(&self, project: &Project, listed: &Listed) -> Result<Option<Job>> {
        let url = listed.last_executor_logs_url.as_deref();
        url.map_or(Ok(None), |url| self.job_by_url(project, url))
    }
}
