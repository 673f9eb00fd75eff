//! The links between issues and pull requests.

use serde::Deserialize;

use super::GitHub;
use super::graphql::{Connection, PAGE, big_number};
use super::projects::{Named, REPOSITORY, Repository};
use super::pulls::{label_names, listed_fields};
use crate::forge::{Issue, IssueId, Number, Request, RequestId};
use crate::http::Result;

#[derive(Deserialize)]
struct Linked {
    #[serde(rename = "fullDatabaseId", deserialize_with = "big_number")]
    id: u64,
    number: Number,
    url: String,
    labels: Option<Connection<Named>>,
    repository: Repository,
}

impl GitHub {
    pub(super) fn issues_closed_by(&self, id: RequestId) -> Result<Vec<Issue>> {
        let fields = format!(
            "closingIssuesReferences(first: 20, after: $after) {{ {PAGE}
               nodes {{ fullDatabaseId number url labels(first: 100) {{ nodes {{ name }} }} {REPOSITORY} }} }}"
        );
        let linked =
            self.query_pull(id, &fields)?.at("closingIssuesReferences").without_hidden().list()?;
        let issue = |Linked { id, number, url, labels, repository }| Issue {
            id: IssueId { project: self.id_of(&repository), number },
            global_id: id,
            web_url: url,
            labels: label_names(labels),
        };
        Ok(linked.into_iter().map(issue).collect())
    }

    pub(super) fn pulls_closing(&self, issue: IssueId) -> Result<Vec<Request>> {
        let fields = format!(
            "closedByPullRequestsReferences(first: 20, after: $after, includeClosedPrs: true) {{
               {PAGE} nodes {{ {} }} }}",
            listed_fields()
        );
        let query = self.query_issue(issue, &fields)?.at("closedByPullRequestsReferences");
        Ok(query.without_hidden().list()?.into_iter().map(|it| self.to_request(it)).collect())
    }
}
