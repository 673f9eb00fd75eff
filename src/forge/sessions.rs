//! Agents' sessions that the host itself runs.

use std::collections::BTreeSet;

use super::{SessionId, Time, Topic};
use crate::base::{Error, Username};
use crate::policy::Policy;
use crate::spend::Usage;

#[derive(Debug, Clone)]
pub struct Session {
    pub id: SessionId,
    /// As a person would name it.
    pub label: String,
    pub web_url: Option<String>,
    pub created_at: Option<Time>,
    /// It will make no more model calls.
    pub is_finished: bool,
}

/// One that runs or ran in a project's CI, whether or not it has opened a request.
#[derive(Debug, Clone)]
pub struct CiSession {
    pub session: Session,
    /// The account that its job runs as.
    pub account: Option<Username>,
    /// The request or issue that it was started on.
    pub topic: Option<Topic>,
    /// So far.
    pub usage: Usage,
}

/// What came of asking the host to end a session.
#[derive(Debug, Clone)]
pub enum Stop {
    Stopped,
    /// The token may not stop the session itself.
    PipelineCancelled,
    Refused(Error),
}

/// Those of one request.
#[derive(Debug, Clone, Default)]
pub struct Sessions {
    pub found: Vec<Session>,
    /// Why the links could not be read. Not every team has sessions, so this alone is no fault.
    pub denied: Option<Error>,
    /// How many the host linked or the description named, readable or not.
    pub count: usize,
    /// Those that only the description names. They count, but anybody can write a description.
    pub unlinked: BTreeSet<SessionId>,
    /// How many sessions were only started on the request, and so did not write its first commit.
    pub joined: usize,
    /// All that the host linked, if that took the links of its issues. Those can change with no
    /// trace on the request.
    pub through_issues: Option<BTreeSet<SessionId>>,
}

#[derive(Debug, Clone, Copy)]
pub struct FlowStart<'a> {
    pub policy: &'a Policy,
    /// Its name in the charter.
    pub flow: &'a str,
    pub goal: &'a str,
    /// Of the comment that claims the start. Each marker starts a flow once.
    pub marker: &'a str,
    pub text: &'a str,
}

#[derive(Debug)]
pub enum Started {
    /// By this run or another; or the answer was lost, and it may have been.
    Yes,
    /// The host turned it down, and the claim stands.
    Refused(Error),
}

impl Sessions {
    pub fn running(&self) -> impl Iterator<Item = &Session> {
        self.found.iter().filter(|session| !session.is_finished)
    }

    pub fn stoppable(&self) -> impl Iterator<Item = &Session> {
        self.running().filter(|session| !self.unlinked.contains(&session.id))
    }
}
