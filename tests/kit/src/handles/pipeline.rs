//! Pipelines and Duo sessions.

use super::Shared;
use crate::fixtures::cast::SONNET;
use crate::fixtures::ci::{Ci, Job};
use crate::fixtures::duo::Checkpoint;
use crate::world::records::{JobRecord, PipelineRecord, SessionRecord};

#[derive(Clone)]
pub struct Pipeline {
    pub(crate) world: Shared,
    pub id: u64,
}

impl Pipeline {
    pub fn record(&self) -> PipelineRecord {
        self.world.with(|world| world.pipelines[self.id].clone())
    }

    pub fn edit(&self, edit: impl FnOnce(&mut PipelineRecord)) {
        self.world.change(|world| {
            edit(&mut world.pipelines[self.id]);
            world.pipelines[self.id].updated_at = world.now();
        });
    }

    pub fn sha(&self) -> String {
        self.record().sha
    }

    pub fn status(&self) -> &'static str {
        self.world.with(|world| world.pipeline_status(self.id))
    }

    /// Oldest first, retried ones included.
    pub fn jobs(&self) -> Vec<JobRecord> {
        let ids = self.record().jobs;
        self.world.with(|world| ids.iter().map(|&id| world.jobs[id].clone()).collect())
    }

    /// The latest try of the job.
    pub fn job(&self, name: &str) -> JobRecord {
        let found = self.jobs().into_iter().rfind(|record| record.job.name == name);
        found.unwrap_or_else(|| panic!("no job {name}"))
    }

    pub fn job_url(&self, name: &str) -> String {
        let (project, job) = (self.record().project, self.job(name).id);
        self.world.with(|world| format!("{}/-/jobs/{job}", world.web_url(project)))
    }

    /// The job's `CI_JOB_TOKEN`.
    pub fn job_token(&self, name: &str) -> String {
        let job = self.job(name);
        let secret = format!("standin-job-token-{}", job.id);
        self.world.with(|world| world.add_token(&secret, &job.user, &[], Some(job.id)));
        secret
    }

    /// Adds a job, as a retry if there is one of that name.
    pub fn add_job(&self, job: Job) {
        let user = self.record().user;
        self.world.change(|world| world.add_job(self.id, job, &user));
    }

    pub fn edit_job(&self, name: &str, edit: impl FnOnce(&mut Job)) {
        let id = self.job(name).id;
        self.world.change(|world| {
            edit(&mut world.jobs[id].job);
            world.pipelines[self.id].updated_at = world.now();
        });
    }

    pub fn set_job(&self, name: &str, status: &str) {
        self.edit_job(name, |job| job.status = status.to_owned());
    }

    /// Every job that is waiting or running succeeds.
    pub fn finish(&self) {
        for record in self.jobs() {
            if matches!(&*record.job.status, "created" | "pending" | "running") && !record.retried {
                self.set_job(&record.job.name, "success");
            }
        }
    }

    /// The pipeline of a trigger job.
    pub fn child(&self, name: &str) -> Pipeline {
        let bridge = self.record().bridges.into_iter().find(|(bridge, _)| bridge == name);
        Self { world: self.world.clone(), id: bridge.expect("the trigger job exists").1 }
    }

    /// Records that the job deployed this pipeline's commit.
    pub fn deploy(&self, job: &str, environment: &str, status: &str) {
        let (pipeline, job) = (self.record(), self.job(job).id);
        self.world.with(|world| {
            let deployment =
                world.add_deployment(pipeline.project, &pipeline.sha, environment, status);
            (deployment.job, deployment.git_ref) = (Some(job), pipeline.git_ref);
        });
    }
}

#[derive(Clone)]
pub struct DuoSession {
    pub(crate) world: Shared,
    pub id: u64,
}

impl DuoSession {
    pub fn record(&self) -> SessionRecord {
        self.world.with(|world| world.sessions[self.id].clone())
    }

    /// Gives it the job of a flow, which runs as `account`.
    pub fn run_in_ci(&self, account: &str) -> Pipeline {
        let id = self.world.with(|world| {
            let ci = Ci::of([Job::new("workload").status("running")]).source("duo_workflow");
            let pipeline = world.run_on_ref(world.sessions[self.id].project, "main", account, &ci);
            world.sessions[self.id].job = world.pipelines[pipeline].jobs.first().copied();
            pipeline
        });
        Pipeline { world: self.world.clone(), id }
    }

    pub fn edit(&self, edit: impl FnOnce(&mut SessionRecord)) {
        self.world.with(|world| {
            edit(&mut world.sessions[self.id]);
            world.sessions[self.id].updated_at = world.now();
        });
    }

    pub fn url(&self) -> String {
        self.world.with(|world| world.session_url(self.id))
    }

    /// Makes `calls` more calls, and ends.
    pub fn finish(&self, calls: usize) {
        self.edit(|SessionRecord { session, .. }| {
            let latest: Checkpoint = session.checkpoints.last().cloned().unwrap_or_default();
            session.checkpoints.push(latest.calls(&session.flow.to_lowercase(), calls, SONNET));
            session.status = "finished".to_owned();
        });
        self.world.with(|world| world.announce_session(self.id, "completed"));
    }
}
