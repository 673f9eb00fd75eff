//! The comments and events of a pull request or an issue.

use chrono::TimeDelta;
use serde::Deserialize;

use super::GitHub;
use super::accounts::{ACTOR, Actor};
use super::graphql::{PAGE, Query, big_number};
use crate::forge::{Comment, Event, EventKind, Flaw, IssueId, Thread, Time, Topic, short_number};
use crate::http::Result;

/// Each one's type, its name as a filter, and what it is to the gate. A push leaves no event, and
/// shows in the head and its checks.
const EVENTS: [(&str, &str, EventKind); 6] = [
    ("BaseRefChangedEvent", "BASE_REF_CHANGED_EVENT", EventKind::Retarget),
    (
        "AutomaticBaseChangeSucceededEvent",
        "AUTOMATIC_BASE_CHANGE_SUCCEEDED_EVENT",
        EventKind::Retarget,
    ),
    ("HeadRefForcePushedEvent", "HEAD_REF_FORCE_PUSHED_EVENT", EventKind::Progress),
    ("ReadyForReviewEvent", "READY_FOR_REVIEW_EVENT", EventKind::Progress),
    ("ReopenedEvent", "REOPENED_EVENT", EventKind::Progress),
    ("ReviewDismissedEvent", "REVIEW_DISMISSED_EVENT", EventKind::Other),
];

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Item {
    #[serde(rename = "__typename")]
    kind: String,
    id: String,
    #[serde(alias = "author")]
    actor: Option<Actor>,
    created_at: Time,
    #[serde(flatten)]
    said: Option<Said>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Said {
    #[serde(rename = "fullDatabaseId", deserialize_with = "big_number")]
    id: u64,
    body: String,
    last_edited_at: Option<Time>,
    editor: Option<Actor>,
}

/// `after` is the cursor's variable, or `null`.
pub fn timeline_of_pull(after: &str) -> String {
    let filters = EVENTS.map(|(_, filter, _)| filter).join(", ");
    let events = EVENTS.map(|(kind, ..)| format!("... on {kind} {{ id actor {ACTOR} createdAt }}"));
    let more = format!("{} ... on PullRequestReview {}", events.join(" "), said());
    timeline(after, &format!(", PULL_REQUEST_REVIEW, {filters}"), &more)
}

fn said() -> String {
    format!("{{ id fullDatabaseId body author {ACTOR} editor {ACTOR} createdAt lastEditedAt }}")
}

fn timeline(after: &str, more_filters: &str, more: &str) -> String {
    format!(
        "timelineItems(first: 100, after: {after}, itemTypes: [ISSUE_COMMENT{more_filters}]) {{ {PAGE} nodes {{
           __typename {more} ... on IssueComment {} }} }}",
        said()
    )
}

/// GraphQL does not say whether an App posted it in a person's name.
pub fn needs_a_closer_look(comment: &Comment) -> bool {
    comment.may_be_a_command() && comment.flaw().is_none() && !comment.author.username.is_of_app()
}

pub fn to_thread(items: impl IntoIterator<Item = Item>) -> Thread {
    let mut thread = Thread::default();
    for Item { kind, id, actor, created_at, said } in items {
        let is_comment = kind == "IssueComment";
        if !is_comment {
            thread.events.push(Event {
                id: short_number(id),
                kind: EVENTS.iter().find(|it| it.0 == kind).map_or(EventKind::Progress, |it| it.2),
                by: Actor::user(actor.clone()).id,
                at: created_at,
                comments_before: thread.comments.len(),
            });
        }
        if let Some(Said { id, body, last_edited_at, editor }) = said {
            // Anybody who may push can rewrite anybody's comment. The words are then the editor's.
            let author = Actor::user(if last_edited_at.is_some() { editor } else { actor });
            // Times are in whole seconds, and an edit within the first must show too.
            let edited = last_edited_at.map(|at| at.max(created_at + TimeDelta::milliseconds(1)));
            let (updated_at, detour) =
                (edited.unwrap_or(created_at), (!is_comment).then_some(Flaw::InReview));
            let comment = Comment { id, body, author, created_at, updated_at, detour };
            thread.comments.extend((is_comment || comment.may_be_a_command()).then_some(comment));
        }
    }
    thread
}

impl GitHub {
    pub(super) fn query_issue(&self, id: IssueId, fields: &str) -> Result<Query<'_>> {
        let selection =
            format!("issueOrPullRequest(number: {}) {{ ... on Issue {{ {fields} }} }}", id.number);
        Ok(self
            .query_in(id.project, &format!("#{}", id.number), &selection)?
            .at("issueOrPullRequest"))
    }

    /// Without asking which comments an App posted, so no command in it is to be obeyed.
    pub(super) fn read_timeline(&self, on: Topic) -> Result<Thread> {
        let query = match on {
            Topic::Request(id) => self.query_pull(id, &timeline_of_pull("$after"))?,
            Topic::Issue(id) => self.query_issue(id, &timeline("$after", "", ""))?,
        };
        Ok(to_thread(query.at("timelineItems").list()?))
    }

    pub(super) fn read_thread(&self, on: Topic) -> Result<Thread> {
        let mut thread = self.read_timeline(on)?;
        let commands =
            Vec::from_iter(thread.comments.iter_mut().filter(|it| needs_a_closer_look(it)));
        if !commands.is_empty() {
            let direct = self.direct_comments(on)?;
            for comment in commands.into_iter().filter(|it| !direct.contains(&it.id)) {
                comment.detour = Some(Flaw::ThroughApp);
            }
        }
        Ok(thread)
    }
}
