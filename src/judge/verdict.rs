//! The judge's answer. Every output is a rendering of this one value.

use serde::{Deserialize, Serialize};

use super::case::Case;
use super::risk::Risk;
use super::{
    Acceptance, Actor, Breach, Budget, CarbonTotals, Digest, EvidenceTotals, Inputs, JudgedBump,
    Lapse, Size, SpendTotals, acceptance, dependencies,
};
use crate::base::{Oid, term};
use crate::policy::{Charter, Mode};
use crate::spend::Cost;

const SCHEMA: u32 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    pub schema: u32,
    pub outcome: Outcome,
    pub actor: Actor,
    pub actor_reason: String,
    /// `None` in an estimate, as are the next two.
    pub head: Option<Oid>,
    pub target: Option<Oid>,
    pub target_branch: Option<String>,
    /// The name of the charter's file.
    pub charter: String,
    /// The name of the floor's file, where the gate has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub floor: Option<String>,
    pub mode: Mode,
    pub change: ChangeTotals,
    pub risk: Risk,
    #[serde(default)]
    pub inputs: Inputs,
    /// The version bumps, by package.
    #[serde(default)]
    pub dependencies: Vec<JudgedBump>,
    pub evidence: EvidenceTotals,
    pub spend: SpendTotals,
    pub carbon: CarbonTotals,
    pub budgets: Vec<Budget>,
    pub breaches: Vec<Breach>,
    pub accepted: Option<Acceptance>,
    pub lapsed: Option<Lapse>,
    /// How `spend` and `carbon` were worked out; `None` when they are deferred.
    pub cost: Option<Cost>,
    /// The cost at the floor's prices, where that is another.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub floor_cost: Option<Cost>,
}

term! {
    Outcome { Pass, Escalate, Accepted }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ChangeTotals {
    #[serde(flatten)]
    pub size: Size,
    /// What an owner names to accept this change with these breaches.
    pub digest: Digest,
}

impl Verdict {
    pub(super) fn new(case: Case<'_>, breaches: Vec<Breach>) -> Self {
        let Case { charter, facts, cost, .. } = case;
        let digest = Digest::of(&facts.change.digest, &breaches);
        let known = acceptance::Known { reports: facts.evidence.is_some(), spend: cost.is_some() };
        let decided = acceptance::decide(charter, &facts.acceptances, known, &digest);
        let (outcome, accepted, lapsed) = match decided {
            _ if breaches.is_empty() => (Outcome::Pass, None, None),
            Some(Ok(acceptance)) => (Outcome::Accepted, Some(acceptance), None),
            Some(Err(lapse)) => (Outcome::Escalate, None, Some(lapse)),
            None => (Outcome::Escalate, None, None),
        };
        let span = facts.span.as_ref();
        Self {
            schema: SCHEMA,
            outcome,
            actor: case.actor,
            actor_reason: case.actor_reason,
            head: span.map(|span| span.head.clone()),
            target: span.map(|span| span.target.clone()),
            target_branch: span.map(|span| span.target_name.clone()),
            charter: charter.name.clone(),
            floor: charter.floor().map(|floor| floor.name.clone()),
            mode: charter.mode,
            change: ChangeTotals { size: case.size, digest },
            risk: case.risk,
            inputs: Inputs::of(facts),
            dependencies: dependencies::table(case.dependencies.values()),
            evidence: facts.evidence.as_ref().map(Into::into).unwrap_or_default(),
            spend: cost.as_ref().map(Into::into).unwrap_or_default(),
            carbon: cost.as_ref().map(Into::into).unwrap_or_default(),
            budgets: case.budgets.into_iter().map(|it| placed(charter, it)).collect(),
            breaches,
            accepted,
            lapsed,
            cost,
            floor_cost: None,
        }
    }

    /// Whether a job that enforces this verdict fails.
    pub fn refuses(&self) -> bool {
        self.outcome == Outcome::Escalate && self.mode == Mode::Enforce
    }
}

/// With the file and line that set the limit, in place of the policy's own line number.
fn placed(charter: &Charter, budget: Budget) -> Budget {
    match budget.line.filter(|_| !charter.parents.is_empty()).and_then(|it| charter.line(it)) {
        Some(found) => Budget { line: Some(found.number), file: found.parent, ..budget },
        None => budget,
    }
}
