//! What a sweep can learn from a project's lists: that a request has not changed, and who pushed.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::GitLab;
use super::address::Route;
use super::checks::Trees;
use super::pipelines::{is_of, tests_code};
use super::push_event::PushEvent;
use super::pushers::{pushes_around, source_pushes};
use crate::base::Username;
use crate::forge::{Checks, Commit, Contributors, Job, Pipeline, PipelineId, Project, ProjectId};
use crate::forge::{
    Request, RequestPipeline, Revision, SessionId, Sessions, SweepIndex, Time, short_hash,
};
use crate::http::Result;

/// A branch's pipeline can be older than its request.
const BRANCH_AGE: TimeDelta = TimeDelta::days(1);

/// A fifth of a page, so that the project's list never costs much more than it spares.
const PIPELINES_PER_REQUEST: usize = 20;

/// A [`Revision`]: a hash, and where to look for what the request's own pipelines do not show.
#[derive(Serialize, Deserialize)]
struct Watched {
    hash: String,
    downstream: Vec<(ProjectId, PipelineId)>,
    /// In these pipelines a job can be retried with no change of status.
    running: BTreeSet<(ProjectId, PipelineId)>,
    sessions_through_issues: bool,
}

pub(super) fn revision(
    pipelines: &[RequestPipeline],
    checks: Option<&Checks>,
    sessions: &Sessions,
) -> Revision {
    let trees = || checks.and_then(Trees::of).into_iter().flat_map(Trees::all);
    let bridges = trees().flat_map(|tree| tree.all_bridges());
    let downstream: Vec<_> = bridges.filter_map(|it| it.downstream_pipeline.as_ref()).collect();
    let jobs = || trees().flat_map(|tree| tree.jobs.iter().chain(&tree.earlier_attempts));
    let place = |job: &Job| (job.pipeline.project_id, job.pipeline.id);
    let running: BTreeSet<_> = jobs().filter(|it| it.status.is_under_way()).map(place).collect();
    let hash = hash(
        pipelines.iter().map(|it| &it.listed).chain(downstream.iter().copied()),
        jobs().filter(|job| running.contains(&place(job))),
        &sessions.through_issues,
    );
    let downstream = downstream.iter().map(|it| (it.project_id, it.id)).collect();
    let sessions_through_issues = sessions.through_issues.is_some();
    Revision(json!(Watched { hash, downstream, running, sessions_through_issues }))
}

fn hash<'a>(
    pipelines: impl Iterator<Item = &'a Pipeline>,
    jobs: impl Iterator<Item = &'a Job>,
    sessions: &Option<BTreeSet<SessionId>>,
) -> String {
    let pipelines: BTreeMap<_, _> =
        pipelines.map(|it| (it.id, (it.status, it.updated_at))).collect();
    let jobs: BTreeMap<_, _> = jobs.map(|job| (job.id, job.status)).collect();
    short_hash(format!("{:?}", (pipelines, jobs, sessions)), 16)
}

pub(super) struct Lists<'a> {
    gitlab: &'a GitLab,
    project: Project,
    /// How many the sweep has in the project.
    requests: usize,
    newest_pipelines: Option<Vec<Pipeline>>,
    pushes: Arc<[PushEvent]>,
    /// Back to the first request that asked.
    agents_pipelines: HashMap<Username, Vec<Pipeline>>,
}

impl<'a> Lists<'a> {
    pub fn new(gitlab: &'a GitLab, project: Project, requests: usize) -> Self {
        let (newest_pipelines, pushes, agents_pipelines) = Default::default();
        Self { gitlab, project, requests, newest_pipelines, pushes, agents_pipelines }
    }
}

impl SweepIndex for Lists<'_> {
    /// Where the project's newest pipelines show just those that were judged, that spares a call.
    fn is_at(&mut self, request: &Request, revision: &Revision) -> Result<bool> {
        let (gitlab, project) = (self.gitlab, &self.project);
        let Ok(then) = Watched::deserialize(&revision.0) else { return Ok(false) };
        if self.newest_pipelines.is_none() {
            let count = self.requests * PIPELINES_PER_REQUEST;
            self.newest_pipelines = Some(gitlab.newest_pipelines(project.id, None, count)?);
        }
        let (mut downstream, mut jobs) = (Vec::new(), Vec::new());
        for &(project, id) in &then.downstream {
            downstream.push(gitlab.pipeline(project, id)?);
        }
        for &(project, id) in &then.running {
            jobs.extend(gitlab.jobs(project, id)?);
        }
        let sessions =
            then.sessions_through_issues.then(|| gitlab.linked_sessions(project, request));
        let sessions = sessions.transpose()?;
        let fits = |own: &[Pipeline]| {
            hash(own.iter().chain(&downstream), jobs.iter(), &sessions) == then.hash
        };
        let newest = self.newest_pipelines.iter().flatten();
        let own: Vec<_> =
            newest.filter(|it| tests_code(it) && is_of(it, request)).cloned().collect();
        Ok(!request.is_fork && fits(&own) || fits(&gitlab.merge_request_pipelines(request)?))
    }

    fn contributors(
        &mut self,
        request: &Request,
        agents: &[&Username],
    ) -> Result<Option<Contributors>> {
        let gitlab = self.gitlab;
        for &agent in agents {
            if !self.agents_pipelines.contains_key(agent) {
                let since = request.created_at - BRANCH_AGE;
                let started = gitlab.pipelines_started_by(request.id.project, agent, since)?;
                self.agents_pipelines.insert(agent.clone(), started);
            }
        }
        if self.agents_pipelines.values().flatten().any(|pipeline| is_of(pipeline, request)) {
            return Ok(None);
        }
        let commits: Vec<Commit> = gitlab.get(request.id.route("commits")).list()?;
        let known = source_pushes(&self.pushes, request);
        let is_whole = known.first().is_some_and(|push| push.moved.from.is_none())
            && known.last().is_some_and(|push| push.moved.to == request.head);
        if !is_whole {
            let times = commits.iter().filter_map(|commit| commit.committed_date);
            self.pushes =
                pushes_around(gitlab, request, times.fold(request.created_at, Time::min))?;
        }
        let of_commits = (self.pushes.iter())
            .filter(|push| commits.iter().any(|commit| Some(&commit.id) == push.moved.to.as_ref()));
        let pushes = source_pushes(&self.pushes, request).into_iter().chain(of_commits);
        let pushers = pushes.filter_map(|push| push.author.clone()).collect();
        let emails = commits.into_iter().flat_map(|it| [it.author_email, it.committer_email]);
        Ok(Some(Contributors { pushers, emails: emails.map(Option::unwrap_or_default).collect() }))
    }
}
