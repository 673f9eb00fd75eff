//! How merges ended, counted by who decided on them.

use serde::Serialize;

use super::{Ending, Entry, MergeResult, State};
use crate::base::Stage;
use crate::judge::{Actor, Outcome};
use crate::policy::Mode;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Merges {
    /// By the gate, with no breach accepted.
    pub unattended: Results,
    /// By a person, or by the gate after an owner's acceptance.
    pub attended: Results,
    /// Those of the attended that an observing gate would have merged alone.
    pub would_have_merged: Results,
    /// Runs that it would have merged too, and that a person closed or has left open.
    pub would_have_merged_but_closed: u64,
    pub would_have_merged_but_open: u64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Results {
    pub merges: u64,
    pub well: u64,
    pub reverted: u64,
    pub broke_pipeline: u64,
    pub canary_failed: u64,
    pub no_result: u64,
    /// Of those with a result, to one decimal place.
    #[serde(serialize_with = "as_percent", rename = "bad_percent")]
    bad_per_mille: Option<u64>,
}

fn as_percent<S: serde::Serializer>(per_mille: &Option<u64>, out: S) -> Result<S::Ok, S::Error> {
    per_mille.map(|it| it as f64 / 10.0).serialize(out)
}

impl Merges {
    pub fn of(entry: &Entry) -> Self {
        let Entry { run, verdict } = entry;
        let (own, mut merges) = (Results::of(run.result()), Self::default());
        let would_merge = would_merge(entry);
        match run.ending {
            Ending::Merged if run.is_unattended(verdict) => merges.unattended = own,
            Ending::Merged if would_merge => {
                (merges.attended, merges.would_have_merged) = (own, own)
            }
            Ending::Merged => merges.attended = own,
            Ending::Abandoned => merges.would_have_merged_but_closed = would_merge.into(),
            _ => merges.would_have_merged_but_open = would_merge.into(),
        }
        merges
    }

    pub fn add(&mut self, other: &Self) {
        self.unattended.add(&other.unattended);
        self.attended.add(&other.attended);
        self.would_have_merged.add(&other.would_have_merged);
        self.would_have_merged_but_closed += other.would_have_merged_but_closed;
        self.would_have_merged_but_open += other.would_have_merged_but_open;
    }

    /// Each kind that has a merge, with its name in words.
    pub fn kinds(&self) -> impl Iterator<Item = (&'static str, Results)> {
        let kinds = [
            ("unattended", self.unattended),
            ("with a person", self.attended),
            ("would have merged", self.would_have_merged),
        ];
        kinds.into_iter().filter(|(_, results)| results.merges > 0)
    }
}

impl Results {
    fn of(result: Option<MergeResult>) -> Self {
        let is = |kind| u64::from(result == Some(kind));
        Self {
            merges: 1,
            well: is(MergeResult::Well),
            reverted: is(MergeResult::Reverted),
            broke_pipeline: is(MergeResult::BrokePipeline),
            canary_failed: is(MergeResult::CanaryFailed),
            no_result: result.is_none().into(),
            bad_per_mille: result.map(|_| 1000 * (1 - is(MergeResult::Well))),
        }
    }

    fn add(&mut self, other: &Self) {
        self.merges += other.merges;
        self.well += other.well;
        self.reverted += other.reverted;
        self.broke_pipeline += other.broke_pipeline;
        self.canary_failed += other.canary_failed;
        self.no_result += other.no_result;
        let (bad, known) = (self.bad(), self.bad() + self.well);
        // It is never rounded to 0, which means none.
        let nearest = (bad * 1000 + known / 2).checked_div(known);
        self.bad_per_mille = nearest.map(|it| it.max(bad.min(1)));
    }

    pub fn bad(&self) -> u64 {
        self.reverted + self.broke_pipeline + self.canary_failed
    }

    /// Such as `12.5`; `None` while no merge has a result.
    pub fn bad_percent(&self) -> Option<String> {
        self.bad_per_mille.map(|it| format!("{}.{}", it / 10, it % 10))
    }
}

/// Under `observe`: an agent's change that passed, with no job failed before any merge.
fn would_merge(Entry { run, verdict }: &Entry) -> bool {
    let has_passed = match &run.merge {
        Some(merge) => merge.outcome == Outcome::Pass && merge.failed_jobs.is_empty(),
        None => {
            let is_governed = |stage, state| stage != Stage::Govern || state == State::Passed;
            verdict.outcome == Outcome::Pass
                && run.stages.iter().all(|row| {
                    !matches!(row.state, State::Failed | State::Running)
                        && is_governed(row.stage, row.state)
                })
        }
    };
    (verdict.mode, verdict.actor) == (Mode::Observe, Actor::Agent) && has_passed
}
