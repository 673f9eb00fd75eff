//! The reviews of a pull request.

use serde::Deserialize;

use super::accounts::{ACTOR, Actor};
use super::graphql::{Connection, big_number};
use super::projects::Object;
use crate::forge::{Dismissal, Time, User, UserId};

pub fn fields() -> String {
    let review = format!(
        "{{ fullDatabaseId state author {ACTOR} authorCanPushToRepository submittedAt commit {{ oid }} }}"
    );
    format!(
        "latestOpinionatedReviews(first: 100) {{ nodes {review} }}
         dismissed: timelineItems(last: 100, itemTypes: [REVIEW_DISMISSED_EVENT]) {{ nodes {{
           ... on ReviewDismissedEvent {{ actor {ACTOR} previousReviewState review {review} }} }} }}"
    )
}

/// A list of pull requests leaves them out.
#[derive(Debug, Deserialize)]
pub struct Reviews {
    #[serde(rename = "latestOpinionatedReviews")]
    latest: Option<Connection<Review>>,
    dismissed: Option<Connection<Dismissed>>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Review {
    #[serde(rename = "fullDatabaseId", deserialize_with = "big_number")]
    pub id: u64,
    state: String,
    author: Option<Actor>,
    #[serde(rename = "authorCanPushToRepository")]
    is_by_a_writer: bool,
    submitted_at: Option<Time>,
    pub commit: Option<Object>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Dismissed {
    actor: Option<Actor>,
    previous_review_state: String,
    review: Option<Review>,
}

const OBJECTION: &str = "CHANGES_REQUESTED";

impl Review {
    fn by(&self) -> User {
        Actor::user(self.author.clone())
    }
}

impl Reviews {
    fn latest(&self) -> impl Iterator<Item = &Review> {
        self.latest.iter().flat_map(Connection::iter)
    }

    pub fn approval_by(&self, account: UserId) -> Option<&Review> {
        self.latest().find(|it| it.state == "APPROVED" && it.by().id == account)
    }

    pub fn has_objection(&self) -> bool {
        self.latest().any(|it| it.is_by_a_writer && it.state == OBJECTION)
    }

    /// Of each reviewer's last request for changes, unless they withdrew it or have reviewed since.
    pub fn dismissals(&self) -> Vec<Dismissal> {
        let all = self.dismissed.iter().flat_map(Connection::iter);
        let all = Vec::from_iter(all.filter_map(|it| Some((it, it.review.as_ref()?))));
        let reviews = || self.latest().chain(all.iter().map(|(_, review)| *review));
        let stands = |review: &Review| {
            !reviews()
                .any(|it| it.by().id == review.by().id && it.submitted_at > review.submitted_at)
        };
        (all.iter())
            .filter(|(it, review)| {
                it.previous_review_state == OBJECTION && review.is_by_a_writer && stands(review)
            })
            .map(|(it, review)| Dismissal {
                by: Actor::user(it.actor.clone()).username,
                reviewer: review.by().username,
            })
            .filter(|it| it.by != it.reviewer)
            .collect()
    }
}
