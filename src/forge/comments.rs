//! Keeping exactly one comment of ours for each purpose, on any host.

use serde::Deserialize;
use serde_json::json;

use super::{Thread, Topic, UserId};
use crate::http::{Call, Result, found};

#[derive(Debug, Clone, Deserialize)]
pub struct Posted {
    pub id: u64,
    pub body: String,
}

impl Posted {
    pub fn among(thread: Thread, marker: &str, own: UserId) -> Vec<Self> {
        let ours = thread.comments.into_iter().filter(|it| it.is_marked(marker, own));
        ours.map(|it| Self { id: it.id, body: it.body }).collect()
    }
}

/// The line `marker` and then `text`, without what a host would drop.
pub fn marked_body(marker: &str, text: &str) -> String {
    let text = text.strip_prefix(marker).map_or(text, |rest| rest.trim_start_matches(['\r', '\n']));
    format!("{marker}\n\n{text}").replace(['\r', '\0'], "").trim_end().to_owned()
}

/// A host gives the calls, each of which takes `{"body": …}`.
pub trait Comments {
    /// Oldest first.
    fn own_comments(&self, on: Topic, marker: &str) -> Result<Vec<Posted>>;
    fn creation(&self, on: Topic) -> Result<Call<'_>>;
    fn edit_and_deletion(&self, on: Topic, comment: u64) -> Result<(Call<'_>, Call<'_>)>;

    /// `body` starts with the line `marker`.
    fn upsert(&self, on: Topic, marker: &str, body: &str) -> Result<Posted> {
        let mut ours = self.own_comments(on, marker)?;
        if ours.is_empty() {
            ours = self.create(on, marker, body, &|_| true)?;
        }
        // Every run keeps the oldest, so that two of them never delete each other's.
        let mut kept = ours.remove(0);
        if kept.body.trim_end() != body {
            kept = self.edit_and_deletion(on, kept.id)?.0.json(json!({ "body": body })).send()?;
        }
        ours.iter().try_for_each(|duplicate| self.remove(on, duplicate))?;
        Ok(kept)
    }

    /// Gives our comments with this marker, oldest first and never none. There are several when
    /// another run has created one at the same moment.
    fn create(
        &self,
        on: Topic,
        marker: &str,
        body: &str,
        will_do: &dyn Fn(&Posted) -> bool,
    ) -> Result<Vec<Posted>> {
        let create = self.creation(on)?.json(json!({ "body": body }));
        let created =
            create.send_or_find(|| Ok(self.own_comments(on, marker)?.into_iter().find(will_do)))?;
        let mut ours = self.own_comments(on, marker)?;
        if let Err(place) = ours.binary_search_by_key(&created.id, |it| it.id) {
            ours.insert(place, created);
        }
        Ok(ours)
    }

    fn remove(&self, on: Topic, comment: &Posted) -> Result<()> {
        found(self.edit_and_deletion(on, comment.id)?.1.run()).map(drop)
    }
}
