//! What the journal's runs have used of a charter's caps.

use std::collections::{BTreeSet, HashSet};

use chrono::NaiveDate;

use super::row::from_millionths;
use super::{Journal, Row, Rows, Spender};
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
        let rows = self.rows(only, earliest)?;
        let agents: BTreeSet<_> = match own {
            Some(own) => own.agents.iter().collect(),
            None => rows.values().flat_map(|it| it.values()).flat_map(|it| &it.agents).collect(),
        };
        let mut scopes = Vec::new();
        for (cap, of_all_projects) in caps() {
            let (per, since) = (cap.per, cap.per.start(today));
            let whose = match cap.is_for_each_agent {
                true => agents.iter().map(|name| Some((*name).clone())).collect(),
                false => vec![None],
            };
            for agent in whose {
                let scope = CapScope { per, since, agent, of_all_projects };
                if !scopes.contains(&scope) {
                    scopes.push(scope);
                }
            }
        }
        Ok(OtherRuns::Summed(scopes.into_iter().map(|it| sum(&rows, it, folder, own)).collect()))
    }
}

/// What the runs in `scope` have used, but for `own`, which is of the project in `folder`.
fn sum(rows: &Rows, scope: CapScope, folder: &str, own: Option<&Row>) -> PeriodSum {
    let (mut used, mut merges) = ([0_u64; 3], 0);
    for (project, rows) in rows.iter().filter(|(it, _)| scope.of_all_projects || *it == folder) {
        let own = own.filter(|_| project == folder);
        let in_runs: HashSet<_> = rows.values().chain(own).flat_map(|row| &row.sessions).collect();
        for row in rows.values() {
            let is_counted_elsewhere = match &row.of {
                Spender::Session(id) => in_runs.contains(id),
                request => own.is_some_and(|own| own.of == *request),
            };
            let is_theirs = scope.agent.as_ref().is_none_or(|name| row.agents.contains(name));
            if row.day >= scope.since && is_theirs && !is_counted_elsewhere {
                used.iter_mut()
                    .zip(row.used)
                    .for_each(|(sum, more)| *sum = sum.saturating_add(more));
                merges += u64::from(row.takes_merge);
            }
        }
    }
    let [credits, usd, carbon_g] = used.map(from_millionths);
    PeriodSum { scope, credits, usd, carbon_g, merges }
}
