//! Notes, and keeping exactly one of ours for each purpose.

use std::hash::{BuildHasher, RandomState};

use serde::Deserialize;

use super::GitLab;
use super::address::Route;
use crate::forge::{Comment, Comments, Event, EventKind, Posted, Thread, Topic, marked_body};
use crate::http::{Call, Result};

#[derive(Debug, Deserialize)]
pub(super) struct Note {
    #[serde(flatten)]
    pub comment: Comment,
    /// Written by GitLab about something that its author did.
    pub system: bool,
}

/// System notes are stored in English.
fn event_kind(body: &str) -> EventKind {
    let retargets = ["changed target branch", "changed automatically target branch"];
    let progress =
        ["approved this", "resolved all threads", "marked this merge request as **ready"];
    let first = body.lines().next().unwrap_or_default();
    let is_push = first.starts_with("added ") && first.trim_end_matches('s').ends_with(" commit");
    if retargets.iter().any(|start| body.starts_with(start))
        || body.starts_with("deleted the `") && body.contains("now targets")
    {
        EventKind::Retarget
    } else if body.contains("session") {
        EventKind::Session
    } else if is_push || progress.iter().any(|start| body.starts_with(start)) {
        EventKind::Progress
    } else {
        EventKind::Other
    }
}

impl GitLab {
    /// Read oldest first, since in this order a new note shifts no page.
    pub(super) fn notes(&self, on: Topic) -> Result<Vec<Note>> {
        let call = self.get(on.route("notes")).query("order_by", "created_at");
        let mut notes: Vec<Note> = call.query("sort", "asc").list()?;
        notes.sort_by_key(|note| note.comment.id);
        notes.dedup_by_key(|note| note.comment.id);
        Ok(notes)
    }

    pub(super) fn read_thread(&self, on: Topic) -> Result<Thread> {
        let mut thread = Thread::default();
        for Note { comment, system } in self.notes(on)? {
            if system {
                let Comment { id, body, author, created_at: at, .. } = comment;
                let (kind, comments_before) = (event_kind(&body), thread.comments.len());
                thread.events.push(Event { id, kind, by: author.id, at, comments_before });
            } else {
                thread.comments.push(comment);
            }
        }
        Ok(thread)
    }

    /// Leaves exactly one note of ours that has the line `marker` first and then says `text`.
    pub fn upsert_note(&self, on: Topic, marker: &str, text: &str) -> Result<Posted> {
        self.upsert(on, marker, &stored_form(marker, text))
    }

    /// A lock that is taken once: of all the calls with this marker, from any number of runs, only
    /// the one whose note is the oldest gets `true`.
    pub fn claim_note(&self, on: Topic, marker: &str, text: &str) -> Result<bool> {
        if !self.own_comments(on, marker)?.is_empty() {
            return Ok(false);
        }
        // It tells our note, when its answer is lost, from that of another run.
        let nonce = format!("<!-- {:016x} -->", RandomState::new().hash_one(std::process::id()));
        let body = format!("{}\n\n{nonce}", stored_form(marker, text));
        let is_this_calls = |note: &Posted| note.body.contains(&nonce);
        let notes = self.create(on, marker, &body, &is_this_calls)?;
        for late in notes.iter().skip(1).filter(|note| is_this_calls(note)) {
            self.remove(on, late)?;
        }
        Ok(notes.first().is_some_and(is_this_calls))
    }
}

impl Comments for GitLab {
    fn own_comments(&self, on: Topic, marker: &str) -> Result<Vec<Posted>> {
        Ok(Posted::among(self.read_thread(on)?, marker, self.current_user()?.id))
    }

    fn creation(&self, on: Topic) -> Result<Call<'_>> {
        Ok(self.post(on.route("notes")))
    }

    fn edit_and_deletion(&self, on: Topic, comment: u64) -> Result<(Call<'_>, Call<'_>)> {
        let route = on.route(format_args!("notes/{comment}"));
        Ok((self.put(&route), self.delete(&route)))
    }
}

/// The body as GitLab will keep it. A line that starts with `/` would run as a quick action with
/// our token, so it is moved off the first column whatever wrote it.
fn stored_form(marker: &str, text: &str) -> String {
    marked_body(marker, text).replace("\n/", "\n /")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_step_towards_the_merge_is_progress() {
        for (body, kind) in [
            ("added 2 commits\n\n<ul></ul>", EventKind::Progress),
            ("marked this merge request as **ready**", EventKind::Progress),
            ("mentioned in issue #9", EventKind::Other),
            ("added 1h of time spent", EventKind::Other),
        ] {
            assert_eq!(event_kind(body), kind, "{body}");
        }
    }
}
