//! Many requests in one query, so that a sweep costs little of the hour's allowance.
//!
//! Conditional requests cannot do that: an ETag holds for one token, and an App's lasts an hour.

use std::collections::HashMap;

use serde::Deserialize;

use super::GitHub;
use super::activity::Push;
use super::graphql::{Connection, PAGE};
use super::pulls::{Pull, PullCommit};
use super::timeline::{Item, needs_a_closer_look, timeline_of_pull, to_thread};
use crate::base::Username;
use crate::forge::{
    Contributors, Number, ProjectId, Request, RequestId, Revision, SweepIndex, Thread,
};
use crate::http::Result;

/// GitHub ends a query that takes ten seconds.
const BATCH: usize = 25;

/// How far back the repository's pushes are read, for each request of the sweep and at least.
const PUSHES_PER_REQUEST: usize = 5;
const FEWEST_PUSHES: usize = 100;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    #[serde(flatten)]
    pull: Pull,
    timeline_items: Connection<Item>,
    commits: Connection<PullCommit<Signed>>,
}

#[derive(Deserialize)]
struct Signed {
    author: Option<Signature>,
    committer: Option<Signature>,
}

#[derive(Deserialize)]
struct Signature {
    email: Option<String>,
}

struct Known {
    request: Request,
    has_approved: bool,
    has_unread_checks: bool,
    /// Each is `None` if this query does not tell all of it.
    thread: Option<Thread>,
    emails: Option<Vec<String>>,
}

pub(super) struct Batches<'a> {
    github: &'a GitHub,
    project: ProjectId,
    numbers: Vec<Number>,
    /// The present batch.
    known: HashMap<Number, Known>,
    pushes: Option<Vec<Push>>,
}

impl<'a> Batches<'a> {
    pub fn new(github: &'a GitHub, project: ProjectId, requests: &[RequestId]) -> Self {
        let numbers = requests.iter().map(|id| id.number).collect();
        Self { github, project, numbers, known: HashMap::new(), pushes: None }
    }

    /// Reads it together with those that follow it.
    fn known(&mut self, number: Number) -> Result<Option<&Known>> {
        if !self.known.contains_key(&number) {
            let (github, own) = (self.github, self.github.current_account()?.id);
            let entries: HashMap<String, Entry> = github.with_all_fields(|fields| {
                let fields = format!(
                    "{fields} {} commits(first: 100) {{ {PAGE} nodes {{ commit {{ author {{ email }} committer {{ email }} }} }} }}",
                    timeline_of_pull("null")
                );
                let batch = self.numbers.iter().skip_while(|it| **it != number).take(BATCH);
                let each = Vec::from_iter(batch.map(|it| format!("r{it}: pullRequest(number: {it}) {{ ...Swept }}")));
                let query = github.query_in(self.project, "the open pull requests", &each.join(" "))?;
                query.with_fragment(format!("fragment Swept on PullRequest {{ {fields} }}")).send()
            })?;
            self.known.clear();
            for Entry { pull, timeline_items: items, commits } in entries.into_values() {
                let emails = (!commits.has_more()).then(|| {
                    let signatures =
                        commits.items().flat_map(|it| [it.commit.author, it.commit.committer]);
                    signatures.map(|it| it.and_then(|it| it.email).unwrap_or_default()).collect()
                });
                let thread = (!items.has_more()).then(|| to_thread(items.items()));
                let thread = thread.filter(|it| !it.comments.iter().any(needs_a_closer_look));
                let (has_approved, has_unread_checks) =
                    (pull.reviews.approval_by(own).is_some(), pull.has_unread_checks());
                let request = github.to_request(pull);
                let known = Known { request, has_approved, has_unread_checks, thread, emails };
                self.known.insert(known.request.id.number, known);
            }
        }
        Ok(self.known.get(&number))
    }
}

impl SweepIndex for Batches<'_> {
    fn details(&mut self, listed: &Request) -> Result<Option<(Request, Thread)>> {
        let known = self.known(listed.id.number)?;
        Ok(known.and_then(|it| Some((it.request.clone(), it.thread.clone()?))))
    }

    fn has_approved(&self, listed: &Request) -> Option<bool> {
        Some(self.known.get(&listed.id.number)?.has_approved)
    }

    /// The number of the request's head pipeline already stands for the checks that were read.
    fn is_at(&mut self, request: &Request, _: &Revision) -> Result<bool> {
        Ok(self.known(request.id.number)?.is_some_and(|it| !it.has_unread_checks))
    }

    /// An agent's push that is older than those read has had the gate's note, unless the request was
    /// a draft or closed then. The author stands in for the pushes of before the gate's time.
    fn contributors(&mut self, request: &Request, _: &[&Username]) -> Result<Option<Contributors>> {
        let Some(Known { emails: Some(emails), thread: Some(thread), .. }) =
            self.known(request.id.number)?
        else {
            return Ok(None);
        };
        let (emails, last_event) = (emails.clone(), thread.events.last().map(|it| it.at));
        if self.pushes.is_none() {
            let mut left = FEWEST_PUSHES.max(self.numbers.len() * PUSHES_PER_REQUEST);
            let is_last = |_: &Push| {
                left -= 1;
                left == 0
            };
            self.pushes = Some(self.github.pushes(self.project, None, is_last)?);
        }
        let recent = self.pushes.as_deref().unwrap_or_default();
        let has_woken = recent
            .first()
            .is_some_and(|oldest| request.created_at < oldest.at && Some(oldest.at) <= last_event);
        let older = if has_woken { self.github.source_pushes(request)? } else { Vec::new() };
        let own = recent
            .iter()
            .chain(&older)
            .filter(|it| !request.is_fork && it.is_on(&request.source_branch));
        let pushers = own
            .filter(|it| it.to().is_some())
            .filter_map(Push::by)
            .chain(request.author.clone())
            .collect();
        Ok(Some(Contributors { pushers, emails }))
    }
}
