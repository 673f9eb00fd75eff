//! Reports and agents' logs, read from jobs' artifact archives.

use std::io::Read;

use crate::base::{Context, Error, EvidenceKind, Result, limits, text};
use crate::evidence::{self, Reading};
use crate::gitlab::{Archive, Failure, GitLab, Job, Status};
use crate::spend::{self, Meter};

/// A larger archive is a build's output, and is opened only if its job declares a report.
const LARGEST_UNDECLARED: u64 = 64 * 1024 * 1024;

/// GitLab's report types, and a word in the names of the stock jobs that write them.
const REPORT_TYPES: [(&str, EvidenceKind, Option<&str>); 7] = [
    ("junit", EvidenceKind::Junit, None),
    ("sast", EvidenceKind::Sast, Some("sast")),
    ("secret_detection", EvidenceKind::Secrets, Some("secret_detection")),
    ("dependency_scanning", EvidenceKind::Dependencies, Some("dependency_scanning")),
    ("container_scanning", EvidenceKind::Container, Some("container_scanning")),
    ("cyclonedx", EvidenceKind::Sbom, None),
    ("cobertura", EvidenceKind::Coverage, None),
];

/// The kinds of report that the job uploaded to GitLab, whether or not it keeps them as files.
pub fn declared_reports(job: &Job) -> impl Iterator<Item = EvidenceKind> {
    let declared =
        |file_type: &str| job.artifacts.iter().any(|artifact| artifact.file_type == file_type);
    REPORT_TYPES
        .into_iter()
        .filter(move |(file_type, ..)| declared(file_type))
        .map(|(_, kind, _)| kind)
}

/// A job's reports; its logs go to the meter. A `required` kind that the job owes and does not
/// deliver is unreadable, so that another job's clean report cannot stand in for it.
pub fn job_reports(
    gitlab: &GitLab,
    job: &Job,
    required: &[EvidenceKind],
    meter: &mut Meter,
) -> Result<Vec<Reading>> {
    let is_small = job
        .artifacts
        .iter()
        .all(|artifact| artifact.size.is_none_or(|size| size <= LARGEST_UNDECLARED));
    let mut readings = Vec::new();
    if job.has_archive() && (is_small || declared_reports(job).next().is_some()) {
        let origin = log_origin(job);
        let outcome = visit(gitlab, job, |name, head, content| {
            let may_be_log = spend::may_be_log(name, head);
            if !evidence::may_be_report(name, head) {
                if may_be_log {
                    meter.read(&origin, name, content);
                }
                return;
            }
            let source = format!("{}/{name}", job.name);
            match text::read_limited(content, limits::REPORT)
                .map(|bytes| (evidence::read(&source, &bytes), bytes))
            {
                Ok((Reading::NotAReport, bytes)) if may_be_log => {
                    meter.read(&origin, name, bytes.as_slice());
                }
                Ok((reading, _)) => readings.push(reading),
                Err(error) => readings.push(Reading::Unreadable(error.in_file(source))),
            }
        })?;
        readings.extend(outcome.err().map(Reading::Unreadable));
    }
    let undelivered: Vec<Error> =
        required.iter().filter_map(|kind| undelivered(job, *kind, &readings)).collect();
    readings.extend(undelivered.into_iter().map(Reading::Unreadable));
    Ok(readings)
}

/// Feeds the job's logs to the meter, and records it as unknown if it has none.
pub fn job_logs(gitlab: &GitLab, job: &Job, meter: &mut Meter) -> Result<()> {
    let origin = log_origin(job);
    let mut found = false;
    let outcome = visit(gitlab, job, |name, head, content| {
        found |= spend::may_be_log(name, head) && meter.read(&origin, name, content)
    })?;
    let no_log = || {
        Error::new("its artifacts hold no agent's log")
            .remedy("keep the log under `artifacts:paths`, with `when: always`")
    };
    if let Some(problem) = outcome.err().or_else(|| (!found).then(no_log)) {
        meter.add_unknown(&origin, problem);
    }
    Ok(())
}

fn log_origin(job: &Job) -> spend::Origin {
    spend::Origin {
        label: format!("job {}", job.name),
        url: Some(job.web_url.clone()),
        agent: job.user.as_ref().map(|user| user.username.to_string()),
    }
}

fn undelivered(job: &Job, kind: EvidenceKind, readings: &[Reading]) -> Option<Error> {
    let delivered = readings.iter().any(|reading| match reading {
        Reading::Report(report) => report.summary().kinds.contains(&kind),
        Reading::Unreadable(_) => true,
        Reading::NotAReport => false,
    });
    let name = job.name.replace('-', "_");
    let is_scanner = REPORT_TYPES
        .iter()
        .any(|(_, of, word)| *of == kind && word.is_some_and(|word| name.contains(word)));
    let error = if delivered {
        return None;
    } else if declared_reports(job).any(|declared| declared == kind) {
        Error::new(format_args!(
            "its `{kind}` report is not among its artifacts, or they have expired"
        ))
        .remedy(
            "list the file under `artifacts:paths` too, with `when: always`, and run the job again",
        )
    } else if is_scanner && matches!(job.status, Status::Failed | Status::Canceled) {
        Error::new(format_args!("it ended without a `{kind}` report"))
            .remedy("read its log, and run it again")
    } else {
        return None;
    };
    Some(error.in_file(format_args!("job {}", job.name)))
}

/// Hands over each file's name, first bytes and whole content. The outer error is GitLab's, and
/// means "ask again"; the inner one is the archive's own, and counts against the change.
fn visit(
    gitlab: &GitLab,
    job: &Job,
    mut take: impl FnMut(&str, &[u8], &mut dyn Read),
) -> Result<Result<()>> {
    let bytes = match gitlab.artifacts(job) {
        Ok(Some(bytes)) => Ok(bytes),
        Ok(None) => return Ok(Ok(())),
        Err(error) if error.failure == Failure::Unusable => Err(Error::from(error)),
        Err(error) => return Err(error.into()),
    };
    let visited = bytes.and_then(Archive::open).and_then(|mut archive| {
        archive.visit(|name, content| {
            let mut head = Vec::new();
            content.take(evidence::HEAD as u64).read_to_end(&mut head).context(name)?;
            take(name, &head, &mut head.as_slice().chain(content));
            Ok(())
        })
    });
    Ok(visited.map_err(|error| error.in_file(format_args!("job {}", job.name))))
}
