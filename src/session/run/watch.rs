//! Holds what the logs show against the budget.

use std::path::Path;
use std::time::Duration;

use super::recording::Recording;
use super::search::Search;
use crate::base::{Error, Result, Rule};
use crate::judge::{Breach, Verdict};
use crate::session::Limits;
use crate::spend::Usage;

pub enum Fault {
    OverBudget(Breach),
    Unmetered(Error),
}

pub struct Watch<'a> {
    limits: &'a Limits,
    search: Search<'a>,
    pub recording: Recording,
    /// Of the spend so far.
    pub verdict: Verdict,
    pub has_calls: bool,
}

impl<'a> Watch<'a> {
    pub fn start(limits: &'a Limits, root: &'a Path) -> Result<Self> {
        let (search, verdict) = (Search::start(root), limits.judge_spend(Usage::default()));
        Ok(Self { limits, search, recording: Recording::new()?, verdict, has_calls: false })
    }

    /// Reads the logs that are known, and now and then searches for more.
    pub fn read_on(&mut self) {
        if self.search.is_due() { self.read_all() } else { self.read_known() }
    }

    pub fn read_all(&mut self) {
        self.recording.follow(self.search.new_logs(self.recording.start_of_output()));
        self.read_known();
    }

    fn read_known(&mut self) {
        if let Some(usage) = self.recording.read_on() {
            self.has_calls = !usage.sources.is_empty();
            self.verdict = self.limits.judge_spend(usage);
        }
    }

    /// Only a budget makes a fault of spend that is unknown. `waited` is how long the command had
    /// to show a call, unless it has ended.
    pub fn fault(&mut self, waited: Option<Duration>) -> Option<Fault> {
        self.verdict.budgets.iter().find(|budget| budget.is_spend() && budget.limit.is_some())?;
        if self.verdict.breaches.first().is_some_and(|it| it.rule == Rule::SpendUnknown) {
            // A log that is not found yet may tell what is missing, such as the name of the model.
            self.read_all();
        }
        if let Some(error) = self.recording.failure() {
            return Some(Fault::Unmetered(error.clone()));
        }
        let breach = self.verdict.breaches.first()?;
        Some(match breach.rule {
            Rule::SpendUnknown if !self.has_calls => Fault::Unmetered(no_log(waited)),
            Rule::SpendUnknown => {
                Fault::Unmetered(Error::new(&breach.message).remedy(&breach.remedy))
            }
            _ => Fault::OverBudget(breach.clone()),
        })
    }
}

fn no_log(waited: Option<Duration>) -> Error {
    let remedy = "run Claude Code, Codex or Gemini CLI in this checkout and let it save its \
                  session, or have the command print a usage log";
    match waited.map(humantime::format_duration) {
        Some(time) => Error::new(format_args!("no log showed a model call within {time}"))
            .remedy(format_args!("{remedy}\nif it is only slow to start, raise --log-wait")),
        None => Error::new("the command left no log of a model call").remedy(remedy),
    }
}
