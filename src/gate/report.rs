//! What the gate says it did.

use serde::Serialize;

use super::calls::Cause;
use super::survey::{Judged, Situation, Standing};
use super::{Memo, Step};
use crate::base::term;
use crate::gitlab::{Iid, MergeRequest, Project};
use crate::judge::Verdict;

// Reasons that a sweep gives without a whole run, in the same words as one.
pub(super) const PAUSED: &str = "`CHARTER_PAUSED` is set on the gate project";
pub(super) const A_DRAFT: &str = "It is a draft";
pub(super) const A_PERSONS: &str = "It is a person's change";

term! {
    Action { Armed, Merged, Escalated, Repairing, Waiting, Left }
}

#[derive(Debug, Clone)]
pub struct Ending {
    pub action: Action,
    pub reason: String,
    /// In observe mode, what an enforcing gate would have done.
    pub would_have: Option<Action>,
    /// Worth waiting for within this run.
    pub may_change_soon: bool,
    /// Why the owners are called in, if they are.
    pub call: Option<Cause>,
}

#[derive(Debug, Serialize)]
pub struct Report {
    pub action: Action,
    pub reason: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub would_have: Option<Action>,
    pub project: String,
    pub mr: Iid,
    /// The writes of the last round; in a dry run, those that were left out.
    pub steps: Vec<Step>,
    pub dry_run: bool,
    /// `None` if the gate did not get as far as judging, or a sweep found nothing changed.
    pub verdict: Option<Verdict>,
    /// The rest is for the ledger.
    #[serde(skip)]
    pub request: MergeRequest,
    #[serde(skip)]
    pub judged: Option<Box<Judged>>,
    #[serde(skip)]
    pub memo: Option<Memo>,
}

impl Action {
    pub(super) fn title(self) -> &'static str {
        match self {
            Self::Armed => "set to merge",
            Self::Merged => "merged",
            Self::Escalated => "escalated",
            Self::Repairing => "being repaired",
            Self::Waiting => "on hold",
            Self::Left => "left to people",
        }
    }
}

impl Ending {
    pub(super) fn waiting(reason: &str) -> Self {
        Self {
            action: Action::Waiting,
            reason: reason.to_owned(),
            would_have: None,
            may_change_soon: false,
            call: None,
        }
    }
}

impl Report {
    pub(super) fn new(
        project: &Project,
        situation: Situation,
        ending: Ending,
        steps: Vec<Step>,
        dry_run: bool,
    ) -> Self {
        let memo = Memo::after(&situation, ending.action)
            .filter(|_| !matches!(ending.would_have, Some(Action::Waiting)));
        let judged = match situation.standing {
            Standing::Judged(judged) => Some(judged),
            _ => None,
        };
        Self {
            would_have: ending.would_have,
            steps,
            dry_run,
            verdict: judged.as_ref().map(|judged| judged.verdict.clone()),
            judged,
            memo,
            ..Self::unjudged(project, situation.request, ending.action, &ending.reason)
        }
    }

    pub(super) fn unjudged(
        project: &Project,
        request: MergeRequest,
        action: Action,
        reason: &str,
    ) -> Self {
        Self {
            action,
            reason: reason.to_owned(),
            would_have: None,
            project: project.path_with_namespace.clone(),
            mr: request.iid,
            steps: Vec::new(),
            dry_run: false,
            verdict: None,
            request,
            judged: None,
            memo: None,
        }
    }
}
