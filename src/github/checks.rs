//! Reads every run, job, check run and status of a request's head.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::GitHub;
use super::branches::{Pinned, Requirements, apps_for};
use super::check_state::{Seen, objects};
use super::jobs::Work;
use super::outside_checks::{CheckRun, Posting};
use super::runs::{Run, Standing};
use super::witnesses::Witnesses;
use crate::base::Username;
use crate::forge::{Checks, Job, JobId, Request, RequestPipeline, Time};
use crate::http::{Result, or_default};

impl GitHub {
    pub(super) fn read_checks(
        &self,
        request: &Request,
        pipelines: &[RequestPipeline],
        agents: &[Username],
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
        let retargeted_at = if request.is_fork { None } else { self.retargeted_at(request)? };
        let standing_of = self.standings(request, pushed_at, retargeted_at, &works)?;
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
        let Requirements { checks: required, pinned, .. } = match until {
            None => self.requirements(project, &request.target_branch)?,
            Some(_) => Requirements::default(),
        };
        let mut posted = self.statuses(project, head)?;
        self.name_apps(&mut posted, &pinned)?;
        posted.retain(|it| is_in_time(it.at));
        posted.extend(check_runs.into_iter().map(Posting::from));
        // An outside CI may post with the token of a person who once updated the branch.
        let pushers = pipelines.iter().filter_map(|it| {
            let by = &it.pipeline.user.as_ref()?.username;
            (by.is_of_app() || it.commit == request.head).then_some(by)
        });
        let own = works.iter().filter(|(standing, _)| *standing == Standing::Own);
        let (own, pushers) = (own.map(|(_, work)| work).collect(), pushers.collect());
        let outside = Witnesses { works: own, pushers, agents, pinned: &pinned }.believed(posted);

        let alike = self.workflows_that_skip_alike(request, &works)?;
        // An outside CI may have tested a merge with the old target too.
        let is_outside_in_doubt =
            !outside.is_empty() && retargeted_at.is_some() && pushed_at <= retargeted_at;
        let seen = Seen { works, outside, is_outside_in_doubt, required, alike, until };
        let found = seen.into_state(of_head.pipeline.clone());
        Ok(found.map(|(state, ran)| Checks {
            state,
            ran,
            may_be_of_a_merge: true,
            private: Arc::new(agents.to_vec()),
        }))
    }

    /// Asks once for each account that has posted a pinned check.
    fn name_apps(&self, statuses: &mut [Posting], pinned: &[Pinned]) -> Result<()> {
        let is_pinned = |it: &&Posting| !apps_for(pinned, &it.result.name).is_empty();
        for by in BTreeSet::from_iter(statuses.iter().filter(is_pinned).map(|it| it.by.clone())) {
            let app = or_default(self.app(&by))?.and_then(|it| it.id.try_into().ok());
            statuses.iter_mut().filter(|it| it.by == by).for_each(|it| it.app = app);
        }
        Ok(())
    }

    fn retargeted_at(&self, request: &Request) -> Result<Option<Time>> {
        Ok(self.read_timeline(request.id.into())?.last_retarget().map(|event| event.at))
    }

    /// A `pull_request` run takes its workflow from a merge with some target, and GitHub does not
    /// say which. It is this request's only if nothing with another target could have started it.
    fn standings<'a>(
        &self,
        request: &'a Request,
        pushed_at: Option<Time>,
        retargeted_at: Option<Time>,
        works: &[Work],
    ) -> Result<impl Fn(&Run) -> Standing + use<'a>> {
        let is_of_a_merge = |run: &Run| run.event == "pull_request";
        // From when to when the branch had another target.
        let mut doubts: Vec<(Time, Option<Time>)> = Vec::new();
        if !request.is_fork && works.iter().any(|work| is_of_a_merge(&work.run)) {
            doubts.extend(retargeted_at.map(|at| (Time::MIN_UTC, Some(at))));
            for other in self.others_from_branch(request)? {
                let end = other.merged_at.or(other.closed_at);
                let may_precede =
                    |end| works.iter().any(|it| may_be_of_before(end, pushed_at, &it.run));
                if end.is_none_or(may_precede)
                    && (other.target_branch != request.target_branch
                        || self.retargeted_at(&other)?.is_some())
                {
                    doubts.push((other.created_at, end));
                }
            }
        }
        let own_refs = format!("refs/pull/{}/", request.id.number);
        Ok(move |run: &Run| {
            let covers = |&(start, end): &(Time, Option<Time>)| {
                start <= run.created_at
                    && end.is_none_or(|end| may_be_of_before(end, pushed_at, run))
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
        let agents = then.private.downcast_ref::<Vec<Username>>().map_or(&[][..], Vec::as_slice);
        let now = self.read_checks(request, &pipelines, agents)?;
        Ok(pipelines.len() == pushes && now.as_ref().map(results) == Some(results(then)))
    }
}

/// Whether its event may have come by `end`. GitHub can create a run long after its event.
fn may_be_of_before(end: Time, pushed_at: Option<Time>, run: &Run) -> bool {
    run.created_at <= end || pushed_at <= Some(end)
}
