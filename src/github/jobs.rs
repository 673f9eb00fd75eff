//! What one run did: its jobs over all attempts, and what it uploaded.

use std::collections::HashSet;

use serde::Deserialize;

use super::GitHub;
use super::accounts::Actor;
use super::runs::{Run, State};
use crate::forge::{
    Artifact, Job, JobId, JobKind, JobPipeline, Pipeline, PipelineId, PipelineJobs,
};
use crate::forge::{PipelineSource, ProjectId, Status, Time};
use crate::http::Result;

#[derive(Deserialize)]
struct RunJob {
    id: JobId,
    name: String,
    #[serde(flatten)]
    state: State,
    run_attempt: Option<u64>,
    html_url: Option<String>,
    created_at: Option<Time>,
    started_at: Option<Time>,
    completed_at: Option<Time>,
    labels: Vec<String>,
    runner_name: Option<String>,
}

#[derive(Deserialize)]
struct Upload {
    id: JobId,
    name: String,
    created_at: Option<Time>,
}

#[derive(Debug)]
pub struct Work {
    pub run: Run,
    /// The last attempt of each job, and the uploads that no later attempt has replaced.
    pub latest: Vec<Job>,
    pub earlier: Vec<Job>,
    /// Of every job that GitHub lists, its copies included. A job's check run has the same id.
    pub job_ids: HashSet<JobId>,
}

impl Work {
    pub fn jobs(&self) -> impl Iterator<Item = &Job> {
        self.latest.iter().filter(|job| job.kind == JobKind::Job)
    }

    pub fn attempts(&self) -> impl Iterator<Item = &Job> {
        self.latest.iter().chain(&self.earlier)
    }
}

/// With nothing in it but what the run says of itself.
pub fn job_of(project: ProjectId, run: &Run, kind: JobKind, id: JobId, name: String) -> Job {
    let keeps_files = kind != JobKind::Job;
    Job {
        id,
        kind,
        name,
        status: Status::Success,
        allow_failure: false,
        web_url: run.html_url.clone(),
        pipeline: JobPipeline { id: PipelineId(run.id), project_id: project },
        user: Actor::if_any(run.actor.clone()),
        duration: None,
        created_at: None,
        started_at: None,
        finished_at: None,
        tag_list: Vec::new(),
        artifacts: Vec::from_iter(keeps_files.then(|| Artifact { file_type: "archive".into() })),
        artifacts_expire_at: None,
    }
}

/// A job that was cancelled before it got a runner may be one that would have been skipped.
pub fn has_failed(job: &Job) -> bool {
    job.status == Status::Failed || job.status == Status::Canceled && job.started_at.is_some()
}

/// A skipped job has one name, where it would have run as a matrix or a called workflow.
pub fn is_part_of(job: &str, skipped: &str) -> bool {
    // A name that is one expression may be shown without its braces.
    const EXPRESSIONS: [&str; 5] = ["${{", "matrix.", "inputs.", "needs.", "format("];
    match EXPRESSIONS.iter().filter_map(|start| skipped.find(start)).min() {
        Some(at) => job.starts_with(&skipped[..at]),
        None => job.strip_prefix(skipped).is_some_and(|rest| {
            rest.is_empty() || rest.starts_with(" (") || rest.starts_with(" / ")
        }),
    }
}

/// Such as a report that is kept only on failure. GitHub does not say which job uploaded a file,
/// so it must have been made while one of `all` was failing, and while none that counts ran.
pub fn is_of_a_mended_job<'a>(
    upload: &Job,
    all: &[Job],
    mut counted: impl Iterator<Item = &'a Job>,
) -> bool {
    let was_running = |job: &Job| {
        job.kind == JobKind::Job && (job.started_at..=job.finished_at).contains(&upload.created_at)
    };
    all.iter().any(|job| job.status == Status::Failed && was_running(job))
        && !counted.any(was_running)
}

impl GitHub {
    /// Nothing that began after `until` is in it.
    pub(super) fn work_of(
        &self,
        project: ProjectId,
        run: Run,
        until: Option<Time>,
    ) -> Result<Work> {
        if run.status() == Status::Skipped && run.run_attempt <= Some(1) {
            return Ok(Work {
                run,
                latest: Vec::new(),
                earlier: Vec::new(),
                job_ids: HashSet::new(),
            });
        }
        let mut work = self.jobs_of_run(project, run, until)?;
        let (uploads, restart) = (self.uploads_of(project, &work.run)?, work.run.run_started_at);
        let in_time = || uploads.iter().filter(|it| !it.began_after(until));
        for upload in in_time() {
            let is_replaced = upload.created_at < restart
                && (in_time().any(|it| it.name == upload.name && it.created_at >= restart)
                    || is_of_a_mended_job(upload, &work.earlier, work.jobs()));
            if is_replaced { &mut work.earlier } else { &mut work.latest }.push(upload.clone());
        }
        Ok(work)
    }

    /// Without its uploads.
    pub(super) fn jobs_of_run(
        &self,
        project: ProjectId,
        run: Run,
        until: Option<Time>,
    ) -> Result<Work> {
        let call =
            self.get(project, format_args!("actions/runs/{}/jobs", run.id))?.query("filter", "all");
        let mut jobs: Vec<RunJob> = call.items_in("jobs").list()?;
        jobs.sort_by_key(|job| job.id);
        jobs.dedup_by_key(|job| job.id);
        let attempts = Vec::from_iter(
            jobs.into_iter().map(|job| (job.run_attempt, to_job(project, &run, job))),
        );
        let in_time = || attempts.iter().filter(|(_, job)| !job.began_after(until));
        let (mut latest, mut earlier) = (Vec::new(), Vec::new());
        for (attempt, job) in &attempts {
            let later = in_time().filter(|(other, it)| other > attempt && it.name == job.name);
            // A re-run lists a copy of each job that it does not run again.
            if later
                .clone()
                .any(|(_, it)| (it.started_at, it.finished_at) == (job.started_at, job.finished_at))
            {
                continue;
            }
            // A skip mends no failure.
            let mut later =
                later.filter(|(_, it)| !has_failed(job) || it.status != Status::Skipped);
            let counts = later.next().is_none() && !job.began_after(until);
            if counts { &mut latest } else { &mut earlier }.push(job.clone());
        }
        Ok(Work { run, latest, earlier, job_ids: attempts.iter().map(|(_, job)| job.id).collect() })
    }

    pub(super) fn uploads_of(&self, project: ProjectId, run: &Run) -> Result<Vec<Job>> {
        let call = self.get(project, format_args!("actions/runs/{}/artifacts", run.id))?;
        let upload = |Upload { id, name, created_at }| Job {
            created_at,
            ..job_of(project, run, JobKind::Upload, id, name)
        };
        let mut uploads =
            Vec::from_iter(call.items_in("artifacts").list()?.into_iter().map(upload));
        uploads.sort_by_key(|it| it.id);
        uploads.dedup_by_key(|it| it.id);
        Ok(uploads)
    }

    /// Newest first.
    pub(super) fn works_of(&self, pipeline: &Pipeline) -> Result<Vec<Work>> {
        let (project, commit) = (pipeline.project_id, &pipeline.sha);
        let runs = match pipeline.source {
            Some(PipelineSource::Push) => self.delivering_runs(project, commit)?,
            _ => self.runs_of(project, commit)?,
        };
        let is_of_a_request =
            |run: &Run| run.head_branch.as_ref().is_some_and(|it| it.starts_with("refs/pull/"));
        let own =
            runs.into_iter().filter(|it| it.head_branch == pipeline.git_ref || is_of_a_request(it));
        own.map(|run| self.work_of(project, run, None)).collect()
    }

    pub(super) fn pipeline_jobs(&self, pipeline: &Pipeline) -> Result<PipelineJobs> {
        let works = self.works_of(pipeline)?.into_iter().map(|it| (it.latest, it.earlier));
        let (jobs, earlier): (Vec<_>, Vec<_>) = works.unzip();
        let (jobs, earlier_attempts) = (jobs.concat(), earlier.concat());
        Ok(PipelineJobs {
            pipeline: pipeline.clone(),
            jobs,
            earlier_attempts,
            triggers: Vec::new(),
        })
    }

    /// GitHub refuses while the run is under way, as it is once another gate has asked.
    pub(super) fn rerun_job(&self, job: &Job) -> Result<()> {
        let JobPipeline { id, project_id } = job.pipeline;
        let call = self.post(project_id, format_args!("actions/jobs/{}/rerun", job.id))?;
        let Err(error) = call.needs("write access to actions").run() else { return Ok(()) };
        let run: Run = self.get(project_id, format_args!("actions/runs/{id}"))?.send()?;
        if run.status().is_under_way() { Ok(()) } else { Err(error) }
    }
}

fn to_job(project: ProjectId, run: &Run, job: RunJob) -> Job {
    let (status, base) = (job.state.status(), job_of(project, run, JobKind::Job, job.id, job.name));
    let is_rerun = job.run_attempt > Some(1) && job.run_attempt == run.run_attempt;
    let has_runner = job.runner_name.is_some_and(|name| !name.is_empty());
    let started_at = job.started_at.filter(|_| has_runner || status != Status::Canceled);
    let took = started_at.zip(job.completed_at).filter(|_| status != Status::Skipped);
    Job {
        status,
        web_url: job.html_url.unwrap_or(base.web_url),
        user: if is_rerun { Actor::if_any(run.triggering_actor.clone()) } else { base.user },
        duration: took.map(|(start, end)| (end - start).as_seconds_f64().max(0.0)),
        created_at: job.created_at,
        started_at,
        finished_at: job.completed_at,
        tag_list: job.labels,
        ..base
    }
}
