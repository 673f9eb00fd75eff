//! Calling the owners, once for each cause.
//!
//! Editing a note notifies only those whom it did not mention before. So the gate's note makes the
//! first call, and a short comment of its own makes each later one.

use std::collections::BTreeSet;

use sha2::{Digest, Sha256};

use super::survey::own_note;
use crate::base::{RepoPath, Result, Rule};
use crate::gather;
use crate::gitlab::{GitLab, MergeRequest, Note, UserId};
use crate::render::note::{self, GateWords};

const LINE_START: &str = "<!-- charter:called ";

/// Why the request cannot move by itself. It holds no figure, since a push would move that.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Cause {
    Refused {
        breaches: BTreeSet<(Rule, Option<RepoPath>)>,
        pipeline_failed: bool,
        /// The note of the last acceptance, if none fits.
        lapsed: Option<u64>,
    },
    Overdue,
    ManualJob,
    NeedsPush,
    MergeFailed,
    OnlyAPersonMerges,
    Error,
}

/// The latest call, as the gate's note remembers it.
#[derive(Debug, Clone)]
pub struct Call {
    number: u64,
    key: String,
}

impl Call {
    pub fn last(notes: &[Note], own: UserId) -> Option<Self> {
        let line = own_note(notes, own)?.body.lines().find_map(|it| it.strip_prefix(LINE_START))?;
        let mut words = line.split(' ');
        Some(Self { number: words.next()?.parse().ok()?, key: words.next()?.to_owned() })
    }

    /// Posts the comment if one is due. The caller then writes [`Self::line`] into the note.
    pub fn make(
        gitlab: &GitLab,
        request: &MergeRequest,
        notes: &[Note],
        cause: &Cause,
        words: &GateWords,
    ) -> Result<Self> {
        let retarget = gather::last_retarget(notes).map(gather::retarget_mark);
        let key = hex::encode(&Sha256::digest(format!("{cause:?} {retarget:?}"))[..8]);
        let number = match Self::last(notes, gitlab.current_user()?.id) {
            Some(last) if last.key == key => return Ok(last),
            last => last.map_or(1, |last| last.number.saturating_add(1)),
        };
        if number > 1 || retarget.is_some() {
            let text = note::call(words, &request.target_branch)?;
            let text = format!("{text}\n{}", retarget.unwrap_or_default());
            let marker = format!("<!-- charter:call {number} {key} -->");
            gitlab.upsert_note(request.id(), &marker, &text)?;
        }
        Ok(Self { number, key })
    }

    pub fn line(&self) -> String {
        format!("\n{LINE_START}{} {} -->\n", self.number, self.key)
    }
}
