//! Notes, and keeping exactly one of ours for each purpose.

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

#[derive(Debug, Clone)]
pub struct Upserted {
    pub note: Note,
    /// Whether anything had to be written.
    pub changed: bool,
}

impl Note {
    pub fn is_edited(&self) -> bool {
        self.updated_at != self.created_at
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
    pub fn upsert_note(
        &self,
        on: impl Into<Noteable>,
        marker: &str,
        text: &str,
    ) -> Result<Upserted> {
        let on = on.into();
        let route = format!("{}/notes", on.route());
        let body = stored_form(marker, text);
        let mut ours = self.own_notes(on, marker)?;
        let mut changed = ours.is_empty();
        if changed {
            let create = self.post(&route).json(json!({ "body": body }));
            let created = create.send_or_find(|| Ok(self.own_notes(on, marker)?.pop()))?;
            // Another run may have created one at the same moment.
            ours = self.own_notes(on, marker)?;
            ours.retain(|note| note.id != created.id);
            ours.push(created);
        }
        // Every run keeps the oldest, so that two of them never delete each other's.
        ours.sort_by_key(|note| note.id);
        let mut note = ours.remove(0);
        if note.body.trim_end() != body {
            let edit = self.put(format_args!("{route}/{}", note.id));
            note = edit.json(json!({ "body": body })).send()?;
            changed = true;
        }
        for duplicate in ours {
            found(self.delete(format_args!("{route}/{}", duplicate.id)).run())?;
            changed = true;
        }
        Ok(Upserted { note, changed })
    }

    fn own_notes(&self, on: Noteable, marker: &str) -> Result<Vec<Note>> {
        let own = self.current_user()?.id;
        let mut notes = self.notes(on)?;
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
