//! Phrases that give away a report or a log in a format that charter does not read.

use std::io::{self, Read};
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::content::WRITE_AGAIN;
use crate::base::{Error, Result, limits};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sign {
    /// Tokens that a model used.
    Usage,
    /// Only a scanner's finding, or a piece of a report, has it.
    Finding,
    /// Something failed or is grave. Many files say that, so it needs a subject.
    Failure,
    /// The file lists tests or findings.
    Subject,
    /// A bare word, which means a failure only in a table of results.
    Word,
    /// The file is a known document of another kind.
    Other,
}

/// Written as [`squeeze`] leaves text: lower case, no white space, and `1` for any digit but zero.
const PHRASES: &[(Sign, &str)] = &[
    (
        Sign::Usage,
        r#""input_tokens":1 "output_tokens":1 "inputtokens":1 "outputtokens":1 "prompt_tokens":1
        "completion_tokens":1 "prompttokens":1 "prompttokencount":1 \"input_tokens\":1
        "tokens":{"input":1 "tokens":{"prompt":1 "tokens":{"total":1 "thoughts":1 "total_cost_usd":
        "gen_ai.usage. "conversation_history":"#,
    ),
    (
        Sign::Finding,
        r#""physicallocation": "raw_source_code_extract": "identifiers":[{ "vulnerabilities":[{ "bom-ref": end_of_record
        "check_id": "secret":"redacted "entropy":1 "detectorname": "hashed_secret": "vulnerabilityid":
        "issue_severity": "fix_versions": "warning_type": "failed_checks":[{ "riskcode": "advisory":{
        "relatedvulnerabilities": "affected":[{ <buginstance <riskcode> <vulnerabilitysource
        spdxversion:spdx ruleid,commit,file, ,issue_severity,"#,
    ),
    (
        Sign::Failure,
        r#""status":"fail "status":"error "status":"broken "status":"timedout "outcome":"fail
        "outcome":"error "result":"fail "result":"error "state":"fail "action":"fail "event":"fail
        "type":"fail "failed":1 "failed":true "fail":1 "fail":true "failures":1 "failures":[{
        "failure_count":1 "numfailedtests":1 "numfailedtestsuites":1 "unexpected":1 "errorcount":1
        "passed":false "success":false "ok":false "severity":"critical "severity":"high
        "severity":"error "severity":"blocker "secret":" status="fail result="fail outcome="fail
        type="fail failed="1 failures="1 fail="1 success="false" passed="false" severity="error
        severity="high severity="critical <failure> <failure/> <failuremessage=" <failuretype= <failures>1 <error> <errorfile=
        <errormessage=" <errortype= <errors>1 <fatalerror bailout! "errors_outside_of_examples_count":1
        <violation <severity>high <severity>critical
        notok1 notok- ---fail: testresult:failed"#,
    ),
    (
        Sign::Subject,
        r#""test":" "test":{ "tests":[ "tests":{ "tests":1 "testresults":[ "testcases":[ "suites":[
        "specs":[ "examples":[ "elements":[ "cases":[ "checks":[ "results":[ "results":{ "findings":[
        "issues":[ "vulnerabilities":[ "vulnerabilities":{ "advisories":{ "matches":[ "violations":[
        "ruleid": "type":"test" <test <suite <assembl <check <issue <pmd <results <robot <catch
        <failsafe </testsuite tapversion 1..1 ===run"#,
    ),
    (Sign::Word, r#"failed critical ,fail, ,fail" status:fail"#),
    (Sign::Other, r#""openapi": "swagger": "actor_reason": "check_name": "lighthouseversion":"#),
];

/// A document says what it is near its start. Further on, it may only be quoting another.
const OTHER_WITHIN: u64 = 4096;

/// Longer than any phrase, so that one which two reads divide is still found.
const OVERLAP: usize = 48;

fn phrases() -> impl Iterator<Item = (Sign, &'static str)> {
    PHRASES.iter().flat_map(|(sign, all)| all.split_whitespace().map(|phrase| (*sign, phrase)))
}

static SEARCH: LazyLock<Option<(AhoCorasick, Vec<Sign>)>> = LazyLock::new(|| {
    let (signs, phrases): (Vec<_>, Vec<_>) = phrases().unzip();
    Some((AhoCorasick::new(phrases).ok()?, signs))
});

#[derive(Debug, Clone, Copy, Default)]
pub struct Signs(u8);

impl Signs {
    pub fn has(self, sign: Sign) -> bool {
        self.0 & 1 << sign as u8 != 0
    }
}

/// Passes a file on to its reader, and notes the signs in it.
pub struct Watched<R> {
    input: R,
    window: Vec<u8>,
    /// How much squeezed text has left the window.
    passed: u64,
    size: u64,
    signs: Signs,
    /// The first one. A reader that gives up on the file would hide it.
    error: Option<String>,
}

impl<R: Read> Watched<R> {
    pub fn new(input: R) -> Self {
        Self { input, window: Vec::new(), passed: 0, size: 0, signs: Signs::default(), error: None }
    }

    /// The signs of the whole file, which must have been read to its end.
    pub fn finish(self) -> Result<Signs> {
        limits::LOG.check(self.size)?;
        self.error.map_or(Ok(self.signs), |cause| {
            Err(Error::new(format_args!("cannot read it: {cause}")).remedy(WRITE_AGAIN))
        })
    }

    fn note(&mut self, bytes: &[u8]) -> io::Result<()> {
        let (search, signs) = SEARCH.as_ref().ok_or(io::ErrorKind::OutOfMemory)?;
        self.size += bytes.len() as u64;
        self.window.extend(bytes.iter().filter_map(|byte| squeeze(*byte)));
        for found in search.find_overlapping_iter(&self.window) {
            let is_early = self.passed + found.start() as u64 <= OTHER_WITHIN;
            let sign = signs.get(found.pattern().as_usize());
            if let Some(sign) = sign.filter(|sign| **sign != Sign::Other || is_early) {
                self.signs.0 |= 1 << *sign as u8;
            }
        }
        let done = self.window.len().saturating_sub(OVERLAP);
        self.window.drain(..done);
        self.passed += done as u64;
        Ok(())
    }
}

impl<R: Read> Read for Watched<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.input.read(buffer);
        let read = read.and_then(|length| self.note(&buffer[..length]).map(|()| length));
        read.inspect_err(|error| self.error = self.error.take().or_else(|| Some(error.to_string())))
    }
}

/// Dropping NUL as well makes UTF-16 read like UTF-8.
fn squeeze(byte: u8) -> Option<u8> {
    match byte {
        0..=b' ' => None,
        b'2'..=b'9' => Some(b'1'),
        b'\'' => Some(b'"'),
        _ => Some(byte.to_ascii_lowercase()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_phrase_is_found_even_one_byte_at_a_time() {
        for (sign, phrase) in phrases() {
            let mut watched = Watched::new(phrase.as_bytes());
            while watched.read(&mut [0]).unwrap() > 0 {}
            assert!(watched.signs.has(sign), "{phrase}");
        }
    }
}
