//! SARIF 2.1.0. A result's message can quote a secret, so titles come from its rule.

mod schema;
mod tools;

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use percent_encoding::percent_decode_str;

use self::schema::{ArtifactLocation, Log, Outcome, Rule, Run};
use super::format::File;
use super::json::{self, Scalar};
use crate::base::{Error, EvidenceKind, RepoPath, Result, Severity, limits};
use crate::evidence::{Body, Reading, Report, Reported, WrittenPath, redact};

/// Real chains have two or three links; this also ends one that goes round in a circle.
const LONGEST_BASE_CHAIN: usize = 16;

/// Each result that refers to a path keeps a copy. One with a longer path counts as unlocated.
const LONGEST_URI: usize = 1024;

pub fn read(File { text, .. }: File<'_>) -> Result<Option<Reading>> {
    let Some(Log { runs: Some(runs), version }) = json::parse(text, "runs")? else {
        return Ok(None);
    };
    let runs = runs.unwrap_or_default();
    // A benchmark's output has `runs` too.
    let has_tool = |run: &Run<'_>| run.tool.driver.name.text().is_some() || run.results.is_some();
    if !version.is("2.1.0") && !runs.iter().any(has_tool) {
        return Ok(None);
    }
    if version.text().is_some_and(|version| version.starts_with("1.")) {
        return Err(Error::new("this is SARIF 1").remedy("have the tool write SARIF 2.1.0"));
    }
    // A verdict is not evidence for the next one.
    if !runs.is_empty() && runs.iter().all(|run| run.tool.driver.name.is("charter")) {
        return Ok(Some(Reading::Verdict));
    }
    let (mut findings, mut suppressed, mut kinds) = (Vec::new(), 0, Vec::new());
    let mut referred = 0;
    for run in &runs {
        let mut scan = Scan::new(run);
        kinds.push(scan.kind);
        for result in run.results.iter().flatten().filter(|result| result.is_problem()) {
            if result.is_suppressed() {
                suppressed += 1;
            } else {
                findings.push(scan.finding(result));
                limits::SARIF_REFERENCES.check(referred + scan.referred)?;
            }
        }
        referred += scan.referred;
    }
    let mut report = Report::new(kinds, Body::Scan { findings, suppressed });
    let defect = if runs.is_empty() { Some("no tool ran") } else { runs.iter().find_map(defect) };
    report.tool = runs.first().map(|run| run.tool.driver.name.string()).unwrap_or_default();
    report.defect = defect.map(str::to_owned);
    Ok(Some(report.into()))
}

fn defect(run: &Run<'_>) -> Option<&'static str> {
    let of_execution = run.invocations.iter().flat_map(|it| &it.tool_execution_notifications);
    let of_settings = run.invocations.iter().flat_map(|it| &it.tool_configuration_notifications);
    if run.invocations.iter().any(|invocation| invocation.execution_successful.is("false")) {
        Some("the scan failed")
    } else if of_execution.chain(of_settings).any(|notification| notification.level.is("error")) {
        Some("the scanner reported an error of its own")
    } else {
        run.results.is_none().then_some("the scan gave no list of results")
    }
}

impl Outcome<'_> {
    fn is_problem(&self) -> bool {
        (self.kind.text().is_none() || self.kind.is("fail")) && !self.baseline_state.is("absent")
    }

    fn is_suppressed(&self) -> bool {
        self.suppressions.iter().any(|s| s.status.text().is_none() || s.status.is("accepted"))
    }
}

impl Rule<'_> {
    fn size(&self) -> u64 {
        let words = [self.id, self.name, self.short_description.text, self.help.text];
        let ratings = [self.default_configuration.level, self.properties.security_severity];
        let tags = self.properties.tags.iter().map(|tag| tag.0);
        words.into_iter().chain(ratings).chain(tags).map(|part| part.size() + 1).sum()
    }
}

/// One run, with what its results refer to looked up once.
struct Scan<'r, 'a> {
    run: &'r Run<'a>,
    kind: EvidenceKind,
    is_linter: bool,
    rules: HashMap<Cow<'a, str>, &'r Rule<'a>>,
    bases: HashMap<Cow<'a, str>, Arc<[String]>>,
    /// The bytes of rules and paths read so far, which are read again for each result.
    referred: u64,
}

impl<'r, 'a> Scan<'r, 'a> {
    fn new(run: &'r Run<'a>) -> Self {
        let rules =
            run.tool.extensions.iter().chain([&run.tool.driver]).flat_map(|part| &part.rules);
        Self {
            run,
            kind: tools::kind_of_scan(run),
            is_linter: tools::is_linter(run),
            rules: rules.filter_map(|rule| Some((rule.id.text()?, rule))).collect(),
            bases: HashMap::new(),
            referred: 0,
        }
    }

    fn finding(&mut self, result: &Outcome<'a>) -> Reported {
        let stated_id = result.rule_id.text().or(result.rule.id.text());
        let rule =
            self.indexed_rule(result).or_else(|| self.rules.get(stated_id.as_ref()?).copied());
        self.referred += rule.map_or(0, Rule::size);
        let id = stated_id.or_else(|| rule?.id.text());
        let kind = tools::kind_of_result(self.kind, id.as_deref(), rule);
        let words = rule.and_then(|rule| rule.short_description.text.text().or(rule.name.text()));
        // A linter's level says whether the build should fail, and nothing about danger.
        let ceiling = match self.is_linter {
            true if tools::is_about_security(id.as_deref(), rule) => Severity::Medium,
            true => Severity::Low,
            false => Severity::Critical,
        };
        let location = result.locations.first().map(|location| &location.physical_location);
        Reported {
            kind,
            severity: severity(kind, result, rule, ceiling),
            title: redact::title(kind, words.as_deref(), id.as_deref()),
            path: location.and_then(|location| self.path(&location.artifact_location)),
            line: location.and_then(|location| location.region.start_line.line()),
            end_line: location.and_then(|location| location.region.end_line.line()),
            commit: result.partial_fingerprints.commit_sha.parse().map(Box::new),
            package: tools::package(kind, result, rule),
        }
    }

    fn indexed_rule(&self, result: &Outcome<'a>) -> Option<&'r Rule<'a>> {
        let part = match result.rule.tool_component.index.parse::<usize>() {
            Some(extension) => self.run.tool.extensions.get(extension)?,
            None => &self.run.tool.driver,
        };
        part.rules.get(result.rule_index.parse::<usize>().or(result.rule.index.parse())?)
    }

    fn path(&mut self, location: &ArtifactLocation<'a>) -> Option<WrittenPath> {
        let location = match location.uri.text() {
            Some(_) => location,
            None => &self.run.artifacts.get(location.index.parse::<usize>()?)?.location,
        };
        self.referred += location.uri.size() + location.uri_base_id.size();
        let resolve = |id: &Cow<'_, str>| base(self.run, id).into_iter().collect();
        let id = location.uri_base_id.text();
        let bases = id.map(|id| self.bases.entry(id).or_insert_with_key(resolve).clone());
        Some(WrittenPath { path: decoded(location.uri)?, bases: bases.unwrap_or_default() })
    }
}

/// `None` for the repository's root: a base that is not defined, or has no `uri`.
fn base(run: &Run<'_>, id: &str) -> Option<String> {
    let chain = std::iter::successors(run.original_uri_base_ids.get(id), |link| {
        run.original_uri_base_ids.get(&*link.uri_base_id.text()?)
    });
    let folders = chain.take(LONGEST_BASE_CHAIN).map_while(|link| decoded(link.uri));
    folders.reduce(|inner, outer| {
        let absolute = inner.starts_with('/') || inner.starts_with("file:");
        if absolute { inner } else { format!("{outer}/{inner}") }
    })
}

fn decoded(uri: Scalar<'_>) -> Option<String> {
    let uri = uri.text().filter(|uri| uri.len() <= LONGEST_URI)?;
    let bytes: Vec<u8> = percent_decode_str(&uri).collect();
    Some(RepoPath::from_bytes(&bytes).as_str().to_owned())
}

/// `ceiling` is the most that a level can mean.
fn severity(
    kind: EvidenceKind,
    result: &Outcome<'_>,
    rule: Option<&Rule<'_>>,
    ceiling: Severity,
) -> Severity {
    let rated = scored(result.properties.security_severity)
        .or_else(|| scored(rule?.properties.security_severity));
    let level = result.level.text().or_else(|| rule?.default_configuration.level.text());
    rated.unwrap_or_else(|| match level.map(|level| level.to_lowercase()).as_deref() {
        // Gitleaks rates nothing.
        None if kind == EvidenceKind::Secrets => Severity::Critical,
        Some("error") if ceiling < Severity::High => ceiling,
        _ if ceiling == Severity::Low => Severity::Info,
        None | Some("warning") => Severity::Medium,
        Some("error") => Severity::High,
        Some("note") => Severity::Low,
        Some("none") => Severity::Info,
        Some(_) => Severity::Unknown,
    })
}

/// A CVSS score, or a word.
fn scored(rating: Scalar<'_>) -> Option<Severity> {
    match rating.parse::<f64>() {
        Some(9.0..) => Some(Severity::Critical),
        Some(7.0..) => Some(Severity::High),
        Some(4.0..) => Some(Severity::Medium),
        Some(score) => (score > 0.0).then_some(Severity::Low),
        None => rating.parse().filter(|word| *word != Severity::Unknown),
    }
}
