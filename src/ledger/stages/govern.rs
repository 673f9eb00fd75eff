//! The last stage: whether the run kept to its charter.

use std::collections::BTreeSet;

use super::input::{StageInput, quoted};
use crate::base::{Rule, Stage};
use crate::judge::Outcome;
use crate::ledger::{Ending, Merger, StageResult, State};
use crate::policy::Mode;

impl StageInput<'_> {
    pub(super) fn govern(&self) -> StageResult {
        let verdict = self.verdict;
        let rules: BTreeSet<Rule> = verdict.breaches.iter().map(|breach| breach.rule).collect();
        let names = quoted(&rules, ", ");
        let is_a_gap = |rule: &Rule| matches!(rule, Rule::EvidenceMissing | Rule::SpendUnknown);
        let by_gate = self.run.merge.as_ref().is_some_and(|merge| merge.by == Merger::Gate);
        // Reports and checkpoints expire, which is no fault of a run never refused for them.
        let only_gaps = match self.run.ending {
            _ if by_gate && verdict.lapsed.is_some() => rules.iter().any(is_a_gap),
            Ending::Merged | Ending::Abandoned => {
                rules.iter().all(|rule| is_a_gap(rule) && !self.run.escalated_for.contains(rule))
            }
            _ => false,
        };
        let (state, summary) = match (verdict.outcome, &verdict.accepted) {
            _ if self.merged_into_unlisted_branch => {
                (State::Failed, "merged into a branch that the charter does not list".to_owned())
            }
            _ if self.is_provisional && rules.iter().all(is_a_gap) => {
                (State::Running, "not all of its work has finished".to_owned())
            }
            (Outcome::Pass, _) => (State::Passed, "inside the charter".to_owned()),
            (_, Some(_)) => {
                let by = Vec::from_iter(verdict.acceptances().map(|said| format!("`{}`", said.by)));
                (State::Passed, format!("{names} accepted by {}", by.join(" and ")))
            }
            _ if only_gaps => (State::NoEvidence, format!("cannot be confirmed: {names}")),
            _ if verdict.mode == Mode::Observe => {
                (State::Failed, format!("would have been escalated: {names}"))
            }
            _ => (State::Failed, format!("outside the charter: {names}")),
        };
        // No acceptance turns a pipeline green.
        let failed = quoted(self.run.merge.iter().flat_map(|merge| &merge.failed_jobs), ", ");
        let despite = format!("merged although {failed} did not pass");
        let (state, summary) = match state {
            _ if failed.is_empty() => (state, summary),
            State::Failed => (state, format!("{summary}; {despite}")),
            _ => (State::Failed, despite),
        };
        StageResult::new(Stage::Govern, state, summary, self.governance.clone())
    }
}
