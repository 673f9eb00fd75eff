//! Pull requests.

use std::sync::atomic::Ordering;

use serde::Deserialize;

use super::GitHub;
use super::accounts::{ACTOR, Actor};
use super::graphql::{Connection, PAGE, Query};
use super::projects::{Named, Object, REPOSITORY, Repository};
use super::reviews::{self, Reviews};
use crate::base::Oid;
use crate::forge::{Hold, Host, LiftedBy, Number, Pipeline, PipelineId, ProjectId, Request};
use crate::forge::{RequestFilter, RequestId, RequestState, Status, Time, short_number};
use crate::http::{Failure, Result};

/// What a list gives of each.
pub fn listed_fields() -> String {
    format!(
        "id number title body url state isDraft isCrossRepository author {ACTOR} {REPOSITORY}
         labels(first: 100) {{ nodes {{ name }} }} headRefName headRefOid baseRefName baseRefOid
         autoMergeRequest {{ enabledBy {ACTOR} }} isInMergeQueue mergedBy {ACTOR} mergeCommit {{ oid }}
         createdAt updatedAt mergedAt closedAt"
    )
}

/// GitHub works these out on demand, which is too slow for a list.
fn further_fields() -> String {
    format!(
        "mergeStateStatus reviewDecision isMergeQueueEnabled {}
         last: commits(last: 1) {{ nodes {{ commit {{
           checkSuites(first: 100) {{ totalCount nodes {{ status conclusion updatedAt }} }}
           status {{ contexts {{ context state createdAt }} }} }} }} }}",
        reviews::fields()
    )
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Pull {
    /// For mutations.
    pub id: String,
    number: Number,
    title: String,
    body: String,
    url: String,
    state: String,
    is_draft: bool,
    is_cross_repository: bool,
    author: Option<Actor>,
    repository: Repository,
    labels: Option<Connection<Named>>,
    head_ref_name: String,
    pub head_ref_oid: Oid,
    base_ref_name: String,
    base_ref_oid: Oid,
    pub auto_merge_request: Option<AutoMerge>,
    pub is_in_merge_queue: bool,
    merged_by: Option<Actor>,
    merge_commit: Option<Object>,
    created_at: Time,
    updated_at: Time,
    merged_at: Option<Time>,
    closed_at: Option<Time>,
    merge_state_status: Option<String>,
    review_decision: Option<String>,
    is_merge_queue_enabled: Option<bool>,
    stack: Option<serde::de::IgnoredAny>,
    #[serde(flatten)]
    pub reviews: Reviews,
    last: Option<Connection<PullCommit<Tested>>>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct AutoMerge {
    enabled_by: Option<Actor>,
}

#[derive(Debug, Deserialize)]
pub struct PullCommit<T> {
    pub commit: T,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Tested {
    check_suites: Option<Suites>,
    status: Option<Statuses>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Suites {
    total_count: u64,
    nodes: Vec<Option<Progress>>,
}

#[derive(Debug, Deserialize)]
struct Statuses {
    contexts: Vec<Progress>,
}

/// Of a check suite or a status.
#[derive(Debug, Deserialize)]
struct Progress {
    #[serde(alias = "state")]
    status: String,
    conclusion: Option<String>,
    #[serde(rename = "updatedAt", alias = "createdAt")]
    at: Time,
}

impl Pull {
    /// Its head pipeline then misses some changes.
    pub fn has_unread_checks(&self) -> bool {
        let commits = self.last.iter().flat_map(Connection::iter);
        let mut suites = commits.filter_map(|it| it.commit.check_suites.as_ref());
        suites.any(|it| it.total_count > it.nodes.len() as u64)
    }

    /// A token that may bypass the rules would merge without the reviews, so the gate looks itself.
    fn hold(&self) -> Option<Hold> {
        use LiftedBy::{Nothing, Push, Review};
        let (state, decision) =
            (self.merge_state_status.as_deref(), self.review_decision.as_deref());
        let has_objection = self.reviews.has_objection();
        let holds = [
            (self.stack.is_some(), "a stack of pull requests", Nothing),
            (self.is_merge_queue_enabled == Some(true), "a merge queue", Nothing),
            (state == Some("DIRTY"), "conflict", Push),
            (state == Some("BEHIND"), "behind", Push),
            (has_objection || decision == Some("CHANGES_REQUESTED"), "changes requested", Review),
            (decision.is_some_and(|it| it != "APPROVED"), "review required", Review),
        ];
        let (_, name, lifted_by) = holds.into_iter().find(|(applies, ..)| *applies)?;
        Some(Hold { name: name.into(), lifted_by })
    }

    /// Stands for all of the head's checks. Its number changes whenever one of them does, so
    /// whatever compares two readings of a request notices.
    fn head_pipeline(&self) -> Option<Pipeline> {
        let Tested { check_suites, status } = &self.last.as_ref()?.iter().next()?.commit;
        let suites = check_suites.iter().flat_map(|it| it.nodes.iter().flatten());
        let all = suites.chain(status.iter().flat_map(|it| &it.contexts));
        let mut all = Vec::from_iter(all.map(|it| (it.at, &it.status, &it.conclusion)));
        all.sort();
        let count = check_suites.as_ref().map(|it| it.total_count);
        Some(Pipeline {
            id: PipelineId(short_number(format!("{count:?} {all:?}"))),
            project_id: self.repository.id,
            sha: self.head_ref_oid.clone(),
            git_ref: None,
            status: Status::Unknown,
            source: None,
            web_url: format!("{}/checks", self.url),
            created_at: None,
            updated_at: all.last().map(|(at, ..)| *at),
            user: None,
        })
    }
}

impl GitHub {
    pub(super) fn to_request(&self, pull: Pull) -> Request {
        let state = match &*pull.state {
            "OPEN" => RequestState::Opened,
            "CLOSED" => RequestState::Closed,
            "MERGED" => RequestState::Merged,
            _ => RequestState::Unknown,
        };
        let is_open = state == RequestState::Opened;
        let (hold, head_pipeline) = (pull.hold().filter(|_| is_open), pull.head_pipeline());
        let armed = is_open && (pull.auto_merge_request.is_some() || pull.is_in_merge_queue);
        // The gate never arms a request, so one that is armed by nobody known is not its own.
        let armer =
            armed.then(|| Actor::user(pull.auto_merge_request.and_then(|it| it.enabled_by)));
        Request {
            id: Host::GitHub.request(self.id_of(&pull.repository), pull.number),
            title: pull.title,
            description: Some(pull.body),
            web_url: pull.url,
            state,
            draft: pull.is_draft,
            is_fork: pull.is_cross_repository,
            author: Actor::if_any(pull.author),
            labels: label_names(pull.labels),
            source_branch: pull.head_ref_name,
            target_branch: pull.base_ref_name,
            head: Some(pull.head_ref_oid),
            squash: false,
            armed,
            merge_user: Actor::if_any(pull.merged_by).or(armer),
            merge_commit: pull.merge_commit.map(|it| it.oid),
            squash_commit: None,
            hold,
            dismissals: pull.reviews.dismissals(),
            is_being_checked: is_open && pull.merge_state_status.as_deref() == Some("UNKNOWN"),
            created_at: pull.created_at,
            merged_at: pull.merged_at,
            closed_at: pull.closed_at.filter(|_| state == RequestState::Closed),
            base: Some(pull.base_ref_oid),
            merge_error: None,
            head_pipeline,
        }
    }

    /// Calls `ask` with all the fields of a [`Pull`] that this server has.
    pub(super) fn with_all_fields<T>(&self, ask: impl Fn(&str) -> Result<T>) -> Result<T> {
        let fields = format!("{} {}", listed_fields(), further_fields());
        if !self.lacks_stacks.load(Ordering::Relaxed) {
            match ask(&format!("{fields} stack {{ size }}")) {
                Err(error)
                    if error.is(Failure::Unsupported) && error.detail.contains("'stack'") =>
                {
                    self.lacks_stacks.store(true, Ordering::Relaxed)
                }
                answer => return answer,
            }
        }
        ask(&fields)
    }

    pub(super) fn query_pull(&self, id: RequestId, fields: &str) -> Result<Query<'_>> {
        let selection = format!("pullRequest(number: {}) {{ {fields} }}", id.number);
        Ok(self.query_in(id.project, &id.reference(), &selection)?.at("pullRequest"))
    }

    pub(super) fn pull(&self, id: RequestId) -> Result<Pull> {
        self.with_all_fields(|fields| self.query_pull(id, fields)?.send())
    }

    pub(super) fn pull_request(&self, id: RequestId) -> Result<Request> {
        Ok(self.to_request(self.pull(id)?))
    }

    /// Oldest first. With `from`, only those from that branch of the repository itself.
    pub(super) fn pulls(
        &self,
        project: ProjectId,
        filter: RequestFilter,
        from: Option<&str>,
    ) -> Result<Vec<Request>> {
        let RequestFilter { state, target_branch, updated_after: since, label } = filter;
        let order = if since.is_some() {
            "UPDATED_AT, direction: DESC"
        } else {
            "CREATED_AT, direction: ASC"
        };
        let selection = format!(
            "pullRequests(first: 100, after: $after, states: $states, baseRefName: $base, headRefName: $head,
               labels: $labels, orderBy: {{ field: {order} }}) {{ nodes {{ {} }} {PAGE} }}",
            listed_fields()
        );
        let states = state.map(|state| match state {
            RequestState::Merged => ["MERGED"],
            RequestState::Closed => ["CLOSED"],
            _ => ["OPEN"],
        });
        let query = (self.query_in(project, "the pull requests", &selection)?.at("pullRequests"))
            .with("states", "[PullRequestState!]", states)
            .with("base", "String", target_branch)
            .with("head", "String", from)
            .with("labels", "[String!]", label.map(|it| [it]));
        let pulls =
            query.list_while(|it: &Pull| since.is_none_or(|since| it.updated_at >= since))?;
        let mut requests = Vec::from_iter(pulls.into_iter().map(|it| self.to_request(it)));
        requests.retain(|it| from.is_none() || !it.is_fork);
        requests.sort_by_key(|it| it.id);
        requests.dedup_by_key(|it| it.id);
        Ok(requests)
    }

    /// Every other request, in any state, from the same branch.
    pub(super) fn others_from_branch(&self, request: &Request) -> Result<Vec<Request>> {
        let all =
            self.pulls(request.id.project, RequestFilter::default(), Some(&request.source_branch))?;
        Ok(all.into_iter().filter(|it| it.id != request.id).collect())
    }
}

pub fn label_names(labels: Option<Connection<Named>>) -> Vec<String> {
    labels.into_iter().flat_map(Connection::items).map(|label| label.name).collect()
}

pub fn head_ref(request: &Request) -> String {
    format!("refs/pull/{}/head", request.id.number)
}
