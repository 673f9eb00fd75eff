//! Which of a commit's runs and jobs count, and whether that is green. Pure.

use std::collections::{BTreeMap, HashSet};

use super::cancelled::{cut_short, gave_way};
use super::jobs::{Work, has_failed, is_of_a_mended_job, is_part_of};
use super::runs::{Run, Standing, overall};
use crate::forge::{Awaited, CHECK_JOB, CheckState, Job, JobKind, Pipeline, PipelineJobs, Status};
use crate::forge::{Time, Trigger};

pub struct Seen {
    /// Newest first.
    pub works: Vec<(Standing, Work)>,
    pub outside: Vec<Trigger>,
    pub is_outside_in_doubt: bool,
    pub required: Vec<String>,
    /// The workflows in which a job that one run skips would be skipped by every other.
    pub alike: HashSet<u64>,
    /// When it was merged.
    pub until: Option<Time>,
}

#[derive(Default)]
struct Counted<'a> {
    jobs: Vec<&'a Job>,
    /// By workflow and name, each from the run that ranks highest.
    uploads: BTreeMap<(u64, &'a str), (Rank, Vec<&'a Job>)>,
    /// Runs that say more than their jobs do.
    runs: Vec<Trigger>,
    needs_new_run: bool,
}

/// A request's own run comes before that of its push, and both before one started by hand.
type Rank = (bool, bool, u64);

impl Seen {
    /// `None` while there is nothing at all.
    pub fn into_state(self, pipeline: Pipeline) -> Option<(CheckState, PipelineJobs)> {
        if self.works.is_empty() && self.outside.is_empty() {
            return None;
        }
        let mut series = BTreeMap::<_, Vec<_>>::new();
        let twins = self.works.iter().filter(|(standing, _)| *standing == Standing::Own);
        let stands = |(_, work): &&(Standing, Work)| {
            !twins.clone().any(|(_, it)| gave_way(work, it, &self.alike))
        };
        for entry @ (_, Work { run, .. }) in self.works.iter().filter(stands) {
            series.entry((run.workflow_id, &run.event, &run.head_branch)).or_default().push(entry);
        }
        let mut counted = Counted { needs_new_run: self.is_outside_in_doubt, ..Counted::default() };
        for ((workflow, ..), newest_first) in &series {
            let taken = counted.add(newest_first, self.until);
            if !self.alike.contains(workflow) {
                counted.runs.extend(cut_short(newest_first, &taken).map(trigger));
            }
        }

        let uploads = counted.uploads.into_values().flat_map(|(_, uploads)| uploads);
        let jobs: Vec<Job> = counted.jobs.into_iter().chain(uploads).cloned().collect();
        let own = self.works.iter().filter(|(standing, _)| *standing != Standing::OfOtherBranch);
        let earlier = own.flat_map(|(_, work)| work.attempts());
        let earlier_attempts =
            earlier.filter(|it| jobs.iter().all(|job| job.key() != it.key())).cloned().collect();
        let triggers = [counted.runs, self.outside].concat();

        let of_jobs =
            jobs.iter().filter(|job| job.kind == JobKind::Job).map(|job| (&*job.name, job.status));
        let results =
            Vec::from_iter(of_jobs.chain(triggers.iter().map(|it| (&*it.name, it.status))));
        let state = state(&results, &self.required, counted.needs_new_run);
        let pipeline = Pipeline { status: overall(results.iter().map(|it| it.1)), ..pipeline };
        Some((state, PipelineJobs { pipeline, jobs, earlier_attempts, triggers }))
    }
}

impl<'a> Counted<'a> {
    /// The newest run of a workflow counts. A job that it skips or leaves out, as after a new label,
    /// keeps its earlier result. An older run that is run again can only count against it.
    fn add(&mut self, newest_first: &[&'a (Standing, Work)], until: Option<Time>) -> Vec<&'a Job> {
        let mut taken: Option<Vec<&Job>> = None;
        let has_run =
            |work: &Work| work.run.status() != Status::Skipped || work.jobs().any(has_failed);
        for (standing, work) in newest_first.iter().filter(|(_, work)| has_run(work)) {
            let is_newest = taken.is_none();
            let taken = taken.get_or_insert_default();
            let fills_a_gap = |job: &&Job| {
                let is_skipped =
                    |it: &&Job| it.status == Status::Skipped && is_part_of(&job.name, &it.name);
                (has_failed(job)
                    || !matches!(job.status, Status::Canceled | Status::Skipped)
                    || job.status == Status::Skipped && taken.iter().any(is_skipped))
                    && !taken.iter().any(|it| it.status != Status::Skipped && it.name == job.name)
            };
            let objects_later = |job: &&Job| {
                objects(job.status)
                    && work.run.run_attempt > Some(1)
                    && (job.status.is_under_way() || job.started_at >= work.run.run_started_at)
                    && (taken.iter().filter(|it| it.name == job.name))
                        .all(|it| it.created_at < job.created_at)
            };
            let counts = |job: &&Job| is_newest || fills_a_gap(job) || objects_later(job);
            let jobs = Vec::from_iter(work.jobs().filter(counts));
            let has_a_say = is_newest || jobs.iter().any(|job| job.status != Status::Skipped);
            self.add_run(&work.run, &jobs, is_newest, until);
            match standing {
                Standing::Own if has_a_say => {
                    self.jobs.extend(&jobs);
                    self.add_uploads(work, &jobs);
                }
                Standing::Own => {}
                Standing::InDoubt => self.needs_new_run |= has_a_say,
                Standing::OfOtherBranch => {
                    self.jobs.extend(jobs.iter().filter(|it| objects(it.status)))
                }
            }
            taken.extend(jobs);
        }
        taken.unwrap_or_default()
    }

    /// A run may have no job yet, or fail without one.
    fn add_run(&mut self, run: &Run, jobs: &[&Job], is_newest: bool, until: Option<Time>) {
        let status = run.status();
        let is_shown = |job: &&Job| match status {
            Status::Failed | Status::Canceled => {
                matches!(job.status, Status::Failed | Status::Canceled)
            }
            Status::Manual => job.status == Status::Manual,
            _ => job.status.is_under_way(),
        };
        let is_run_again = until.is_some() && run.run_started_at > until;
        if (status.is_under_way() || is_newest && !status.is_success())
            && !is_run_again
            && !jobs.iter().any(is_shown)
        {
            self.runs.push(trigger(run));
        }
    }

    fn add_uploads(&mut self, Work { run, latest, .. }: &'a Work, counted: &[&Job]) {
        let rank = (run.event == "pull_request", run.event == "push", run.id);
        let uploads = latest.iter().filter(|it| it.kind == JobKind::Upload);
        for upload in uploads.filter(|it| !is_of_a_mended_job(it, latest, counted.iter().copied()))
        {
            let best = self.uploads.entry((run.workflow_id, &upload.name)).or_default();
            if rank > best.0 {
                *best = (rank, Vec::new());
            }
            best.1.extend((rank == best.0).then_some(upload));
        }
    }
}

fn trigger(run: &Run) -> Trigger {
    let (name, web_url) = (run.name().to_owned(), run.html_url.clone());
    Trigger { name, web_url, status: run.status(), allow_failure: false }
}

/// A result that can only hold a merge back, so it counts whoever gave it.
pub fn objects(status: Status) -> bool {
    !matches!(status, Status::Success | Status::Skipped)
}

fn state(results: &[(&str, Status)], required: &[String], needs_new_run: bool) -> CheckState {
    let named = |fits: &dyn Fn(Status) -> bool| {
        let mut names =
            Vec::from_iter(results.iter().filter(|it| fits(it.1)).map(|it| it.0.to_owned()));
        names.sort();
        names.dedup();
        names
    };
    let (running, manual) = (named(&Status::is_under_way), named(&|it| it == Status::Manual));
    let failed = named(&|it| matches!(it, Status::Failed | Status::Canceled));
    let is_missing = |name: &&String| !results.iter().any(|it| it.0.eq_ignore_ascii_case(name));
    let missing = Vec::from_iter(required.iter().filter(is_missing).cloned());
    match () {
        () if !running.is_empty() => CheckState::Pending(Awaited::Jobs(running)),
        () if failed.iter().any(|name| name != CHECK_JOB) => CheckState::Red(failed),
        () if !manual.is_empty() => CheckState::Manual(manual),
        () if needs_new_run => CheckState::Pending(Awaited::RunOnTarget),
        () if !missing.is_empty() => CheckState::Pending(Awaited::Unreported(missing)),
        () if !failed.is_empty() => CheckState::Red(failed),
        () if named(&Status::is_success).iter().any(|name| name != CHECK_JOB) => CheckState::Green,
        () => CheckState::Pending(Awaited::Pipeline(Status::Skipped)),
    }
}
