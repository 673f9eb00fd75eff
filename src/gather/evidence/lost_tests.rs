//! Tests that ran on the target, and that the same job now skips or no longer has.

use std::collections::{BTreeMap, HashMap, HashSet};

use aho_corasick::AhoCorasick;

use super::Tested;
use crate::base::{Context, Result};
use crate::evidence::{Body, LostTests, Report, TestCase, TestNames};

type Id<'a> = (&'a str, &'a str);

fn id(case: &TestCase) -> Id<'_> {
    (&case.class, &case.name)
}

/// The test reports of one job.
struct Job<'a> {
    first: &'a Report,
    cases: Vec<&'a TestCase>,
    /// A runner may stop at a failure, and what it did not come to is not lost.
    has_failed: bool,
}

pub fn find(
    of_change: &[Report],
    of_target: &[Report],
    tested: &Tested<'_>,
) -> Result<Vec<LostTests>> {
    let (now, before) = (jobs(of_change, tested), jobs(of_target, tested));
    let mut runs_now: HashMap<Id<'_>, bool> = HashMap::new();
    for case in now.values().flat_map(|job| &job.cases) {
        *runs_now.entry(id(case)).or_default() |= case.ran;
    }
    let known: HashSet<Id<'_>> =
        before.values().flat_map(|job| &job.cases).map(|case| id(case)).collect();
    // A test that turns up in another class or file has only moved. Each arrival excuses one.
    let mut arrived: HashMap<&str, usize> = HashMap::new();
    for ((_, name), _) in runs_now.iter().filter(|(id, runs)| **runs && !known.contains(id)) {
        *arrived.entry(name).or_default() += 1;
    }

    let (mut lost, mut seen) = (Vec::new(), HashSet::new());
    for (name, old) in &before {
        // Files on disk may be called anything, so one that has no namesake is known by its tests.
        let shares_a_test = || {
            let own: HashSet<_> = old.cases.iter().map(|case| id(case)).collect();
            let others =
                now.iter().filter(|(name, _)| !before.contains_key(*name)).map(|(_, job)| job);
            let is_only = now.len() == 1 && before.len() == 1;
            others
                .into_iter()
                .find(|job| is_only || job.cases.iter().any(|case| own.contains(&id(case))))
        };
        let same = now.get(name).or_else(|| (!tested.names_jobs).then(shares_a_test).flatten());
        let Some(job) = same.filter(|job| !job.has_failed) else { continue };
        for case in old.cases.iter().filter(|case| case.ran && seen.insert(id(case))) {
            match (runs_now.get(&id(case)), arrived.get_mut(&*case.name)) {
                (Some(true), _) => {}
                (None, Some(moves @ 1..)) => *moves -= 1,
                (runs, _) => lost.push((&job.first.path, runs.is_some(), *case)),
            }
        }
    }

    let gone = lost.iter().filter(|(_, skipped, _)| !skipped).map(|(.., case)| written(case));
    let newer = added_by_target(gone.collect(), tested)?;
    let mut groups: BTreeMap<_, TestNames> = BTreeMap::new();
    for (report, skipped, case) in lost {
        if skipped || !newer.contains(written(case)) {
            groups.entry((report, skipped)).or_default().add(case);
        }
    }
    let group = |((report, skipped), tests): ((&String, bool), _)| LostTests {
        report: report.as_str().into(),
        skipped,
        tests,
    };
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
        let job =
            jobs.entry(name).or_insert(Job { first: report, cases: Vec::new(), has_failed: false });
        job.cases.extend(cases);
        job.has_failed |= tests.failed > 0 || report.defect.is_some();
    }
    jobs
}

/// The end of a test's name, without its parameters or the names of the groups around it.
fn written(case: &TestCase) -> &str {
    let name = case.name.split(['[', '(', '/']).next().unwrap_or_default().trim();
    let name = name.rsplit(['.', ':', '>']).next().unwrap_or_default().trim();
    name.rmatch_indices(' ').nth(1).map_or(name, |(at, _)| name[at..].trim())
}

/// A baseline of the target's tip has the tests that were added since the change began. Gives those
/// of the names that the target has written since then, in files that did not have them.
fn added_by_target<'a>(names: Vec<&'a str>, tested: &Tested<'_>) -> Result<HashSet<&'a str>> {
    let span = &tested.span;
    if names.is_empty() || tested.baseline_commits() == [&span.base] {
        return Ok(HashSet::new());
    }
    let search = AhoCorasick::new(&names).context("cannot search for the tests' names")?;
    let found = |text: &[u8]| -> HashSet<usize> {
        search.find_overlapping_iter(text).map(|found| found.pattern().as_usize()).collect()
    };
    let (_, added) = tested.repo.read_diff(&span.base, &span.target, |_, content| {
        &found(content.new) - &found(content.old)
    })?;
    Ok(added.into_iter().flatten().filter_map(|index| names.get(index).copied()).collect())
}
