//! The reports and the spend of one run: all the work on one merge request.

use chrono::NaiveDate;

use super::artifacts::{read_baseline, read_job};
use super::head_pipeline::{CHECK_JOB, HeadPipeline, WAKE_JOB};
use super::pipelines::RequestPipeline;
use super::sessions::{Sessions, meter_sessions};
use super::usage_links::meter_linked_jobs;
use super::{Tested, Workspace, place_reports};
use crate::base::{Error, Result, Username};
use crate::change::Span;
use crate::gitlab::{Issue, Job, MergeRequest};
use crate::inputs::Intake;
use crate::judge::{Facts, Spend};
use crate::policy::{Charter, Metering};
use crate::spend::{CiJob, Run, Source, Usage, UsageSource};

/// Where GitLab keeps the traces of a run.
pub struct RunSources<'a> {
    pub request: &'a MergeRequest,
    pub issues: &'a [Issue],
    /// Every pipeline that the request has had.
    pub pipelines: &'a [RequestPipeline],
    pub head: Option<&'a HeadPipeline>,
    /// Other jobs whose carbon belongs to the run, such as those after the merge.
    pub more_jobs: &'a [Job],
    /// The day whose prices apply.
    pub date: NaiveDate,
}

/// What was met on the way, besides the facts.
#[derive(Debug, Default)]
pub struct RunTraces {
    pub sessions: Sessions,
    /// The sessions and agents' jobs that may yet spend more, in words.
    pub unfinished: Vec<String>,
}

/// Fills in the evidence and the spend of `facts`, whose origin must be there already.
pub fn add_run(
    workspace: &Workspace<'_>,
    charter: &Charter,
    span: &Span,
    sources: &RunSources<'_>,
    facts: &mut Facts,
) -> Result<RunTraces> {
    let Workspace { gitlab, repo, project } = workspace;
    let mut intake = Intake::new(true, true);
    let required: Vec<_> =
        charter.evidence.required(facts.paths()).iter().map(|required| required.kind).collect();
    let jobs = sources.head.into_iter().flat_map(HeadPipeline::jobs);
    for job in jobs.filter(|job| job.name != CHECK_JOB) {
        read_job(gitlab, job, &required, &mut intake)?;
    }
    let linked_jobs = meter_linked_jobs(workspace, &facts.change.commits, &mut intake)?;

    let mut tested =
        Tested::new(repo, span, &facts.change, sources.head.map(|head| &head.summary.sha))?;
    tested.names_jobs = true;
    let compared = intake.jobs_to_compare();
    if !compared.is_empty() {
        let wanted = |job: &str| compared.contains(job);
        tested.baseline = read_baseline(gitlab, project.id, &tested.span, wanted, &mut intake)?;
    }
    let (reports, meter) = intake.finish(charter);
    facts.evidence = Some(place_reports(reports, &tested)?);

    let mut meter = meter.unwrap_or_default();
    let sessions = meter_sessions(workspace, sources.request, sources.issues, &mut meter)?;
    let running_sessions = sessions.found.iter().filter(|session| !session.status.is_finished());
    let running_jobs = linked_jobs.iter().filter(|job| !job.status.is_finished());
    let unfinished = (running_sessions.map(|session| format!("Duo session {}", session.id)))
        .chain(running_jobs.map(|job| format!("the agent's job `{}`", job.name)))
        .collect();

    let mut usage = meter.finish();
    usage.sources.extend(unmetered(charter, facts, &usage, &sessions));
    let jobs = ci_jobs(workspace, sources, linked_jobs)?;
    facts.spend = Spend::Run(Run::new(usage, jobs, sources.date, &charter.carbon).into());
    Ok(RunTraces { sessions, unfinished })
}

/// One agent's log must not cover for another's. GitLab does not say which account a session ran
/// as, so the test is that there are as many sessions and logs as agents, and that one of them can
/// have opened the request: a review or a repair that was started on it later did not.
fn unmetered(
    charter: &Charter,
    facts: &Facts,
    usage: &Usage,
    sessions: &Sessions,
) -> Option<Source> {
    let is_metered =
        |name: &Username| charter.agent(name).is_some_and(|agent| agent.spend == Metering::Metered);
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

/// Every attempt of every job, in earlier and child pipelines too.
fn ci_jobs(
    workspace: &Workspace<'_>,
    sources: &RunSources<'_>,
    mut jobs: Vec<Job>,
) -> Result<Vec<CiJob>> {
    for run in sources.pipelines {
        let pipeline = &run.pipeline.summary;
        match sources.head.filter(|head| head.summary.id == pipeline.id) {
            Some(head) => jobs.extend_from_slice(&head.tree.jobs),
            None => {
                jobs.extend(workspace.gitlab.pipeline_tree(pipeline.project_id, pipeline.id)?.jobs)
            }
        }
    }
    jobs.extend_from_slice(sources.more_jobs);
    jobs.sort_by_key(|job| job.id);
    jobs.dedup_by_key(|job| job.id);
    // The waking job is still running when the gate looks, and would make the figure move.
    jobs.retain(|job| job.name != WAKE_JOB || job.status.is_finished());
    Ok(jobs
        .into_iter()
        .filter_map(|job| {
            Some(CiJob {
                id: Some(job.id.0),
                seconds: job.duration?,
                name: job.name,
                tags: job.tag_list,
            })
        })
        .collect())
}
