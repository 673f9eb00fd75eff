//! Many requests in one query, so that a sweep costs little of the hour's allowance.
//!
//! Conditional requests cannot do that: an ETag holds for one token, and an App's lasts an hour.

use std::collections::HashMap;

use serde::Deserialize;

use super::GitHub;
use super::activity::Push;
use super::graphql::{Connection, PAGE};
use super::pulls::{Pull, PullCommit};
use super::timeline::{Item, timeline_of_pull, to_thread};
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
    /// Each is `None` if one page did not hold it all.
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
                let (has_approved, request) =
                    (pull.approval_by(own).is_some(), github.to_request(pull));
                self.known
                    .insert(request.id.number, Known { request, has_approved, thread, emails });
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

    /// The number of the request's head pipeline already stands for all of its checks.
    fn is_at(&mut self, _: &Request, _: &Revision) -> Result<bool> {
        Ok(true)
    }

    /// An agent's push that is older than those read has had the gate's note, so the sweep does not
    /// get here. The author stands in for the pushes of before the gate's time.
    fn contributors(&mut self, request: &Request, _: &[&Username]) -> Result<Option<Contributors>> {
        let Some(emails) = self.known(request.id.number)?.and_then(|it| it.emails.clone()) else {
            return Ok(None);
        };
        if self.pushes.is_none() {
            let mut left = FEWEST_PUSHES.max(self.numbers.len() * PUSHES_PER_REQUEST);
            let is_last = |_: &Push| {
                left -= 1;
                left == 0
            };
            self.pushes = Some(self.github.pushes(self.project, None, is_last)?);
        }
        let own = self
            .pushes
            .iter()
            .flatten()
            .filter(|it| !request.is_fork && it.is_on(&request.source_branch));
        let pushers = own
            .filter(|it| it.to().is_some())
            .filter_map(Push::by)
            .chain(request.author.clone())
            .collect();
        Ok(Some(Contributors { pushers, emails }))
    }
}
