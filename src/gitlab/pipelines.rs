//! Pipelines, with their children.

use std::cmp::Reverse;
use std::collections::HashSet;

use serde::Deserialize;

use super::GitLab;
use super::address::Route;
use crate::base::threads::both;
use crate::base::{Oid, Username};
use crate::forge::{Job, JobId, Pipeline, PipelineId, PipelineJobs, PipelineSource, ProjectId};
use crate::forge::{Request, Status, Time, Trigger};
use crate::http::{Failure, Result, or_default};

/// A job that starts another pipeline.
#[derive(Debug, Clone, Deserialize)]
pub struct Bridge {
    pub id: JobId,
    pub name: String,
    pub status: Status,
    #[serde(default)]
    pub allow_failure: bool,
    pub downstream_pipeline: Option<Pipeline>,
    /// The pipeline that it is a job of. Known only in a [`PipelineTree`].
    #[serde(skip)]
    pub parent: Option<PipelineId>,
}

/// All that one pipeline ran, in itself and in the pipelines that it started in its own project.
#[derive(Debug, Clone, Default)]
pub struct PipelineTree {
    /// The latest attempt of each job, oldest first within each pipeline.
    pub jobs: Vec<Job>,
    pub earlier_attempts: Vec<Job>,
    pub bridges: Vec<Bridge>,
    /// Those of the pipelines that it started in other projects, whose jobs are not read.
    foreign_bridges: Vec<Bridge>,
}

impl PipelineTree {
    /// In any project.
    pub fn all_bridges(&self) -> impl Iterator<Item = &Bridge> {
        self.bridges.iter().chain(&self.foreign_bridges)
    }

    /// Its jobs and trigger jobs alike.
    pub fn entries(&self) -> impl Iterator<Item = (JobId, &str, Status)> {
        let jobs = self.jobs.iter().map(|job| (job.id, &*job.name, job.status));
        jobs.chain(self.all_bridges().map(|bridge| (bridge.id, &*bridge.name, bridge.status)))
    }

    /// `root` is the pipeline whose tree this is.
    pub fn into_jobs(self, root: &Pipeline) -> PipelineJobs {
        let trigger = |Bridge { id, name, status, allow_failure, downstream_pipeline, .. }| {
            let (web_url, status) = match downstream_pipeline {
                // Its own jobs are in the tree.
                Some(Pipeline { project_id, .. }) if project_id == root.project_id => return None,
                Some(started) => (started.web_url, started.status),
                None => (format!("{}#job_{id}", root.web_url), status),
            };
            Some(Trigger { name, web_url, status, allow_failure })
        };
        let Self { jobs, earlier_attempts, bridges, .. } = self;
        let triggers = bridges.into_iter().filter_map(trigger).collect();
        PipelineJobs { pipeline: root.clone(), jobs, earlier_attempts, triggers }
    }

    /// `attempts` are oldest first. A retry keeps the job's pipeline and name.
    pub(super) fn add(&mut self, attempts: Vec<Job>) {
        let mut names = HashSet::new();
        let is_latest = |job: &Job| names.insert((job.pipeline.id, job.name.clone()));
        let (latest, earlier): (Vec<_>, Vec<_>) = attempts.into_iter().rev().partition(is_latest);
        self.jobs.extend(latest.into_iter().rev());
        self.earlier_attempts.extend(earlier);
    }
}

pub fn is_train(pipeline: &Pipeline) -> bool {
    is_on_request_ref(pipeline, "/train")
}

pub fn is_merged_result(pipeline: &Pipeline) -> bool {
    is_on_request_ref(pipeline, "/merge")
}

/// A commit status and a flow's own job make pipelines that test nothing.
pub fn tests_code(pipeline: &Pipeline) -> bool {
    !matches!(pipeline.source, Some(PipelineSource::External | PipelineSource::Session))
}

/// A schedule, a security policy or a posted status runs other jobs than a push does.
pub fn runs_usual_jobs(pipeline: &Pipeline) -> bool {
    use PipelineSource::{Api, Push, Trigger, Web};
    matches!(pipeline.source, None | Some(Push | Web | Api | Trigger))
}

/// Whether it ran on the request's source branch or on one of the request's own refs.
pub fn is_of(pipeline: &Pipeline, request: &Request) -> bool {
    let own = format!("refs/merge-requests/{}/", request.id.number);
    let name = pipeline.git_ref.as_ref();
    name.is_some_and(|name| *name == request.source_branch || name.starts_with(&own))
}

fn is_on_request_ref(pipeline: &Pipeline, ending: &str) -> bool {
    let name = pipeline.git_ref.as_ref();
    name.is_some_and(|name| name.starts_with("refs/merge-requests/") && name.ends_with(ending))
}

impl GitLab {
    pub fn pipeline(&self, project: ProjectId, id: PipelineId) -> Result<Pipeline> {
        self.get(project.route(format_args!("pipelines/{id}"))).send()
    }

    /// Newest first, for every commit that the request has had, without those that test nothing.
    pub fn merge_request_pipelines(&self, request: &Request) -> Result<Vec<Pipeline>> {
        let mut pipelines = match self.has_job_token() {
            true => self.pipelines_by_ref(request)?,
            false => self.get(request.id.route("pipelines")).list()?,
        };
        pipelines.retain(tests_code);
        Ok(newest_first(pipelines))
    }

    /// A job token cannot ask a merge request for its pipelines. Where it cannot list the
    /// project's either, only the head pipeline is known.
    fn pipelines_by_ref(&self, request: &Request) -> Result<Vec<Pipeline>> {
        let all = self.get(request.id.project.route("pipelines"));
        let of_ref = |name: &str| or_default(all.clone().query("ref", name).list::<Pipeline>());
        // The branch's name may have served other requests before this one, or since.
        let is_of_this_request = |pipeline: &Pipeline| {
            let while_open =
                |at| request.created_at <= at && request.merged_at.is_none_or(|end| at <= end);
            pipeline.source != Some(PipelineSource::MergeRequestEvent)
                && (request.head.as_ref() == Some(&pipeline.sha)
                    || pipeline.created_at.is_some_and(while_open))
        };
        let mut pipelines = Vec::from_iter(request.head_pipeline.clone());
        for end in ["head", "merge", "train"] {
            pipelines.extend(of_ref(&format!("refs/merge-requests/{}/{end}", request.id.number))?);
        }
        if !request.is_fork {
            pipelines
                .extend(of_ref(&request.source_branch)?.into_iter().filter(is_of_this_request));
        }
        Ok(pipelines)
    }

    /// At most `count`, newest first, without child pipelines.
    pub fn newest_pipelines(
        &self,
        project: ProjectId,
        branch: Option<&str>,
        count: usize,
    ) -> Result<Vec<Pipeline>> {
        let mut newest = Vec::new();
        self.get(project.route("pipelines")).query_if("ref", branch).find(|pipeline| {
            newest.push(pipeline);
            (newest.len() >= count).then_some(())
        })?;
        Ok(newest)
    }

    /// Without child pipelines.
    pub fn pipelines_started_by(
        &self,
        project: ProjectId,
        account: &Username,
        since: Time,
    ) -> Result<Vec<Pipeline>> {
        let call = self.get(project.route("pipelines")).query("username", account);
        call.query("updated_after", since.to_rfc3339()).list()
    }

    /// Newest first, without child pipelines.
    pub fn commit_pipelines(&self, project: ProjectId, commit: &Oid) -> Result<Vec<Pipeline>> {
        self.get(project.route("pipelines")).query("sha", commit).list().map(newest_first)
    }

    /// The branch's newest pipeline that `wanted` accepts.
    pub fn latest_pipeline(
        &self,
        project: ProjectId,
        branch: &str,
        wanted: impl Fn(&Pipeline) -> bool,
    ) -> Result<Option<Pipeline>> {
        let call = self.get(project.route("pipelines")).query("ref", branch);
        call.find(|pipeline| Some(pipeline).filter(&wanted))
    }

    pub fn pipeline_tree(&self, root: &Pipeline) -> Result<PipelineTree> {
        /// GitLab's own limit on a hierarchy of pipelines.
        const MOST_PIPELINES: usize = 1_000;
        let mut tree = PipelineTree::default();
        // Each with its project, and whether it was reached without leaving the root's.
        let mut pipelines = vec![(root.id, root.project_id, true)];
        let mut read = 0;
        while let Some(&(id, home, is_own)) = pipelines.get(read) {
            read += 1;
            let call = || self.get(home.route(format_args!("pipelines/{id}/bridges")));
            if pipelines.len() > MOST_PIPELINES {
                let why = format!("its children are over the limit of {MOST_PIPELINES}");
                return Err(call().error(Failure::Unusable, why));
            }
            let (jobs, bridges) = both(|| is_own.then(|| self.jobs(home, id)), || call().list());
            tree.add(jobs.transpose()?.unwrap_or_default());
            let bridges: Vec<Bridge> = match bridges {
                // Its status is known from the bridge that started it.
                Err(error) if error.is_denied() && !is_own => Vec::new(),
                bridges => bridges?,
            };
            for child in bridges.iter().filter_map(|bridge| bridge.downstream_pipeline.as_ref()) {
                if pipelines.iter().all(|(known, ..)| *known != child.id) {
                    let stays_home = is_own && child.project_id == home;
                    pipelines.push((child.id, child.project_id, stays_home));
                }
            }
            let list = if is_own { &mut tree.bridges } else { &mut tree.foreign_bridges };
            list.extend(bridges.into_iter().map(|bridge| Bridge { parent: Some(id), ..bridge }));
        }
        Ok(tree)
    }
}

fn newest_first(mut pipelines: Vec<Pipeline>) -> Vec<Pipeline> {
    pipelines.sort_by_key(|pipeline| Reverse(pipeline.id));
    pipelines.dedup_by_key(|pipeline| pipeline.id);
    pipelines
}
