//! Collects what the inputs of one run hold, and the fate of each.

use std::collections::HashSet;

use super::content::{Content, Sorted};
use super::file::File;
use crate::base::Error;
use crate::evidence::{Fates, Report};
use crate::policy::Charter;
use crate::spend::{Meter, Standing, UsageSource};

#[derive(Default)]
pub struct Intake {
    /// `None` when spend is left to the gate.
    pub meter: Option<Meter>,
    /// Whether test reports keep the name of every test, to compare with a baseline.
    pub lists_tests: bool,
    fates: Fates,
    /// What the charter may yet set aside. A log that was read is not here: that spend is real.
    pending: Vec<(File, Pending)>,
}

enum Pending {
    Report(Box<Report>),
    Baseline(Box<Report>),
    UnreadableReport(Error),
    UnreadableLog(UsageSource, Error),
}

/// The reports of one run, before they are set against the change.
#[derive(Default)]
pub struct Reports {
    pub of_change: Vec<Report>,
    pub of_target: Vec<Report>,
    /// Reports, and files that may be reports. An unreadable log goes to the meter.
    pub unreadable: Vec<Error>,
    pub fates: Fates,
}

impl Intake {
    pub fn new(meters: bool, lists_tests: bool) -> Self {
        Self { meter: meters.then(Meter::default), lists_tests, ..Self::default() }
    }

    /// Says whether a log was among them, readable or not. `checkpoints` is the standing of a Duo
    /// checkpoint: GitLab's own record, but only where a person vouches for the file.
    pub fn take(&mut self, sorted: Sorted, origin: &UsageSource, checkpoints: Standing) -> bool {
        let mut has_log = false;
        for (file, content) in sorted {
            match (content, &mut self.meter) {
                (Content::Ignored(why), _) => self.fates.ignore(file.source, why),
                (Content::Report(report), _) => self.pending.push((file, Pending::Report(report))),
                (Content::UnreadableReport(error), _) => {
                    self.pending.push((file, Pending::UnreadableReport(error)));
                }
                (Content::Log(_) | Content::UnreadableLog(_), None) => {
                    self.fates.ignore(file.source, "it is a log, and spend is left to the gate");
                }
                (Content::Log(log), Some(meter)) => {
                    self.fates.read(&file.source, log.kind, false);
                    has_log |= meter.add_log(origin, checkpoints, *log);
                }
                (Content::UnreadableLog(error), Some(_)) => {
                    self.pending.push((file, Pending::UnreadableLog(origin.clone(), error)));
                    has_log = true;
                }
            }
        }
        has_log
    }

    /// One that cannot be read is a breach only if the user gave it. A change is not to blame for
    /// what its target's pipeline left, and is then judged without it.
    pub fn take_baseline(&mut self, sorted: Sorted, is_given: bool) {
        for (file, content) in sorted {
            match content {
                Content::Report(report) => self.pending.push((file, Pending::Baseline(report))),
                Content::UnreadableReport(error) if is_given => {
                    self.pending.push((file, Pending::UnreadableReport(error)));
                }
                Content::UnreadableReport(_) => {
                    self.fates.ignore(file.source, "it is the target's, and cannot be read");
                }
                _ => self.fates.ignore(file.source, "it is the target's, and is not a report"),
            }
        }
    }

    /// The jobs whose reports a baseline could say something about.
    pub fn jobs_to_compare(&self) -> HashSet<String> {
        let compares = |report: &Report| report.cases.is_some() || !report.findings().is_empty();
        let job = |(file, pending): &(File, Pending)| {
            matches!(pending, Pending::Report(report) if compares(report)).then(|| file.job.clone())
        };
        self.pending.iter().filter_map(job).collect()
    }

    pub fn add_unknown_usage(&mut self, origin: &UsageSource, why: Error) {
        if let Some(meter) = &mut self.meter {
            meter.add_unknown(origin, why);
        }
    }

    /// Sets aside what the charter lists under `evidence.ignore`.
    pub fn finish(mut self, charter: &Charter) -> (Reports, Option<Meter>) {
        let mut reports = Reports { fates: std::mem::take(&mut self.fates), ..Reports::default() };
        for (File { source, path, job, .. }, pending) in std::mem::take(&mut self.pending) {
            let mut read = |report: Report, is_baseline| {
                reports.fates.read(&source, report.format, is_baseline);
                Report { source: source.clone(), path: path.clone(), job: job.clone(), ..report }
            };
            match (charter.reason_to_ignore(&path), pending) {
                (Some(why), _) => reports.fates.ignore(source, why),
                (_, Pending::Report(report)) => reports.of_change.push(read(*report, false)),
                (_, Pending::Baseline(report)) => reports.of_target.push(read(*report, true)),
                (_, Pending::UnreadableReport(error)) => reports.unreadable.push(error),
                (_, Pending::UnreadableLog(origin, why)) => self.add_unknown_usage(&origin, why),
            }
        }
        (reports, self.meter)
    }
}
