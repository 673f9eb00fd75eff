//! Which limit holds for a change: the charter's, an agent's or an area's.

use std::collections::{BTreeMap, BTreeSet};

use rust_decimal::Decimal;

use super::Scope;
use crate::base::Rule;
use crate::change::ChangedFile;
use crate::policy::{Agent, Ceiling, Policy};

/// One figure, and the limit that it is held to.
pub(super) struct Held {
    /// `None` for the whole change under a limit that is no area's.
    pub scope: Option<Scope>,
    pub used: Option<Decimal>,
    pub ceiling: Option<Ceiling>,
}

/// For each file, the area of each of its paths, by its place in the charter.
type Placed<'a> = Vec<(&'a ChangedFile, Vec<Option<usize>>)>;

pub(super) struct Limits<'a> {
    charter: &'a Policy,
    agents: &'a [&'a Agent],
    all: Placed<'a>,
    counted: Placed<'a>,
}

impl<'a> Limits<'a> {
    pub fn new(
        charter: &'a Policy,
        agents: &'a [&'a Agent],
        all: &'a [ChangedFile],
        counted: &[&'a ChangedFile],
    ) -> Self {
        let areas = &charter.areas;
        if areas.listed().is_empty() {
            return Self { charter, agents, all: Vec::new(), counted: Vec::new() };
        }
        let place =
            |file: &'a ChangedFile| (file, file.paths().map(|it| areas.index_of(it)).collect());
        let all = all.iter().map(place).collect();
        Self { charter, agents, all, counted: counted.iter().copied().map(place).collect() }
    }

    /// `used` is the figure of the whole change, which the first of the answers holds.
    ///
    /// Files and lines are counted for each area, and their total is held to the loosest of those
    /// limits and the charter's, so that spreading a change gains nothing. Risk and spend cannot be
    /// divided, so they are held whole to the limit of each area that the change touches.
    pub fn of(&self, rule: Rule, used: Option<Decimal>) -> Vec<Held> {
        let divides = matches!(rule, Rule::BudgetFiles | Rule::BudgetLines);
        let mut shares: BTreeMap<Option<usize>, u64> = BTreeMap::new();
        for (file, areas) in if divides { &self.counted } else { &self.all } {
            let amount = match rule {
                Rule::BudgetLines => file.added.saturating_add(file.deleted),
                _ => 1,
            };
            let limiting = areas.iter().map(|at| at.filter(|&at| self.own(at, rule).is_some()));
            for area in BTreeSet::from_iter(limiting) {
                let share = shares.entry(area).or_default();
                *share = share.saturating_add(amount);
            }
        }
        let general = self.general(rule);
        if shares.keys().all(Option::is_none) {
            return vec![Held { scope: None, used, ceiling: general }];
        }
        let part = |(area, share): (Option<usize>, u64)| {
            let own = area.and_then(|at| self.charter.areas.listed().get(at));
            Held {
                scope: Some(own.map_or(Scope::Elsewhere, |area| Scope::Area(area.name()))),
                used: if divides { Some(share.into()) } else { used },
                ceiling: area.map_or(general, |at| self.own(at, rule)),
            }
        };
        let mut held: Vec<_> =
            shares.into_iter().map(part).filter(|it| it.ceiling.is_some()).collect();
        held.sort_by_key(|it| it.ceiling.map(|ceiling| ceiling.limit));
        if let [_, .., loosest] = &held[..]
            && divides
        {
            let ceiling = loosest.ceiling.into_iter().chain(general).max_by_key(|it| it.limit);
            held.insert(0, Held { scope: None, used, ceiling });
        }
        held
    }

    /// An area loosens no limit that is stated for one of the change's agents.
    fn own(&self, area: usize, rule: Rule) -> Option<Ceiling> {
        let own = self.charter.areas.listed().get(area)?.budgets.stated(rule)?;
        let mut of_agents = self.agents.iter().filter_map(|agent| agent.budgets.stated(rule));
        of_agents.all(|of_agent| own.limit <= of_agent.limit).then_some(own)
    }

    /// Where several agents worked on a change the tightest limit holds, so that what one is
    /// allowed loosens nothing for another.
    fn general(&self, rule: Rule) -> Option<Ceiling> {
        let general = self.charter.budgets.ceiling(rule);
        if self.agents.is_empty() {
            return general;
        }
        (self.agents.iter())
            .filter_map(|agent| agent.budgets.stated(rule).or(general))
            .min_by_key(|ceiling| ceiling.limit)
    }
}
