//! What the proof of one stage adds up to.

use super::input::quoted;
use super::proof::{Kind, Progress, Proof};
use crate::base::Stage;
use crate::base::text::count;
use crate::ledger::{StageResult, State};

/// The release job of `ci-templates/`, which passes when a title needs no release.
const RELEASE_JOB: &str = "charter-release";

pub struct Tally<'a> {
    stage: Stage,
    /// Of the proofs that count, those with the most pressing progress.
    deciding: Vec<&'a Proof>,
    /// An optional check that failed beside others that passed.
    forgiven: Option<&'a Proof>,
}

impl<'a> Tally<'a> {
    pub fn of(stage: Stage, all: &'a [Proof]) -> Self {
        let mut proofs: Vec<&Proof> = all.iter().filter(|proof| proof.stage == stage).collect();
        let checks = matches!(stage, Stage::Verify | Stage::Secure);
        // What ran for the landed commit says more than a trial before the merge.
        if !checks && proofs.iter().any(|proof| proof.after_merge) {
            proofs.retain(|proof| proof.after_merge);
        }
        // A valid configuration does not make up for a deployment that nobody started.
        let is_done = proofs.iter().any(|proof| {
            proof.progress == Progress::Passed
                && (stage != Stage::Configure || proof.kind == Kind::Deployment)
        });
        let (outweighed, mut deciding): (Vec<&Proof>, Vec<&Proof>) =
            proofs.into_iter().partition(|proof| match proof.progress {
                Progress::Failed => is_done && checks && proof.optional,
                Progress::Running | Progress::Passed => false,
                _ => is_done && (proof.optional || checks && proof.after_merge),
            });
        let least = deciding.iter().map(|proof| proof.progress).min();
        deciding.retain(|proof| Some(proof.progress) == least);
        let forgiven = outweighed.into_iter().find(|proof| proof.progress == Progress::Failed);
        Self { stage, deciding, forgiven }
    }

    /// `None` where the stage has no proof.
    pub fn result(&self) -> Option<StageResult> {
        let first = self.deciding.first()?;
        let (name, progress) = (&first.link.label, first.progress);
        let mut state = match progress {
            Progress::Failed => State::Failed,
            Progress::Running => State::Running,
            Progress::Passed => State::Passed,
            Progress::Waiting | Progress::Cancelled | Progress::Skipped => State::Skipped,
        };
        let summary = match (progress, first.kind, self.deciding.len()) {
            (Progress::Passed, Kind::Release, _) => format!("released `{name}`"),
            (Progress::Passed, Kind::Deployment, _) => {
                let deployed = self.deciding.iter().filter(|proof| proof.kind == Kind::Deployment);
                format!("deployed to {}", quoted(deployed.map(|proof| &proof.link.label), ", "))
            }
            (Progress::Passed, Kind::Job, 1) if name == RELEASE_JOB => {
                state = State::Skipped;
                "the change needed no release".to_owned()
            }
            (_, Kind::Deployment, 1) => format!("deployment to `{name}` {progress}"),
            (_, _, 1) => format!("`{name}` {progress}"),
            (_, _, many) => format!("{} {progress}", count(many as u64, "job")),
        };
        let proof = self.deciding.iter().map(|proof| proof.link.clone()).collect();
        Some(StageResult::new(self.stage, state, summary, proof))
    }

    pub fn with_forgiven(&self, mut result: StageResult) -> StageResult {
        if let Some(proof) = self.forgiven.filter(|_| result.state != State::Failed) {
            result.summary += &format!("; the optional `{}` failed", proof.link.label);
            result.proof.insert(0, proof.link.clone());
        }
        result
    }
}
