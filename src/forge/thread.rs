//! What was said and done on a request or issue.

use serde::Deserialize;

use super::{Marker, Time, User, UserId};

/// Both lists are oldest first.
#[derive(Debug, Clone, Default)]
pub struct Thread {
    pub comments: Vec<Comment>,
    pub events: Vec<Event>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Comment {
    pub id: u64,
    pub body: String,
    pub author: User,
    pub created_at: Time,
    pub updated_at: Time,
    /// Set by a host that has other ways to post than a plain comment.
    #[serde(skip)]
    pub detour: Option<Flaw>,
}

/// Why a command in a comment may not be its author's own word.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Flaw {
    Edited,
    /// An agent's App can post in the name of whoever started it.
    ThroughApp,
    /// The host does not say whether an App posted a review.
    InReview,
}

/// The host's own record of something that an account did, such as a push or an approval.
#[derive(Debug, Clone)]
pub struct Event {
    pub id: u64,
    pub kind: EventKind,
    pub by: UserId,
    pub at: Time,
    /// How many of the comments came before it.
    pub comments_before: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EventKind {
    /// The target was changed, by hand or because the old one was merged.
    Retarget,
    /// An agent's session started or ended.
    Session,
    /// A push, an approval, or another step towards the merge.
    Progress,
    /// Such as a mention elsewhere, or a new assignee.
    Other,
}

impl Comment {
    /// On some hosts a reaction or a reply counts too.
    pub fn is_edited(&self) -> bool {
        self.updated_at != self.created_at
    }

    pub fn flaw(&self) -> Option<Flaw> {
        self.detour.or(self.is_edited().then_some(Flaw::Edited))
    }

    /// Whether it starts as `charter accept` and `charter resume` do.
    pub fn may_be_a_command(&self) -> bool {
        let start = self.body.trim_start_matches(|it: char| !it.is_alphanumeric());
        start.get(..7).is_some_and(|word| word.eq_ignore_ascii_case("charter"))
    }

    /// Anyone can post a marker, so it counts only together with the author.
    pub fn is_marked(&self, marker: &str, author: UserId) -> bool {
        self.author.id == author && self.body.lines().next() == Some(marker)
    }
}

impl Thread {
    pub fn marked(&self, marker: &str, author: UserId) -> Option<&Comment> {
        self.comments.iter().find(|comment| comment.is_marked(marker, author))
    }

    pub fn gate_note(&self, gate: UserId) -> Option<&Comment> {
        self.marked(&Marker::Gate.line(), gate)
    }

    /// What the gate's note keeps under this marker.
    pub fn noted(&self, marker: Marker, gate: UserId) -> Option<&str> {
        marker.find(&self.gate_note(gate)?.body)
    }

    /// One for each attempt.
    pub fn repair_notes(&self, gate: UserId) -> impl Iterator<Item = &Comment> {
        self.comments.iter().filter(move |comment| {
            let first = comment.body.lines().next().unwrap_or_default();
            comment.author.id == gate && Marker::Repair.find(first).is_some()
        })
    }

    pub fn last_retarget(&self) -> Option<&Event> {
        self.events.iter().rfind(|event| event.kind == EventKind::Retarget)
    }
}
