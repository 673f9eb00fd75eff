//! The one definition of "unchanged": a fingerprint of all that a verdict rested on. A sweep passes
//! over a request whose fingerprint still fits. No merge is asked for on the strength of it.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::report::Action;
use super::survey::{Judged, Situation, is_idle, own_note};
use super::terms::Terms;
use crate::base::{Oid, Result, Rule};
use crate::gather::{self, HeadPipeline, Workspace};
use crate::gitlab::{
    Job, JobId, MergeRequest, Note, PipelineId, PipelineSummary, ProjectId, SessionId, Status,
    Time, UserId,
};

const LINE_START: &str = "<!-- charter:memo ";

/// A [`Fingerprint`] as JSON, which is how the note and the ledger keep it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Memo(String);

/// A hash, and where to look for what the request's own records do not show.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Fingerprint {
    hash: String,
    /// The diff is the same while the target has `base` and none of `roots`.
    pub base: Oid,
    pub roots: Vec<Oid>,
    downstream: Vec<(ProjectId, PipelineId)>,
    /// In these pipelines a job can be retried with no change of status.
    running: BTreeSet<(ProjectId, PipelineId)>,
    sessions_through_issues: bool,
}

/// What a sweep and a whole run both have at hand.
#[derive(Clone, Copy)]
pub(super) struct Grounds<'a> {
    pub request: &'a MergeRequest,
    pub notes: &'a [Note],
    pub own: UserId,
    pub terms: &'a Terms,
    /// How the gate left it.
    pub action: Action,
}

struct Activity {
    pipelines: BTreeMap<PipelineId, (Status, Option<Time>)>,
    jobs: BTreeMap<JobId, Status>,
    sessions: Option<BTreeSet<SessionId>>,
}

impl Memo {
    /// `None` where the answer may change without a trace that the fingerprint covers.
    pub(super) fn after(situation: &Situation, action: Action) -> Option<Self> {
        let Situation { request, notes, own, .. } = situation;
        let judged = situation.judged()?;
        let is_lasting = match action {
            Action::Armed | Action::Escalated | Action::Left => true,
            Action::Waiting => judged.terms.target_is_red || request.needs_push(),
            Action::Merged | Action::Repairing => false,
        };
        let lacks_access = judged.traces.sessions.denied.is_some()
            && judged.verdict.breaches.iter().any(|breach| breach.rule == Rule::SpendUnknown);
        // A push event can come late, and a push rule can be mended.
        let may_clear = judged.facts.origin.unrecorded.is_some() || request.merge_error.is_some();
        if !is_lasting || lacks_access || may_clear || !judged.traces.unfinished.is_empty() {
            return None;
        }
        let grounds = Grounds { request, notes, own: *own, terms: &judged.terms, action };
        serde_json::to_string(&Fingerprint::of(judged, grounds)?).ok().map(Self)
    }

    pub(super) fn noted(notes: &[Note], own: UserId) -> Option<Self> {
        let line = own_note(notes, own)?.body.lines().next_back()?;
        Some(Self(line.strip_prefix(LINE_START)?.trim_end().strip_suffix(" -->")?.to_owned()))
    }

    /// Whether the gate's note was written for this very situation and action.
    pub(super) fn recalls(situation: &Situation, action: Action) -> bool {
        Self::after(situation, action)
            .is_some_and(|memo| Some(memo) == Self::noted(&situation.notes, situation.own))
    }

    pub(super) fn fingerprint(&self) -> Option<Fingerprint> {
        serde_json::from_str(&self.0).ok()
    }

    pub(super) fn line(&self) -> String {
        format!("\n{LINE_START}{} -->\n", self.0)
    }
}

impl Fingerprint {
    fn of(judged: &Judged, grounds: Grounds<'_>) -> Option<Self> {
        let trees = || judged.head.iter().flat_map(HeadPipeline::trees);
        let bridges = trees().flat_map(|tree| tree.all_bridges());
        let downstream: Vec<_> = bridges.filter_map(|it| it.downstream_pipeline.as_ref()).collect();
        let jobs = || trees().flat_map(|tree| &tree.jobs);
        let place = |job: &Job| (job.pipeline.project_id, job.pipeline.id);
        let running: BTreeSet<_> =
            jobs().filter(|it| it.status.is_under_way()).map(place).collect();
        let activity = Activity::new(
            judged.pipelines.iter().chain(downstream.iter().copied()),
            jobs().filter(|job| running.contains(&place(job))),
            judged.traces.sessions.through_issues.clone(),
        );
        let base = judged.facts.span.as_ref()?.base.clone();
        Some(Self {
            hash: grounds.hash(&base, &activity),
            base,
            roots: gather::roots(&judged.facts.change.commits).into_iter().cloned().collect(),
            downstream: downstream.iter().map(|it| (it.project_id, it.id)).collect(),
            running,
            sessions_through_issues: activity.sessions.is_some(),
        })
    }

    /// Reads the same things again, and says which of `candidates` they fit. `newest` are the
    /// project's newest pipelines: where they show just those that were judged, that spares a call.
    pub fn fit(
        &self,
        workspace: &Workspace<'_>,
        request: &MergeRequest,
        newest: &[PipelineSummary],
        candidates: &[Grounds<'_>],
    ) -> Result<Option<Action>> {
        let gitlab = workspace.gitlab;
        let (mut downstream, mut jobs) = (Vec::new(), Vec::new());
        for &(project, id) in &self.downstream {
            downstream.push(gitlab.pipeline(project, id)?.summary);
        }
        for &(project, id) in &self.running {
            jobs.extend(gitlab.jobs(project, id)?);
        }
        let sessions =
            self.sessions_through_issues.then(|| gather::linked_sessions(workspace, request));
        let sessions = sessions.transpose()?;
        let fit = |own: Vec<PipelineSummary>| {
            let activity =
                Activity::new(own.iter().chain(&downstream), jobs.iter(), sessions.clone());
            candidates
                .iter()
                .find(|it| it.hash(&self.base, &activity) == self.hash)
                .map(|it| it.action)
        };
        let own = newest.iter().filter(|it| it.tests_code() && it.is_of(request));
        match fit(own.cloned().collect()).filter(|_| !request.is_fork()) {
            None => Ok(fit(gather::listed_pipelines(gitlab, request)?)),
            found => Ok(found),
        }
    }
}

impl Activity {
    fn new<'a>(
        pipelines: impl Iterator<Item = &'a PipelineSummary>,
        jobs: impl Iterator<Item = &'a Job>,
        sessions: Option<BTreeSet<SessionId>>,
    ) -> Self {
        Self {
            pipelines: pipelines.map(|it| (it.id, (it.status, it.updated_at))).collect(),
            jobs: jobs.map(|job| (job.id, job.status)).collect(),
            sessions,
        }
    }
}

impl Grounds<'_> {
    fn hash(self, base: &Oid, activity: &Activity) -> String {
        let Self { request, notes, own, terms, action } = self;
        let Activity { pipelines, jobs, sessions } = activity;
        let baseline = terms.baseline_pipelines(base).into_iter();
        let baseline: Vec<_> = baseline.map(|it| (it.id, it.status, it.updated_at)).collect();
        let head_pipeline = request.head_pipeline.as_ref().map(|head| head.summary.id);
        // GitLab writes a system note for each push, retarget, approval and Duo session.
        let last_event = (notes.iter())
            .rfind(|note| note.system && (note.author.id != own || note.body.contains("session")))
            .map(|note| note.id);
        let holds = (action != Action::Escalated).then(|| {
            (
                terms.target_is_red,
                request.hold(),
                &request.merge_error,
                is_idle(request, notes, own),
            )
        });
        let grounds = (
            (env!("CARGO_PKG_VERSION"), action, holds, pipelines, jobs, sessions),
            (&request.sha, &request.target_branch, &request.description, head_pipeline, last_event),
            (gather::acceptances(notes, Some(own)), gather::voided_acceptances(notes)),
            (&terms.charter.source, &terms.ci_files, terms.pipelines_must_succeed, baseline),
        );
        hex::encode(&Sha256::digest(format!("{grounds:?}"))[..16])
    }
}
