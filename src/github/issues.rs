//! The links between issues and pull requests.

use serde::Deserialize;

use super::GitHub;
use super::graphql::{Connection, PAGE, big_number};
use super::projects::{Named, REPOSITORY, Repository};
use super::pulls::{label_names, listed_fields};
use crate::forge::{Issue, IssueId, Number, Request, RequestId};
use crate::http::{Result, or_default};

#[derive(Deserialize)]
struct Linked {
    #[serde(rename = "fullDatabaseId", deserialize_with = "big_number")]
    id: u64,
    number: Number,
    url: String,
    labels: Option<Connection<Named>>,
    repository: Repository,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Described {
    body: String,
    closing_issues_references: Connection<Linked>,
}

const KEYWORDS: [&str; 9] =
    ["close", "closes", "closed", "fix", "fixes", "fixed", "resolve", "resolves", "resolved"];

/// A description may quote a whole changelog, and each issue costs a call.
const MOST_NAMED: usize = 25;

fn linked_fields() -> String {
    format!(
        "{{ fullDatabaseId number url labels(first: 100) {{ nodes {{ name }} }} {REPOSITORY} }}"
    )
}

/// The repository and number of each issue after a closing keyword. `own` is the request's repository.
fn named_issues(description: &str, own: &str) -> Vec<(String, i32)> {
    let text = description.to_lowercase().replace("/issues/", "#");
    let words = text
        .split_whitespace()
        .map(|it| it.trim_matches(|c: char| c != '#' && !c.is_alphanumeric()));
    let named = words.clone().zip(words.skip(1)).filter(|(word, _)| KEYWORDS.contains(word));
    let issue = |(_, word): (_, &str)| {
        let (place, number) =
            word.split_once('#').or(word.strip_prefix("gh-").map(|it| ("", it)))?;
        let mut parts = if place.is_empty() { own } else { place }.rsplit('/');
        let (name, owner) = (parts.next()?, parts.next()?);
        Some((format!("{owner}/{name}"), number.parse().ok()?))
    };
    named.filter_map(issue).take(MOST_NAMED).collect()
}

impl GitHub {
    fn to_issue(&self, Linked { id, number, url, labels, repository }: Linked) -> Issue {
        Issue {
            id: IssueId { project: self.id_of(&repository), number },
            global_id: id,
            web_url: url,
            labels: label_names(labels),
        }
    }

    pub(super) fn issues_closed_by(&self, id: RequestId) -> Result<Vec<Issue>> {
        let fields = format!(
            "closingIssuesReferences(first: 20, after: $after) {{ {PAGE} nodes {} }}",
            linked_fields()
        );
        let linked =
            self.query_pull(id, &fields)?.at("closingIssuesReferences").without_hidden().list()?;
        Ok(linked.into_iter().map(|it| self.to_issue(it)).collect())
    }

    /// Also those that it would close if it were into the default branch, which GitHub does not list.
    pub(super) fn issues_named_by(&self, id: RequestId) -> Result<Vec<Issue>> {
        let fields = format!(
            "body closingIssuesReferences(first: 20) {{ {PAGE} nodes {} }}",
            linked_fields()
        );
        let Described { body, closing_issues_references: closed } =
            self.query_pull(id, &fields)?.without_hidden().send()?;
        if closed.has_more() {
            return self.issues_closed_by(id);
        }
        let mut all = Vec::from_iter(closed.items());
        for (path, number) in named_issues(&body, &self.path(id.project)?) {
            let is_it = |it: &Linked| {
                it.repository.full_name.eq_ignore_ascii_case(&path)
                    && it.number.to_string() == number.to_string()
            };
            if !all.iter().any(is_it) {
                let selection = format!("issue(number: {number}) {}", linked_fields());
                let query = self.query_at(&path, &format!("#{number}"), &selection).at("issue");
                all.extend(or_default(query.send::<Linked>().map(Some))?);
            }
        }
        Ok(all.into_iter().map(|it| self.to_issue(it)).collect())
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_issue_is_named_by_a_keyword_and_any_form_of_its_address() {
        let text = "Fixes: #1, closes other/repo#2. See #3 (Resolves GH-4)\r\nfix #x, fixed #99999999999 \
                    and fixed https://github.example.com/other/repo/issues/5.";
        let named = named_issues(text, "acme/shop").into_iter();
        let named = Vec::from_iter(named.map(|(path, it)| format!("{path}#{it}")));
        assert_eq!(named, ["acme/shop#1", "other/repo#2", "acme/shop#4", "other/repo#5"]);
    }
}
