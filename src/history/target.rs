//! Fits the limits to a target on the older changes, and tests them on the newer ones.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use super::Row;
use super::limits::{Limits, is_tuned};
use super::stats::Rate;

/// Of changes that went wrong, and of those that did not, in each of the two periods.
pub const FEWEST_OUTCOMES: u64 = 10;

/// What a calibration's target is a share of.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Aim {
    /// All changes, which should merge unattended.
    Merge,
    /// The settled changes that went wrong, which should be stopped.
    Stop,
}

#[derive(Debug, Clone, Copy)]
pub struct Target {
    pub aim: Aim,
    pub share: f64,
}

/// Better limits and the reason for the risk limit, or the reason why there are none.
type Fit = Result<(Limits, String), String>;

impl Target {
    pub(super) fn fit(self, now: Limits, older: &[Row], newer: &[Row]) -> Fit {
        match self.aim {
            Aim::Merge => merging(self.share, now, older, newer),
            Aim::Stop => stopping(self.share, now, older, newer),
        }
    }
}

fn merging(share: f64, now: Limits, older: &[Row], newer: &[Row]) -> Fit {
    let fitted = now.reaching(share, older).ok_or_else(|| too_much_is_stopped(now, older))?;
    let [before, after] = [now, fitted].map(|limits| limits.merged(newer));
    let miss = |rate: Rate| (rate.share().unwrap_or_default() - share).abs();
    if miss(after) >= miss(before) {
        return Err(no_closer(before, after));
    }
    let merged = fitted.merged(older);
    Ok((
        fitted,
        format!("the lowest limit that meets the target: {merged} of the older changes merge"),
    ))
}

fn stopping(share: f64, now: Limits, older: &[Row], newer: &[Row]) -> Fit {
    let [then, before] = [older, newer].map(|changes| now.stopped(changes));
    if then.of.min(before.of) < FEWEST_OUTCOMES {
        return Err(format!(
            "the outcomes are too thin: {} older and {} newer settled changes went wrong; it takes {FEWEST_OUTCOMES} of each",
            then.of, before.of
        ));
    }
    let fitted = now.stopping(share, older).ok_or_else(|| {
        let most = Limits { risk: 0, ..now }.stopped(older);
        format!(
            "the target is out of reach: a risk limit stops at most {most} of the older changes that went wrong; ask for less with --stop"
        )
    })?;
    let after = fitted.stopped(newer);
    let is_met = |rate: Rate| rate.share() >= Some(share);
    if is_met(before) {
        // Only a limit that merges more, and still meets the target, is better.
        if !is_met(after) || fitted.merged(newer).count <= now.merged(newer).count {
            return Err(format!("they stop {before} of the newer changes that went wrong already"));
        }
    } else if after.count <= before.count {
        return Err(no_closer(before, after));
    }
    let stopped = fitted.stopped(older);
    Ok((
        fitted,
        format!(
            "the limit that merges the most and still stops {stopped} of the older changes that went wrong"
        ),
    ))
}

fn no_closer(before: Rate, after: Rate) -> String {
    format!("the fit comes no closer to the target on the newer changes: {after} against {before}")
}

fn too_much_is_stopped(now: Limits, older: &[Row]) -> String {
    let mut stops = BTreeMap::<_, u64>::new();
    for rule in older.iter().flat_map(|row| &row.ruling.rules).filter(|rule| !is_tuned(**rule)) {
        *stops.entry(rule).or_default() += 1;
    }
    let busiest = stops.into_iter().min_by_key(|(_, changes)| Reverse(*changes));
    let cause = busiest.map(|(rule, changes)| format!(", and `{rule}` stops {changes}"));
    format!(
        "the target is out of reach: at most {} of the older changes can merge{}; ask for less with --merge",
        now.loosest().merged(older),
        cause.unwrap_or_default()
    )
}
