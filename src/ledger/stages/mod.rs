//! The nine stages of a run, each with its result and proof. Pure.

mod govern;
mod input;
mod jobs;
pub(super) mod plan;
mod proof;
mod reports;
mod tally;

use strum::IntoEnumIterator;

use super::{StageResult, State};
use crate::base::Stage;
use tally::Tally;

pub use input::StageInput;
pub use jobs::stages_of;

/// How many links one stage keeps.
const MOST_PROOF: usize = 3;

pub fn results(input: &StageInput<'_>) -> Vec<StageResult> {
    let set = &input.charter.stages;
    let proofs = proof::all(input.trail, set);
    let result = |stage| {
        let tally = Tally::of(stage, &proofs);
        let jobs = tally.result().unwrap_or_else(|| input.without_proof(stage));
        let mut result = match stage {
            Stage::Plan => input.plan().map_or(jobs.clone(), |own| own.unless_worse(jobs)),
            Stage::Create => input.create().unless_worse(jobs),
            Stage::Verify | Stage::Secure => tally.with_forgiven(input.with_reports(jobs)),
            Stage::Govern => input.govern().unless_worse(jobs),
            _ => jobs,
        };
        result.proof.truncate(MOST_PROOF);
        // No setting hides a failure, or the verdict.
        if set.not_used.contains(&stage) && result.state != State::Failed && stage != Stage::Govern
        {
            result = StageResult::new(stage, State::NotUsed, String::new(), Vec::new());
        }
        result
    };
    Stage::iter().map(result).collect()
}
