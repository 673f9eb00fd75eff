//! The top of the index, and the badge: what holds for the whole ledger, whatever is chosen.

use std::collections::BTreeSet;

use serde::Serialize;

use super::caps::Caps;
use super::choice::{self, Choice, Heading, Period};
use super::folder::project_key;
use super::run::{Fate, Listed};
use super::totals::{Figures, Totals};
use crate::base::Error;
use crate::base::text::count;
use crate::ledger::{LedgerContents, Sums, Unreadable};
use crate::render::receipt::day_in_words;

#[derive(Serialize)]
pub struct Overview<'a> {
    pub runs: u64,
    pub unattended: u64,
    pub distrusted: u64,
    all_time: Figures,
    scope: String,
    periods: Vec<Period>,
    /// Each with the name of its files of totals.
    projects: Vec<(&'a str, String)>,
    agents: BTreeSet<&'a str>,
    fates: BTreeSet<(Fate, &'static str)>,
    /// Of the newest month, as are the totals.
    chosen: Option<Heading<'a>>,
    totals: Option<Totals<'a>>,
    shortfall: Option<String>,
    unreadable: &'a [Unreadable],
    caps_fault: Option<&'a Error>,
}

impl<'a> Overview<'a> {
    pub fn new(
        contents: &'a LedgerContents,
        runs: &'a [Listed<'a>],
        caps: &'a Caps,
        caps_fault: Option<&'a Error>,
    ) -> Self {
        let mut total = Sums::default();
        runs.iter().for_each(|run| total.add(&run.summary.sums));
        let periods = choice::periods(runs);
        let projects = BTreeSet::from_iter(runs.iter().map(|run| &*run.project));
        Self {
            runs: total.runs,
            unattended: total.merges.unattended.merges,
            distrusted: runs.iter().filter(|run| run.outline.signature.is_distrusted()).count()
                as u64,
            all_time: Figures::of(&total),
            scope: scope(runs, projects.len()),
            projects: projects.into_iter().map(|path| (path, project_key(path))).collect(),
            agents: periods.last().map(Choice::agents).unwrap_or_default(),
            fates: runs.iter().map(|run| run.outline.fate).map(|it| (it, it.words())).collect(),
            chosen: periods.first().map(|month| month.heading(None)),
            totals: periods.first().map(|month| Totals::new(month, None, caps)),
            periods: periods.into_iter().map(|choice| choice.period).collect(),
            shortfall: contents.shortfall(),
            unreadable: &contents.unreadable,
            caps_fault,
        }
    }
}

fn scope(newest_first: &[Listed<'_>], projects: usize) -> String {
    let Some((newest, oldest)) = newest_first.first().zip(newest_first.last()) else {
        return "No run has been recorded yet".to_owned();
    };
    let projects = match projects {
        1 => newest.project.to_string(),
        many => count(many as u64, "project"),
    };
    let (from, to) = (day_in_words(oldest.summary.day()), day_in_words(newest.summary.day()));
    let days = if from == to { to } else { format!("{from} to {to}") };
    format!("The ledger holds {} in {projects}, {days}", count(newest_first.len() as u64, "run"))
}
