//! The totals of one period, project and agent. They are the sums of `charter spend`.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use super::breakdown::Shortened;
use super::caps::{Cap, Caps};
use super::chart::Chart;
use super::choice::Choice;
use super::html::{at_least, credits, dollars, grams};
use super::merges::MergesView;
use super::run::{Fate, Listed};
use crate::base::Rule;
use crate::base::text::count;
use crate::ledger::trend::Trend;
use crate::ledger::{Amount, Dimension, State, Sums};

const MOST_REASONS: usize = 8;

#[derive(Serialize)]
pub struct Totals<'a> {
    figures: Figures,
    /// What the spend is made of.
    standings: Vec<(&'static str, String)>,
    spend_unknown: Option<String>,
    carbon_unknown: Option<String>,
    charts: [Chart; 2],
    fates: Vec<(Fate, &'static str, u64)>,
    escalated: usize,
    reasons: Vec<(Rule, u64)>,
    caps: Shortened<&'a Cap>,
    caps_day: &'a str,
    /// Dearest first.
    tables: Vec<(Dimension, Shortened<(&'a str, Figures)>)>,
    merges: MergesView<'a>,
    signatures: Vec<((State, &'a str), u64)>,
}

#[derive(Serialize)]
pub struct Figures {
    runs: u64,
    unattended: u64,
    /// Rounded down, so that 100 means all.
    percent: Option<u64>,
    credits: String,
    usd: String,
    carbon: String,
}

impl<'a> Totals<'a> {
    pub fn new(choice: &Choice<'a>, agent: Option<&str>, caps: &'a Caps) -> Self {
        let (runs, shares): (Vec<&Listed<'_>>, Vec<_>) =
            choice.runs.iter().filter_map(|run| Some((*run, run.share(agent)?))).unzip();
        let mut total = Sums::default();
        shares.iter().for_each(|share| total.add(share.sums));
        let by_project = runs.iter().zip(&shares).map(|(run, share)| (&*run.project, share.sums));
        let by_agent = runs.iter().flat_map(|run| &run.by_agent).map(|(name, it)| (&**name, it));
        let breakdowns = [
            agent.is_none().then(|| (Dimension::Agent, summed(by_agent))),
            choice.project.is_none().then(|| (Dimension::Project, summed(by_project))),
        ];
        let breakdowns = breakdowns.into_iter().flatten().filter(|(_, rows)| rows.len() > 1);
        let breakdowns = Vec::from_iter(breakdowns);

        let outlines = || runs.iter().map(|run| run.outline);
        let mut reasons = tally(outlines().flat_map(|it| it.escalated_for.iter().copied()));
        reasons.sort_by_key(|(_, runs)| Reverse(*runs));
        reasons.truncate(MOST_REASONS);
        let fates = tally(outlines().map(|it| it.fate)).into_iter();
        let trend = Trend::new(&shares);
        let Amount { measured, reported, estimated } = total.usd;
        let standings = [("measured", measured), ("reported", reported), ("estimated", estimated)];
        let standings = standings.into_iter().filter(|(_, usd)| !usd.is_zero());
        let some_runs = |runs: u64| (runs > 0).then(|| count(runs, "run"));
        Self {
            figures: Figures::of(&total),
            standings: standings.map(|(name, usd)| (name, dollars(usd))).collect(),
            spend_unknown: some_runs(total.spend_unknown_runs),
            carbon_unknown: some_runs(total.carbon_unknown_runs),
            charts: [
                Chart::new("Spend", &trend, |uses| uses.usd, dollars),
                Chart::new("Carbon", &trend, |uses| uses.carbon_g, grams),
            ],
            fates: fates.map(|(fate, runs)| (fate, fate.words(), runs)).collect(),
            escalated: outlines().filter(|it| !it.escalated_for.is_empty()).count(),
            reasons,
            caps: Shortened::of(caps.binding(choice, agent).into_iter()),
            caps_day: &caps.day,
            tables: breakdowns.iter().map(|(by, rows)| (*by, dearest(rows))).collect(),
            merges: MergesView::new(&total.merges, &breakdowns),
            signatures: tally(outlines().map(|it| (it.signature.state, &*it.signature.brief))),
        }
    }
}

impl Figures {
    pub fn of(sums: &Sums) -> Self {
        let unattended = sums.merges.unattended.merges;
        Self {
            runs: sums.runs,
            unattended,
            percent: (unattended * 100).checked_div(sums.runs),
            credits: at_least(sums.credits.known(), sums.spend_unknown_runs, credits),
            usd: at_least(sums.usd.known(), sums.spend_unknown_runs, dollars),
            carbon: at_least(sums.carbon_g, sums.carbon_unknown_runs, grams),
        }
    }
}

fn dearest<'a>(rows: &BTreeMap<&'a str, Sums>) -> Shortened<(&'a str, Figures)> {
    let mut rows = Vec::from_iter(rows);
    rows.sort_by_cached_key(|(_, sums)| Reverse(sums.usd.known()));
    Shortened::of(rows.into_iter().map(|(name, sums)| (*name, Figures::of(sums))))
}

fn summed<'a, 'b>(parts: impl Iterator<Item = (&'a str, &'b Sums)>) -> BTreeMap<&'a str, Sums> {
    let mut rows: BTreeMap<_, Sums> = BTreeMap::new();
    parts.for_each(|(name, sums)| rows.entry(name).or_default().add(sums));
    rows
}

fn tally<T: Ord>(items: impl Iterator<Item = T>) -> Vec<(T, u64)> {
    let mut counts = BTreeMap::new();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    counts.into_iter().collect()
}
