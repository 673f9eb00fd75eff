//! Tests that ran on the target, and that the same job now skips or no longer has.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap, HashSet};

use aho_corasick::AhoCorasick;

use super::tested::Tested;
use crate::base::{Context, Result};
use crate::evidence::{Body, LostTests, Report, TestCase, TestNames};

/// The test reports of one job.
struct Job<'a> {
    first: &'a Report,
    cases: Vec<&'a TestCase>,
    /// How many tests of each class and name ran; 0 if all were skipped.
    runs: HashMap<(&'a str, &'a str), usize>,
    /// A runner may stop at a failure, and what it did not come to is not lost.
    has_failed: bool,
}

pub fn find(
    of_change: &[Report],
    of_target: &[Report],
    tested: &Tested<'_>,
) -> Result<Vec<LostTests>> {
    let before = jobs(of_target, tested);
    if before.is_empty() {
        return Ok(Vec::new());
    }
    let now = jobs(of_change, tested);
    let pairs: Vec<(&Job<'_>, &Job<'_>)> = before
        .iter()
        .filter_map(|(name, old)| Some((old, same_job(name, &before, &now, tested)?)))
        .collect();

    // A test that turns up in another class or job has only moved. Each arrival excuses one.
    let mut arrived: HashMap<Cow<'_, str>, usize> = HashMap::new();
    for job in now.values() {
        let olds: Vec<_> = pairs.iter().filter(|(_, new)| std::ptr::eq(*new, job)).collect();
        for (id, runs) in &job.runs {
            let ran = olds.iter().filter_map(|(old, _)| old.runs.get(id)).max().unwrap_or(&0);
            if runs > ran {
                *arrived.entry(steady(id.1)).or_default() += runs - ran;
            }
        }
    }

    let mut lost = Vec::new();
    for (old, job) in pairs.into_iter().filter(|(_, job)| !job.has_failed) {
        let mut runs = job.runs.clone();
        for case in old.cases.iter().filter(|case| case.ran) {
            let same = runs.get_mut(&(&*case.class, &*case.name));
            let is_listed = same.is_some();
            match same.filter(|left| **left > 0).or_else(|| arrived.get_mut(&steady(&case.name))) {
                Some(left @ 1..) => *left -= 1,
                _ => lost.push((&job.first.path, is_listed, *case)),
            }
        }
    }

    let gone = lost.iter().filter(|(_, skipped, _)| !skipped).map(|(.., case)| written(case));
    let newer = not_at_base(gone.collect(), tested)?;
    let mut groups: BTreeMap<_, TestNames> = BTreeMap::new();
    for (report, skipped, case) in lost {
        if skipped || !newer.contains(written(case)) {
            groups.entry((report.as_str().into(), skipped)).or_default().add(case);
        }
    }
    let group = |((report, skipped), tests)| LostTests { report, skipped, tests };
    Ok(groups.into_iter().map(group).collect())
}

fn jobs<'a>(reports: &'a [Report], tested: &Tested<'_>) -> BTreeMap<&'a str, Job<'a>> {
    let mut jobs = BTreeMap::new();
    for report in reports {
        let (Body::Tests(tests), Some(cases)) = (&report.body, &report.cases) else { continue };
        let name = match report.job.rsplit_once('/').unwrap_or(("", &report.job)) {
            // Maven and Gradle write one file for each class.
            (folder, file) if !tested.names_jobs && file.starts_with("TEST-") => folder,
            _ => &report.job,
        };
        let new = Job { first: report, cases: Vec::new(), runs: HashMap::new(), has_failed: false };
        let job = jobs.entry(name).or_insert(new);
        job.cases.extend(cases);
        for case in cases {
            *job.runs.entry((&case.class, &case.name)).or_default() += usize::from(case.ran);
        }
        job.has_failed |= tests.failed > 0 || report.defect.is_some();
    }
    jobs
}

/// Files on disk may be called anything, so one that has no namesake is known by its tests.
fn same_job<'j, 'a>(
    name: &str,
    before: &BTreeMap<&str, Job<'a>>,
    now: &'j BTreeMap<&str, Job<'a>>,
    tested: &Tested<'_>,
) -> Option<&'j Job<'a>> {
    if tested.names_jobs || now.contains_key(name) {
        return now.get(name);
    }
    let (old, is_only) = (before.get(name)?, now.len() == 1 && before.len() == 1);
    let mut others = now.iter().filter(|(name, _)| !before.contains_key(*name)).map(|(_, job)| job);
    others.find(|job| is_only || old.runs.keys().any(|id| job.runs.contains_key(id)))
}

/// A name with a time, a UUID, an address or a port in it differs on every run. Its numbers are
/// then left out.
fn steady(name: &str) -> Cow<'_, str> {
    let is_separator = |c: char| !c.is_ascii_alphanumeric();
    let is_hex =
        |word: &str| word.trim_start_matches("0x").bytes().all(|byte| byte.is_ascii_hexdigit());
    let has_digit = |word: &str| word.bytes().any(|byte| byte.is_ascii_digit());
    let is_long_number = |word: &str| word.len() >= 4 && is_hex(word) && has_digit(word);
    if !name.split(is_separator).any(is_long_number) {
        return name.into();
    }
    let words = name
        .split(is_separator)
        .filter(|word| !is_hex(word) && !word.starts_with(char::is_numeric));
    words.collect::<Vec<_>>().join(" ").into()
}

/// The end of a test's name, without its parameters or the names of the groups around it.
fn written(case: &TestCase) -> &str {
    let name = case.name.split(['[', '(', '/']).next().unwrap_or_default().trim();
    let name = name.rsplit(['.', ':', '>']).next().unwrap_or_default().trim();
    name.rmatch_indices(' ').nth(1).map_or(name, |(at, _)| name[at..].trim())
}

/// A baseline of another commit than the change's base has tests that the change never had. Gives
/// those of the names that are written there, in files that do not have them at the base.
fn not_at_base<'a>(names: Vec<&'a str>, tested: &Tested<'_>) -> Result<HashSet<&'a str>> {
    let span = &tested.span;
    if names.is_empty() || tested.baseline_commits() == [&span.base] {
        return Ok(HashSet::new());
    }
    let search = AhoCorasick::new(&names).context("cannot search for the tests' names")?;
    let found = |text: &[u8]| -> HashSet<usize> {
        search.find_overlapping_iter(text).map(|found| found.pattern().as_usize()).collect()
    };
    let other = tested.baseline.as_ref().unwrap_or(&span.target);
    let (_, added) = tested
        .repo
        .read_diff(&span.base, other, |_, content| &found(content.new) - &found(content.old))?;
    Ok(added.into_iter().flatten().filter_map(|index| names.get(index).copied()).collect())
}
