//! The input of all stages, and the two that need no job: Plan and Create.

use std::fmt::Display;

use crate::base::Stage;
use crate::base::text::count;
use crate::judge::{Facts, Verdict};
use crate::ledger::{Ending, Link, Run, StageResult, State, Trail};
use crate::policy::Charter;

pub struct StageInput<'a> {
    /// Its `stages` are still empty.
    pub run: &'a Run,
    pub charter: &'a Charter,
    pub facts: &'a Facts,
    /// As it stood at the merge.
    pub verdict: &'a Verdict,
    pub trail: &'a Trail,
    /// The proof of Govern.
    pub governance: Vec<Link>,
    /// Jobs or sessions that the verdict waits for have not finished.
    pub is_provisional: bool,
    /// It was merged into a branch that the charter does not open to the gate.
    pub merged_into_unlisted_branch: bool,
}

impl StageResult {
    pub(super) fn new(stage: Stage, state: State, summary: String, proof: Vec<Link>) -> Self {
        Self { stage, state, summary, proof }
    }

    /// Joins what the stage's jobs say, which counts only against it.
    pub(super) fn unless_worse(mut self, jobs: Self) -> Self {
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

impl StageInput<'_> {
    pub(super) fn without_proof(&self, stage: Stage) -> StageResult {
        let follows_merge = (Stage::Package..=Stage::Monitor).contains(&stage);
        let (state, summary) = match self.run.ending {
            _ if stage == Stage::Plan => (State::NoEvidence, "no issue and no plan"),
            Ending::Abandoned if follows_merge => (State::Skipped, "never merged"),
            Ending::Merged => (State::NoEvidence, ""),
            _ if follows_merge => (State::NoEvidence, "not merged yet"),
            _ => (State::NoEvidence, ""),
        };
        StageResult::new(stage, state, summary.to_owned(), Vec::new())
    }

    pub(super) fn plan(&self) -> Option<StageResult> {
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

    pub(super) fn create(&self) -> StageResult {
        let mut summary =
            format!("{} changed", count(self.facts.change.files.len() as u64, "file"));
        if !self.run.agents.is_empty() {
            summary += &format!(" by {}", quoted(&self.run.agents, " and "));
        }
        if !self.run.repairs.is_empty() {
            summary +=
                &format!(", with {}", count(self.run.repairs.len() as u64, "repair attempt"));
        }
        let mut proof = vec![Link::new(self.run.id.host.request_noun(), &self.run.url)];
        proof.extend(self.trail.sessions.iter().filter_map(|session| {
            Some(Link::new(format_args!("session {}", session.id), session.web_url.as_ref()?))
        }));
        let state =
            if self.facts.change.files.is_empty() { State::NoEvidence } else { State::Passed };
        StageResult::new(Stage::Create, state, summary, proof)
    }
}

/// Each name in backticks.
pub(super) fn quoted(names: impl IntoIterator<Item = impl Display>, separator: &str) -> String {
    Vec::from_iter(names.into_iter().map(|name| format!("`{name}`"))).join(separator)
}
