//! Workflow runs, their jobs and artifacts, and what other Apps report on a commit.

use super::records::*;
use super::{Reports, World};
use crate::fixtures::ci::{Checkout, Ci, Job};
use crate::world::records::Time;
use crate::world::store::sha1;

pub const ACTIONS_APP: &str = "github-actions";

/// A job's status or conclusion. The shared fixtures may use GitLab's words.
pub fn state_of(job: &Job) -> &str {
    match &*job.status {
        "failed" => "failure",
        "canceled" => "cancelled",
        "running" => "in_progress",
        "created" | "pending" => "queued",
        "manual" => "waiting",
        own => own,
    }
}

/// A status and, once that is `completed`, a conclusion.
pub fn split(state: &str) -> (&str, Option<&str>) {
    match state {
        "queued" | "in_progress" | "waiting" | "requested" | "pending" => (state, None),
        conclusion => ("completed", Some(conclusion)),
    }
}

pub fn has_ended(state: &str) -> bool {
    split(state).1.is_some()
}

/// The state of a run or suite with these jobs. With none, it is yet to start.
fn overall<'a>(states: impl Iterator<Item = &'a str>) -> &'static str {
    let states: Vec<_> = states.collect();
    let unfinished = |state: &&str| !has_ended(state);
    if states.iter().all(|it| *it == "queued") {
        return "queued";
    } else if states.iter().any(unfinished) {
        let is_waiting = states.iter().copied().filter(unfinished).all(|it| it == "waiting");
        return if is_waiting { "waiting" } else { "in_progress" };
    }
    let worst_first =
        ["failure", "timed_out", "cancelled", "action_required", "success", "neutral"];
    worst_first.into_iter().find(|state| states.contains(state)).unwrap_or("skipped")
}

/// A number that stays the same for a name.
pub fn id_for(name: &str) -> u64 {
    u64::from_str_radix(&sha1(name.as_bytes())[..7], 16).expect("hexadecimal")
}

pub fn app_id(app: &str) -> u64 {
    if app == ACTIONS_APP { crate::github::ACTIONS_APP_ID } else { id_for(app) }
}

pub struct Suite {
    pub id: u64,
    pub app: String,
    pub state: &'static str,
    pub updated_at: Time,
}

impl RunRecord {
    pub(crate) fn suite(&self) -> u64 {
        self.id + 20_000_000_000
    }
}

impl World {
    /// Starts the workflow `ci`, and one for each of its children. Returns the first.
    pub fn start_run(&mut self, mut run: RunRecord, ci: &Ci) -> u64 {
        if ci.checkout == Checkout::Branch {
            run.event = "push".to_owned();
        }
        run.event = ci.source.clone().unwrap_or(run.event);
        run.actor = ci.user.clone().unwrap_or(run.actor);
        let (id, now) = (self.runs.next_id(), self.now());
        self.reports_mut(run.project, &run.sha).runs.push(id);
        self.runs.rows.push(RunRecord {
            id,
            triggering_actor: run.actor.clone(),
            attempt: 1,
            created_at: now,
            started_at: now,
            updated_at: now,
            ..run.clone()
        });
        for job in &ci.jobs {
            self.add_job(id, job.clone());
        }
        for (name, child) in &ci.children {
            self.start_run(RunRecord { workflow: name.clone(), ..run.clone() }, child);
        }
        id
    }

    pub fn add_job(&mut self, run: u64, job: Job) -> &mut JobRecord {
        let (id, record) = (self.jobs.next_id(), &mut self.runs[run]);
        record.jobs.push(id);
        let (attempt, at) = (record.attempt, record.updated_at);
        self.jobs.rows.push(JobRecord {
            id,
            run,
            attempt,
            copied: false,
            created_at: at,
            started_at: at,
            job,
        });
        &mut self.jobs[id]
    }

    /// A new attempt, in which `again` run and the other jobs are copies with new ids.
    pub fn rerun(&mut self, run: u64, user: &str, again: &[Job]) {
        let (earlier, now) = (self.latest_jobs(run).cloned().collect::<Vec<_>>(), self.now());
        let record = &mut self.runs[run];
        record.attempt += 1;
        (record.triggering_actor, record.state) = (user.to_owned(), None);
        (record.started_at, record.updated_at) = (now, now);
        for old in earlier.into_iter().filter(|old| again.iter().all(|it| it.name != old.job.name))
        {
            let copy = self.add_job(run, old.job);
            (copy.copied, copy.started_at) = (true, old.started_at);
        }
        for job in again {
            self.add_job(run, job.clone());
        }
    }

    pub fn upload(&mut self, run: u64, of: Job, unzipped: bool) {
        let (id, at) = (self.serial(), self.runs[run].updated_at);
        self.runs[run].uploads.push(Artifact { id, at, of, unzipped });
    }

    pub fn latest_jobs(&self, run: u64) -> impl Iterator<Item = &JobRecord> {
        let run = &self.runs[run];
        run.jobs.iter().map(|&id| &self.jobs[id]).filter(|job| job.attempt == run.attempt)
    }

    /// A job with `continue-on-error` fails, and its run does not.
    pub fn run_state(&self, run: u64) -> &'static str {
        let states = self.latest_jobs(run).map(|record| match state_of(&record.job) {
            "failure" if record.job.allow_failure => "success",
            state => state,
        });
        self.runs[run].state.unwrap_or_else(|| overall(states))
    }

    /// One for each job that ran and kept files, in any attempt, so names can repeat.
    pub fn artifacts(&self, run: u64) -> Vec<Artifact> {
        let jobs = self.runs[run].jobs.iter().map(|&id| &self.jobs[id]).filter(|it| {
            let state = state_of(&it.job);
            !it.copied && !it.job.archive.is_empty() && has_ended(state) && state != "skipped"
        });
        let kept = jobs.map(|it| Artifact {
            id: it.id - 50_000_000_000,
            at: it.started_at,
            of: it.job.clone(),
            unzipped: false,
        });
        kept.chain(self.runs[run].uploads.iter().cloned()).collect()
    }

    /// The artifact, and the run that it belongs to.
    pub fn find_artifact(&self, id: u64) -> Option<(Artifact, &RunRecord)> {
        let uploader =
            || self.runs.rows.iter().find(|run| run.uploads.iter().any(|it| it.id == id));
        let of_job = self.jobs.get(id.checked_add(50_000_000_000)?).map(|job| &self.runs[job.run]);
        let run = of_job.or_else(uploader)?;
        Some((self.artifacts(run.id).into_iter().find(|it| it.id == id)?, run))
    }

    pub fn run_url(&self, run: u64) -> String {
        format!("{}/actions/runs/{run}", self.web_url(self.runs[run].project))
    }

    pub fn job_url(&self, job: u64) -> String {
        format!("{}/job/{job}", self.run_url(self.jobs[job].run))
    }

    pub fn reports(&self, project: u64, sha: &str) -> &Reports {
        static NONE: Reports =
            Reports { runs: Vec::new(), check_runs: Vec::new(), statuses: Vec::new() };
        self.projects[project].reports.get(sha).unwrap_or(&NONE)
    }

    pub fn reports_mut(&mut self, project: u64, sha: &str) -> &mut Reports {
        self.projects[project].reports.entry(sha.to_owned()).or_default()
    }

    pub fn new_check(&mut self, sha: &str, by: &str, name: &str, state: &str) -> Check {
        let (id, at, suite) = (self.serial(), self.now(), id_for(&format!("{by} {sha}")));
        Check { id, name: name.to_owned(), by: by.to_owned(), state: state.to_owned(), suite, at }
    }

    /// Oldest first. With `latest`, only the last of each name in each suite.
    pub fn check_runs(&self, project: u64, sha: &str, latest: bool) -> Vec<Check> {
        let reports = self.reports(project, sha);
        let jobs = reports.runs.iter().flat_map(|&run| &self.runs[run].jobs).map(|&id| {
            let record = &self.jobs[id];
            let (name, state) = (record.job.name.clone(), state_of(&record.job).to_owned());
            let suite = self.runs[record.run].suite();
            Check { id, name, by: ACTIONS_APP.to_owned(), state, suite, at: record.started_at }
        });
        let all: Vec<_> = jobs.chain(reports.check_runs.iter().cloned()).collect();
        if latest { last_of_each(all, |it| (it.suite, it.name.clone())) } else { all }
    }

    /// The last of each context, whoever posted it.
    pub fn latest_statuses(&self, project: u64, sha: &str) -> Vec<Check> {
        last_of_each(self.reports(project, sha).statuses.clone(), |it| it.name.to_lowercase())
    }

    pub fn suites(&self, project: u64, sha: &str) -> Vec<Suite> {
        let reports = self.reports(project, sha);
        let idle = self.projects[project].settings.idle_apps.iter().copied();
        let apps = idle.chain(reports.check_runs.iter().map(|it| it.by.as_str())).collect();
        let checks = last_of_each(reports.check_runs.clone(), |it| (it.suite, it.name.clone()));
        let of_apps = last_of_each(apps, |app| *app).into_iter().map(|app| {
            let own = || checks.iter().filter(|it| it.by == app);
            Suite {
                id: id_for(&format!("{app} {sha}")),
                app: app.to_owned(),
                state: overall(own().map(|it| &*it.state)),
                updated_at: own().map(|it| it.at).max().unwrap_or_default(),
            }
        });
        let of_runs = reports.runs.iter().map(|&id| Suite {
            id: self.runs[id].suite(),
            app: ACTIONS_APP.to_owned(),
            state: self.run_state(id),
            updated_at: self.runs[id].updated_at,
        });
        of_apps.chain(of_runs).collect()
    }
}

fn last_of_each<T, K: Ord>(mut all: Vec<T>, key: impl Fn(&T) -> K) -> Vec<T> {
    let mut seen = std::collections::BTreeSet::new();
    all.reverse();
    all.retain(|each| seen.insert(key(each)));
    all.reverse();
    all
}
