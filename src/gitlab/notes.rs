//! Notes, and keeping exactly one of ours for each purpose.

use std::hash::{BuildHasher, RandomState};

use serde::Deserialize;
use serde_json::json;

use super::error::found;
use super::{GitLab, Noteable, Result, Time, User, UserId};

#[derive(Debug, Clone, Deserialize)]
pub struct Note {
    pub id: u64,
    pub body: String,
    pub author: User,
    /// Written by GitLab about something that `author` did.
    pub system: bool,
    pub created_at: Time,
    pub updated_at: Time,
}

impl Note {
    /// A reaction, a reply or resolving its thread counts too: the API has one time for them all.
    pub fn is_edited(&self) -> bool {
        self.updated_at != self.created_at
    }

    /// Whether GitLab says here that the request's target was changed, by hand or because the old
    /// one was merged. System notes are stored in English.
    pub fn is_retarget(&self) -> bool {
        let starts = ["changed target branch", "changed automatically target branch"];
        self.system
            && (starts.iter().any(|start| self.body.starts_with(start))
                || self.body.starts_with("deleted the `") && self.body.contains("now targets"))
    }

    /// Anyone can post a marker, so it counts only together with the author.
    pub fn is_marked(&self, marker: &str, author: UserId) -> bool {
        !self.system && self.author.id == author && self.body.lines().next() == Some(marker)
    }
}

impl GitLab {
    /// Oldest first, system notes included. In this order a new note shifts no page.
    pub fn notes(&self, on: impl Into<Noteable>) -> Result<Vec<Note>> {
        let route = format!("{}/notes", on.into().route());
        self.get(route).query("order_by", "created_at").query("sort", "asc").list()
    }

    /// Leaves exactly one note of ours that has the line `marker` first and then says `text`.
    pub fn upsert_note(&self, on: impl Into<Noteable>, marker: &str, text: &str) -> Result<Note> {
        let on = on.into();
        let body = stored_form(marker, text);
        let mut ours = self.own_notes(on, marker)?;
        if ours.is_empty() {
            ours = self.create_note(on, marker, &body, |_| true)?;
        }
        // Every run keeps the oldest, so that two of them never delete each other's.
        let mut note = ours.remove(0);
        if note.body.trim_end() != body {
            let edit = self.put(format_args!("{}/notes/{}", on.route(), note.id));
            note = edit.json(json!({ "body": body })).send()?;
        }
        for duplicate in ours {
            self.delete_note(on, &duplicate)?;
        }
        Ok(note)
    }

    /// A lock that is taken once: of all the calls with this marker, from any number of runs, only
    /// the one whose note is the oldest gets `true`.
    pub fn claim_note(&self, on: impl Into<Noteable>, marker: &str, text: &str) -> Result<bool> {
        let on = on.into();
        if !self.own_notes(on, marker)?.is_empty() {
            return Ok(false);
        }
        // It tells our note, when its answer is lost, from that of another run.
        let nonce = format!("<!-- {:016x} -->", RandomState::new().hash_one(std::process::id()));
        let body = format!("{}\n\n{nonce}", stored_form(marker, text));
        let is_this_calls = |note: &Note| note.body.contains(&nonce);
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
        on: Noteable,
        marker: &str,
        body: &str,
        will_do: impl Fn(&Note) -> bool,
    ) -> Result<Vec<Note>> {
        let create = self.post(format_args!("{}/notes", on.route())).json(json!({ "body": body }));
        let created =
            create.send_or_find(|| Ok(self.own_notes(on, marker)?.into_iter().find(&will_do)))?;
        let mut ours = self.own_notes(on, marker)?;
        if let Err(place) = ours.binary_search_by_key(&created.id, |note| note.id) {
            ours.insert(place, created);
        }
        Ok(ours)
    }

    fn delete_note(&self, on: Noteable, note: &Note) -> Result<()> {
        found(self.delete(format_args!("{}/notes/{}", on.route(), note.id)).run()).map(drop)
    }

    fn own_notes(&self, on: Noteable, marker: &str) -> Result<Vec<Note>> {
        let own = self.current_user()?.id;
        let mut notes = self.notes(on)?;
        notes.retain(|note| note.is_marked(marker, own));
        notes.sort_by_key(|note| note.id);
        notes.dedup_by_key(|note| note.id);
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
