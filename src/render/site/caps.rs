//! How full each cap is on the day that the site is built.

use std::cmp::Reverse;

use chrono::NaiveDate;
use rust_decimal::Decimal;
use serde::Serialize;

use super::run::Listed;
use crate::base::text::printable;
use crate::ledger::CapAccount;
use crate::policy::{Measure, Per};

pub struct Caps {
    pub day: String,
    /// Fullest first.
    all: Vec<Cap>,
}

#[derive(Serialize)]
pub struct Cap {
    project: Option<String>,
    agent: Option<String>,
    used: String,
    limit: String,
    per: Per,
    since: String,
    /// Rounded down, so that 100 means full.
    percent: u64,
    /// Its use lacks the unknown part of some run.
    at_least: bool,
}

impl Caps {
    pub fn new(accounts: &[CapAccount], today: NaiveDate, newest_first: &[Listed<'_>]) -> Self {
        let mut all = Vec::from_iter(accounts.iter().map(|it| Cap::new(it, newest_first)));
        all.sort_by_key(|cap| Reverse(cap.percent));
        Self { day: today.format("%-d %B %Y").to_string(), all }
    }

    /// Those that bind this project and agent, shared ones too. `None` stands for any.
    pub fn binding(&self, project: Option<&str>, team: Option<&str>) -> Vec<&Cap> {
        let is_in_team = |(own, team): (&str, &str)| team.split(" + ").any(|name| name == own);
        let binds = |cap: &&Cap| {
            cap.project.as_deref().zip(project).is_none_or(|(own, chosen)| own == chosen)
                && cap.agent.as_deref().zip(team).is_none_or(is_in_team)
        };
        self.all.iter().filter(binds).collect()
    }
}

impl Cap {
    fn new(account: &CapAccount, newest_first: &[Listed<'_>]) -> Self {
        let CapAccount { project, agent, measure, per, since, used, limit } = account;
        let project = project.as_deref().map(|path| printable(path).into_owned());
        let is_unknown = |run: &&Listed<'_>| match measure {
            Measure::Credits | Measure::Usd => run.sums.spend_unknown_runs > 0,
            Measure::CarbonG => run.sums.carbon_unknown_runs > 0,
            Measure::Merges => false,
        };
        let counts = |run: &Listed<'_>| {
            project.as_ref().is_none_or(|path| *path == run.project)
                && agent.as_ref().is_none_or(|name| run.entry.run.agents.contains(name))
        };
        let runs =
            newest_first.iter().take_while(|it| it.entry.run.ended_at.date_naive() >= *since);
        let share = used.saturating_mul(Decimal::ONE_HUNDRED).checked_div(*limit);
        Self {
            at_least: runs.filter(is_unknown).any(counts),
            project,
            agent: agent.as_ref().map(|name| printable(name.as_str()).into()),
            used: measure.show(*used),
            limit: measure.show_exactly(*limit),
            per: *per,
            since: since.format("%-d %B").to_string(),
            percent: share.map_or(100, |share| share.floor().try_into().unwrap_or(u64::MAX)),
        }
    }
}
