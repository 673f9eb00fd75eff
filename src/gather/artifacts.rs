//! Reports and agents' logs, read from jobs' artifact archives.

use crate::base::{Context, Error, EvidenceKind, Oid, Result};
use crate::change::Span;
use crate::gitlab::{Failure, GitLab, Job, PipelineSource, ProjectId, Status};
use crate::inputs::{Content, File, Intake, Sorted, Sorter, Wanted};
use crate::spend::{self, Standing};

/// GitLab's report types, and whether its stock jobs have the type in their names.
const REPORT_TYPES: [(&str, EvidenceKind, bool); 9] = [
    ("junit", EvidenceKind::Junit, false),
    ("sast", EvidenceKind::Sast, true),
    ("secret_detection", EvidenceKind::Secrets, true),
    ("dependency_scanning", EvidenceKind::Dependencies, true),
    ("container_scanning", EvidenceKind::Container, true),
    ("cluster_image_scanning", EvidenceKind::Container, true),
    ("cyclonedx", EvidenceKind::Sbom, false),
    ("cobertura", EvidenceKind::Coverage, false),
    ("jacoco", EvidenceKind::Coverage, false),
];

/// Scans that a charter cannot require, and whose findings count all the same.
const OTHER_SCANS: [&str; 4] = ["dast", "api_fuzzing", "coverage_fuzzing", "sarif"];

/// The kinds of report that the job uploaded to GitLab, whether or not it keeps them as files.
pub fn declared_reports(job: &Job) -> impl Iterator<Item = EvidenceKind> {
    REPORT_TYPES
        .into_iter()
        .filter(|(file_type, ..)| job.declares(file_type))
        .map(|(_, kind, _)| kind)
}

/// Takes in a job's reports and logs. A report that the job owes and does not deliver is
/// unreadable, so that another job's clean report cannot stand in for it. Coverage and a bill of
/// materials are owed only if they are `required`.
pub fn read_job(
    gitlab: &GitLab,
    job: &Job,
    required: &[EvidenceKind],
    intake: &mut Intake,
) -> Result<()> {
    let mut sorted = sort_job(gitlab, job, Wanted::Reports, intake.lists_tests)?;
    let missing = undelivered(job, required, &sorted);
    sorted.extend(missing.into_iter().map(|error| unreadable(job, Wanted::Reports, error)));
    intake.take(sorted, &log_origin(job), Standing::Reported);
    Ok(())
}

/// Takes in the job's logs, and records its spend as unknown if it has none. Its reports are not
/// of the change's last commit.
pub fn read_job_logs(gitlab: &GitLab, job: &Job, intake: &mut Intake) -> Result<()> {
    let (origin, mut sorted) = (log_origin(job), sort_job(gitlab, job, Wanted::Logs, false)?);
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

/// Takes in the target's reports of the commit that the change starts from, or else of its tip, and
/// says which commit that was. Only jobs that are `wanted` are downloaded.
pub fn read_baseline(
    gitlab: &GitLab,
    project: ProjectId,
    span: &Span,
    wanted: impl Fn(&str) -> bool,
    intake: &mut Intake,
) -> Result<Option<Oid>> {
    use PipelineSource::{Api, Push, Trigger, Web};
    let branch = span.target_name.as_str();
    for commit in
        [&span.base].into_iter().chain(Some(&span.target).filter(|tip| **tip != span.base))
    {
        // A pipeline of another ref could be anybody's, and a schedule runs other jobs.
        let pipeline = gitlab.commit_pipelines(project, commit)?.into_iter().find(|pipeline| {
            pipeline.git_ref.as_deref() == Some(branch)
                && matches!(pipeline.source, None | Some(Push | Web | Api | Trigger))
        });
        let Some(pipeline) = pipeline else { continue };
        for job in gitlab.pipeline_tree(project, pipeline.id)?.jobs {
            if !job.retried && job.has_archive() && wanted(job.family()) {
                let mut sorted = sort_job(gitlab, &job, Wanted::Reports, intake.lists_tests)?;
                sorted
                    .iter_mut()
                    .for_each(|(file, _)| file.source.insert_str(0, &format!("{branch}: ")));
                intake.take_baseline(sorted, false);
            }
        }
        return Ok(Some(commit.clone()));
    }
    Ok(None)
}

fn log_origin(job: &Job) -> spend::UsageSource {
    spend::UsageSource {
        label: format!("job {}", job.name),
        url: Some(job.web_url.clone()),
        agent: job.user.as_ref().map(|user| user.username.to_string()),
    }
}

fn undelivered(job: &Job, required: &[EvidenceKind], sorted: &Sorted) -> Vec<Error> {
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
    let has_failed = matches!(job.status, Status::Failed | Status::Canceled);
    let is_owed = |kind: EvidenceKind| {
        kind == EvidenceKind::Junit || kind.is_scan() || required.contains(&kind)
    };
    let known = REPORT_TYPES.into_iter().filter(|(_, kind, _)| is_owed(*kind));
    let types = known.map(|(file_type, kind, is_stock)| (file_type, Some(kind), is_stock));
    let name = job.name.replace('-', "_");
    (types.chain(OTHER_SCANS.map(|file_type| (file_type, None, false))))
        .filter(|(_, kind, _)| !delivers(*kind))
        .filter_map(|(file_type, kind, is_stock)| {
            let kind = kind.map_or(file_type, Into::into);
            if job.declares(file_type) {
                let remedy = "list the file under `artifacts:paths` too, with `when: always`, and run the job again";
                Some(Error::new(format_args!("its `{kind}` report is not among its artifacts")).remedy(remedy))
            } else {
                // `disaster-recovery` is no scanner.
                let is_scanner = is_stock && format!("_{name}_").replace([' ', ':'], "_").contains(&format!("_{file_type}_"));
                let error = || Error::new(format_args!("it ended without a `{kind}` report"));
                (is_scanner && has_failed).then(|| error().remedy("read its log, and run it again"))
            }
        })
        .collect()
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

/// An error is GitLab's, and means "ask again". An archive that asking again would not make
/// readable is an unreadable input.
fn sort_job(gitlab: &GitLab, job: &Job, wanted: Wanted, lists_tests: bool) -> Result<Sorted> {
    let expired = || {
        Error::new("its artifacts have expired, and a report or a log may have been among them")
            .remedy("run the job again, and give it a longer `artifacts:expire_in`")
    };
    if !job.has_archive() {
        let error = job.has_lost_artifacts().then(expired);
        return Ok(Vec::from_iter(error.map(|error| unreadable(job, wanted, error))));
    }
    let zip = tempfile::tempfile().context("cannot make a temporary file")?;
    let sorted = match gitlab.artifacts(job, &zip) {
        Ok(true) => Sorter::new(lists_tests).sort_zip(&archive(job, wanted), &zip),
        Ok(false) => Err(expired()),
        Err(error) if error.status() == Some(403) => {
            Err(Error::new("its artifacts may not be downloaded, and a report or a log may be among them")
                .remedy("set the job's `artifacts:access` to `developer` or `maintainer`, or list it under `evidence.ignore` in the charter"))
        }
        Err(error) if error.failure == Failure::Unusable => Err(error.into()),
        Err(error) => return Err(error.into()),
    };
    Ok(sorted.unwrap_or_else(|error| vec![unreadable(job, wanted, error)]))
}
