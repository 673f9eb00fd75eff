//! The nine stages of a run, each with its result and proof. Pure.

mod govern;
mod jobs;
pub(super) mod plan;
mod reports;
mod result;
mod steps;
mod tally;

use strum::IntoEnumIterator;

pub use result::{StageResult, State};
use tally::Tally;

use super::{Ending, Link, Run, Trail};
use crate::base::Stage;
use crate::base::text::count;
use crate::judge::{Facts, Verdict};
use crate::policy::Charter;

/// How many links one stage keeps.
const MOST_PROOF: usize = 3;

pub struct Grounds<'a> {
    /// Whole but for its stages.
    pub run: &'a Run,
    pub charter: &'a Charter,
    pub facts: &'a Facts,
    /// As it stood at the merge.
    pub verdict: &'a Verdict,
    pub trail: &'a Trail,
    /// The gate's note.
    pub decision: Option<Link>,
    /// Jobs or sessions that the verdict waits for have not finished.
    pub is_provisional: bool,
    /// It was merged into a branch that the charter does not open to the gate.
    pub is_astray: bool,
}

pub fn results(grounds: &Grounds<'_>) -> Vec<StageResult> {
    let set = &grounds.charter.stages;
    let steps = steps::all(grounds.trail, set, &grounds.run.project_url);
    let result = |stage| {
        let tally = Tally::of(stage, &steps);
        let jobs = tally.result().unwrap_or_else(|| grounds.nothing(stage));
        let mut result = match stage {
            Stage::Plan => grounds.plan().map_or(jobs.clone(), |own| own.unless_worse(jobs)),
            Stage::Create => grounds.create().unless_worse(jobs),
            Stage::Verify | Stage::Secure => tally.with_forgiven(grounds.with_reports(jobs)),
            Stage::Govern => grounds.govern().unless_worse(jobs),
            _ => jobs,
        };
        result.proof.truncate(MOST_PROOF);
        // No setting hides a failure, or the verdict.
        if set.not_used.contains(&stage) && result.state != State::Failed && stage != Stage::Govern
        {
            result = StageResult::new(stage, State::NotUsed, "", Vec::new());
        }
        result
    };
    Stage::iter().map(result).collect()
}

impl StageResult {
    fn new(stage: Stage, state: State, summary: impl ToString, proof: Vec<Link>) -> Self {
        Self { stage, state, summary: summary.to_string(), proof }
    }

    /// Joins what the stage's jobs say, which counts only against it.
    fn unless_worse(mut self, jobs: Self) -> Self {
        if jobs.state == State::Failed
            || jobs.state == State::Running && self.state == State::Passed
        {
            self.summary = format!("{}; {}", self.summary, jobs.summary);
            self.state = jobs.state;
        }
        self.proof.extend(jobs.proof);
        self
    }
}

impl Grounds<'_> {
    fn nothing(&self, stage: Stage) -> StageResult {
        let follows_merge = (Stage::Package..=Stage::Monitor).contains(&stage);
        let (state, summary) = match self.run.ending {
            _ if stage == Stage::Plan => (State::NoEvidence, "no issue and no plan"),
            Ending::Abandoned if follows_merge => (State::Skipped, "never merged"),
            Ending::Merged => (State::NoEvidence, ""),
            _ if follows_merge => (State::NoEvidence, "not merged yet"),
            _ => (State::NoEvidence, ""),
        };
        StageResult::new(stage, state, summary, Vec::new())
    }

    fn plan(&self) -> Option<StageResult> {
        let mut proof = self.run.issues.clone();
        let summary = match &self.run.plan {
            None if proof.is_empty() => return None,
            None => "an issue, with no plan by the agent".to_owned(),
            Some(plan) => {
                proof.insert(0, Link::new("plan", &plan.url));
                let mut parts =
                    vec![format!("{} as planned", count(plan.as_planned.len() as u64, "file"))];
                let others =
                    [(&plan.unplanned, "unplanned"), (&plan.untouched, "planned but unchanged")];
                for (files, what) in others.into_iter().filter(|(files, _)| !files.is_empty()) {
                    parts.push(format!("{} {what}", files.len()));
                }
                parts.join(", ")
            }
        };
        Some(StageResult::new(Stage::Plan, State::Passed, summary, proof))
    }

    fn create(&self) -> StageResult {
        let mut summary =
            format!("{} changed", count(self.facts.change.files.len() as u64, "file"));
        let agents: Vec<String> = self.run.agents.iter().map(|name| format!("`{name}`")).collect();
        if !agents.is_empty() {
            summary += &format!(" by {}", agents.join(" and "));
        }
        if !self.run.repairs.is_empty() {
            summary +=
                &format!(", with {}", count(self.run.repairs.len() as u64, "repair attempt"));
        }
        let mut proof = vec![Link::new("merge request", &self.run.url)];
        proof.extend(self.trail.sessions.iter().filter_map(|session| {
            Some(Link::new(format_args!("session {}", session.id), session.web_url.as_ref()?))
        }));
        let state =
            if self.facts.change.files.is_empty() { State::NoEvidence } else { State::Passed };
        StageResult::new(Stage::Create, state, summary, proof)
    }
}
