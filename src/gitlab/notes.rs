//! Notes, and keeping exactly one of ours for each purpose.

use std::hash::{BuildHasher, RandomState};

use serde::Deserialize;
use serde_json::json;

use super::GitLab;
use super::address::Route;
use crate::forge::{Comment, Event, EventKind, Thread, Topic};
use crate::http::{Result, found};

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
    pub fn upsert_note(&self, on: Topic, marker: &str, text: &str) -> Result<Comment> {
        let body = stored_form(marker, text);
        let mut ours = self.own_notes(on, marker)?;
        if ours.is_empty() {
            ours = self.create_note(on, marker, &body, |_| true)?;
        }
        // Every run keeps the oldest, so that two of them never delete each other's.
        let mut note = ours.remove(0);
        if note.body.trim_end() != body {
            let edit = self.put(on.route(format_args!("notes/{}", note.id)));
            note = edit.json(json!({ "body": body })).send()?;
        }
        for duplicate in ours {
            self.delete_note(on, &duplicate)?;
        }
        Ok(note)
    }

    /// A lock that is taken once: of all the calls with this marker, from any number of runs, only
    /// the one whose note is the oldest gets `true`.
    pub fn claim_note(&self, on: Topic, marker: &str, text: &str) -> Result<bool> {
        if !self.own_notes(on, marker)?.is_empty() {
            return Ok(false);
        }
        // It tells our note, when its answer is lost, from that of another run.
        let nonce = format!("<!-- {:016x} -->", RandomState::new().hash_one(std::process::id()));
        let body = format!("{}\n\n{nonce}", stored_form(marker, text));
        let is_this_calls = |note: &Comment| note.body.contains(&nonce);
        let notes = self.create_note(on, marker, &body, is_this_calls)?;
        for late in notes.iter().skip(1).filter(|note| is_this_calls(note)) {
            self.delete_note(on, late)?;
        }
        Ok(notes.first().is_some_and(is_this_calls))
    }

    /// Returns our notes with this marker, oldest first and never none. There are several when
    /// another run has created one at the same moment.
    fn create_note(
        &self,
        on: Topic,
        marker: &str,
        body: &str,
        will_do: impl Fn(&Comment) -> bool,
    ) -> Result<Vec<Comment>> {
        let create = self.post(on.route("notes")).json(json!({ "body": body }));
        let created =
            create.send_or_find(|| Ok(self.own_notes(on, marker)?.into_iter().find(&will_do)))?;
        let mut ours = self.own_notes(on, marker)?;
        if let Err(place) = ours.binary_search_by_key(&created.id, |note| note.id) {
            ours.insert(place, created);
        }
        Ok(ours)
    }

    fn delete_note(&self, on: Topic, note: &Comment) -> Result<()> {
        found(self.delete(on.route(format_args!("notes/{}", note.id))).run()).map(drop)
    }

    fn own_notes(&self, on: Topic, marker: &str) -> Result<Vec<Comment>> {
        let own = self.current_user()?.id;
        let mut notes = self.read_thread(on)?.comments;
        notes.retain(|note| note.is_marked(marker, own));
        Ok(notes)
    }
}

/// The body as GitLab will keep it. A line that starts with `/` would run as a quick action with
/// our token, so it is moved off the first column whatever wrote it.
fn stored_form(marker: &str, text: &str) -> String {
    let text = text.strip_prefix(marker).map_or(text, |rest| rest.trim_start_matches(['\r', '\n']));
    let body = format!("{marker}\n\n{text}").replace(['\r', '\0'], "").replace("\n/", "\n /");
    body.trim_end().to_owned()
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
