//! The judge's answer. Every output is a rendering of this one value.

use serde::{Deserialize, Serialize};

use super::acceptance::Known;
use super::case::Case;
use super::risk::Risk;
use super::settlement::{self, Decided};
use super::{
    Acceptance, Actor, Breach, Budget, CarbonTotals, Digest, EvidenceTotals, Facts, Inputs,
    JudgedBump, Lapse, Membership, Need, Ownership, Size, SpendTotals, dependencies,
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
    /// An address that keeps the change from counting as a person's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub missing_from_humans: Option<String>,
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
    /// The acceptance with which every breach is accepted.
    pub accepted: Option<Acceptance>,
    /// The others that count, each for some of the breaches.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub accepted_in_part: Vec<Acceptance>,
    /// Who has yet to accept. Empty without areas and a floor: any one owner then will do.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub still_needed: Vec<Need>,
    /// Those whose word does not count, since the host would not say whether they are members.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unconfirmed: Vec<Membership>,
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
        let span = facts.span.as_ref();
        let mut verdict = Self {
            schema: SCHEMA,
            outcome: Outcome::Escalate,
            actor: case.actor,
            actor_reason: case.actor_reason,
            missing_from_humans: (facts.origin.missing_from_humans(charter, facts.emails()))
                .map(str::to_owned),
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
            accepted: None,
            accepted_in_part: Vec::new(),
            still_needed: Vec::new(),
            unconfirmed: Vec::new(),
            lapsed: None,
            cost,
            floor_cost: None,
        };
        verdict.settle(charter, facts);
        verdict
    }

    /// Works out the outcome from the breaches and the acceptances. Call it again after taking
    /// breaches out.
    pub fn settle(&mut self, charter: &Charter, facts: &Facts) {
        let known = Known { reports: facts.evidence.is_some(), spend: self.cost.is_some() };
        let ownership = Ownership { charter, facts };
        let Decided { mut counted, open, lapse } =
            settlement::decide(ownership, &self.breaches, known, &self.change.digest);
        (self.outcome, self.accepted) = match (self.breaches.is_empty(), open.is_empty()) {
            (true, _) => (Outcome::Pass, None),
            (false, true) => (Outcome::Accepted, counted.pop()),
            (false, false) => (Outcome::Escalate, None),
        };
        let is_unconfirmed = |it: &&Membership| {
            it.is_member.is_none() && open.iter().any(|need| need.team.owners.contains(&it.group))
        };
        self.unconfirmed = facts.memberships.iter().filter(is_unconfirmed).cloned().collect();
        let has_several_teams = !charter.areas.is_empty() || charter.floor().is_some();
        self.still_needed = if has_several_teams { open } else { Vec::new() };
        (self.accepted_in_part, self.lapsed) = (counted, lapse);
    }

    /// Every acceptance that counts, oldest first.
    pub fn acceptances(&self) -> impl Iterator<Item = &Acceptance> {
        self.accepted_in_part.iter().chain(&self.accepted)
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
