//! A fingerprint of what a verdict rested on, so that a sweep can pass over a request that has not
//! changed. It only ever spares work: no merge is asked for on the strength of it.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::report::Action;
use super::survey::{Situation, own_note};
use super::terms::Terms;
use crate::base::Rule;
use crate::gather::{self, HeadPipeline};
use crate::gitlab::{MergeRequest, MergeStatus, Note, UserId};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Memo(String);

impl Memo {
    /// Of what two requests to GitLab show, the terms, and how the gate left things.
    pub(super) fn of(
        request: &MergeRequest,
        notes: &[Note],
        own: UserId,
        terms: &Terms,
        action: Action,
    ) -> Self {
        let pipeline = request
            .head_pipeline
            .as_ref()
            .map(|head| (head.summary.id, head.summary.status, head.summary.updated_at));
        // GitLab writes a system note when a Duo session starts or ends.
        let sessions =
            notes.iter().filter(|note| note.system && note.body.contains("session")).count();
        // Which issues it closes depends on a target that may have changed and changed back.
        let retargets =
            notes.iter().filter(|note| note.system && note.body.contains("target branch")).count();
        let held = match action {
            Action::Armed => terms.target_is_red,
            Action::Waiting => is_stuck(request, terms),
            _ => false,
        };
        let grounds = (
            (env!("CARGO_PKG_VERSION"), action),
            (
                &request.sha,
                &request.target_branch,
                pipeline,
                (sessions, retargets),
                (gather::acceptances(notes, Some(own)), gather::voided_acceptances(notes)),
            ),
            (&terms.charter.source, &terms.ci_files, terms.pipelines_must_succeed, held),
        );
        Self(hex::encode(&Sha256::digest(format!("{grounds:?}"))[..16]))
    }

    /// `None` where the answer may change without a trace on the request.
    pub(super) fn after(situation: &Situation, action: Action) -> Option<Self> {
        let judged = situation.judged()?;
        let is_lasting = match action {
            Action::Armed | Action::Escalated | Action::Left => true,
            Action::Waiting => is_stuck(&situation.request, &judged.terms),
            Action::Merged | Action::Repairing => false,
        };
        let is_settled = is_lasting
            && judged.traces.unfinished.is_empty()
            && !judged.head.as_ref().is_some_and(HeadPipeline::is_held_by_twin);
        let lacks_access = judged.traces.sessions.denied.is_some()
            && judged.verdict.breaches.iter().any(|breach| breach.rule == Rule::SpendUnknown);
        (is_settled && !lacks_access).then(|| {
            Self::of(&situation.request, &situation.notes, situation.own, &judged.terms, action)
        })
    }

    /// Whether the gate's note was written for this very situation and action.
    pub(super) fn recalls(situation: &Situation, action: Action) -> bool {
        Self::after(situation, action)
            .is_some_and(|memo| memo.is_noted(&situation.notes, situation.own))
    }

    pub(super) fn is_noted(&self, notes: &[Note], own: UserId) -> bool {
        own_note(notes, own).is_some_and(|note| note.body.trim_end().ends_with(self.line().trim()))
    }

    pub(super) fn line(&self) -> String {
        format!("\n<!-- charter:memo {} -->\n", self.0)
    }
}

/// Nothing can merge it until someone pushes, to it or to its target.
fn is_stuck(request: &MergeRequest, terms: &Terms) -> bool {
    let status = request.detailed_merge_status.as_ref().map(MergeStatus::as_str);
    terms.target_is_red || matches!(status, Some("conflict" | "need_rebase"))
}
