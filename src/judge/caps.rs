//! Each cap, against what other runs have used of it and what this one adds.

use chrono::NaiveDate;
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

use super::budget::hundredths;
use crate::base::{Error, Username};
use crate::policy::{At, Cap, Charter, Measure, Per};
use crate::spend::Cost;

/// What the ledger says of other runs.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OtherRuns {
    /// There is no cap, or it is left to the gate.
    #[default]
    NotAsked,
    Unknown(Error),
    Summed(Vec<PeriodSum>),
}

/// Which runs a sum is of.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct CapScope {
    pub per: Per,
    /// The period's first day.
    pub since: NaiveDate,
    /// `None` for everybody's.
    pub agent: Option<Username>,
    pub of_all_projects: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PeriodSum {
    #[serde(flatten)]
    pub scope: CapScope,
    pub credits: Decimal,
    pub usd: Decimal,
    pub carbon_g: Decimal,
    pub merges: u64,
}

#[derive(Debug, Clone, Copy)]
pub struct CapUse<'a> {
    pub cap: &'a At<Cap>,
    pub scope: &'a CapScope,
    pub by_others: Decimal,
    /// `None` where this run's figure is not known.
    pub own: Option<Decimal>,
}

impl OtherRuns {
    pub fn is_not_asked(&self) -> bool {
        *self == Self::NotAsked
    }

    pub fn scopes(&self) -> impl Iterator<Item = &CapScope> {
        let sums = if let Self::Summed(sums) = self { &sums[..] } else { &[] };
        sums.iter().map(|sum| &sum.scope)
    }

    /// A cap for each agent is here once for each agent of the run.
    pub fn against<'a>(&'a self, charter: &'a Charter, cost: Option<&Cost>) -> Vec<CapUse<'a>> {
        let Self::Summed(sums) = self else { return Vec::new() };
        let pairs = charter.caps.iter().flat_map(|cap| sums.iter().map(move |sum| (cap, sum)));
        let of_cap = |(cap, PeriodSum { scope, .. }): &(&At<Cap>, &PeriodSum)| {
            (scope.per, scope.agent.is_some(), scope.of_all_projects)
                == (cap.per, cap.is_for_each_agent, charter.is_floor)
        };
        let grams = cost.and_then(|it| it.carbon.as_ref()).map(|it| hundredths(it.g));
        let used = |(cap, sum): (&'a At<Cap>, &'a PeriodSum)| {
            let (by_others, own) = match cap.measure {
                Measure::Credits => (sum.credits, cost.and_then(|it| it.credits)),
                Measure::Usd => (sum.usd, cost.and_then(|it| it.usd)),
                Measure::CarbonG => (sum.carbon_g, grams),
                Measure::Merges => (sum.merges.into(), Some(Decimal::ONE)),
            };
            CapUse { cap, scope: &sum.scope, by_others, own }
        };
        pairs.filter(of_cap).map(used).collect()
    }
}

impl CapUse<'_> {
    pub fn total(&self) -> Decimal {
        self.by_others.saturating_add(self.own.unwrap_or_default())
    }

    /// A run that uses none of it crosses nothing.
    pub fn is_crossed(&self) -> bool {
        self.own.is_some_and(|own| !own.is_zero()) && self.total() > self.cap.limit
    }

    /// Whose use it is, to follow a verb.
    pub fn whose(&self) -> String {
        let agent = self.scope.agent.as_ref().map(|name| format!(" by `{name}`"));
        let projects = if self.scope.of_all_projects { " in all projects" } else { "" };
        format!("{}{projects} since {}", agent.unwrap_or_default(), self.scope.since)
    }
}
