//! A workflow run.

use super::Shared;
use crate::fixtures::ci::Job;
use crate::github::world::checks::{ACTIONS_APP, has_ended, state_of};
use crate::github::{JobRecord, RunRecord};

#[derive(Clone)]
pub struct Run {
    pub(crate) world: Shared,
    pub id: u64,
}

impl Run {
    pub fn record(&self) -> RunRecord {
        self.world.with(|world| world.runs[self.id].clone())
    }

    /// For instance to give a run without jobs the `state` `startup_failure` or `action_required`.
    pub fn edit(&self, edit: impl FnOnce(&mut RunRecord)) {
        self.world.change(|world| {
            edit(&mut world.runs[self.id]);
            world.runs[self.id].updated_at = world.now();
        });
    }

    pub fn sha(&self) -> String {
        self.record().sha
    }

    /// Its status, or once it has ended its conclusion.
    pub fn status(&self) -> &'static str {
        self.world.with(|world| world.run_state(self.id))
    }

    /// Of every attempt, oldest first.
    pub fn jobs(&self) -> Vec<JobRecord> {
        self.world.with(|world| {
            world.runs[self.id].jobs.iter().map(|&id| world.jobs[id].clone()).collect()
        })
    }

    /// In the latest attempt.
    pub fn job(&self, name: &str) -> JobRecord {
        let found = self.jobs().into_iter().rfind(|record| record.job.name == name);
        found.unwrap_or_else(|| panic!("no job {name}"))
    }

    pub fn job_url(&self, name: &str) -> String {
        let job = self.job(name).id;
        self.world.with(|world| world.job_url(job))
    }

    /// Adds a job to the latest attempt, as when its `needs` are met.
    pub fn add_job(&self, job: Job) {
        self.world.change(|world| {
            world.runs[self.id].updated_at = world.now();
            world.add_job(self.id, job);
        });
    }

    pub fn edit_job(&self, name: &str, edit: impl FnOnce(&mut Job)) {
        let id = self.job(name).id;
        self.world.change(|world| {
            edit(&mut world.jobs[id].job);
            world.runs[self.id].updated_at = world.now();
        });
    }

    pub fn set_job(&self, name: &str, status: &str) {
        self.edit_job(name, |job| job.status = status.to_owned());
    }

    /// Every job that is waiting or running succeeds.
    pub fn finish(&self) {
        let latest: Vec<_> = self.world.with(|world| world.latest_jobs(self.id).cloned().collect());
        for record in latest.iter().filter(|record| !has_ended(state_of(&record.job))) {
            self.set_job(&record.job.name, "success");
        }
    }

    /// A new attempt, in which `jobs` run again and the others are copied.
    pub fn rerun(&self, login: &str, jobs: impl IntoIterator<Item = Job>) {
        self.world.change(|world| world.rerun(self.id, login, &Vec::from_iter(jobs)));
    }

    /// A check run that a step posts, into this run's suite.
    pub fn post_check(&self, name: &str, state: &str) {
        let run = self.record();
        self.world.change(|world| {
            let mut check = world.new_check(&run.sha, ACTIONS_APP, name, state);
            check.suite = run.suite();
            world.reports_mut(run.project, &run.sha).check_runs.push(check);
        });
    }

    /// An artifact with one file.
    pub fn upload(&self, name: &str, path: &str, content: impl AsRef<[u8]>) {
        self.world
            .with(|world| world.upload(self.id, Job::new(name).artifact(path, content), false));
    }

    /// An artifact that is no zip, as `archive: false` uploads it. Its name is the file's.
    pub fn upload_unzipped(&self, name: &str, content: impl AsRef<[u8]>) {
        self.world
            .with(|world| world.upload(self.id, Job::new(name).artifact(name, content), true));
    }

    /// The artifacts of this name stay listed, and cannot be downloaded. A job's has its name.
    pub fn expire(&self, name: &str) {
        self.world.with(|world| {
            let run = &mut world.runs[self.id];
            run.uploads.iter_mut().for_each(|it| it.of.expired |= it.of.name == name);
            for &id in &run.jobs {
                world.jobs[id].job.expired |= world.jobs[id].job.name == name;
            }
        });
    }

    /// Records that the job deployed this run's commit.
    pub fn deploy(&self, job: &str, environment: &str, state: &str) {
        let (run, job) = (self.record(), self.job(job).id);
        self.world.with(|world| {
            let deployment = world.add_deployment(run.project, &run.sha, environment, state);
            (deployment.job, deployment.branch) = (Some(job), run.branch);
        });
    }
}
