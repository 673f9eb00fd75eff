//! Which findings count against the change.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

use super::Tested;
use super::baseline::{self, Located};
use crate::base::{EvidenceKind, Oid, RepoPath, Result, Severity};
use crate::evidence::{Evidence, Finding, Locator, Package, Report, Spot, redact};

enum Blame<'a> {
    /// It counts, in this file or unlocated.
    New(Option<&'a RepoPath>),
    Inherited,
    Outside,
}

pub fn place(
    reports: Vec<Report>,
    of_target: &[Report],
    tested: &Tested<'_>,
    evidence: &mut Evidence,
) -> Result<()> {
    // A secret that a later commit removes is in a file that the change as a whole may not touch.
    let has_secrets =
        reports.iter().flat_map(Report::findings).any(|it| it.kind == EvidenceKind::Secrets);
    let history =
        if has_secrets { tested.repo.paths_touched_by(tested.commits)? } else { BTreeMap::new() };
    let own_commits: HashSet<&Oid> = tested.commits.iter().map(|commit| &commit.id).collect();
    let exists = |path: &_| tested.exists(path);
    let checkout = tested.checkout.as_deref();
    let mut in_diff = Locator::new(tested.changed_paths(), checkout, &exists);
    let mut in_history = has_secrets
        .then(|| Locator::new(tested.changed_paths().chain(history.keys()), checkout, &exists));

    // One file stands for each folder.
    let written = reports.iter().flat_map(Report::findings).filter_map(|it| it.path.as_ref());
    let by_folder =
        written.map(|it| (it.path.rsplit_once('/').map(|(folder, _)| folder), &*it.path));
    tested
        .repo
        .read_folders(&tested.span.head, foldhash::HashMap::from_iter(by_folder).into_values());

    let mut located = Vec::new();
    for report in reports.iter().filter(|report| report.is_scan()) {
        in_history.iter_mut().chain([&mut in_diff]).for_each(|locator| locator.turn_to(report));
        let has_baseline = baseline::covers(of_target, report, tested);
        let namesake = baseline::namesake(of_target, report);
        for finding in report.findings() {
            let locator = in_history.as_mut().filter(|_| finding.kind == EvidenceKind::Secrets);
            let spot = match &finding.path {
                Some(path) => locator.unwrap_or(&mut in_diff).locate(path)?,
                None => Rc::default(),
            };
            let is_own =
                finding.commit.as_deref().is_some_and(|commit| own_commits.contains(commit));
            let is_on_target = false;
            located.push(Located { finding, spot, namesake, has_baseline, is_own, is_on_target });
        }
    }
    baseline::mark_inherited(&mut located, of_target, tested)?;

    mark_old_commits(&mut located, tested)?;

    for found in &located {
        let Located { finding, spot, .. } = found;
        let (path, inherited) = match blame(found, tested) {
            Blame::New(path) => (path.cloned(), false),
            Blame::Inherited if !spot.changed.is_empty() => (spot.files().next().cloned(), true),
            Blame::Inherited => {
                evidence.inherited_elsewhere += 1;
                continue;
            }
            Blame::Outside => {
                evidence.outside_diff += 1;
                continue;
            }
        };
        let written =
            finding.path.as_ref().filter(|_| path.is_none()).map(|it| redact::short(&it.path));
        // The commit is proof enough that it is this change's.
        let path = path.or_else(|| found.is_own.then(|| written.as_deref().unwrap_or("?").into()));
        evidence.findings.push(Finding {
            kind: finding.kind,
            severity: finding.severity,
            title: finding.title.clone(),
            written_path: written.filter(|_| path.is_none()),
            path,
            line: finding.line,
            package: finding.package.clone(),
            inherited,
        });
    }
    evidence.findings.sort_by_key(|finding| (finding.inherited, Reverse(finding.severity)));
    Ok(())
}

/// A scan of the whole history finds secrets that the target's own commits added.
fn mark_old_commits(located: &mut [Located<'_>], tested: &Tested<'_>) -> Result<()> {
    let mut is_old: HashMap<&Oid, bool> = HashMap::new();
    for found in located.iter_mut().filter(|it| !it.is_own && !it.is_on_target) {
        let Located { finding, spot, .. } = &*found;
        let Some(commit) = finding.commit.as_deref() else { continue };
        if spot.changed.iter().any(|path| tested.touches(finding, path))
            || spot.changed.is_empty() && spot.untouched.is_some() && !found.has_baseline
        {
            continue;
        }
        if !is_old.contains_key(commit) {
            let is_here = tested.repo.resolve(commit.as_str())?.is_some();
            is_old.insert(commit, is_here && tested.repo.is_ancestor(commit, &tested.span.base)?);
        }
        found.is_on_target = is_old.get(commit) == Some(&true);
    }
    Ok(())
}

/// A path that may mean several files is taken to mean the one in which the finding counts.
fn blame<'a>(found: &'a Located<'a>, tested: &Tested<'_>) -> Blame<'a> {
    let Located { finding, spot, has_baseline, .. } = found;
    if found.is_on_target {
        return Blame::Inherited;
    }
    if found.is_own || spot.is_unlocated() {
        return Blame::New(spot.files().next());
    }
    if let Some(package) = &finding.package {
        return blame_package(package, spot, *has_baseline, tested);
    }
    let is_grave = finding.kind == EvidenceKind::Secrets || finding.severity == Severity::Critical;
    let mut changed = spot.changed.iter().copied();
    match changed.clone().find(|path| tested.touches(finding, path)) {
        Some(path) => Blame::New(Some(path)),
        None if *has_baseline => Blame::New(spot.files().next()),
        None if is_grave && !spot.changed.is_empty() => Blame::New(changed.next()),
        None => Blame::Outside,
    }
}

/// An advisory that is published today is not the fault of a change that leaves the version alone.
fn blame_package<'a>(
    package: &Package,
    spot: &'a Spot<'a>,
    has_baseline: bool,
    tested: &Tested<'_>,
) -> Blame<'a> {
    let is_in_untouched = match &spot.untouched {
        Some(_) if spot.changed.is_empty() && !has_baseline => return Blame::Outside,
        Some(path) => tested.holds_now(path, package),
        None => false,
    };
    let (mut is_held, mut doubtful) = (false, None);
    for path in spot.changed.iter().copied() {
        if tested.already_held(path, package) {
            is_held = true;
        } else if spot.is_settled() || tested.holds_now(path, package) {
            return Blame::New(Some(path));
        } else {
            doubtful = doubtful.or(Some(path));
        }
    }
    match () {
        () if is_held || is_in_untouched && has_baseline => Blame::Inherited,
        () if is_in_untouched => Blame::Outside,
        () => Blame::New(doubtful.or(spot.untouched.as_ref())),
    }
}
