//! From all that was read about a run to its record. Pure.

use std::collections::BTreeSet;

use super::stages::{self, Grounds, plan};
use super::trail::note_url;
use super::{Ending, LaterWork, Link, Merge, Merger, Record, Run, State, Trail};
use crate::base::{Oid, Stage};
use crate::gitlab::{Issue, JobId, MergeRequest, Note, Status, UserId};
use crate::judge::{BudgetState, Facts, Verdict, judge};
use crate::policy::Charter;

pub struct Dossier<'a> {
    /// Such as `acme/shop`.
    pub project: &'a str,
    pub request: &'a MergeRequest,
    pub ending: Ending,
    /// What the merge left at the tip of its target.
    pub landed: Option<Oid>,
    pub charter: &'a Charter,
    pub charter_commit: Option<Oid>,
    pub facts: Facts,
    pub later: LaterWork,
    pub trail: Trail,
    /// The gate's own account, its note and its notes about repairs.
    pub gate: UserId,
    pub gate_note: Option<&'a Note>,
    pub repair_notes: Vec<&'a Note>,
    pub was_escalated: bool,
    /// Jobs or sessions that the verdict waits for have not finished.
    pub is_provisional: bool,
    /// It was merged into a branch that the charter does not open to the gate.
    pub is_astray: bool,
    pub remarks: Vec<String>,
    pub earlier: Option<&'a Record>,
}

impl Dossier<'_> {
    pub fn into_record(self) -> Record {
        let verdict = judge(self.charter, &self.facts);
        let at_merge = self.later.verdict_without(self.charter, &self.facts);
        let mut run = self.run(&at_merge);
        run.stages = stages::results(&Grounds {
            run: &run,
            charter: self.charter,
            facts: &self.facts,
            verdict: &at_merge,
            trail: &self.trail,
            decision: self.gate_note.map(|note| Link::new("decision", note_url(&run.url, note))),
            is_provisional: self.is_provisional,
            is_astray: self.is_astray,
        });
        self.keep_proved_stages(&mut run);
        run.remarks.extend(overruns(&at_merge, &verdict));
        run.remarks.extend(self.unexplained_failure(&run));
        Record { run, verdict, charter: self.charter.into(), facts: self.facts }
    }

    fn run(&self, at_merge: &Verdict) -> Run {
        let Self { request, charter, facts, trail, .. } = self;
        let over_at = match self.ending {
            Ending::Merged => request.merged_at,
            Ending::Abandoned => request.closed_at,
            _ => None,
        };
        let tested_at =
            trail.tested.iter().flat_map(|ran| ran.jobs()).filter_map(|job| job.finished_at);
        let plan = plan::choose(&trail.plans, charter, request.created_at, over_at);
        let mut remarks = self.remarks.clone();
        if plan.is_some_and(|note| note.is_edited) {
            remarks.push("The plan was edited after the agent posted it".to_owned());
        }
        let mut escalated_for: BTreeSet<_> =
            self.earlier.iter().flat_map(|earlier| &earlier.run.escalated_for).copied().collect();
        if self.was_escalated && (escalated_for.is_empty() || self.ending == Ending::Escalated) {
            escalated_for.extend(at_merge.breaches.iter().map(|breach| breach.rule));
        }
        let starters = facts.origin.starters().into_iter();
        Run {
            id: request.id(),
            project: self.project.to_owned(),
            project_url: project_url(request).to_owned(),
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
            }),
            escalated_for,
            stages: Vec::new(),
            plan: plan.map(|note| plan::compare(note, &facts.change.files)),
            repairs: (self.repair_notes.iter().zip(1..))
                .map(|(note, n): (_, u64)| {
                    Link::new(format_args!("attempt {n}"), note_url(&request.web_url, note))
                })
                .collect(),
            remarks,
            charter_commit: self.charter_commit.clone(),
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
        let elsewhere = if issue.project_id == self.request.project_id { "" } else { " elsewhere" };
        Link::new(format_args!("issue {}{elsewhere}", issue.iid), &issue.web_url)
    }

    /// A job that only its report tied to a stage is no longer known for it once that has expired.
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
        let latest = self.trail.delivery.pipelines.first()?;
        let is_explained = run.stages.iter().any(|stage| stage.state == State::Failed);
        if latest.pipeline.status != Status::Failed || is_explained {
            return None;
        }
        let failed = latest.jobs().find(|job| job.status == Status::Failed && !job.allow_failure);
        let place = failed.map(|job| format!(" in `{}`", job.name)).unwrap_or_default();
        Some(format!("The pipeline after the merge failed{place}"))
    }
}

impl Trail {
    pub fn tested_by(&self) -> Vec<JobId> {
        self.tested.iter().flat_map(|ran| ran.jobs()).map(|job| job.id).collect()
    }
}

fn project_url(request: &MergeRequest) -> &str {
    request.web_url.rsplit_once("/-/").map_or(&request.web_url, |(project, _)| project)
}

fn overruns(at_merge: &Verdict, now: &Verdict) -> Vec<String> {
    let pairs = at_merge.budgets.iter().zip(&now.budgets);
    pairs
        .filter(|(then, _)| then.state == BudgetState::Within)
        .filter_map(|(_, now)| match now.state {
            BudgetState::Over => {
                Some(format!("Work after the merge took it over its `{}` budget", now.name))
            }
            BudgetState::Unknown => Some(format!(
                "Work after the merge could not be counted against its `{}` budget",
                now.name
            )),
            _ => None,
        })
        .collect()
}
