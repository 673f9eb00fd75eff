//! How much of each cap is used today. The caps are those of the newest records.

use std::collections::HashSet;

use chrono::NaiveDate;
use rust_decimal::Decimal;
use serde::Serialize;

use super::{Ledger, RunSummary};
use crate::base::{Result, Username};
use crate::policy::{Charter, Measure, Per};

#[derive(Debug, Serialize)]
pub struct CapAccount {
    /// `None` for a floor's cap, which all projects share.
    pub project: Option<String>,
    /// `None` where the agents share it.
    pub agent: Option<Username>,
    pub measure: Measure,
    pub per: Per,
    pub since: NaiveDate,
    pub used: Decimal,
    pub limit: Decimal,
}

pub fn cap_accounts(
    ledger: &Ledger,
    newest_first: &[RunSummary],
    today: NaiveDate,
) -> Result<Vec<CapAccount>> {
    let mut projects = HashSet::new();
    let mut capped: Vec<(&RunSummary, Charter)> = Vec::new();
    for run in newest_first.iter().filter(|it| projects.insert(it.id.project_on_host())) {
        // A charter that this release refuses lets no run through, so it has no cap in force.
        let charter = ledger.record(run.id)?.and_then(|it| it.charter.load().ok());
        let is_newest = newest_first.first().is_some_and(|newest| newest.id == run.id);
        let layers = charter.iter().flat_map(Charter::layers);
        let in_force = layers.filter(|it| !it.caps.is_empty() && (is_newest || !it.is_floor));
        capped.extend(in_force.map(|layer| (run, layer.clone())));
    }
    if capped.is_empty() {
        return Ok(Vec::new());
    }
    let (journal, mut accounts) = (ledger.journal_of_readable()?, Vec::new());
    for (run, layer) in &capped {
        let sums = journal.use_of_caps(&[layer], &run.id.folder(), today, None)?;
        accounts.extend(sums.against(layer, None).into_iter().map(|it| CapAccount {
            project: (!layer.is_floor).then(|| run.project.clone()),
            agent: it.scope.agent.clone(),
            measure: it.cap.measure,
            per: it.cap.per,
            since: it.scope.since,
            used: it.by_others,
            limit: it.cap.limit,
        }));
    }
    accounts.sort_by(|a, b| a.project.cmp(&b.project));
    Ok(accounts)
}
