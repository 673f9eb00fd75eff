//! The one definition of "unchanged": a fingerprint of all that a verdict rested on. A sweep passes
//! over a request whose fingerprint still fits. No merge is asked for on the strength of it.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use super::action::Action;
use super::snapshot::{Snapshot, is_idle};
use super::{hours, standing};
use crate::base::{Oid, Result, Rule};
use crate::forge::{Closure, LiftedBy, Time};
use crate::forge::{EventKind, Marker, Request, Revision, Thread, UserId, roots, short_hash};
use crate::gather::{self, TargetBranch};

/// The gate's note and the ledger keep it as JSON.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Fingerprint {
    /// Of a [`Basis`].
    pub hash: String,
    /// The diff is the same while the target has `base` and none of `roots`.
    pub base: Oid,
    pub roots: Vec<Oid>,
    pub revision: Revision,
}

/// What a sweep and a whole run both have at hand.
#[derive(Clone, Copy)]
pub struct Basis<'a> {
    pub request: &'a Request,
    pub thread: &'a Thread,
    pub own: UserId,
    pub target: &'a TargetBranch,
    /// When the gate decided. A window may have closed since.
    pub now: Time,
}

impl Fingerprint {
    /// `None` where the answer may change without a trace that the fingerprint covers.
    pub fn after(snapshot: &Snapshot, action: Action) -> Option<Self> {
        let Snapshot { request, thread, own, now, .. } = snapshot;
        let judged = snapshot.judged()?;
        let (target, read) = (&judged.target, &judged.read);
        let is_lasting = match action {
            Action::Armed | Action::Escalated | Action::Left => true,
            Action::Waiting => {
                let lacks_review = request.held_until(LiftedBy::Review).is_some()
                    && (snapshot.approved || !target.charter.approve);
                target.checks.is_red
                    || lacks_review
                    || request.held_until(LiftedBy::Push).is_some()
                    || closure(target, *now) != Ok(None)
            }
            Action::Merged | Action::Repairing => false,
        };
        let lacks_access = read.sessions.denied.is_some()
            && judged.verdict.breaches.iter().any(|breach| breach.rule == Rule::SpendUnknown);
        // The record of a push can come late, and a push rule can be mended.
        // People join and leave groups.
        let may_clear = read.facts.origin.unrecorded.is_some()
            || request.merge_error.is_some()
            || !read.facts.memberships.is_empty();
        // Another run can take the last of a cap or suspend an agent, and a period can end.
        let rests_on_ledger = standing::is_needed(&target.charter)
            && (action == Action::Armed
                || judged.standing.unknown.is_some()
                || !judged.standing.suspensions.is_empty()
                || judged.verdict.breaches.iter().any(|breach| breach.rule == Rule::CapReached));
        (is_lasting
            && !rests_on_ledger
            && !lacks_access
            && !may_clear
            && read.unfinished.is_empty())
        .then(|| Self {
            hash: Basis { request, thread, own: *own, target, now: *now }
                .hash(&read.span.base, action),
            base: read.span.base.clone(),
            roots: roots(&read.facts.change.commits).into_iter().cloned().collect(),
            revision: judged.revision.clone(),
        })
    }

    pub fn parse(text: &str) -> Option<Self> {
        serde_json::from_str(text).ok()
    }

    pub fn noted(thread: &Thread, own: UserId) -> Option<Self> {
        Self::parse(thread.noted(Marker::Memo, own)?)
    }

    /// Whether the gate's note was written for this very snapshot and action.
    pub fn is_noted(snapshot: &Snapshot, action: Action) -> bool {
        let now = Self::after(snapshot, action);
        now.is_some() && now == Self::noted(&snapshot.thread, snapshot.own)
    }
}

impl Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        serde_json::json!(self).fmt(f)
    }
}

impl Basis<'_> {
    /// `action` is how the gate left the request.
    pub fn hash(self, base: &Oid, action: Action) -> String {
        let Self { request, thread, own, target, now } = self;
        let baseline = target.baseline_pipelines(base).into_iter();
        let baseline: Vec<_> = baseline.map(|it| (it.id, it.status, it.updated_at)).collect();
        let head_pipeline = request.head_pipeline.as_ref().map(|head| head.id);
        // Each push, retarget, approval and session leaves an event.
        let last_event =
            thread.events.iter().rfind(|it| it.by != own || it.kind == EventKind::Session);
        let idle = is_idle(request, thread, own);
        let holds =
            (target.checks.is_red, &request.hold, &request.merge_error, idle, closure(target, now));
        let holds = (action != Action::Escalated).then_some(holds);
        // A new commit on the target can change what would land, as by moving a file that the
        // request edits. That matters only where the host may merge without asking the gate again.
        // It can also change CODEOWNERS, and so who is called and who may accept.
        let owners_may_change =
            action == Action::Escalated && target.charter.areas.are_from_code_owners();
        let tip = (action == Action::Armed || owners_may_change).then_some(&target.tip);
        let resumes = thread.comments.iter().filter(|it| standing::resumed_agent(it).is_some());
        let resumes = Vec::from_iter(resumes.map(|it| it.id));
        let all = (
            (env!("CARGO_PKG_VERSION"), action, holds, last_event.map(|event| event.id)),
            (&request.head, &request.target_branch, &request.description, head_pipeline, tip),
            (gather::acceptances(thread, Some(own)), gather::voided_acceptances(thread)),
            resumes,
            (target.charter.whole_text(), &target.ci_files, target.checks.are_required, baseline),
        );
        short_hash(format!("{all:?}"), 16)
    }
}

fn closure(target: &TargetBranch, now: Time) -> Result<Option<Closure>> {
    hours::closure(&target.charter, &target.freezes, now)
}
