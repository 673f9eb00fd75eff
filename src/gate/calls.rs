//! Calling the owners, once for each cause.
//!
//! Editing a note notifies only those whom it did not mention before. So the gate's note makes the
//! first call, and a short comment of its own makes each later one.

use std::collections::BTreeSet;
use std::fmt::{self, Display};

use super::action::Cause;
use super::snapshot::Judged;
use crate::base::{Result, Username};
use crate::forge::{Forge, Marker, Request, Thread, UserId, short_hash};
use crate::render::note::{self, GateWords};

/// The latest call, as the gate's note remembers it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Call {
    number: u64,
    key: String,
}

impl Call {
    pub fn last(thread: &Thread, own: UserId) -> Option<Self> {
        let (number, key) = thread.noted(Marker::Called, own)?.split_once(' ')?;
        Some(Self { number: number.parse().ok()?, key: key.to_owned() })
    }

    /// Posts the comment if one is due. The caller then keeps the call in the note.
    pub fn make(
        forge: &dyn Forge,
        request: &Request,
        thread: &Thread,
        cause: &Cause,
        words: &GateWords,
    ) -> Result<Self> {
        // The thread was read after the request, so its last change of target may be to a branch
        // that this call does not name. With the marker, an owner would accept for that one unseen.
        let retarget = match thread.last_retarget() {
            Some(event) if forge.request(request.id)?.target_branch == request.target_branch => {
                Some(Marker::Retarget.with(event.id))
            }
            _ => None,
        };
        let key = short_hash(format!("{cause:?} {retarget:?}"), 8);
        let call = match Self::last(thread, forge.account()?.id) {
            Some(last) if last.key == key => return Ok(last),
            last => Self { number: last.map_or(1, |last| last.number.saturating_add(1)), key },
        };
        if (call.number > 1 || retarget.is_some()) && !words.owners.is_empty() {
            let text = note::call(words, &request.target_branch)?;
            let text = format!("{text}\n{}", retarget.unwrap_or_default());
            forge.upsert_comment(request.id.into(), &Marker::Call.with(&call), &text)?;
        }
        Ok(call)
    }
}

/// Whom to call where the charter has areas or a floor. `None` stands for the whole charter's owners.
pub fn concerned(judged: &Judged, cause: &Cause) -> Option<Vec<Username>> {
    let (charter, needs) = (judged.charter(), &judged.verdict.still_needed);
    let is_suspended = !judged.standing.suspensions.is_empty();
    let only_breaches = matches!(cause, Cause::Refused { failed_jobs: None, .. }) && !is_suspended;
    let mut names: BTreeSet<&Username> = match cause {
        Cause::Refused { .. } => needs.iter().flat_map(|need| &need.team.owners).collect(),
        _ => BTreeSet::new(),
    };
    let floor = charter.floor().filter(|it| is_suspended && it.on_failure.suspend_after.is_some());
    names.extend(floor.iter().flat_map(|floor| &floor.owners).map(|owner| &owner.value));
    if names.is_empty() {
        return None;
    }
    if !only_breaches || needs.iter().any(|need| need.team.owners.is_empty()) {
        names.extend(charter.owners.iter().map(|owner| &owner.value));
    }
    Some(names.into_iter().cloned().collect())
}

impl Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.number, self.key)
    }
}
