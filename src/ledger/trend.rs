//! Spend and carbon over time, beside what the charters allowed.

use std::collections::BTreeMap;
use std::iter::successors;

use chrono::{Datelike, Days, Months, NaiveDate, Weekday};
use rust_decimal::Decimal;
use strum::IntoEnumIterator;

use super::sums::plus;
use super::{RunSummary, Sums};
use crate::base::term;

/// The shortest step is taken that covers the ledger in this many.
const MOST_STEPS: usize = 36;

term! {
    /// Shortest first.
    Interval { Day, Week, Month, Year }
}

/// A run, or one agent's part of it.
#[derive(Clone, Copy)]
pub struct Share<'a> {
    pub run: &'a RunSummary,
    pub sums: &'a Sums,
    /// A part brings no budget, since the limit is on the whole run.
    pub is_whole: bool,
}

pub struct Trend {
    pub step: Interval,
    /// By first day, with the empty ones between.
    pub steps: BTreeMap<NaiveDate, Uses>,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Uses {
    pub usd: Use,
    pub carbon_g: Use,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Use {
    /// The limits of the runs that `budgeted` is of, added up.
    pub budget: Decimal,
    pub budgeted: Decimal,
    /// By runs with no limit, and the known part of those whose whole is not known.
    pub other: Decimal,
    pub unknown_runs: u64,
}

impl Trend {
    pub fn new(runs: &[Share<'_>]) -> Self {
        let days = || runs.iter().map(|share| share.run.day());
        let (first, last) = (days().min(), days().max());
        let starts = |step: Interval| {
            successors(first.map(|first| step.start(first)), move |start| step.after(*start))
                .take_while(move |start| Some(*start) <= last)
        };
        let fits = |step: &Interval| starts(*step).nth(MOST_STEPS).is_none();
        let step = Interval::iter().find(fits).unwrap_or(Interval::Year);

        let mut steps: BTreeMap<_, _> =
            starts(step).take(MOST_STEPS).map(|start| (start, Uses::default())).collect();
        for &Share { run, sums, is_whole } in runs {
            let uses = steps.entry(step.start(run.day())).or_default();
            let usd_limit = run.usd_limit.filter(|_| is_whole);
            uses.usd.add(sums.usd.known(), usd_limit, sums.spend_unknown_runs);
            let carbon_limit = run.carbon_limit.filter(|_| is_whole);
            uses.carbon_g.add(sums.carbon_g, carbon_limit, sums.carbon_unknown_runs);
        }
        Self { step, steps }
    }
}

impl Interval {
    fn start(self, day: NaiveDate) -> NaiveDate {
        let start = match self {
            Self::Day => Some(day),
            Self::Week => day.week(Weekday::Mon).checked_first_day(),
            Self::Month => day.with_day(1),
            Self::Year => day.with_ordinal(1),
        };
        start.unwrap_or(day)
    }

    fn after(self, start: NaiveDate) -> Option<NaiveDate> {
        match self {
            Self::Day => start.checked_add_days(Days::new(1)),
            Self::Week => start.checked_add_days(Days::new(7)),
            Self::Month => start.checked_add_months(Months::new(1)),
            Self::Year => start.checked_add_months(Months::new(12)),
        }
    }
}

impl Use {
    pub fn used(self) -> Decimal {
        plus(self.budgeted, self.other)
    }

    /// A run of unknown cost brings no budget, which would look like room left over.
    fn add(&mut self, used: Decimal, limit: Option<Decimal>, unknown_runs: u64) {
        self.unknown_runs += unknown_runs;
        match limit.filter(|_| unknown_runs == 0) {
            Some(limit) => {
                self.budget = plus(self.budget, limit);
                self.budgeted = plus(self.budgeted, used);
            }
            None => self.other = plus(self.other, used),
        }
    }
}
