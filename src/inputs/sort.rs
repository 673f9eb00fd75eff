//! Tells what one file is, by its content first and its name last.

use std::io::{self, Read};

use super::content::{Content, WRITE_AGAIN};
use super::doubt;
use super::file::{File, Wanted};
use super::signs::Watched;
use crate::base::{Context, Result, limits, text};
use crate::evidence::{self, Reading};
use crate::spend;

/// Enough to know a format by.
pub const HEAD: u64 = 16 * 1024;

/// Sorts files that are neither archives nor compressed.
pub struct PlainSorter {
    /// Whether a test report keeps the name of every test, which a baseline needs.
    pub lists_tests: bool,
}

impl PlainSorter {
    /// `head` is the start of the file, and `rest` is what follows it.
    pub fn sort(&self, file: &File, head: Vec<u8>, rest: &mut dyn Read) -> Result<Content> {
        match is_binary(&head) && !file.named {
            true => Ok(doubt::of_binary(file, &head)),
            false => self.text(file, head, rest),
        }
    }

    fn text(&self, file: &File, mut bytes: Vec<u8>, input: &mut dyn Read) -> Result<Content> {
        let is_whole = (bytes.len() as u64) < HEAD;
        let start = text::decode(&bytes).trim_start().to_owned();
        let is_document = start.starts_with(['{', '[', '<']);
        let may_be_report = evidence::may_be_report(file.name(), &start);
        if start.is_empty() && is_whole && !may_be_report {
            return Ok(doubt::of_empty(file));
        }
        if file.is_code_or_page() && !may_be_report && !start.starts_with(['{', '[']) {
            return Ok(Content::Ignored("it is code or a page"));
        }
        // A log can be far larger than memory, so one that shows itself at once is streamed.
        let starts_as_log = || !matches!(spend::read_log(&file.source, &bytes[..]), Ok(None));
        if !is_whole && !start.starts_with('<') && starts_as_log() {
            let log = read_log(file, bytes.as_slice().chain(input));
            return Ok(log.unwrap_or(Content::Ignored("it holds no use of a model")));
        }

        let mut cut = None;
        let must_be_report = file.named && file.wanted == Wanted::Reports;
        if may_be_report || must_be_report || is_document || start.is_empty() {
            fill(&mut bytes, input, limits::REPORT.max + 1)?;
            let fits = limits::REPORT.check(bytes.len() as u64);
            let shown = if fits.is_ok() { &bytes[..] } else { start.as_bytes() };
            match (evidence::read(file.name(), shown, self.lists_tests), fits) {
                (Reading::NotAReport, Ok(())) if !file.is_code_or_page() => {
                    cut = evidence::ends_early(&text::decode(&bytes));
                }
                (Reading::NotAReport, Ok(())) => {}
                (Reading::NotAReport, Err(_)) if !must_be_report => {}
                (Reading::Verdict, _) => return Ok(Content::Ignored(doubt::OWN_OUTPUT)),
                // It could only stand in for a report of the run, or add another project's licences.
                (Reading::Report(report), Ok(()))
                    if file.is_installed() && !file.named && report.is_clean() =>
                {
                    return Ok(Content::Ignored(doubt::INSTALLED));
                }
                (Reading::Report(report), Ok(())) => return Ok(Content::Report(report)),
                (Reading::Unreadable(error), Ok(())) | (_, Err(error)) => {
                    return Ok(Content::UnreadableReport(error.in_file(&file.source)));
                }
            }
        }

        let mut watched = Watched::new(bytes.as_slice().chain(input).take(limits::LOG.max + 1));
        if let Some(log) = read_log(file, &mut watched) {
            return Ok(log);
        }
        // A failure is kept in `watched`.
        let _ = io::copy(&mut watched, &mut io::sink());
        watched.finish().map(|signs| doubt::of_text(file, &start, cut, signs))
    }
}

fn read_log(file: &File, input: impl Read) -> Option<Content> {
    match spend::read_log(&file.source, input) {
        Ok(log) => log.map(|log| Content::Log(log.into())),
        Err(error) => Some(Content::UnreadableLog(error)),
    }
}

/// Reads on until `bytes` has `length` bytes, or all there are.
pub fn fill(bytes: &mut Vec<u8>, input: &mut dyn Read, length: u64) -> Result<()> {
    let more = length.saturating_sub(bytes.len() as u64);
    let read = input.take(more).read_to_end(bytes).context("cannot read it");
    read.map(drop).map_err(|error| error.remedy(WRITE_AGAIN))
}

/// A console's log can hold a stray NUL, and must still be searched.
fn is_binary(head: &[u8]) -> bool {
    let start = text::decode(head);
    let is_odd =
        |c: &char| matches!(*c, '\0'..='\x06' | '\x0e'..='\x1a' | '\x1c'..='\x1f' | '\u{fffd}');
    doubt::is_in_unread_compression(head) && head.iter().any(|byte| !byte.is_ascii())
        || start.chars().filter(is_odd).count() > start.len() / 16
}
