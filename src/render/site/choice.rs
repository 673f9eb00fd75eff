//! The periods and projects that a reader can choose, and the runs of each.

use std::collections::{BTreeMap, BTreeSet};

use chrono::{Datelike, NaiveDate};
use serde::Serialize;

use super::run::Listed;

#[derive(Clone, Serialize)]
pub struct Period {
    /// As the address has it: `all`, or how each of its days starts, such as `2026` or `2026-11`.
    pub key: String,
    pub label: String,
    /// Whether the ledger's newest run is in it.
    #[serde(skip)]
    pub is_latest: bool,
}

pub struct Choice<'a> {
    pub period: Period,
    /// `None` for all.
    pub project: Option<&'a str>,
    /// Newest first, and never empty.
    pub runs: Vec<&'a Listed<'a>>,
}

#[derive(Serialize)]
pub struct Heading<'a> {
    period: String,
    project: Option<&'a str>,
    agent: Option<&'a str>,
}

impl<'a> Choice<'a> {
    pub fn heading(&self, agent: Option<&'a str>) -> Heading<'a> {
        Heading { period: self.period.label.clone(), project: self.project, agent }
    }

    pub fn agents(&self) -> BTreeSet<&'a str> {
        self.runs.iter().flat_map(|run| run.agents()).collect()
    }

    pub fn by_project(&self) -> BTreeMap<&'a str, Vec<&'a Listed<'a>>> {
        let mut projects: BTreeMap<_, Vec<_>> = BTreeMap::new();
        self.runs.iter().for_each(|run| projects.entry(&*run.project).or_default().push(*run));
        projects
    }
}

/// Each month that has a run, newest first, then each year if there are several, then all time.
pub fn periods<'a>(newest_first: &'a [Listed<'a>]) -> Vec<Choice<'a>> {
    let day = |run: &Listed<'_>| run.summary.day();
    let split = |unit: fn(NaiveDate) -> (i32, u32), key: &str, label: &str| {
        let chunks = newest_first.chunk_by(|a, b| unit(day(a)) == unit(day(b))).enumerate();
        Vec::from_iter(chunks.filter_map(|(at, runs)| {
            let day = day(runs.first()?);
            let [key, label] = [key, label].map(|pattern| day.format(pattern).to_string());
            let period = Period { key, label, is_latest: at == 0 };
            Some(Choice { period, project: None, runs: runs.iter().collect() })
        }))
    };
    let months = split(|day| (day.year(), day.month()), "%Y-%m", "%B %Y");
    let years = Some(split(|day| (day.year(), 0), "%Y", "%Y")).filter(|years| years.len() > 1);
    let all = split(|_| (0, 0), "all", "All time");
    months.into_iter().chain(years.into_iter().flatten()).chain(all).collect()
}

/// Each period, for all projects and for each that has a run in it.
pub fn all<'a>(newest_first: &'a [Listed<'a>]) -> Vec<Choice<'a>> {
    let mut choices = Vec::new();
    for whole in periods(newest_first) {
        choices.extend(whole.by_project().into_iter().map(|(project, runs)| Choice {
            period: whole.period.clone(),
            project: Some(project),
            runs,
        }));
        choices.push(whole);
    }
    choices
}
