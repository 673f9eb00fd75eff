//! Issues, and which ones a merge request closes.

use serde::Deserialize;

use super::{GitLab, Iid, IssueId, MergeRequest, MrId, Noteable, ProjectId, Result};

#[derive(Debug, Clone, Deserialize)]
pub struct Issue {
    /// Unique in the instance.
    #[serde(rename = "id")]
    pub(super) global_id: u64,
    pub iid: Iid,
    pub project_id: ProjectId,
    pub web_url: String,
    #[serde(default)]
    pub labels: Vec<String>,
}

impl Issue {
    pub fn id(&self) -> IssueId {
        IssueId { project: self.project_id, iid: self.iid }
    }
}

impl GitLab {
    /// They may be in other projects. Empty unless the target is the default branch. Entries of an
    /// external tracker, and a group's own work items, are left out.
    pub fn closes_issues(&self, id: MrId) -> Result<Vec<Issue>> {
        self.issues_of(id, "closes_issues")
    }

    /// Those that it closes or only mentions, whatever its target.
    pub fn related_issues(&self, id: MrId) -> Result<Vec<Issue>> {
        self.issues_of(id, "related_issues")
    }

    /// Those that close or mention the issue, in any state.
    pub fn related_merge_requests(&self, issue: IssueId) -> Result<Vec<MergeRequest>> {
        self.get(format_args!("{}/related_merge_requests", Noteable::from(issue).route())).list()
    }

    fn issues_of(&self, id: MrId, list: &str) -> Result<Vec<Issue>> {
        let call = self.get(id.route(list));
        let entries: Vec<serde_json::Value> = call.clone().list()?;
        let own = entries
            .into_iter()
            .filter(|entry| entry["iid"].is_u64() && entry["project_id"].is_u64());
        own.map(serde_json::from_value)
            .collect::<Result<_, _>>()
            .map_err(|cause| call.error(super::Failure::Unusable, cause))
    }
}
