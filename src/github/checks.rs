//! Reads every run, job, check run and status of a request's head.

use std::sync::Arc;

use super::GitHub;
use super::check_state::{Seen, Standing};
use super::jobs::Work;
use super::outside_checks::{CheckRun, last_results};
use super::runs::Run;
use crate::forge::{Checks, Job, Request, RequestPipeline, Time};
use crate::http::Result;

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

        // Each job is a check run too. A workflow can post more of them, into any run's suite.
        check_runs.retain(|check: &CheckRun| {
            let has_it =
                |run: &Run| run.check_suite_id == check.check_suite.as_ref().map(|it| it.id);
            let is_more = |work: &Work| {
                work.attempts().all(|job| job.has_archive() || job.name != check.name)
            };
            is_in_time(check.started_at)
                && (!runs.iter().any(has_it)
                    || works.iter().any(|work| has_it(&work.run) && is_more(work)))
        });
        let mut outside = Vec::from_iter(last_results(check_runs));
        for (by, status) in self.statuses(project, head, until)? {
            let is_of_a_pusher = pipelines.iter().any(|it| it.pipeline.user.as_ref() == Some(&by));
            outside.extend((!is_of_a_pusher || !status.status.is_success()).then_some(status));
        }

        let required = match until {
            None => self.requirements(project, &request.target_branch)?.checks,
            Some(_) => Vec::new(),
        };
        let standing_of = self.standings(request, &works)?;
        let works = works.into_iter().map(|work| (standing_of(&work.run), work)).collect();
        let found = Seen { works, outside, required, until }.into_state(of_head.pipeline.clone());
        Ok(found.map(|(state, ran)| Checks {
            state,
            ran,
            may_be_of_a_merge: true,
            private: Arc::new(()),
        }))
    }

    /// A `pull_request` run takes its workflow from a merge with some target, and GitHub does not
    /// say which. It is this request's only if no other could have started it.
    fn standings<'a>(
        &self,
        request: &'a Request,
        works: &[Work],
    ) -> Result<impl Fn(&Run) -> Standing + use<'a>> {
        let is_of_a_merge = |run: &Run| run.event == "pull_request";
        let (mut others, mut retargeted) = (Vec::new(), None);
        if !request.is_fork && works.iter().any(|work| is_of_a_merge(&work.run)) {
            others = self.others_from_branch(request)?;
            retargeted = self.read_thread(request.id.into())?.last_retarget().map(|event| event.at);
        }
        Ok(move |run: &Run| {
            let at = run.created_at;
            let was_open = |it: &Request| {
                it.created_at <= at && it.merged_at.or(it.closed_at).is_none_or(|end| at <= end)
            };
            let is_in_doubt =
                at < request.created_at || Some(at) <= retargeted || others.iter().any(was_open);
            match () {
                () if !run.is_on(&request.source_branch) => Standing::OfOtherBranch,
                () if is_of_a_merge(run) && is_in_doubt => Standing::InDoubt,
                () => Standing::Own,
            }
        })
    }

    /// Most of these calls are conditional, and cost nothing of the allowance.
    pub(super) fn recheck(&self, request: &Request, then: &Checks) -> Result<bool> {
        let results = |Checks { state, ran, .. }: &Checks| {
            let jobs = Vec::from_iter(ran.jobs.iter().map(|job: &Job| (job.key(), job.status)));
            let outside =
                Vec::from_iter(ran.triggers.iter().map(|it| (it.name.clone(), it.status)));
            (state.clone(), ran.pipeline.id, jobs, outside)
        };
        let now = self.read_checks(request, &self.request_pipelines(request)?)?;
        Ok(now.as_ref().map(results) == Some(results(then)))
    }
}
