//! The top of the index, and the badge.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::chart::Chart;
use super::html::{at_least, dollars, grams};
use super::merges::MergesView;
use super::run::Fate;
use crate::base::Rule;
use crate::base::text::count;
use crate::ledger::trend::Trend;
use crate::ledger::{Amount, Entry, LedgerContents, Sums, Unreadable};
use crate::render::receipt::last_day;

const MOST_REASONS: usize = 8;

#[derive(Serialize)]
pub struct Overview<'a> {
    pub runs: u64,
    pub unattended: u64,
    /// Rounded down, so that 100 means all.
    percent: Option<u64>,
    scope: String,
    pub fates: Vec<(Fate, &'static str, u64)>,
    escalated: usize,
    reasons: Vec<(Rule, u64)>,
    spend: String,
    /// What the spend is made of.
    standings: Vec<(&'static str, String)>,
    spend_unknown: Option<String>,
    carbon: String,
    carbon_unknown: Option<String>,
    charts: [Chart; 2],
    merges: MergesView,
    shortfall: Option<String>,
    unreadable: &'a [Unreadable],
}

impl<'a> Overview<'a> {
    pub fn new(contents: &'a LedgerContents, runs: &[(&Entry, Sums)]) -> Self {
        let mut total = Sums::default();
        runs.iter().for_each(|(_, sums)| total.add(sums));
        let entries = || contents.entries.iter();
        let fates = tally(entries().map(Fate::of));
        let unattended = fates.get(&Fate::Unattended).copied().unwrap_or(0);
        let rules = entries().flat_map(|entry| entry.run.escalated_for.iter().copied());
        let mut reasons: Vec<_> = tally(rules).into_iter().collect();
        reasons.sort_by_key(|(_, runs)| Reverse(*runs));
        reasons.truncate(MOST_REASONS);
        let trend = Trend::new(runs);
        let Amount { measured, reported, estimated } = total.usd;
        let standings = [("measured", measured), ("reported", reported), ("estimated", estimated)];
        let standings = standings.into_iter().filter(|(_, usd)| !usd.is_zero());
        let some_runs = |runs: u64| (runs > 0).then(|| count(runs, "run"));
        Self {
            runs: total.runs,
            unattended,
            percent: (unattended * 100).checked_div(total.runs),
            scope: scope(&contents.entries),
            fates: fates.into_iter().map(|(fate, runs)| (fate, fate.words(), runs)).collect(),
            escalated: entries().filter(|entry| !entry.run.escalated_for.is_empty()).count(),
            reasons,
            spend: at_least(total.usd.known(), total.spend_unknown_runs, dollars),
            standings: standings.map(|(name, usd)| (name, dollars(usd))).collect(),
            spend_unknown: some_runs(total.spend_unknown_runs),
            carbon: at_least(total.carbon_g, total.carbon_unknown_runs, grams),
            carbon_unknown: some_runs(total.carbon_unknown_runs),
            charts: [
                Chart::new("Spend", &trend, |uses| uses.usd, dollars),
                Chart::new("Carbon", &trend, |uses| uses.carbon_g, grams),
            ],
            merges: MergesView::new(contents, &total.merges),
            shortfall: contents.shortfall(),
            unreadable: &contents.unreadable,
        }
    }
}

fn tally<T: Ord>(items: impl Iterator<Item = T>) -> BTreeMap<T, u64> {
    let mut counts = BTreeMap::new();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    counts
}

fn scope(newest_first: &[Entry]) -> String {
    let Some((newest, oldest)) = newest_first.first().zip(newest_first.last()) else {
        return "No run has been recorded yet".to_owned();
    };
    let projects: BTreeSet<_> =
        newest_first.iter().map(|entry| entry.run.id.project_on_host()).collect();
    let projects = match projects.len() {
        1 => newest.run.project.clone(),
        many => count(many as u64, "project"),
    };
    let (from, to) = (last_day(&oldest.run), last_day(&newest.run));
    let days = if from == to { to } else { format!("{from} to {to}") };
    format!("{} in {projects}, {days}", count(newest_first.len() as u64, "run"))
}
