//! GitLab's record of who pushed what, which it keeps whether or not a pipeline ran.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use serde::Deserialize;

use super::{GitLab, ProjectId, Result, Time, TokenKind, User};
use crate::base::Oid;

#[derive(Debug, Clone, Deserialize)]
pub struct PushEvent {
    id: u64,
    pub created_at: Time,
    pub author: Option<User>,
    #[serde(rename = "push_data", default)]
    pub moved: RefMove,
}

/// All is `None` for a push of many refs, which GitLab collapses into one event.
#[derive(Debug, Clone, Default, Deserialize)]
pub struct RefMove {
    #[serde(rename = "ref")]
    pub name: Option<String>,
    /// `None` if the push made the ref.
    #[serde(rename = "commit_from")]
    pub from: Option<Oid>,
    /// `None` if the push deleted the ref.
    #[serde(rename = "commit_to")]
    pub to: Option<Oid>,
    ref_type: Option<String>,
}

/// How far back a project's events have been read, and those events.
type Known = (Time, Arc<[PushEvent]>);

/// Events never change, so each is read once.
#[derive(Debug, Default)]
pub(super) struct PushCache(Mutex<HashMap<ProjectId, Known>>);

impl PushEvent {
    pub fn is_on(&self, branch: &str) -> bool {
        self.moved.name.as_deref() == Some(branch)
    }

    pub fn is_collapsed(&self) -> bool {
        self.moved.name.is_none()
    }
}

impl GitLab {
    /// A job token cannot.
    pub fn can_read_pushes(&self) -> bool {
        self.settings.token.kind() != TokenKind::Job
    }

    /// Pushes to branches, oldest first, from `since` or earlier. The API filters by neither branch
    /// nor commit, so a later call reads only what is new.
    pub fn pushes(&self, project: ProjectId, since: Time) -> Result<Arc<[PushEvent]>> {
        let mut cache = self.push_cache.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = cache.get(&project).filter(|(back_to, _)| *back_to <= since).cloned();
        let (since, known) = known.unwrap_or((since, Arc::default()));
        let mut fresh = Vec::new();
        let call = self.get(project.route("events")).query("action", "pushed");
        call.query("sort", "desc").find(|event: PushEvent| {
            if event.created_at < since || known.last().is_some_and(|last| event.id <= last.id) {
                return Some(());
            }
            fresh.extend((event.moved.ref_type.as_deref() != Some("tag")).then_some(event));
            None
        })?;
        // A push between two pages shows an event on both.
        fresh.sort_by_key(|event| event.id);
        fresh.dedup_by_key(|event| event.id);
        let all =
            if fresh.is_empty() { known } else { known.iter().cloned().chain(fresh).collect() };
        cache.insert(project, (since, Arc::clone(&all)));
        Ok(all)
    }
}
