//! GitLab's record of who pushed what, which it keeps whether or not a pipeline ran.

use std::sync::Arc;

use serde::Deserialize;

use crate::base::Oid;
use crate::forge::{Time, User};

#[derive(Debug, Clone, Deserialize)]
pub struct PushEvent {
    pub id: u64,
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
    pub ref_type: Option<String>,
}

/// How far back a project's events have been read, and those events.
pub type KnownPushes = (Time, Arc<[PushEvent]>);

impl PushEvent {
    pub fn is_on(&self, branch: &str) -> bool {
        self.moved.name.as_deref() == Some(branch) && !self.is_of_tag()
    }

    pub fn is_of_tag(&self) -> bool {
        self.moved.ref_type.as_deref() == Some("tag")
    }

    pub fn is_collapsed(&self) -> bool {
        self.moved.name.is_none()
    }
}
