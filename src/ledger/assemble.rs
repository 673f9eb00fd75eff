//! From all that was read about a run to its record. Pure.

use std::collections::BTreeSet;

use super::record::PIPELINE_FAILED;
use super::stages::{self, StageInput, plan};
use super::{Ending, LaterWork, Link, Merge, Merger, Record, Run, State, Trail, asked, expiry};
use crate::base::{Oid, Stage};
use crate::forge::{Forge, Issue, Marker, Project, Request, Status, Thread, UserId, is_labelled};
use crate::judge::{Budget, BudgetState, Facts, Outcome, Ownership, Verdict, judge};
use crate::policy::Charter;

/// The charter that a run is held to.
#[derive(Debug, Clone)]
pub struct CharterInForce {
    pub charter: Charter,
    /// `None` where the charter was gone or broken, and its last valid version stands in.
    pub commit: Option<Oid>,
    /// The gate merged it into a branch that the default branch's charter does not list.
    pub merged_into_unlisted_branch: bool,
}

pub struct RecordInput<'a> {
    /// Only for the addresses that the record keeps.
    pub forge: &'a dyn Forge,
    /// The gate's own account.
    pub gate: UserId,
    pub project: &'a Project,
    pub request: &'a Request,
    pub thread: &'a Thread,
    pub in_force: CharterInForce,
    pub facts: Facts,
    pub trail: Trail,
    pub ending: Ending,
    /// What the merge left at the tip of its target.
    pub landed: Option<Oid>,
    pub later: LaterWork,
    /// Jobs or sessions that the verdict waits for have not finished.
    pub is_provisional: bool,
    pub earlier: Option<&'a Record>,
}

impl CharterInForce {
    pub fn at(charter: Charter, commit: Option<Oid>) -> Self {
        Self { charter, commit, merged_into_unlisted_branch: false }
    }
}

impl<'a> RecordInput<'a> {
    pub fn into_record(mut self) -> Record {
        let charter = &self.in_force.charter;
        if let Some(earlier) = self.earlier {
            let tested_by = self.trail.tested_by();
            expiry::restore(&mut self.facts, &mut self.later, &tested_by, charter, earlier);
        }
        let mut verdict = judge(charter, &self.facts);
        let mut at_merge = self.later.verdict_without(charter, &self.facts);
        let standing = self.sound_by_other_rules(&at_merge);
        if let Some((earlier, merge)) = standing {
            (self.facts, verdict) = (earlier.facts.clone(), earlier.verdict.clone());
            let (outcome, accepted) = (merge.outcome, merge.accepted.clone());
            at_merge = Verdict { outcome, accepted, ..verdict.clone() };
        }
        let mut run = self.run(&at_merge);
        if let Some((earlier, _)) = standing {
            // Only the stages, and what they leave unexplained, are read anew.
            run = Run { memo: None, ..earlier.run.clone() };
            run.remarks.retain(|remark| !remark.starts_with(PIPELINE_FAILED));
        }
        run.stages = stages::results(&StageInput {
            run: &run,
            charter,
            facts: &self.facts,
            verdict: &at_merge,
            trail: &self.trail,
            governance: self.governance(&at_merge),
            is_provisional: self.is_provisional,
            merged_into_unlisted_branch: self.in_force.merged_into_unlisted_branch,
        });
        self.keep_proved_stages(&mut run);
        run.remarks.extend(overruns(&at_merge, &verdict));
        run.remarks.extend(self.unexplained_failure(&run));
        Record { run, verdict, charter: charter.into(), facts: self.facts }
    }

    /// A merge is not judged again by rules that did not exist at the time.
    fn sound_by_other_rules(&self, now: &Verdict) -> Option<(&'a Record, &'a Merge)> {
        let (earlier, merge) = self.earlier.and_then(|it| Some((it, it.run.merge.as_ref()?)))?;
        let is_refused_only_now =
            merge.outcome != Outcome::Escalate && now.outcome == Outcome::Escalate;
        (is_refused_only_now && !earlier.run.is_of_this_release()).then_some((earlier, merge))
    }

    fn comment_link(&self, label: impl ToString, comment: u64) -> Link {
        Link::new(label, self.forge.comment_url(&self.request.web_url, comment))
    }

    /// The gate's note, the owner's acceptance and the charter.
    fn governance(&self, verdict: &Verdict) -> Vec<Link> {
        let CharterInForce { charter, commit, .. } = &self.in_force;
        let file = |commit| self.forge.file_url(self.project, commit, &charter.name);
        let links = [
            self.thread.gate_note(self.gate).map(|note| self.comment_link("decision", note.id)),
            verdict.accepted.as_ref().map(|said| self.comment_link("acceptance", said.note_id)),
            commit.as_ref().map(|commit| Link::new("charter", file(commit))),
        ];
        links.into_iter().flatten().collect()
    }

    fn remarks_on_merge(&self) -> Vec<String> {
        let Self { request, thread, facts, .. } = self;
        let CharterInForce { charter, commit, .. } = &self.in_force;
        let asked = thread.noted(Marker::Asked, self.gate).unwrap_or_default();
        let mut remarks = asked::differences(asked, request, charter);
        let mut by_owners = facts
            .acceptances
            .iter()
            .filter(|it| Ownership { charter, facts }.has_owner(&it.by))
            .peekable();
        let is_late = |id| {
            thread.comments.iter().any(|it| it.id == id && Some(it.created_at) > request.merged_at)
        };
        if by_owners.peek().is_some() && by_owners.all(|said| is_late(said.note_id)) {
            remarks.push("An owner answered only after the merge".into());
        }
        if commit.is_none() {
            let remark =
                "The charter was gone or broken at the merge, so its last valid version applies";
            remarks.push(remark.into());
        }
        remarks
    }

    fn run(&self, at_merge: &Verdict) -> Run {
        let Self { request, facts, trail, .. } = self;
        let CharterInForce { charter, commit, .. } = &self.in_force;
        let over_at = match self.ending {
            Ending::Merged => request.merged_at,
            Ending::Abandoned => request.closed_at,
            _ => None,
        };
        let tested_at =
            trail.tested.iter().flat_map(|ran| &ran.jobs).filter_map(|job| job.finished_at);
        let plan = plan::choose(&trail.plans, charter, request.created_at, over_at);
        let mut remarks =
            if self.ending == Ending::Merged { self.remarks_on_merge() } else { Vec::new() };
        if plan.is_some_and(|note| note.is_edited) {
            remarks.push("The plan was edited after the agent posted it".to_owned());
        }
        let mut escalated_for: BTreeSet<_> =
            self.earlier.iter().flat_map(|earlier| &earlier.run.escalated_for).copied().collect();
        if self.ending == Ending::Escalated
            || is_labelled(&request.labels) && escalated_for.is_empty()
        {
            escalated_for.extend(at_merge.breaches.iter().map(|breach| breach.rule));
        }
        let starters = facts.origin.starters().into_iter();
        Run {
            id: request.id,
            project: self.project.path.clone(),
            project_url: self.project.web_url.clone(),
            title: request.title.clone(),
            url: request.web_url.clone(),
            agents: starters.filter(|name| charter.agent(name).is_some()).cloned().collect(),
            issues: trail.issues.iter().map(|issue| self.issue_link(issue)).collect(),
            opened_at: request.created_at,
            ended_at: over_at.or(tested_at.max()).unwrap_or(request.created_at),
            ending: self.ending,
            merge: self.landed.clone().map(|commit| Merge {
                commit,
                by: self.merger(),
                outcome: at_merge.outcome,
                accepted: at_merge.accepted.clone(),
                later: self.later.clone(),
                // The retry of a trigger job hides the pipeline that had failed.
                failed_jobs: match self.earlier.and_then(|earlier| earlier.run.merge.as_ref()) {
                    Some(then) if trail.failed.is_empty() => then.failed_jobs.clone(),
                    _ => trail.failed.clone(),
                },
                aftermath: (self.earlier.and_then(|earlier| earlier.run.merge.as_ref()))
                    .map(|then| then.aftermath.clone())
                    .unwrap_or_default(),
            }),
            escalated_for,
            stages: Vec::new(),
            plan: plan.map(|note| plan::compare(note, &facts.change.files)),
            repairs: (self.thread.repair_notes(self.gate).zip(1..))
                .map(|(note, n)| self.comment_link(format!("attempt {n}"), note.id))
                .collect(),
            remarks,
            charter_commit: commit.clone(),
            tested_by: trail.tested_by(),
            judged_by: env!("CARGO_PKG_VERSION").to_owned(),
            memo: None,
        }
    }

    fn merger(&self) -> Merger {
        match &self.request.merge_user {
            Some(user) if user.id == self.gate => Merger::Gate,
            Some(user) => Merger::Account(user.username.clone()),
            None => Merger::Unknown,
        }
    }

    fn issue_link(&self, issue: &Issue) -> Link {
        let elsewhere = if issue.id.project == self.request.id.project { "" } else { " elsewhere" };
        Link::new(format_args!("issue {}{elsewhere}", issue.id.number), &issue.web_url)
    }

    /// Some jobs prove a stage only by their report. When it expires, the earlier result stands.
    fn keep_proved_stages(&self, run: &mut Run) {
        let Some(earlier) = self.earlier.filter(|earlier| earlier.run.merge.is_some()) else {
            return;
        };
        let has_same_jobs = run.tested_by == earlier.run.tested_by;
        for (now, then) in run.stages.iter_mut().zip(&earlier.run.stages) {
            let is_lost = now.state == State::NoEvidence
                && matches!(then.state, State::Passed | State::Failed);
            let has_lost_links = has_same_jobs
                && matches!(now.stage, Stage::Verify | Stage::Secure)
                && (now.state, &now.summary) == (then.state, &then.summary)
                && now.proof.len() <= then.proof.len();
            if is_lost || has_lost_links {
                now.clone_from(then);
            }
        }
    }

    /// A red pipeline must show, whatever its jobs are called.
    fn unexplained_failure(&self, run: &Run) -> Option<String> {
        let latest = self.trail.pipelines.first()?;
        let is_explained = run.stages.iter().any(|stage| stage.state == State::Failed);
        if latest.pipeline.status != Status::Failed || is_explained {
            return None;
        }
        let failed = latest.jobs.iter().find(|job| job.fails_its_pipeline());
        let place = failed.map(|job| format!(" in `{}`", job.name)).unwrap_or_default();
        Some(format!("{PIPELINE_FAILED}{place}"))
    }
}

fn overruns(at_merge: &Verdict, now: &Verdict) -> Vec<String> {
    let remark = |(then, now): (&Budget, &Budget)| {
        let what = match (then.state, now.state) {
            (BudgetState::Within, BudgetState::Over) => "took it over",
            (BudgetState::Within, BudgetState::Unknown) => "could not be counted against",
            _ => return None,
        };
        Some(format!("Work after the merge {what} its `{}` budget", now.name))
    };
    at_merge.budgets.iter().zip(&now.budgets).filter_map(remark).collect()
}
