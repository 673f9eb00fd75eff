//! The flows that a project has enabled, and starting one.

use serde::Deserialize;
use serde_json::json;

use super::graphql::global_id;
use crate::forge::{Number, ProjectId, SessionId};
use crate::gitlab::GitLab;
use crate::http::Result;

const CONFIGURED_ITEMS: &str = "query($project: ProjectID!, $after: String) {
  currentUser { username bot }
  aiCatalogConfiguredItems(projectId: $project, after: $after) {
    nodes { id item { name } } pageInfo { hasNextPage endCursor } } }";

/// The most characters that GitLab takes as a goal.
const LONGEST_GOAL: usize = 16_384;

/// A flow or agent of the AI Catalog, as one project has enabled it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CatalogItem {
    pub consumer_id: u64,
    pub name: String,
}

#[derive(Debug, Clone, Copy)]
pub struct NewSession<'a> {
    pub project: ProjectId,
    pub consumer_id: u64,
    pub goal: &'a str,
    pub merge_request: Number,
    /// GitLab silently takes the default branch if this one is missing.
    pub source_branch: Option<&'a str>,
}

impl GitLab {
    pub fn catalog_items(&self, project: ProjectId) -> Result<Vec<CatalogItem>> {
        #[derive(Deserialize)]
        struct Consumer {
            #[serde(deserialize_with = "global_id")]
            id: u64,
            item: Option<Item>,
        }
        #[derive(Deserialize)]
        struct Item {
            name: String,
        }
        let variables = json!({ "project": format!("gid://gitlab/Project/{project}") });
        let mut query = self.query("the project's enabled flows", CONFIGURED_ITEMS, variables);
        let consumers: Vec<Consumer> = query.nodes("/aiCatalogConfiguredItems")?;
        let named = |Consumer { id, item }| Some(CatalogItem { consumer_id: id, name: item?.name });
        Ok(consumers.into_iter().filter_map(named).collect())
    }

    /// GitLab has no key against starting a flow twice, so after `Failure::AnswerLost` the session
    /// may exist, and the request has not been repeated.
    pub fn start_session(&self, start: NewSession) -> Result<SessionId> {
        #[derive(Deserialize)]
        struct Started {
            id: SessionId,
        }
        let mut body = json!({
            "project_id": start.project.to_string(),
            "ai_catalog_item_consumer_id": start.consumer_id,
            "start_workflow": true,
            "goal": start.goal.chars().take(LONGEST_GOAL).collect::<String>(),
            "merge_request_id": start.merge_request,
        });
        if let Some(branch) = start.source_branch {
            body["source_branch"] = branch.into();
        }
        let call = self.for_duo(self.post("ai/duo_workflows/workflows")).json(body);
        Ok(call.send_at_most_once::<Started>()?.id)
    }
}
