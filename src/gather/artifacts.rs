//! Reports and agents' logs, read from jobs' artifact archives.

use super::evidence::Tested;
use crate::base::threads::side_by_side;
use crate::base::{Error, EvidenceKind, Oid, Result};
use crate::forge::{Archive, Forge, Job, Request};
use crate::inputs::{Content, File, Intake, Sorted, Sorter, Wanted};
use crate::spend::{self, Standing};

/// A release can leave a few commits in a row that skip CI.
const BASELINE_COMMITS: u64 = 4;

/// Each may be large, on disk and in memory.
const ARCHIVES_AT_ONCE: usize = 4;

/// Takes in the jobs' reports and logs. A report that a job owes and does not deliver is
/// unreadable, so that another job's clean report cannot stand in for it. Coverage and a bill of
/// materials are owed only if they are `required`. Gives the jobs that kept a log.
pub fn read_jobs<'a>(
    forge: &dyn Forge,
    jobs: &[&'a Job],
    required: &[EvidenceKind],
    intake: &mut Intake,
) -> Result<Vec<&'a Job>> {
    let mut with_logs = Vec::new();
    for (job, sorted) in sort_jobs(forge, jobs, intake.lists_tests) {
        let mut sorted = sorted?;
        let missing = undelivered(forge, job, required, &sorted);
        sorted.extend(missing.into_iter().map(|error| unreadable(job, Wanted::Reports, error)));
        with_logs.extend(intake.take(sorted, &log_origin(job), Standing::Reported).then_some(job));
    }
    Ok(with_logs)
}

fn sort_jobs<'a>(
    forge: &dyn Forge,
    jobs: &[&'a Job],
    lists_tests: bool,
) -> impl Iterator<Item = (&'a Job, Result<Sorted>)> {
    let sort = move |job: &&'a Job| (*job, sort_job(forge, job, Wanted::Reports, lists_tests));
    jobs.chunks(ARCHIVES_AT_ONCE).flat_map(move |some| side_by_side(some, sort))
}

/// Takes in the job's logs, and records its spend as unknown if it has none. Its reports are not
/// of the change's last commit.
pub fn read_job_logs(forge: &dyn Forge, job: &Job, intake: &mut Intake) -> Result<()> {
    let (origin, mut sorted) = (log_origin(job), sort_job(forge, job, Wanted::Logs, false)?);
    for (_, content) in &mut sorted {
        if let Content::Report(_) | Content::UnreadableReport(_) = content {
            *content = Content::Ignored("it is a report from before the last commit");
        }
    }
    if !intake.take(sorted, &origin, Standing::Reported) {
        let problem = Error::new("its artifacts hold no agent's log")
            .remedy("keep the log under `artifacts:paths`, with `when: always`");
        intake.add_unknown_usage(&origin, problem);
    }
    Ok(())
}

/// Takes in the target's reports of the commit that the change starts from, or else of its tip, or
/// else of a commit just before, and says which that was. Only `wanted` jobs are downloaded.
pub fn read_baseline(
    forge: &dyn Forge,
    request: &Request,
    Tested { repo, span, .. }: &Tested<'_>,
    wanted: impl Fn(&str) -> bool,
    intake: &mut Intake,
) -> Result<Option<Oid>> {
    let prefix = format!("{}: ", span.target_name);
    let mut commits = repo.first_parents(&span.base, BASELINE_COMMITS)?;
    commits.insert(commits.len().min(1), span.target.clone());
    commits.dedup();
    for commit in &commits {
        let mut jobs = forge.baseline(request, commit)?;
        jobs.retain(|job| wanted(job.family()));
        for (_, sorted) in sort_jobs(forge, &Vec::from_iter(&jobs), intake.lists_tests) {
            let mut sorted = sorted?;
            sorted.iter_mut().for_each(|(file, _)| file.source.insert_str(0, &prefix));
            intake.take_baseline(sorted, false);
        }
        if !jobs.is_empty() {
            return Ok(Some(commit.clone()));
        }
    }
    Ok(None)
}

fn log_origin(job: &Job) -> spend::UsageSource {
    spend::UsageSource {
        label: format!("job {}", job.name),
        url: Some(job.web_url.clone()),
        agent: job.user.as_ref().map(|user| user.username.to_string()),
        session: None,
    }
}

fn undelivered(
    forge: &dyn Forge,
    job: &Job,
    required: &[EvidenceKind],
    sorted: &Sorted,
) -> Vec<Error> {
    let delivers = |kind: Option<EvidenceKind>| {
        sorted.iter().any(|(_, content)| match content {
            // A scan that does not say what it looked for may be the declared one.
            Content::Report(report) => kind.map_or(report.is_scan(), |kind| {
                report.kinds.contains(&kind) || report.kinds.is_empty() && kind.is_scan()
            }),
            Content::UnreadableReport(_) => true,
            _ => false,
        })
    };
    let is_owed = |kind: EvidenceKind| {
        kind == EvidenceKind::Junit || kind.is_scan() || required.contains(&kind)
    };
    let owed = forge.owed_reports(job).into_iter().filter(|it| it.kind.is_none_or(is_owed));
    owed.filter(|it| !delivers(it.kind)).map(|it| it.if_missing).collect()
}

/// Stands for the job's whole archive.
fn archive(job: &Job, wanted: Wanted) -> File {
    let (source, job) = (job.name.clone(), job.family().to_owned());
    File { source, path: String::new(), job, wanted, named: false }
}

fn unreadable(job: &Job, wanted: Wanted, error: Error) -> (File, Content) {
    let error = error.in_file(format_args!("job {}", job.name));
    let content = match wanted {
        Wanted::Logs => Content::UnreadableLog(error),
        Wanted::Reports | Wanted::Either => Content::UnreadableReport(error),
    };
    // `evidence.ignore` names such a job as if it were a file.
    (File { path: job.family().to_owned(), ..archive(job, wanted) }, content)
}

/// An error is the host's, and means "ask again". An archive that asking again would not make
/// readable is an unreadable input.
fn sort_job(forge: &dyn Forge, job: &Job, wanted: Wanted, lists_tests: bool) -> Result<Sorted> {
    let sorted = match forge.archive(job)? {
        Archive::None => Ok(Vec::new()),
        Archive::Zip(zip) => Sorter::new(lists_tests).sort_zip(&archive(job, wanted), &zip),
        Archive::Named(files) => {
            let sort = |(name, file): (String, Result<std::fs::File>)| {
                let kept = Job { name, ..job.clone() };
                let sorter = Sorter::new(lists_tests);
                let sorted = file.and_then(|it| sorter.sort_upload(archive(&kept, wanted), it));
                sorted.unwrap_or_else(|error| vec![unreadable(&kept, wanted, error)])
            };
            Ok(files.into_iter().flat_map(sort).collect())
        }
        Archive::Unreadable(why) => Err(why),
    };
    Ok(sorted.unwrap_or_else(|error| vec![unreadable(job, wanted, error)]))
}
