//! One file per format. To add one, write its `read` and give it a row in [`FORMATS`].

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

use self::Start::{Json, Text, Xml};
use self::dotnet::{NUNIT, TRX};
use self::format::{File, malformed};
use super::Reading;
use crate::base::{Error, Result, text};

pub use self::format::RUN_AGAIN;

/// Gives `None` for a file of another format, which must be cheap to tell.
type Reader = fn(File<'_>) -> Result<Option<Reading>>;

/// How the files of a format start.
enum Start {
    Json,
    /// With one of these root elements.
    Xml(&'static [&'static str]),
    Text(fn(head: &str) -> bool),
}

/// CycloneDX and Snyk come before GitLab, because they have `vulnerabilities` too.
const FORMATS: &[(&str, Start, Reader)] = &[
    ("junit", Xml(&["testsuites", "testsuite"]), junit::read),
    ("trx", Xml(&["TestRun"]), |file| dotnet::read(file, &TRX)),
    ("nunit", Xml(&["test-run", "test-results", "test-suite"]), |file| dotnet::read(file, &NUNIT)),
    ("cobertura", Xml(&["coverage"]), cobertura::read),
    ("jacoco", Xml(&["report"]), jacoco::read),
    ("cyclonedx", Xml(&["bom"]), cyclonedx::read_xml),
    ("cyclonedx", Json, cyclonedx::read_json),
    ("sarif", Json, sarif::read),
    ("snyk", Json, snyk::read),
    ("gitlab-security", Json, gitlab::read),
    ("spdx", Json, spdx::read),
    ("lcov", Text(lcov::may_start), lcov::read),
    ("go-cover", Text(go_cover::may_start), go_cover::read),
];

/// Only a report has a name that ends like this.
const ENDINGS: &str =
    ".sarif .sarif.json .cdx.json .cdx.xml .spdx.json .lcov lcov.info .coverprofile";

pub const USE_A_KNOWN_FORMAT: &str = "have the tool write JUnit XML, TRX or NUnit XML for tests, \
    SARIF 2.1 or a GitLab security report for a scan, CycloneDX or SPDX JSON for a bill of \
    materials, and Cobertura, JaCoCo, LCOV or a Go profile for coverage";

/// A cheap filter: false only if [`read`] would say "not a report". `head` is the first text.
pub fn may_be_report(name: &str, head: &str) -> bool {
    // The head may end before its first element.
    let may_be_xml = head.starts_with('<') && xml::root(head).is_none();
    is_a_reports_name(name)
        || after_other_output(name, head).is_some()
        || may_be_xml
        || formats_of(head).next().is_some()
}

/// Those whose files can start as `text` does.
fn formats_of(text: &str) -> impl Iterator<Item = &(&'static str, Start, Reader)> {
    let root = text.starts_with('<').then(|| xml::root(text)).flatten();
    FORMATS.iter().filter(move |(_, start, _)| match start {
        Json => text.starts_with('{'),
        Xml(roots) => root.as_deref().is_some_and(|root| roots.contains(&root)),
        Text(may_start) => may_start(text),
    })
}

/// Reads one file. An error does not name the file.
pub fn read(name: &str, bytes: &[u8], lists_tests: bool) -> Reading {
    recognise(File { name, text: &text::decode(bytes), lists_tests })
        .unwrap_or_else(Reading::Unreadable)
}

fn recognise(file: File<'_>) -> Result<Reading> {
    let File { name, text, .. } = file;
    for (format, _, read) in formats_of(text.trim_start()) {
        if let Some(mut reading) = read(file)? {
            if let Reading::Report(report) = &mut reading {
                report.format = format;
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

fn is_a_reports_name(name: &str) -> bool {
    let lower = name.to_lowercase();
    let names_xml_format = name.starts_with("TEST-")
        || name.starts_with("jacoco")
        || lower.ends_with("junit.xml")
        || lower.contains("cobertura");
    let is_known = ENDINGS.split(' ').any(|ending| name.ends_with(ending))
        || lower.ends_with(".trx")
        || name.ends_with(".xml") && names_xml_format
        || gitlab::owns_name(name);
    // `charter check --report . > charter.sarif` finds its own output, still empty.
    is_known && !name.starts_with("charter")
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
