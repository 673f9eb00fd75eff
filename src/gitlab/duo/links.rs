//! The sessions that GitLab itself has linked to a merge request or issue.

use serde::Deserialize;
use serde_json::json;

use super::graphql::{Query, global_id, is_unknown_field};
use crate::gitlab::{GitLab, Iid, Issue, Project, Result, SessionId};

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

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct SessionLinks {
    pub links: Vec<SessionLink>,
    /// `false` on an older server, which does not link the session that opened a merge request,
    /// nor any to an issue.
    pub complete: bool,
}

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
    pub fn merge_request_sessions(&self, project: &Project, iid: Iid) -> Result<SessionLinks> {
        let subject = format!("the Duo sessions of {}!{iid}", project.path_with_namespace);
        let variables = json!({ "project": project.path_with_namespace, "iid": iid.to_string() });
        let query = self.query(&subject, OF_MERGE_REQUEST, variables.clone());
        if let Some(links) = links(query, "/project/mergeRequest/duoWorkflowLinks")? {
            return Ok(links);
        }
        let mut older = self.query(&subject, OF_MERGE_REQUEST_ON_OLDER_SERVERS, variables);
        let started_on_it: Vec<Workflow> = match older.nodes("/project/mergeRequest/duoWorkflows") {
            Err(error) if is_unknown_field(&error) => Vec::new(),
            workflows => workflows?,
        };
        let link = |Workflow { id }| SessionLink { session: id, kind: LinkKind::Source };
        Ok(SessionLinks { links: started_on_it.into_iter().map(link).collect(), complete: false })
    }

    pub fn issue_sessions(&self, issue: &Issue) -> Result<SessionLinks> {
        let subject = format!("the Duo sessions of issue #{}", issue.iid);
        let variables = json!({ "id": format!("gid://gitlab/WorkItem/{}", issue.global_id) });
        let query = self.query(&subject, OF_ISSUE, variables);
        Ok(links(query, "/workItem/duoWorkflowLinks")?.unwrap_or_default())
    }
}

/// `None` if the server has no such links yet.
fn links(mut query: Query, at: &str) -> Result<Option<SessionLinks>> {
    let nodes: Vec<Link> = match query.nodes(at) {
        Err(error) if is_unknown_field(&error) => return Ok(None),
        nodes => nodes?,
    };
    let links = nodes.into_iter().map(|Link { link_type, workflow }| {
        let workflow = workflow.ok_or_else(|| query.withheld("a linked session is hidden"))?;
        Ok(SessionLink { session: workflow.id, kind: link_type })
    });
    Ok(Some(SessionLinks { links: links.collect::<Result<_>>()?, complete: true }))
}
