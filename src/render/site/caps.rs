//! How full each cap is on the day that the site is built.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use chrono::NaiveDate;
use rust_decimal::Decimal;
use serde::Serialize;

use super::choice::Choice;
use super::run::Listed;
use crate::base::text::printable;
use crate::ledger::CapAccount;
use crate::policy::{Measure, Per};
use crate::render::receipt::day_in_words;

pub struct Caps {
    pub day: String,
    /// Fullest first.
    all: Vec<Cap>,
    /// The places in `all` of each project's own caps, and under `None` of the shared ones.
    places: HashMap<Option<String>, Vec<usize>>,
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
        let mut runs: HashMap<_, Vec<_>> = HashMap::new();
        for run in newest_first {
            for project in [None, Some(&*run.project)] {
                runs.entry(project).or_default().push(run);
            }
        }
        let mut all = Vec::from_iter(accounts.iter().map(|it| Cap::new(it, &runs)));
        all.sort_by_key(|cap| Reverse(cap.percent));
        let mut places: HashMap<_, Vec<_>> = HashMap::new();
        for (place, cap) in all.iter().enumerate() {
            places.entry(cap.project.clone()).or_default().push(place);
        }
        Self { day: day_in_words(today), all, places }
    }

    /// Those that bind the project and agent, shared ones too. `None` stands for any. Only the
    /// newest totals have caps.
    pub fn binding(&self, choice: &Choice<'_>, team: Option<&str>) -> Vec<&Cap> {
        let of = |project| self.places.get(&project).into_iter().flatten().copied();
        let places: BTreeSet<_> = match choice.project {
            _ if !choice.period.is_latest => return Vec::new(),
            Some(project) => of(None).chain(of(Some(project.to_owned()))).collect(),
            None => (0..self.all.len()).collect(),
        };
        let is_in_team = |(own, team): (&str, &str)| team.split(" + ").any(|name| name == own);
        let caps = places.into_iter().filter_map(|place| self.all.get(place));
        caps.filter(|cap| cap.agent.as_deref().zip(team).is_none_or(is_in_team)).collect()
    }
}

impl Cap {
    /// `runs` has those of each project and of all, newest first.
    fn new(account: &CapAccount, runs: &HashMap<Option<&str>, Vec<&Listed<'_>>>) -> Self {
        let CapAccount { project, agent, measure, per, since, used, limit } = account;
        let project = project.as_deref().map(|path| printable(path).into_owned());
        let is_unknown = |run: &&Listed<'_>| match measure {
            Measure::Credits | Measure::Usd => run.summary.sums.spend_unknown_runs > 0,
            Measure::CarbonG => run.summary.sums.carbon_unknown_runs > 0,
            Measure::Merges => false,
        };
        let counts =
            |run: &Listed<'_>| agent.as_ref().is_none_or(|it| run.outline.agents.contains(it));
        let runs = runs.get(&project.as_deref()).into_iter().flatten().copied();
        let runs = runs.take_while(|run| run.summary.day() >= *since);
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
