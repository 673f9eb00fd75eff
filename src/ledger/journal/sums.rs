//! What the journal's runs have used of a charter's caps.

use std::collections::{BTreeSet, HashMap, HashSet};

use chrono::NaiveDate;

use super::row::from_millionths;
use super::{Journal, Row, Spender};
use crate::base::Result;
use crate::judge::{CapScope, OtherRuns, PeriodSum};
use crate::policy::Charter;

impl Journal {
    /// For the project in `folder`. With `own`, that run is left out, and only its agents are summed.
    pub fn use_of_caps(
        &self,
        layers: &[&Charter],
        folder: &str,
        today: NaiveDate,
        own: Option<&Row>,
    ) -> Result<OtherRuns> {
        let caps = || layers.iter().flat_map(|it| it.caps.iter().map(|cap| (cap, it.is_floor)));
        let Some(earliest) = caps().map(|(cap, _)| cap.per.start(today)).min() else {
            return Ok(OtherRuns::NotAsked);
        };
        let only = caps().all(|(_, is_floor)| !is_floor).then_some(folder);
        let agents_of = |_: &str, rows: HashMap<Spender, Row>| {
            BTreeSet::from_iter(rows.into_values().flat_map(|row| row.agents))
        };
        let agents: BTreeSet<_> = match own {
            Some(own) => own.agents.iter().cloned().collect(),
            None => self.map_projects(only, earliest, agents_of)?.into_iter().flatten().collect(),
        };
        let mut scopes = Vec::new();
        for (cap, of_all_projects) in caps() {
            let (per, since) = (cap.per, cap.per.start(today));
            let whose = match cap.is_for_each_agent {
                true => agents.iter().cloned().map(Some).collect(),
                false => vec![None],
            };
            for agent in whose {
                let scope = CapScope { per, since, agent, of_all_projects };
                if !scopes.contains(&scope) {
                    scopes.push(scope);
                }
            }
        }
        let of_projects = self.map_projects(only, earliest, |project, rows| {
            let is_here = project == folder;
            let rows = counted(&rows, own.filter(|_| is_here));
            let of_scope = |scope: &CapScope| match scope.of_all_projects || is_here {
                true => used_in(scope, &rows),
                false => Used::default(),
            };
            Vec::from_iter(scopes.iter().map(of_scope))
        })?;
        let sum = |(at, scope): (usize, CapScope)| {
            let [credits, usd, grams, merges] = total(of_projects.iter().map(|used| used[at]));
            let [credits, usd, carbon_g] = [credits, usd, grams].map(from_millionths);
            PeriodSum { scope, credits, usd, carbon_g, merges }
        };
        Ok(OtherRuns::Summed(scopes.into_iter().enumerate().map(sum).collect()))
    }
}

/// Millionths of credits, dollars and grams, and then merges.
type Used = [u64; 4];

/// One project's rows, but for `own` and for the sessions whose cost a request's row includes.
fn counted<'a>(rows: &'a HashMap<Spender, Row>, own: Option<&Row>) -> Vec<&'a Row> {
    let in_runs = rows.values().chain(own).flat_map(|row| &row.sessions);
    let in_runs: HashSet<_> = in_runs.collect();
    let counts = |row: &&Row| match &row.of {
        Spender::Session(id) => !in_runs.contains(id),
        request => own.is_none_or(|own| own.of != *request),
    };
    rows.values().filter(counts).collect()
}

fn used_in(scope: &CapScope, rows: &[&Row]) -> Used {
    let is_theirs = |row: &Row| scope.agent.as_ref().is_none_or(|name| row.agents.contains(name));
    total(rows.iter().filter(|row| row.day >= scope.since && is_theirs(row)).map(|row| {
        let [credits, usd, grams] = row.used;
        [credits, usd, grams, row.takes_merge.into()]
    }))
}

fn total(parts: impl Iterator<Item = Used>) -> Used {
    parts.fold(Used::default(), |sum, more| {
        std::array::from_fn(|at| sum[at].saturating_add(more[at]))
    })
}
