//! A job's artifact archive, and the reports that it declares.

use super::GitLab;
use super::address::Route;
use crate::base::{Context, Error, EvidenceKind, limits};
use crate::forge::{Archive, Job, OwedReport, Status};
use crate::http::{Failure, Result};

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
    REPORT_TYPES.into_iter().filter_map(|(name, kind, _)| job.declares(name).then_some(kind))
}

/// Those that it declares, and the one that a stock scanner failed to write.
pub fn owed_reports(job: &Job) -> Vec<OwedReport> {
    let has_failed = matches!(job.status, Status::Failed | Status::Canceled);
    // Whole words only: `disaster-recovery` is no scanner.
    let words = format!("_{}_", job.name).replace(['-', ' ', ':'], "_");
    let known = REPORT_TYPES.map(|(file_type, kind, is_stock)| (file_type, Some(kind), is_stock));
    let types = known.into_iter().chain(OTHER_SCANS.map(|file_type| (file_type, None, false)));
    let owed = |(file_type, kind, is_stock): (&'static str, Option<EvidenceKind>, bool)| {
        let name = kind.map_or(file_type, Into::into);
        let if_missing = if job.declares(file_type) {
            Error::new(format_args!("its `{name}` report is not among its artifacts"))
                .remedy("list the file under `artifacts:paths` too, with `when: always`, and run the job again")
        } else if is_stock && has_failed && words.contains(&format!("_{file_type}_")) {
            Error::new(format_args!("it ended without a `{name}` report"))
                .remedy("read its log, and run it again")
        } else {
            return None;
        };
        Some(OwedReport { kind, if_missing })
    };
    types.filter_map(owed).collect()
}

impl GitLab {
    /// Into a file, since a build's output can be larger than memory. A file that is only a report
    /// is not in the archive.
    pub fn artifacts(&self, job: &Job) -> Result<Archive> {
        let gone = "its artifacts have expired, and a report or a log may have been among them";
        let remedy = "run the job again, and give it a longer `artifacts:expire_in`";
        let expired = Archive::Unreadable(Error::new(gone).remedy(remedy));
        if !job.has_archive() {
            // It uploaded something, and all that GitLab still lists is its log.
            let is_lost = job.artifacts_expire_at.is_some()
                && job.artifacts.iter().all(|it| it.file_type == "trace");
            return Ok(if is_lost { expired } else { Archive::None });
        }
        let zip = tempfile::tempfile().context("cannot make a temporary file")?;
        let route = job.pipeline.project_id.route(format_args!("jobs/{}/artifacts", job.id));
        match self.get(route).saved_in(&zip).download(limits::ARCHIVE) {
            Ok(_) => Ok(Archive::Zip(zip)),
            Err(error) if error.status() == Some(404) => Ok(expired),
            Err(error) if error.status() == Some(403) => Ok(Archive::Unreadable(
                Error::new("its artifacts may not be downloaded, and a report or a log may be among them")
                    .remedy("set the job's `artifacts:access` to `developer` or `maintainer`, or list it under `evidence.ignore` in the charter"),
            )),
            Err(error) if error.is(Failure::Unusable) => Ok(Archive::Unreadable(error.into())),
            Err(error) => Err(error),
        }
    }
}
