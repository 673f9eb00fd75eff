//! The reports and the spend of one run: all the work on one merge request.

use chrono::NaiveDate;

use super::artifacts::{read_baseline, read_job_logs, read_jobs};
use super::usage_links::meter_linked_jobs;
use super::{RequestFacts, Tested, Workspace, place_reports};
use crate::base::threads::{both, side_by_side};
use crate::base::{Error, Result, Username};
use crate::forge::{CHECK_JOB, Forge, Job, Request, RequestPipeline, Sessions, WAKE_JOB};
use crate::inputs::Intake;
use crate::judge::{Facts, Spend};
use crate::policy::Charter;
use crate::spend::{CiJob, Meter, Run, Source, Usage, UsageSource};
use crate::tables::Tables;

impl RequestFacts {
    /// Fills in the evidence and the spend. `more_jobs` count towards carbon too, and `date` is the day
    /// whose prices apply.
    pub fn add_run(
        &mut self,
        workspace: &Workspace<'_>,
        request: &Request,
        charter: &Charter,
        more_jobs: &[Job],
        date: NaiveDate,
    ) -> Result<()> {
        let attempts = self.attempts(workspace.forge)?;
        let (&Workspace { forge, ref repo, ref project }, facts) = (workspace, &mut self.facts);
        let (span, ran) = (&self.span, self.checks.as_ref().map(|checks| &checks.ran));
        let mut intake = Intake::new(true, true);
        let required = charter.layers().flat_map(|layer| layer.evidence.required(facts.paths()));
        let required: Vec<_> = required.map(|required| required.kind).collect();
        let latest = || ran.into_iter().flat_map(|ran| &ran.jobs);
        let tested = Vec::from_iter(latest().filter(|job| job.name != CHECK_JOB));
        let (with_logs, issues) = both(
            || read_jobs(forge, &tested, &required, &mut intake),
            || forge.closed_issues(request.id),
        );
        let agents_jobs = Vec::from_iter(with_logs?.into_iter().map(|job| &job.name));
        self.issues = issues?;
        let linked_jobs = meter_linked_jobs(workspace, &facts.change.commits, &mut intake)?;
        // What an agent's job spent before it was run again was spent too.
        for job in attempts.iter().filter(|it| it.may_have_kept_files()) {
            let is_read = latest().chain(&linked_jobs).any(|read| read.key() == job.key());
            if agents_jobs.contains(&&job.name) && !is_read {
                read_job_logs(forge, job, &mut intake)?;
            }
        }

        let mut tested = Tested::new(repo, span, &facts.change, ran.map(|ran| &ran.pipeline.sha))?;
        tested.names_jobs = true;
        if self.checks.as_ref().is_some_and(|checks| checks.may_be_of_a_merge) {
            tested.allow_for_a_merge()?;
        }
        let compared = intake.jobs_to_compare();
        if !compared.is_empty() {
            let wanted = |job: &str| compared.contains(job);
            tested.baseline = read_baseline(forge, request, &tested, wanted, &mut intake)?;
        }
        let (reports, meter) = intake.finish(charter);
        facts.evidence = Some(place_reports(reports, &tested)?);

        let mut meter = meter.unwrap_or_default();
        self.sessions = forge.sessions(project, request, &self.issues, &mut meter)?;
        let running_jobs = linked_jobs.iter().filter(|job| !job.status.is_finished());
        self.unfinished = (self.sessions.running().map(|session| session.label.clone()))
            .chain(running_jobs.map(|job| format!("the agent's job `{}`", job.name)))
            .collect();

        let mut usage = meter.finish();
        usage.sources.extend(unmetered(charter, facts, &usage, &self.sessions));
        let jobs = timed([&attempts, &linked_jobs, more_jobs].concat());
        self.facts.spend = Spend::Run(run_under(charter, usage, jobs, date).into());
        Ok(())
    }

    /// For a request whose pipeline has not ended: the spend of its sessions alone.
    pub fn add_sessions(
        &mut self,
        workspace: &Workspace<'_>,
        request: &Request,
        charter: &Charter,
        date: NaiveDate,
    ) -> Result<()> {
        let (Workspace { forge, project, .. }, mut meter) = (workspace, Meter::default());
        self.issues = forge.closed_issues(request.id)?;
        self.sessions = forge.sessions(project, request, &self.issues, &mut meter)?;
        self.unfinished = self.sessions.running().map(|session| session.label.clone()).collect();
        self.facts.spend = Spend::Run(run_under(charter, meter.finish(), Vec::new(), date).into());
        Ok(())
    }

    /// Every attempt of every job, in earlier and child pipelines too.
    fn attempts(&self, forge: &dyn Forge) -> Result<Vec<Job>> {
        let read = |RequestPipeline { pipeline, .. }: &RequestPipeline| {
            let known = self.checks.as_ref().and_then(|checks| {
                match checks.ran.pipeline.id == pipeline.id {
                    true => Some(checks.ran.clone()),
                    false => forge.jobs_read_with(checks, pipeline),
                }
            });
            known.map_or_else(|| forge.jobs_of(pipeline), Ok)
        };
        let mut jobs = Vec::new();
        for ran in side_by_side(&self.pipelines, read) {
            jobs.extend(ran?.attempts().cloned());
        }
        jobs.sort_by_key(Job::key);
        jobs.dedup_by_key(|job| job.key());
        Ok(jobs)
    }
}

/// With the tables that the floor's coefficients need too.
pub fn run_under(charter: &Charter, usage: Usage, jobs: Vec<CiJob>, date: NaiveDate) -> Run {
    let mut run = Run::new(usage, jobs, date, &charter.carbon);
    if let Some(floor) = charter.floor() {
        run.tables.grids.extend(Tables::select([], date, &floor.carbon).grids);
    }
    run
}

fn timed(mut jobs: Vec<Job>) -> Vec<CiJob> {
    jobs.sort_by_key(Job::key);
    jobs.dedup_by_key(|job| job.key());
    // The waking job is still running when the gate looks, and would make the figure move.
    jobs.retain(|job| job.name != WAKE_JOB || job.status.is_finished());
    let timed = |Job { id, name, duration, tag_list: tags, .. }| {
        Some(CiJob { id: Some(id.0), seconds: duration?, name, tags })
    };
    jobs.into_iter().filter_map(timed).collect()
}

/// One agent's log must not cover for another's. The host does not say which account a session ran
/// as, so the test is that there are as many sessions and logs as agents, and that one of them can
/// have opened the request: a review or a repair that was started on it later did not.
fn unmetered(
    charter: &Charter,
    facts: &Facts,
    usage: &Usage,
    sessions: &Sessions,
) -> Option<Source> {
    let is_metered = |name: &Username| charter.meters(name);
    let agents = facts.origin.starters().into_iter().filter(|name| is_metered(name)).count();
    let opener = facts.origin.starts.first().and_then(|start| start.by.as_ref());
    let opener = opener.filter(|name| is_metered(name));
    let mut origins: Vec<&UsageSource> =
        usage.sources.iter().map(|source| &source.origin).collect();
    origins.dedup();
    // Without the links, a session that the description names could hide those that it does not.
    let only_the_agents_word = sessions.denied.is_some() && sessions.count > 0;
    let unmetered_opener = opener.filter(|_| origins.len() <= sessions.joined);
    let is_covered = origins.len() >= agents && unmetered_opener.is_none();
    let gap = |what: std::fmt::Arguments<'_>| {
        Error::new(what).remedy("give each agent's log with a `Charter-Usage: <job URL>` commit trailer, or declare `spend: none` for it")
    };
    let problem = match (&sessions.denied, unmetered_opener) {
        _ if is_covered && !only_the_agents_word => return None,
        (Some(denied), _) => denied.clone(),
        _ if origins.is_empty() => return None,
        (None, Some(opener)) => {
            gap(format_args!("`{opener}` began the work, and no session or log accounts for that"))
        }
        (None, None) => gap(format_args!(
            "{agents} agents worked on it, and not all of them left a session or a log"
        )),
    };
    Some(Source::unknown(UsageSource::named("the run"), problem))
}
