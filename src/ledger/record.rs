//! All that is kept of one run. Records outlive releases: a field that is added here, or to the
//! facts or the verdict, needs a default.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Aftermath, Link, MergeResult, first_release};
use crate::base::{Error, Oid, RepoPath, Result, Rule, Stage, Username, term};
use crate::forge::{JobId, Request, RequestId, Time};
use crate::judge::{Acceptance, Facts, Outcome, Spend, Verdict, judge};
use crate::policy::{Charter, Parent};

/// How the remark about a red pipeline starts.
pub(super) const PIPELINE_FAILED: &str = "The pipeline after the merge failed";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Record {
    pub run: Run,
    pub verdict: Verdict,
    pub charter: CharterText,
    pub facts: Facts,
}

/// A record without its charter and facts, which are most of it.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Entry {
    pub run: Run,
    pub verdict: Verdict,
}

/// The parts of a record that hold the rates behind its cost.
pub struct Pricing {
    pub charter: CharterText,
    pub spend: Spend,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct CharterText {
    pub name: String,
    pub text: String,
    /// What it extends, nearest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parents: Vec<Parent>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub floor: Option<Box<CharterText>>,
}

/// All the work on one merge request, and what became of it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Run {
    pub id: RequestId,
    /// Such as `acme/shop`.
    pub project: String,
    pub project_url: String,
    pub title: String,
    pub url: String,
    /// The listed agents that started its pipelines.
    pub agents: Vec<Username>,
    pub issues: Vec<Link>,
    pub opened_at: Time,
    /// When it was merged or closed; while it is open, when its last pipeline ended.
    pub ended_at: Time,
    pub ending: Ending,
    /// Present exactly when it was merged.
    pub merge: Option<Merge>,
    /// The rules that the gate has escalated it for, also if a later commit passed.
    pub escalated_for: BTreeSet<Rule>,
    /// All nine, in order.
    pub stages: Vec<StageResult>,
    pub plan: Option<Plan>,
    /// The gate's note about each attempt at repair.
    pub repairs: Vec<Link>,
    /// What a reader should know besides the verdict, such as what changed after the gate asked.
    pub remarks: Vec<String>,
    /// Where the charter was read.
    pub charter_commit: Option<Oid>,
    /// The jobs whose reports are the evidence.
    pub tested_by: Vec<JobId>,
    /// The release of charter that judged it.
    pub judged_by: String,
    /// A fingerprint of what was read, by which a sweep passes over a run that has not changed.
    pub memo: Option<String>,
}

term! {
    Ending {
        Merged,
        /// Still open, and waiting for a person.
        Escalated,
        /// Still open, under a charter that only observes.
        Observed,
        /// Closed without a merge.
        Abandoned,
        /// Still under way. It can be audited, but it is not in a ledger.
        Open,
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Merge {
    /// What the merge left at the tip of its target.
    pub commit: Oid,
    pub by: Merger,
    /// Of the run without its later work, which nobody who merged could know of.
    pub outcome: Outcome,
    pub accepted: Option<Acceptance>,
    pub later: LaterWork,
    /// The jobs that it was merged in spite of.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failed_jobs: Vec<String>,
    #[serde(default, skip_serializing_if = "Aftermath::is_empty")]
    pub aftermath: Aftermath,
}

/// The part of a run's spend that came after the merge.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LaterWork {
    /// As people name them.
    pub sessions: Vec<String>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub session_ids: BTreeSet<u64>,
    /// How many jobs. A record of release 0.1.0 has this without their ids.
    pub jobs: usize,
    #[serde(default)]
    pub job_ids: BTreeSet<u64>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Merger {
    Gate,
    Account(Username),
    /// The host names nobody.
    Unknown,
}

/// The agent's plan, held against what it then changed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Plan {
    pub url: String,
    pub as_planned: Vec<RepoPath>,
    pub unplanned: Vec<RepoPath>,
    /// Planned, and not changed.
    pub untouched: Vec<RepoPath>,
}

/// One row of a receipt.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct StageResult {
    pub stage: Stage,
    pub state: State,
    /// A few words of plain text, which may quote what users wrote.
    pub summary: String,
    /// The objects on the host that prove it.
    pub proof: Vec<Link>,
}

term! {
    State { Passed, Failed, Running, Skipped, NoEvidence, NotUsed }
}

impl State {
    pub fn words(self) -> String {
        self.to_string().replace('_', " ")
    }
}

impl CharterText {
    pub fn load(&self) -> Result<Charter> {
        let charter = Charter::as_stored(&self.name, &self.text, &self.parents)?;
        if charter.extends.is_some() {
            return Err(Error::new("the record lacks one of its parents").in_file(&self.name));
        }
        let floor = self.floor.as_ref().map(|it| it.load()?.into_floor()).transpose()?;
        Ok(charter.with_floor(floor.as_ref()))
    }
}

impl From<&Charter> for CharterText {
    fn from(charter: &Charter) -> Self {
        Self {
            name: charter.name.clone(),
            text: charter.source.clone(),
            parents: charter.parents.clone(),
            floor: charter.floor().map(|floor| Box::new(floor.into())),
        }
    }
}

impl LaterWork {
    pub fn is_empty(&self) -> bool {
        self.sessions.is_empty() && self.session_ids.is_empty() && self.jobs == 0
    }

    /// The verdict as it stood at the merge.
    pub fn verdict_without(&self, charter: &Charter, facts: &Facts) -> Verdict {
        let mut facts = facts.clone();
        if let Spend::Run(run) = &mut facts.spend {
            run.usage.sources.retain(|source| {
                source.origin.session.is_none_or(|id| !self.session_ids.contains(&id))
            });
            run.jobs.retain(|job| job.id.is_none_or(|id| !self.job_ids.contains(&id)));
        }
        judge(charter, &facts)
    }
}

impl Run {
    /// Such as `acme/shop!7`.
    pub fn name(&self) -> String {
        format!("{}{}", self.project, self.id.reference())
    }

    /// Two servers of one kind can use the same numbers. A server that has only changed its name
    /// still says that the request was opened at the same time.
    pub(super) fn is_of_another_server(&self, request: &Request) -> bool {
        let server = |url: &str| Some(url::Url::parse(url).ok()?.host()?.to_owned());
        self.opened_at != request.created_at && server(&self.url) != server(&request.web_url)
    }

    /// The gate merged it, and no owner had to accept anything.
    pub fn is_unattended(&self, verdict: &Verdict) -> bool {
        self.merge.as_ref().is_some_and(|merge| merge.by == Merger::Gate)
            && self.acceptance(verdict).is_none()
    }

    /// Later work can make an acceptance lapse that held at the merge.
    pub fn acceptance<'a>(&'a self, verdict: &'a Verdict) -> Option<&'a Acceptance> {
        self.merge.as_ref().and_then(|merge| merge.accepted.as_ref()).or(verdict.accepted.as_ref())
    }

    /// `None` if it was not merged, or nothing is known yet.
    pub fn result(&self) -> Option<MergeResult> {
        let reverted_by = self.merge.as_ref()?.aftermath.reverted_by.as_ref();
        reverted_by.map(|_| MergeResult::Reverted).or(self.pipeline_result())
    }

    /// Release 0.1.0 kept no result, but its stages and remarks show when nothing failed.
    pub fn pipeline_result(&self) -> Option<MergeResult> {
        self.merge.as_ref()?.aftermath.pipeline.or_else(|| {
            let is_clear = |row: &StageResult| {
                row.stage == Stage::Govern || !matches!(row.state, State::Failed | State::Running)
            };
            let is_well = self.judged_by == first_release::VERSION
                && self.stages.iter().all(is_clear)
                && !self.remarks.iter().any(|it| it.starts_with(PIPELINE_FAILED));
            is_well.then_some(MergeResult::Well)
        })
    }

    /// It was reverted, broke the target's pipeline or failed the canary, whoever merged it.
    pub fn is_bad_merge(&self) -> bool {
        self.result().is_some_and(|result| result != MergeResult::Well)
    }

    pub fn is_of_this_release(&self) -> bool {
        self.judged_by == env!("CARGO_PKG_VERSION")
    }

    pub fn is_running(&self) -> bool {
        self.stages.iter().any(|stage| stage.state == State::Running)
    }
}
