//! The sessions that GitLab itself has linked to a merge request or issue.

use serde::Deserialize;
use serde_json::json;

use super::graphql::{Query, global_id};
use crate::forge::{Issue, Number, Project, SessionId};
use crate::gitlab::GitLab;
use crate::gitlab::notes::Note;
use crate::http::{Failure, Result};

const OF_MERGE_REQUEST: &str = "query($project: ID!, $iid: String!, $after: String) {
  currentUser { username bot }
  project(fullPath: $project) { mergeRequest(iid: $iid) { duoWorkflowLinks(after: $after) {
    nodes { linkType workflow { id } } pageInfo { hasNextPage endCursor } } } } }";

const OF_MERGE_REQUEST_ON_OLDER_SERVERS: &str =
    "query($project: ID!, $iid: String!, $after: String) {
  currentUser { username bot }
  project(fullPath: $project) { mergeRequest(iid: $iid) { duoWorkflows(after: $after) {
    nodes { id } pageInfo { hasNextPage endCursor } } } } }";

const OF_ISSUE: &str = "query($id: WorkItemID!, $after: String) {
  currentUser { username bot }
  workItem(id: $id) { duoWorkflowLinks(after: $after) {
    nodes { linkType workflow { id } } pageInfo { hasNextPage endCursor } } } }";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct SessionLink {
    pub session: SessionId,
    pub kind: LinkKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum LinkKind {
    /// The session opened it.
    Created,
    /// The session was started on it.
    Source,
    #[serde(other)]
    Unknown,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Link {
    link_type: LinkKind,
    workflow: Option<Workflow>,
}

#[derive(Deserialize)]
struct Workflow {
    #[serde(deserialize_with = "global_id")]
    id: SessionId,
}

impl GitLab {
    /// An older server links only those that were started on it, and one without Duo none.
    pub fn merge_request_sessions(
        &self,
        project: &Project,
        iid: Number,
    ) -> Result<Vec<SessionLink>> {
        let subject = format!("the Duo sessions of {}!{iid}", project.path);
        let variables = json!({ "project": project.path, "iid": iid.to_string() });
        let query = self.query(&subject, OF_MERGE_REQUEST, variables.clone());
        if let Some(links) = links(query, "/project/mergeRequest/duoWorkflowLinks")? {
            return Ok(links);
        }
        let mut older = self.query(&subject, OF_MERGE_REQUEST_ON_OLDER_SERVERS, variables);
        let started_on_it: Vec<Workflow> = match older.nodes("/project/mergeRequest/duoWorkflows") {
            Err(error) if error.is(Failure::Unsupported) => Vec::new(),
            workflows => workflows?,
        };
        let link = |Workflow { id }| SessionLink { session: id, kind: LinkKind::Source };
        Ok(started_on_it.into_iter().map(link).collect())
    }

    /// An older server links none to an issue, but announces each in a system note.
    pub fn issue_sessions(&self, issue: &Issue) -> Result<Vec<SessionLink>> {
        let subject = format!("the Duo sessions of issue #{}", issue.id.number);
        let variables = json!({ "id": format!("gid://gitlab/WorkItem/{}", issue.global_id) });
        let query = self.query(&subject, OF_ISSUE, variables);
        match links(query, "/workItem/duoWorkflowLinks")? {
            Some(links) => Ok(links),
            None => Ok(self.notes(issue.id.into())?.iter().filter_map(announced).collect()),
        }
    }
}

/// Other system notes quote what users wrote, but never at their start.
fn announced(note: &Note) -> Option<SessionLink> {
    let rest = note.comment.body.strip_prefix("started session [").filter(|_| note.system)?;
    Some(SessionLink { session: rest.split_once(']')?.0.parse().ok()?, kind: LinkKind::Source })
}

/// `None` if the server has no such links yet.
fn links(mut query: Query, at: &str) -> Result<Option<Vec<SessionLink>>> {
    let nodes: Vec<Link> = match query.nodes(at) {
        Err(error) if error.is(Failure::Unsupported) => return Ok(None),
        nodes => nodes?,
    };
    let links = nodes.into_iter().map(|Link { link_type, workflow }| {
        let workflow = workflow.ok_or_else(|| query.withheld("a linked session is hidden"))?;
        Ok(SessionLink { session: workflow.id, kind: link_type })
    });
    links.collect::<Result<_>>().map(Some)
}
