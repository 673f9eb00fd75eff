//! One run: what the totals take from it, and its row in the list.

use std::borrow::Cow;
use std::collections::BTreeSet;

use rust_decimal::Decimal;
use serde::Serialize;

use super::folder::receipt_page;
use super::html::{at_least, dollars, grams};
use super::rules::in_words;
use super::signature::Signature;
use crate::base::text::printable;
use crate::base::{Rule, Stage, Username, term};
use crate::ledger::trend::Share;
use crate::ledger::{Dimension, Ending, Entry, RunSummary, State, Sums};
use crate::render::receipt::{bad_result, stage_name};

/// What the list and the totals show of a record, besides its sums.
pub struct Outline {
    title: String,
    about: String,
    /// How a bad merge ended, and the stages that failed.
    failures: String,
    risk: u64,
    pub fate: Fate,
    pub agents: Vec<Username>,
    pub escalated_for: BTreeSet<Rule>,
    pub signature: Signature,
}

impl Outline {
    pub fn new(entry: &Entry, signature: Signature) -> Self {
        let run = &entry.run;
        let failed = run.stages.iter().filter(|row| row.state == State::Failed);
        // An escalation is a failure of Govern, and its rules say more.
        let failed =
            failed.filter(|row| row.stage != Stage::Govern || run.escalated_for.is_empty());
        let failed = failed.map(|row| format!("{} failed", stage_name(row.stage)));
        let failures = Vec::from_iter(bad_result(run).map(str::to_owned).into_iter().chain(failed));
        Self {
            title: printable(&run.title).into(),
            about: printable(&format!("{} · {}", run.name(), entry.team())).into(),
            failures: failures.join(", "),
            risk: entry.verdict.risk.score.into(),
            fate: Fate::of(entry),
            agents: run.agents.clone(),
            escalated_for: run.escalated_for.clone(),
            signature,
        }
    }
}

/// Its names are as pages and addresses have them.
pub struct Listed<'a> {
    pub summary: &'a RunSummary,
    pub outline: &'a Outline,
    pub project: Cow<'a, str>,
    pub by_agent: Vec<(String, Sums)>,
}

impl<'a> Listed<'a> {
    pub fn new(summary: &'a RunSummary, outline: &'a Outline) -> Self {
        let named =
            |(names, sums): &(Vec<&str>, Sums)| (printable(&names.concat()).into(), sums.clone());
        let by_agent = summary.split(&[Dimension::Agent]).iter().map(named).collect();
        Self { summary, outline, project: printable(&summary.project), by_agent }
    }

    pub fn agents(&self) -> impl Iterator<Item = &str> {
        self.by_agent.iter().map(|(name, _)| name.as_str())
    }

    /// The part that falls to one agent, if any does, or else the whole.
    pub fn share(&self, agent: Option<&str>) -> Option<Share<'_>> {
        let sums = match agent {
            Some(agent) => &self.by_agent.iter().find(|(name, _)| name == agent)?.1,
            None => &self.summary.sums,
        };
        let is_whole = agent.is_none() || self.by_agent.len() == 1;
        Some(Share { run: self.summary, sums, is_whole })
    }
}

term! {
    Fate { Unattended, Attended, Escalated, Observed, Abandoned, Open }
}

impl Fate {
    fn of(Entry { run, verdict }: &Entry) -> Self {
        match run.ending {
            Ending::Merged if run.is_unattended(verdict) => Self::Unattended,
            Ending::Merged => Self::Attended,
            Ending::Escalated => Self::Escalated,
            Ending::Observed => Self::Observed,
            Ending::Abandoned => Self::Abandoned,
            Ending::Open => Self::Open,
        }
    }

    pub fn words(self) -> &'static str {
        match self {
            Self::Unattended => "merged unattended",
            Self::Attended => "merged with a person",
            other => other.into(),
        }
    }
}

/// As `Run` in `site.js`, which shows the text as it is.
#[derive(Serialize)]
pub struct Row<'a> {
    pub page: String,
    title: &'a str,
    about: &'a str,
    project: &'a str,
    agents: Vec<&'a str>,
    ended: String,
    fate: Fate,
    result: &'static str,
    failures: &'a str,
    /// Those that it was escalated for.
    rules: String,
    reasons: String,
    signature: &'a str,
    distrusted: bool,
    risk: u64,
    spend: String,
    carbon: String,
    /// For sorting: the known part, or `None` if no part is known.
    usd: Option<f64>,
    grams: Option<f64>,
}

impl<'a> Row<'a> {
    pub fn new(run: &'a Listed<'_>) -> Self {
        let Outline { title, about, failures, risk, fate, escalated_for, signature, .. } =
            run.outline;
        let sums = &run.summary.sums;
        let rules: Vec<&str> = escalated_for.iter().map(Into::into).collect();
        Self {
            page: receipt_page(run.summary.id),
            // It is the text of the run's link.
            title: if title.trim().is_empty() { "(no title)" } else { title },
            about,
            project: &run.project,
            agents: run.agents().collect(),
            ended: run.summary.day().to_string(),
            fate: *fate,
            result: fate.words(),
            failures,
            rules: rules.join(", "),
            reasons: Vec::from_iter(escalated_for.iter().copied().map(in_words)).join(", "),
            signature: &signature.brief,
            distrusted: signature.is_distrusted(),
            risk: *risk,
            spend: at_least(sums.usd.known(), sums.spend_unknown_runs, dollars),
            carbon: at_least(sums.carbon_g, sums.carbon_unknown_runs, grams),
            usd: known_part(sums.usd.known(), sums.spend_unknown_runs),
            grams: known_part(sums.carbon_g, sums.carbon_unknown_runs),
        }
    }
}

fn known_part(known: Decimal, unknown_runs: u64) -> Option<f64> {
    (unknown_runs == 0 || !known.is_zero()).then(|| known.as_f64())
}
