//! One run: what the totals take from it, and its row in the list.

use std::collections::BTreeMap;

use rust_decimal::Decimal;
use serde::Serialize;

use super::folder::receipt_page;
use super::html::{at_least, dollars, grams};
use super::rules::in_words;
use super::signature::Signature;
use crate::base::text::printable;
use crate::base::{Stage, term};
use crate::ledger::trend::Share;
use crate::ledger::{Ending, Entry, State, Sums};
use crate::render::receipt::{bad_result, stage_name};

/// Its names are as pages and addresses have them.
pub struct Listed<'a> {
    pub entry: &'a Entry,
    pub project: String,
    pub sums: Sums,
    pub by_agent: BTreeMap<String, Sums>,
    pub signature: Signature,
}

impl<'a> Listed<'a> {
    pub fn new(entry: &'a Entry, project: &str, signature: Signature) -> Self {
        let named = |(name, sums): (String, _)| (printable(&name).into(), sums);
        let by_agent = Sums::by_agent(entry).into_iter().map(named).collect();
        Self {
            entry,
            project: printable(project).into(),
            sums: Sums::of(entry),
            by_agent,
            signature,
        }
    }

    /// The part that falls to one agent, if any does, or else the whole.
    pub fn share(&self, agent: Option<&str>) -> Option<Share<'_>> {
        let sums = agent.map_or(Some(&self.sums), |agent| self.by_agent.get(agent))?;
        Some(Share {
            entry: self.entry,
            sums,
            is_whole: agent.is_none() || self.by_agent.len() == 1,
        })
    }
}

term! {
    Fate { Unattended, Attended, Escalated, Observed, Abandoned, Open }
}

impl Fate {
    pub fn of(Entry { run, verdict }: &Entry) -> Self {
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
pub struct Row {
    pub page: String,
    title: String,
    about: String,
    project: String,
    agents: Vec<String>,
    ended: String,
    fate: Fate,
    result: &'static str,
    /// How a bad merge ended, and the stages that failed.
    failures: String,
    /// Those that it was escalated for.
    rules: String,
    reasons: String,
    signature: String,
    distrusted: bool,
    risk: u64,
    spend: String,
    carbon: String,
    /// For sorting: the known part, or `None` if no part is known.
    usd: Option<f64>,
    grams: Option<f64>,
}

impl Row {
    pub fn new(Listed { entry, project, sums, by_agent, signature }: &Listed<'_>) -> Self {
        let (run, fate) = (&entry.run, Fate::of(entry));
        let failed = run.stages.iter().filter(|row| row.state == State::Failed);
        // An escalation is a failure of Govern, and its rules say more.
        let failed =
            failed.filter(|row| row.stage != Stage::Govern || run.escalated_for.is_empty());
        let failed = failed.map(|row| format!("{} failed", stage_name(row.stage)));
        let failures: Vec<_> =
            bad_result(run).map(str::to_owned).into_iter().chain(failed).collect();
        let rules: Vec<&str> = run.escalated_for.iter().map(Into::into).collect();
        Self {
            page: receipt_page(run.id),
            title: printable(&run.title).into(),
            about: printable(&format!("{} · {}", run.name(), entry.team())).into(),
            project: project.clone(),
            agents: by_agent.keys().cloned().collect(),
            ended: run.ended_at.format("%Y-%m-%d").to_string(),
            fate,
            result: fate.words(),
            failures: failures.join(", "),
            rules: rules.join(", "),
            reasons: Vec::from_iter(run.escalated_for.iter().copied().map(in_words)).join(", "),
            signature: signature.brief.clone(),
            distrusted: signature.is_distrusted(),
            risk: entry.verdict.risk.score.into(),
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
