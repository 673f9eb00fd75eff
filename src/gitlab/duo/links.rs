//! The sessions that GitLab itself has linked to a merge request or issue.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::json;

use super::graphql::{Query, global_id};
use crate::base::{Error, Username};
use crate::forge::{Issue, Number, Project, Request, SessionId, Topic};
use crate::gitlab::GitLab;
use crate::gitlab::notes::Note;
use crate::http::{Failure, Result, or_default};
use crate::spend::{Meter, UsageSource};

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

    /// For a request that shows no session. GitLab leaves out the links that a token may not read,
    /// and says nothing. A session that a system note announces is then known to be uncounted.
    pub(in crate::gitlab) fn hidden_sessions(
        &self,
        request: &Request,
        issues: &[Issue],
        meter: &mut Meter,
    ) -> Result<Option<Error>> {
        let token =
            self.settings.duo_token.as_ref().unwrap_or(&self.settings.token).kind.variable();
        let remedy = "put the token of a person with the Developer role and access to GitLab Duo in CHARTER_DUO_TOKEN";
        let mut hidden = BTreeSet::new();
        for on in issues.iter().map(|it| Topic::from(it.id)).chain([request.id.into()]) {
            hidden.extend(
                or_default(self.notes(on))?.iter().filter_map(announced).map(|it| it.session),
            );
        }
        let cannot_see =
            Error::new(format_args!("the account of {token} cannot see it")).remedy(remedy);
        hidden.iter().for_each(|id| meter.add_unknown(&origin(*id), cannot_see.clone()));
        let flow = request
            .starter()
            .filter(|user| self.settings.duo_token.is_some() || is_flow_account(&user.username));
        Ok(flow.filter(|_| hidden.is_empty()).map(|flow| {
            Error::new(format_args!("GitLab shows the account of {token} no session of `{}`, and it shows none to an account without Duo", flow.username))
                .remedy(format_args!("{remedy}; for an agent that is no Duo flow, give its log with a `Charter-Usage: <job URL>` commit trailer, or declare `spend: none`"))
        }))
    }
}

/// GitLab begins the names of flows' service accounts with one of these.
pub fn is_flow_account(name: &Username) -> bool {
    ["ai-", "duo-"].iter().any(|start| name.as_str().starts_with(start))
}

pub fn origin(id: SessionId) -> UsageSource {
    UsageSource { session: Some(id.0), ..UsageSource::named(format_args!("Duo session {id}")) }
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
