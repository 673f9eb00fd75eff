//! One session and its checkpoints.

use serde::Deserialize;
use serde_json::{Value, json};

use super::graphql::global_id;
use crate::forge::{ProjectId, SessionId, Time};
use crate::gitlab::GitLab;
use crate::http::{ApiError, Failure, Result};

const SESSION: &str = "query($id: AiDuoWorkflowsWorkflowID!) {
  currentUser { username bot }
  duoWorkflowWorkflows(workflowId: $id) { nodes {
    id status projectId agentName workflowDefinition webUrl archived createdAt
    latestCheckpoint { compressedCheckpoint } } } }";

/// Only what counting needs: one field that a server lacks fails the whole query.
const SESSION_ON_OLDER_SERVERS: &str = "query($id: AiDuoWorkflowsWorkflowID!) {
  currentUser { username bot }
  duoWorkflowWorkflows(workflowId: $id) { nodes {
    id status projectId createdAt latestCheckpoint { compressedCheckpoint } } } }";

/// Five is the most that GitLab gives on a page.
const CHECKPOINTS: &str = "query($id: AiDuoWorkflowsWorkflowID!, $after: String) {
  currentUser { username bot }
  duoWorkflowEvents(workflowId: $id, first: 5, after: $after) {
    nodes { compressedCheckpoint } pageInfo { hasNextPage endCursor } } }";

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Session {
    #[serde(deserialize_with = "global_id")]
    pub id: SessionId,
    pub status: SessionStatus,
    project_id: Option<InProject>,
    /// The flow's name in the catalog.
    pub agent_name: Option<String>,
    /// Such as `code_review/v1`. All custom flows have the same.
    pub workflow_definition: Option<String>,
    pub web_url: Option<String>,
    pub created_at: Option<Time>,
    /// Its checkpoints have expired.
    pub archived: Option<bool>,
    latest_checkpoint: Option<Checkpoint>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum SessionStatus {
    Created,
    Running,
    Paused,
    Finished,
    Failed,
    Stopped,
    InputRequired,
    PlanApprovalRequired,
    ToolCallApprovalRequired,
    #[serde(other)]
    Unknown,
}

#[derive(Debug, Clone, Copy, Deserialize)]
struct InProject(#[serde(deserialize_with = "global_id")] ProjectId);

#[derive(Debug, Clone, Deserialize)]
struct Checkpoint {
    #[serde(rename = "compressedCheckpoint")]
    compressed: Option<String>,
}

impl Session {
    /// `None` for a session of a group.
    pub fn project(&self) -> Option<ProjectId> {
        self.project_id.map(|InProject(id)| id)
    }

    /// Base64 of zlib of JSON.
    pub fn latest_checkpoint(&self) -> Option<&str> {
        self.latest_checkpoint.as_ref()?.compressed.as_deref()
    }
}

impl SessionStatus {
    /// It will make no more model calls.
    pub fn is_finished(self) -> bool {
        matches!(self, Self::Finished | Self::Failed | Self::Stopped)
    }
}

impl GitLab {
    pub fn session(&self, id: SessionId) -> Result<Session> {
        match self.session_by(SESSION, id) {
            Err(error) if error.is(Failure::Unsupported) => {
                self.session_by(SESSION_ON_OLDER_SERVERS, id)
            }
            session => session,
        }
    }

    fn session_by(&self, text: &str, id: SessionId) -> Result<Session> {
        let mut query = self.query(&format!("Duo session {id}"), text, variables(id));
        let sessions: Vec<Session> = query.nodes("/duoWorkflowWorkflows")?;
        let session = sessions.into_iter().find(|session| session.id == id);
        session.ok_or_else(|| query.withheld("it is missing or hidden"))
    }

    /// Hands over every checkpoint, newest first, in the form of [`Session::latest_checkpoint`].
    /// Each is a whole state, so only one page of them is held at a time.
    pub fn each_checkpoint<E: From<ApiError>>(
        &self,
        id: SessionId,
        mut visit: impl FnMut(&str) -> Result<(), E>,
    ) -> Result<(), E> {
        let subject = format!("the checkpoints of Duo session {id}");
        let mut query = self.query(&subject, CHECKPOINTS, variables(id));
        let hidden = query.withheld("a checkpoint is missing or hidden");
        query.each_node("/duoWorkflowEvents", |Checkpoint { compressed }| {
            visit(&compressed.ok_or_else(|| hidden.clone())?)
        })
    }
}

pub fn variables(id: SessionId) -> Value {
    json!({ "id": format!("gid://gitlab/Ai::DuoWorkflows::Workflow/{id}") })
}
