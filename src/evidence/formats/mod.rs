//! One file per format. To add one, write its `FORMAT` and list it in [`FORMATS`].

mod cobertura;
mod cyclonedx;
mod gitlab;
mod json;
mod junit;
mod lcov;
mod lines;
mod sarif;
mod snyk;
mod xml;

use super::Reading;
use crate::base::{Error, Result, limits, text};

/// CycloneDX and Snyk come before GitLab, because they have `vulnerabilities` too.
const FORMATS: &[Format] = &[
    junit::FORMAT,
    cobertura::FORMAT,
    cyclonedx::FORMAT,
    sarif::FORMAT,
    snyk::FORMAT,
    gitlab::FORMAT,
    lcov::FORMAT,
];

/// How many of a file's first bytes [`may_be_report`] wants.
pub const HEAD: usize = 8192;

/// In an XML or JSON file's name, these make it a damaged report if it is empty or cut off.
const REPORT_WORDS: [&str; 11] = [
    "report",
    "result",
    "junit",
    "xunit",
    "rspec",
    "coverage",
    "bom",
    "sast",
    "scan",
    "secret-detection",
    "tests",
];

struct Format {
    name: &'static str,
    /// Whether only a report of this format goes by this file name.
    owns_name: fn(name: &str) -> bool,
    /// Whether a file that starts like this may be one.
    may_start: fn(head: &str) -> bool,
    /// `None` for a file of another format, which must be cheap to tell.
    read: fn(name: &str, text: &str) -> Result<Option<Reading>>,
}

/// A cheap filter: false only if [`read`] would say "not a report". Give it [`HEAD`] bytes.
pub fn may_be_report(source: &str, first_bytes: &[u8]) -> bool {
    let head = text::decode(first_bytes.get(..HEAD).unwrap_or(first_bytes));
    let head = head.trim_start();
    let named = FORMATS.iter().any(|format| (format.owns_name)(file_name(source)));
    let blank_so_far = head.is_empty() && first_bytes.len() >= HEAD;
    named
        || blank_so_far
        || suggests_report(source)
        || after_other_output(source, head).is_some()
        || FORMATS.iter().any(|format| (format.may_start)(head))
}

/// Reads one file. `source` is its path, or whatever tells a person where it came from, and ends
/// in the file's name.
pub fn read(source: &str, bytes: &[u8]) -> Reading {
    recognise(source, bytes).unwrap_or_else(|error| Reading::Unreadable(error.in_file(source)))
}

fn recognise(source: &str, bytes: &[u8]) -> Result<Reading> {
    limits::REPORT.check(bytes.len() as u64)?;
    let (name, text) = (file_name(source), text::decode(bytes));
    for format in FORMATS.iter().filter(|format| (format.may_start)(text.trim_start())) {
        if let Some(mut reading) = (format.read)(name, &text)? {
            if let Reading::Report(report) = &mut reading {
                (report.source, report.format) = (source.to_owned(), format.name);
            }
            return Ok(reading);
        }
    }
    if let Some(rest) = after_other_output(name, &text)
        && !matches!(read(source, rest.as_bytes()), Reading::NotAReport)
    {
        return Err(malformed("other text comes before the report", 1));
    }
    // `charter check --report . > charter.sarif` finds its own output, still empty.
    if name.starts_with("charter") || name.contains("code-quality") {
        return Ok(Reading::NotAReport);
    }
    if FORMATS.iter().any(|format| (format.owns_name)(name)) {
        return Err(unrecognised(&text));
    }
    suggests_report(source).then(|| damage(&text)).flatten().map_or(Ok(Reading::NotAReport), Err)
}

/// Why a file that ought to be a report is not one.
pub(super) fn unrecognised(text: &str) -> Error {
    damage(text).unwrap_or_else(|| {
        Error::new("this is not a report that charter reads").remedy(
            "have the tool write JUnit XML, a GitLab security report, SARIF 2.1, CycloneDX JSON, \
             Cobertura XML or LCOV",
        )
    })
}

fn damage(text: &str) -> Option<Error> {
    match text.trim_start().chars().next() {
        None => Some(Error::new("the report is empty").remedy(RUN_AGAIN)),
        Some('{') => json::ends_early(text),
        Some('<') => xml::ends_early(text),
        Some(_) => None,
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

fn file_name(source: &str) -> &str {
    source.rsplit(['/', '\\', ' ']).next().unwrap_or(source)
}

/// By its own name, or by that of its folder, as in `test-results/unit.xml`.
fn suggests_report(source: &str) -> bool {
    let lower = source.to_lowercase();
    let mut segments = lower.rsplit(['/', '\\']);
    let (name, folder) = (segments.next().unwrap_or_default(), segments.next().unwrap_or_default());
    (name.ends_with(".xml") || name.ends_with(".json"))
        && (REPORT_WORDS.iter().any(|word| name.contains(word))
            || folder.ends_with("reports")
            || folder.ends_with("results"))
}

const RUN_AGAIN: &str = "check that the tool which writes it ran to its end, and run it again";

fn cut_off(line: u64) -> Error {
    Error::new("the report is cut off").at_line(line).remedy(RUN_AGAIN)
}

/// A parser's own message is never passed on: it quotes the text, which may be a secret.
fn malformed(problem: &str, line: u64) -> Error {
    Error::new(problem)
        .at_line(line)
        .remedy("give the file as its tool wrote it, with no other output mixed in")
}
