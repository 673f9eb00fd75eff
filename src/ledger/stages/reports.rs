//! Verify and Secure, where a green job proves nothing if its report is bad or missing.

use strum::IntoEnumIterator;

use super::StageInput;
use crate::base::text::count;
use crate::base::{EvidenceKind, Rule, Stage};
use crate::ledger::{Link, StageResult, State};

impl StageInput<'_> {
    /// `jobs` is the stage's result by its jobs alone.
    pub(super) fn with_reports(&self, jobs: StageResult) -> StageResult {
        let is_verify = jobs.stage == Stage::Verify;
        let is_ours = |kind: &EvidenceKind| {
            matches!(kind, EvidenceKind::Junit | EvidenceKind::Coverage) == is_verify
        };
        let is_proved = |kind: &EvidenceKind| {
            self.facts.evidence.as_ref().is_some_and(|evidence| evidence.proves(*kind))
        };
        let required = self.charter.evidence.required(self.facts.paths());
        let missing =
            required.iter().map(|it| it.kind).filter(is_ours).find(|kind| !is_proved(kind));
        let has_proof = EvidenceKind::iter().filter(is_ours).any(|kind| is_proved(&kind));
        let reported = if is_verify { self.tests() } else { self.findings() };
        let (state, summary) = match (reported, missing) {
            (Some((State::Failed, words)), _) => (State::Failed, words),
            _ if matches!(jobs.state, State::Failed | State::Running) => (jobs.state, jobs.summary),
            (_, Some(kind)) => {
                (State::NoEvidence, format!("no whole `{kind}` report, which the charter requires"))
            }
            (Some(_), None) if !has_proof => {
                (State::NoEvidence, "its report is empty or incomplete".to_owned())
            }
            (Some(reported), None) if jobs.state != State::Skipped => reported,
            _ => (jobs.state, jobs.summary),
        };
        let mut proof = jobs.proof;
        if proof.is_empty() && has_proof {
            let tested = self.trail.tested.iter();
            proof.extend(tested.map(|ran| Link::new("pipeline", &ran.pipeline.web_url)));
        }
        StageResult::new(jobs.stage, state, summary, proof)
    }

    fn tests(&self) -> Option<(State, String)> {
        let tests = self.verdict.evidence.tests.as_ref()?;
        let passed = count(tests.total.saturating_sub(tests.skipped), "test");
        Some(match (tests.failed, tests.skipped) {
            (0, 0) => (State::Passed, format!("{passed} passed")),
            (0, skipped) => (State::Passed, format!("{passed} passed, {skipped} skipped")),
            (failed, _) => {
                (State::Failed, format!("{failed} of {} failed", count(tests.total, "test")))
            }
        })
    }

    fn findings(&self) -> Option<(State, String)> {
        let breaks = |rule| self.verdict.breaches.iter().any(|breach| breach.rule == rule);
        if breaks(Rule::Licence) {
            return Some((State::Failed, "a licence is not allowed".to_owned()));
        }
        let found = self.verdict.evidence.findings.as_ref()?;
        let findings = count(found.in_diff.saturating_add(found.unlocated), "finding");
        let words = match (found.in_diff, found.unlocated) {
            (0, 0) => "no finding in the changed files".to_owned(),
            (_, 0) => format!("{findings} in the changed files"),
            _ => format!("{findings} that may be in the changed files"),
        };
        Some((if breaks(Rule::BlockingFinding) { State::Failed } else { State::Passed }, words))
    }
}
