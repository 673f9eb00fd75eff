//! One file per format. To add one, write its `FORMAT` and list it in [`FORMATS`].

mod bill;
mod cobertura;
mod cyclonedx;
mod dotnet;
mod format;
mod gitlab;
mod go_cover;
mod jacoco;
mod json;
mod junit;
mod lcov;
mod lines;
mod sarif;
mod snyk;
mod spdx;
mod test_run;
mod xml;

use self::format::{File, Format, RUN_AGAIN, malformed};
use super::Reading;
use crate::base::{Error, Result, text};

/// CycloneDX and Snyk come before GitLab, because they have `vulnerabilities` too.
const FORMATS: &[Format] = &[
    junit::FORMAT,
    dotnet::TRX,
    dotnet::NUNIT,
    cobertura::FORMAT,
    jacoco::FORMAT,
    cyclonedx::XML,
    cyclonedx::JSON,
    sarif::FORMAT,
    snyk::FORMAT,
    gitlab::FORMAT,
    spdx::FORMAT,
    lcov::FORMAT,
    go_cover::FORMAT,
];

pub const USE_A_KNOWN_FORMAT: &str = "have the tool write JUnit XML, TRX or NUnit XML for tests, \
    SARIF 2.1 or a GitLab security report for a scan, CycloneDX or SPDX JSON for a bill of \
    materials, and Cobertura, JaCoCo, LCOV or a Go profile for coverage";

/// A cheap filter: false only if [`read`] would say "not a report". `head` is the first text.
pub fn may_be_report(name: &str, head: &str) -> bool {
    is_a_reports_name(name)
        || after_other_output(name, head).is_some()
        || FORMATS.iter().any(|format| (format.may_start)(head))
}

/// Reads one file. An error does not name the file.
pub fn read(name: &str, bytes: &[u8], lists_tests: bool) -> Reading {
    recognise(File { name, text: &text::decode(bytes), lists_tests })
        .unwrap_or_else(Reading::Unreadable)
}

fn recognise(file: File<'_>) -> Result<Reading> {
    let File { name, text, .. } = file;
    for format in FORMATS.iter().filter(|format| (format.may_start)(text.trim_start())) {
        if let Some(mut reading) = (format.read)(file)? {
            if let Reading::Report(report) = &mut reading {
                report.format = format.name;
            }
            return Ok(reading);
        }
    }
    if let Some(rest) = after_other_output(name, text)
        && !matches!(recognise(File { text: rest, ..file }), Ok(Reading::NotAReport))
    {
        return Err(malformed("other text comes before the report", 1));
    }
    match text.trim_start() {
        _ if !is_a_reports_name(name) => Ok(Reading::NotAReport),
        "" => Err(Error::new("the report is empty").remedy(RUN_AGAIN)),
        _ => Err(ends_early(text).unwrap_or_else(not_a_report)),
    }
}

/// `charter check --report . > charter.sarif` finds its own output, still empty.
fn is_a_reports_name(name: &str) -> bool {
    !name.starts_with("charter") && FORMATS.iter().any(|format| (format.owns_name)(name))
}

pub fn not_a_report() -> Error {
    Error::new("this is not a report that charter reads").remedy(USE_A_KNOWN_FORMAT)
}

/// The error for JSON or XML of any kind that stops before its end.
pub fn ends_early(text: &str) -> Option<Error> {
    match text.trim_start().chars().next()? {
        '{' | '[' => json::ends_early(text),
        '<' => xml::ends_early(text),
        _ => None,
    }
}

/// Where the document starts in a file such as `npm run scan > scan.json` leaves.
fn after_other_output<'a>(name: &str, text: &'a str) -> Option<&'a str> {
    let opening = match name.rsplit_once('.')?.1 {
        "xml" => "\n<",
        "json" | "sarif" => "\n{",
        _ => return None,
    };
    let text = Some(text.trim_start()).filter(|text| !text.starts_with(['<', '{']))?;
    text.get(text.find(opening)? + 1..)
}
