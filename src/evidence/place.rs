//! Sets the reports against one change.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use super::locate::{Locator, Spot};
use super::report::{Body, Component, Measured, Reading, Reported, merge_lines};
use super::{Coverage, Evidence, Finding, Licensed, Package, redact};
use crate::base::{RepoPath, Result};

/// What placing needs to know about the repository and the change.
pub trait Tree {
    /// The folder in which the scanners saw the repository, if it is known.
    fn checkout(&self) -> Option<&Path>;

    /// Every file that the change adds, edits, renames or deletes.
    fn changed_paths(&self) -> impl Iterator<Item = &RepoPath>;

    /// Whether the head has a file, not a folder, at this path. Asked once for each path, and only
    /// about relative paths with no `.`, `..` or control character.
    fn exists(&self, path: &RepoPath) -> Result<bool>;

    fn adds_line(&self, path: &RepoPath, line: u32) -> bool;

    /// Whether a changed lockfile or manifest resolved to this version before the change.
    fn already_held(&self, path: &RepoPath, package: &Package) -> Result<bool>;
}

impl Evidence {
    pub fn place(readings: impl IntoIterator<Item = Reading>, tree: &impl Tree) -> Result<Self> {
        let mut evidence = Self::default();
        let (mut findings, mut components) = (Vec::new(), Vec::new());
        let mut measured: Option<Vec<Measured>> = None;
        for reading in readings {
            match reading {
                Reading::NotAReport => {}
                Reading::Unreadable(error) => evidence.unreadable.push(error),
                Reading::Report(report) => {
                    evidence.reports.push(report.summary());
                    match report.body {
                        Body::Tests(tests) => evidence.tests.get_or_insert_default().add(tests),
                        Body::Scan { findings: more, suppressed } => {
                            findings.push(more);
                            evidence.suppressed += suppressed;
                        }
                        Body::Components(more) => components.extend(more),
                        Body::Coverage(more) => measured.get_or_insert_default().extend(more),
                    }
                }
            }
        }
        let mut locator = Locator::new(tree);
        evidence.place_findings(findings.into_iter().flatten(), &mut locator, tree)?;
        evidence.components = by_licence(components);
        evidence.coverage = measured.map(|files| cover(files, &mut locator, tree)).transpose()?;
        Ok(evidence)
    }

    fn place_findings<T: Tree>(
        &mut self,
        findings: impl Iterator<Item = Reported>,
        locator: &mut Locator<'_, T>,
        tree: &T,
    ) -> Result<()> {
        for Reported { kind, severity, title, path: written, line, package } in findings {
            let spot = written.as_ref().map_or(Ok(Spot::Unknown), |path| locator.locate(path))?;
            let path = match spot {
                Spot::Changed(path) => Some(path),
                Spot::Unknown => None,
                Spot::Untouched => {
                    self.outside_diff += 1;
                    continue;
                }
            };
            let inherited = match path.zip(package.as_ref()) {
                Some((path, package)) => tree.already_held(path, package)?,
                None => false,
            };
            self.findings.push(Finding {
                kind,
                severity,
                title,
                written_path: written.filter(|_| path.is_none()).map(|w| redact::short(&w.path)),
                path: path.cloned(),
                line,
                package,
                inherited,
            });
        }
        self.findings.sort_by_key(|finding| Reverse(finding.severity));
        Ok(())
    }
}

/// A component that several bills list counts once.
fn by_licence(components: Vec<Component>) -> Vec<Licensed> {
    let mut groups: BTreeMap<Vec<String>, BTreeSet<String>> = BTreeMap::new();
    for component in components.into_iter().filter(|component| component.needs_licence) {
        groups.entry(component.licences).or_default().insert(component.name);
    }
    let group = |(licences, names): (_, BTreeSet<String>)| Licensed {
        licences,
        names: Vec::from_iter(names),
    };
    groups.into_iter().map(group).collect()
}

fn cover<T: Tree>(
    files: Vec<Measured>,
    locator: &mut Locator<'_, T>,
    tree: &T,
) -> Result<Coverage> {
    let mut added: HashMap<&RepoPath, Vec<(u32, bool)>> = HashMap::new();
    for file in files {
        if let Some(path) = locator.changed_file(&file.path)? {
            let lines = file.lines.into_iter().filter(|(line, _)| tree.adds_line(path, *line));
            added.entry(path).or_default().extend(lines);
        }
    }
    let mut coverage = Coverage::default();
    for lines in added.values_mut() {
        merge_lines(lines);
        coverage.measured += lines.len() as u64;
        coverage.uncovered += lines.iter().filter(|(_, ran)| !ran).count() as u64;
    }
    Ok(coverage)
}
