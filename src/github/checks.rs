//! Reads every run, job, check run and status of a request's head.

use std::collections::HashSet;
use std::sync::Arc;

use chrono::TimeDelta;

use super::GitHub;
use super::check_state::{Seen, Standing, objects};
use super::jobs::Work;
use super::outside_checks::{CheckRun, last_results};
use super::runs::Run;
use crate::forge::{Checks, Job, JobId, JobKind, Request, RequestPipeline, Status, Time};
use crate::http::Result;

/// How long after its event a run may be created.
const RUN_LAG: TimeDelta = TimeDelta::minutes(5);

impl GitHub {
    pub(super) fn read_checks(
        &self,
        request: &Request,
        pipelines: &[RequestPipeline],
    ) -> Result<Option<Checks>> {
        let Some(of_head) = pipelines.iter().rfind(|it| it.commit == request.head) else {
            return Ok(None);
        };
        let (project, head, until) = (request.id.project, &of_head.pipeline.sha, request.merged_at);
        // First, so that a run which starts meanwhile is not seen by its check runs alone.
        let mut check_runs = self.check_runs(project, head)?;
        let runs = self.runs_of(project, head)?;
        let is_in_time = |at: Option<Time>| until.is_none() || at <= until;
        // Anybody can open a request from a fork that has the same commit.
        let counts = |run: &&Run| {
            is_in_time(Some(run.created_at))
                && (request.is_fork
                    || run.head_repository.as_ref().is_some_and(|it| it.id == project.0))
        };
        let works = runs.iter().filter(counts).map(|run| self.work_of(project, run.clone(), until));
        let works: Vec<Work> = works.collect::<Result<_>>()?;

        let first_push = pipelines.iter().find(|it| it.commit == request.head);
        let pushed_at = first_push.and_then(|it| it.pipeline.created_at);
        let standing_of = self.standings(request, pushed_at, &works)?;
        let works = Vec::from_iter(works.into_iter().map(|work| (standing_of(&work.run), work)));

        // Each job is a check run too. A workflow can post more of them, into any run's suite.
        check_runs.retain(|check: &CheckRun| {
            let has_it =
                |run: &Run| run.check_suite_id == check.check_suite.as_ref().map(|it| it.id);
            let adds_it = |(standing, work): &(Standing, Work)| {
                has_it(&work.run)
                    && !work.job_ids.contains(&JobId(check.id))
                    && (*standing == Standing::Own || objects(check.state.status()))
            };
            is_in_time(check.started_at) && (!runs.iter().any(has_it) || works.iter().any(adds_it))
        });
        let mut outside = last_results(check_runs, &repeats(&works));
        outside.extend(self.statuses(project, head, until)?);
        // An outside CI may post with the token of a person who once updated the branch.
        let pushers = pipelines.iter().filter_map(|it| {
            let by = &it.pipeline.user.as_ref()?.username;
            (by.is_of_app() || it.commit == request.head).then_some(by)
        });
        outside.retain(|(by, it)| objects(it.status) || pushers.clone().all(|it| it != by));
        let outside = outside.into_iter().map(|(_, result)| result).collect();

        let required = match until {
            None => self.requirements(project, &request.target_branch)?.checks,
            Some(_) => Vec::new(),
        };
        let found = Seen { works, outside, required, until }.into_state(of_head.pipeline.clone());
        Ok(found.map(|(state, ran)| Checks {
            state,
            ran,
            may_be_of_a_merge: true,
            private: Arc::new(()),
        }))
    }

    /// A `pull_request` run takes its workflow from a merge with some target, and GitHub does not
    /// say which. It is this request's only if nothing with another target could have started it.
    fn standings<'a>(
        &self,
        request: &'a Request,
        pushed_at: Option<Time>,
        works: &[Work],
    ) -> Result<impl Fn(&Run) -> Standing + use<'a>> {
        let is_of_a_merge = |run: &Run| run.event == "pull_request";
        // From when to when the branch had another target.
        let mut doubts: Vec<(Time, Option<Time>)> = Vec::new();
        if !request.is_fork && works.iter().any(|work| is_of_a_merge(&work.run)) {
            let retargeted = |of: &Request| -> Result<_> {
                Ok(self.read_thread(of.id.into())?.last_retarget().map(|event| event.at))
            };
            doubts.extend(retargeted(request)?.map(|at| (Time::MIN_UTC, Some(at))));
            for other in self.others_from_branch(request)? {
                let end = other.merged_at.or(other.closed_at);
                let is_recent =
                    |end: Time| works.iter().any(|it| it.run.created_at <= end + RUN_LAG);
                if end.is_none_or(is_recent)
                    && (other.target_branch != request.target_branch
                        || retargeted(&other)?.is_some())
                {
                    doubts.push((other.created_at, end));
                }
            }
        }
        let own_refs = format!("refs/pull/{}/", request.id.number);
        Ok(move |run: &Run| {
            let at = run.created_at;
            let covers = |&(start, end): &(Time, Option<Time>)| {
                let may_lag = |end| pushed_at <= Some(end) && at <= end + RUN_LAG;
                start <= at && end.is_none_or(|end| at <= end || may_lag(end))
            };
            // GitHub's own workflows, such as CodeQL's default set-up, run on the request's ref.
            let is_own = run.is_on(&request.source_branch)
                || run.head_branch.as_ref().is_some_and(|it| it.starts_with(&own_refs));
            match () {
                () if !is_own => Standing::OfOtherBranch,
                () if is_of_a_merge(run) && doubts.iter().any(covers) => Standing::InDoubt,
                () => Standing::Own,
            }
        })
    }

    /// Most of these calls are conditional, and cost nothing of the allowance.
    pub(super) fn recheck(&self, request: &Request, pushes: usize, then: &Checks) -> Result<bool> {
        let results = |Checks { state, ran, .. }: &Checks| {
            let jobs = Vec::from_iter(ran.jobs.iter().map(|job: &Job| (job.key(), job.status)));
            let outside =
                Vec::from_iter(ran.triggers.iter().map(|it| (it.name.clone(), it.status)));
            (state.clone(), ran.pipeline.id, jobs, outside)
        };
        let pipelines = self.request_pipelines(request)?;
        let now = self.read_checks(request, &pipelines)?;
        Ok(pipelines.len() == pushes && now.as_ref().map(results) == Some(results(then)))
    }
}

/// When a job of the request's own started for the second time or more.
fn repeats(works: &[(Standing, Work)]) -> Vec<Time> {
    let own = works.iter().filter(|(standing, _)| *standing == Standing::Own);
    let all = own.flat_map(|(_, work)| work.attempts().map(|job| (work.run.workflow_id, job)));
    let mut jobs = Vec::from_iter(
        all.filter(|(_, job)| job.kind == JobKind::Job && job.status != Status::Skipped),
    );
    jobs.sort_by_key(|(_, job)| job.id);
    let mut seen = HashSet::new();
    jobs.retain(|(workflow, job)| !seen.insert((*workflow, job.name.clone())));
    jobs.into_iter().filter_map(|(_, job)| job.started_at).collect()
}
