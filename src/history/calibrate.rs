//! Proposes a charter: fitted on the older changes, and kept only if it holds on the newer ones.

use std::fmt::Display;

use rayon::prelude::*;
use serde::Serialize;

use super::backtest::{Ruling, auc_of};
use super::hotspots::{Sample, hotspots};
use super::layout::Layout;
use super::limits::Limits;
use super::overruns::{Overrun, accepted_limit};
use super::stats::Rate;
use super::target::{Aim, FEWEST_OUTCOMES, Target};
use super::{Replayed, Row, patch};
use crate::base::{RepoPath, Result, Rule, text};
use crate::change::ChangedFile;
use crate::judge::Facts;
use crate::policy::Charter;

const SCHEMA: u32 = 1;
const FEWEST_CHANGES: usize = 100;

/// The gain in AUC for which a longer charter is worth it.
const LEAST_GAIN: f64 = 0.005;

/// The budgets that are tuned from the overruns in a ledger. The risk limit is tuned from the
/// target share.
const LEDGER_BUDGETS: [(Rule, &str); 5] = [
    (Rule::BudgetCredits, "credits"),
    (Rule::BudgetUsd, "usd"),
    (Rule::BudgetCarbon, "carbon_g"),
    (Rule::BudgetFiles, "files"),
    (Rule::BudgetLines, "lines"),
];

#[derive(Debug, Serialize)]
pub struct Calibration {
    pub schema: u32,
    pub charter: String,
    pub aim: Aim,
    /// The share that is aimed at.
    pub target: f64,
    pub fitted_on: usize,
    pub tested_on: usize,
    /// On the newer changes, as is `proposed`.
    pub current: Performance,
    pub proposed: Option<Performance>,
    /// The changes whose reports were judged. Only a ledger knows them.
    pub reports_replayed: Rate,
    pub proposals: Vec<Proposal>,
    /// What stays as it is, and why.
    pub kept: Vec<String>,
    /// The whole charter, with the proposals in it.
    pub source: String,
    /// Empty when nothing is proposed.
    pub diff: String,
}

#[derive(Debug, Clone, Serialize)]
pub struct Proposal {
    pub key: String,
    pub value: String,
    pub reason: String,
}

#[derive(Debug, Serialize)]
pub struct Performance {
    pub merged: Rate,
    /// Of the settled changes that went wrong.
    pub stopped: Rate,
    pub auc: Option<f64>,
    pub auc_of_lines_added: Option<f64>,
}

/// A charter under trial, and what it makes of each change.
#[derive(Clone)]
struct Draft<'a> {
    history: &'a [Replayed<Facts>],
    /// The changes before this index are the older ones.
    split: usize,
    charter: Charter,
    layout: &'a Layout<'a>,
    rows: Vec<Row>,
    proposals: Vec<Proposal>,
}

/// A better draft, or the reason why there is none.
type Improvement<'a> = Result<std::result::Result<Draft<'a>, String>>;

/// `history` is oldest first, `files` are the branch's today, and `file` is the path that the diff
/// names.
pub fn calibrate(
    history: &[Replayed<Facts>],
    files: &[RepoPath],
    charter: &Charter,
    file: &str,
    target: Target,
    overruns: &[Overrun],
) -> Result<Calibration> {
    // Split among the settled changes, so that the newer period has outcomes too.
    let settled = history
        .iter()
        .filter(|change| change.fate.as_ref().is_some_and(|fate| fate.settled))
        .count();
    let split = if settled >= FEWEST_CHANGES { settled } else { history.len() } * 2 / 3;
    let layout = &Layout::new(files, charter);
    let mut draft = Draft {
        history,
        split,
        charter: charter.clone(),
        layout,
        rows: Vec::new(),
        proposals: Vec::new(),
    };
    draft.rejudge();
    let current = draft.performance();

    let mut kept = Vec::new();
    draft = draft.with_accepted_overruns(overruns)?;
    if history.len() < FEWEST_CHANGES {
        let changes = text::count(history.len() as u64, "change");
        kept.push(format!(
            "the limits and the weights: {changes} is too thin a history; it takes {FEWEST_CHANGES}"
        ));
    } else {
        match draft.with_hotspots()? {
            Ok(better) => draft = better,
            Err(why) => kept.push(format!("the weights: {why}")),
        }
        match draft.with_limits(target)? {
            Ok(better) => draft = better,
            Err(why) => kept.push(format!("the limits: {why}")),
        }
    }

    let changed = !draft.proposals.is_empty();
    let old = (!charter.is_built_in()).then_some(charter.source.as_str());
    Ok(Calibration {
        schema: SCHEMA,
        charter: charter.name.clone(),
        aim: target.aim,
        target: target.share,
        fitted_on: split,
        tested_on: history.len() - split,
        current,
        proposed: changed.then(|| draft.performance()),
        reports_replayed: (history.iter())
            .map(|change| change.kept.as_ref().is_ok_and(|facts| facts.evidence.is_some()))
            .collect(),
        diff: if changed {
            patch::unified(file, old, &draft.charter.source)
        } else {
            String::new()
        },
        source: draft.charter.source,
        proposals: draft.proposals,
        kept,
    })
}

impl<'a> Draft<'a> {
    fn older(&self) -> &[Row] {
        &self.rows[..self.split]
    }

    fn newer(&self) -> &[Row] {
        &self.rows[self.split..]
    }

    fn rejudge(&mut self) {
        let rule = |facts: &Facts| Ruling::of(&self.layout.judge(&self.charter, facts).0);
        self.rows = self.history.par_iter().map(|change| Row::new(change, rule)).collect();
    }

    /// The edited text is parsed again, so what is measured is what the diff says.
    fn propose(&mut self, keys: &[&str], value: impl Display, reason: String) -> Result<()> {
        let (key, value) = (keys.join(".").replace("./", " /"), value.to_string());
        let source = patch::set(&self.charter.source, keys, &value)?;
        self.charter = self.charter.edited(&source)?;
        self.proposals.retain(|earlier| earlier.key != key);
        self.proposals.push(Proposal { key, value, reason });
        Ok(())
    }

    fn performance(&self) -> Performance {
        let wrong = self.newer().iter().filter(|row| row.label() == Some(true));
        Performance {
            merged: self.newer().iter().map(|row| row.ruling.merges()).collect(),
            stopped: wrong.map(|row| !row.ruling.merges()).collect(),
            auc: auc_of(self.newer(), |ruling| ruling.risk.map(u64::from)),
            auc_of_lines_added: auc_of(self.newer(), |ruling| ruling.added),
        }
    }

    fn with_accepted_overruns(mut self, overruns: &[Overrun]) -> Result<Self> {
        let history = self.history;
        let went_wrong = |commit: &_| {
            let change = history.iter().find(|change| change.commit == *commit);
            change
                .and_then(|change| change.fate.as_ref())
                .is_some_and(|fate| fate.went_wrong.is_some())
        };
        for (rule, key) in LEDGER_BUDGETS {
            let ceiling = self.charter.budgets.ceiling(rule);
            if let Some((limit, rate)) =
                ceiling.and_then(|at| accepted_limit(rule, at.limit, overruns, went_wrong))
            {
                let reason = format!(
                    "{rate} of the runs over it were merged as they were, and none is known to have gone wrong"
                );
                self.propose(&["budgets", key], limit, reason)?;
                self.rejudge();
            }
        }
        Ok(self)
    }

    fn with_hotspots(&self) -> Improvement<'a> {
        let [older, newer] = [self.older(), self.newer()]
            .map(|rows| rows.iter().filter_map(Row::label).collect::<Rate>());
        if [older, newer]
            .iter()
            .any(|wrong| wrong.count.min(wrong.of - wrong.count) < FEWEST_OUTCOMES)
        {
            return Ok(Err(format!(
                "the outcomes are too thin: {} of {} older and {} of {} newer settled changes went wrong; it takes {FEWEST_OUTCOMES} of each kind in each",
                older.count, older.of, newer.count, newer.of
            )));
        }
        let sample = |(row, change): (&Row, &'a Replayed<Facts>)| {
            let paths = change.kept.as_ref().ok()?.change.files.iter().flat_map(ChangedFile::paths);
            Some(Sample {
                risk: row.ruling.risk?,
                paths: paths.collect(),
                went_wrong: row.label()?,
            })
        };
        let samples: Vec<_> = self.older().iter().zip(self.history).filter_map(sample).collect();
        let stated = &self.charter.risk.sensitive;
        let found =
            hotspots(&samples, |new| stated.keys().any(|pattern| pattern.to_string() == new));
        if found.is_empty() {
            return Ok(Err("no path went wrong clearly more often than its scores say".into()));
        }
        let mut draft = self.clone();
        for hotspot in found {
            let reason = format!(
                "{} of the older changes to it went wrong, against {older} of all",
                hotspot.went_wrong
            );
            draft.propose(&["risk", "sensitive", &hotspot.pattern], hotspot.points, reason)?;
        }
        draft.rejudge();
        let [before, after] =
            [self, &draft].map(|draft| draft.performance().auc.unwrap_or_default());
        if after < before + LEAST_GAIN {
            return Ok(Err(format!(
                "the fit is no better on the newer changes (AUC {after:.3} against {before:.3})"
            )));
        }
        Ok(Ok(draft))
    }

    fn with_limits(&self, target: Target) -> Improvement<'a> {
        let now = Limits::of(&self.charter);
        let (fitted, reason) = match target.fit(now, self.older(), self.newer()) {
            Ok(fit) => fit,
            Err(why) => return Ok(Err(why)),
        };
        let mut draft = self.clone();
        let stretched = "no risk limit alone meets the target";
        for (key, old, new, reason) in [
            ("risk", now.risk, fitted.risk, reason.as_str()),
            ("files", now.files, fitted.files, stretched),
            ("lines", now.lines, fitted.lines, stretched),
        ] {
            if new != old {
                draft.propose(&["budgets", key], new, reason.to_owned())?;
            }
        }
        draft.rejudge();
        Ok(Ok(draft))
    }
}
