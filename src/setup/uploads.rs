//! The reports that a repository's workflows upload for a pull request, told by their paths.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::job_rules::{Runs, to_patterns};
use super::workflow::{Workflow, action_of, one_or_many, strings};
use crate::base::EvidenceKind::{self, Coverage, Junit, Sast, Sbom, Secrets};
use crate::base::text::listed;
use crate::policy::NamePattern;

/// Only names that leave no doubt. A folder such as `coverage` may hold nothing but pages.
const REPORTS: [(EvidenceKind, &str); 5] = [
    (
        Junit,
        "*junit*.xml *.trx *test-*.xml *pytest*.xml *surefire-reports *surefire-reports*.xml \
         *build/test-results *build/test-results/test",
    ),
    (Coverage, "*lcov.info *.lcov *cobertura*.xml *coverage.xml *jacoco*.xml *coverage.out"),
    (Sbom, "*.cdx.json *.cdx.xml *.spdx.json *bom.json *bom.xml"),
    (Secrets, "*gitleaks*.sarif *trufflehog*.sarif"),
    (Sast, "*semgrep*.sarif *codeql*.sarif *bandit*.sarif *gosec*.sarif"),
];

/// Conditions, without their spaces, that hold whether or not the tests pass.
const ALWAYS: &str = "always() !cancelled() success()||failure() failure()||success()";

#[derive(Debug, Default)]
pub struct Uploads {
    pub reports: BTreeMap<EvidenceKind, Runs>,
    /// Each workflow with a report that it uploads only under a condition, and that report.
    pub conditional: BTreeSet<(String, EvidenceKind)>,
    /// Each workflow that uploads a report, but not after a failure.
    pub on_success: BTreeSet<String>,
}

impl Uploads {
    pub fn of(all: &[Workflow]) -> Self {
        let mut uploads = Self::default();
        for workflow in all {
            let triggers = workflow.request_triggers().into_iter();
            let Some(runs) = triggers.map(watched).reduce(Runs::or) else { continue };
            for (_, job) in workflow.jobs() {
                uploads.add_job(workflow, job, is_certain(job), &runs);
                let called = job["uses"].as_str().and_then(|path| path.strip_prefix("./"));
                for called in all.iter().filter(|it| Some(it.path.as_str()) == called) {
                    for (_, inner) in called.jobs() {
                        uploads.add_job(called, inner, is_certain(job) && is_certain(inner), &runs);
                    }
                }
            }
        }
        uploads.conditional.retain(|(_, kind)| !uploads.reports.contains_key(kind));
        uploads
    }

    fn add_job(&mut self, workflow: &Workflow, job: &Value, is_reached: bool, runs: &Runs) {
        for step in one_or_many(&job["steps"]) {
            if action_of(step).as_deref() != Some("actions/upload-artifact") {
                continue;
            }
            for kind in strings(&step["with"]["path"]).flat_map(str::lines).filter_map(kind_of) {
                if !(is_reached && is_certain(step)) {
                    self.conditional.insert((workflow.path.clone(), kind));
                    continue;
                }
                let runs = self.reports.remove(&kind).into_iter().fold(runs.clone(), Runs::or);
                self.reports.insert(kind, runs);
                if !listed(ALWAYS, &condition(step)) {
                    self.on_success.insert(workflow.path.clone());
                }
            }
        }
    }
}

fn kind_of(path: &str) -> Option<EvidenceKind> {
    let path = path.trim().trim_end_matches(['/', '*']);
    let is_it =
        |names: &str| names.split_whitespace().any(|it| NamePattern::from(it).matches(path));
    let (kind, _) = REPORTS.iter().rev().find(|(_, names)| is_it(names))?;
    (!path.starts_with('!')).then_some(*kind)
}

fn condition(step: &Value) -> String {
    let text = step["if"].as_str().map_or_else(|| step["if"].to_string(), str::to_owned);
    text.replace(|c: char| c.is_whitespace() || "${}".contains(c), "")
}

/// Whether a job or step runs whenever all goes well.
fn is_certain(step: &Value) -> bool {
    let condition = condition(step);
    listed(ALWAYS, &condition) || listed("null true success()", &condition)
}

/// What a charter's patterns cannot say is `Always`.
fn watched(trigger: &Value) -> Runs {
    let plain = |glob: &str| to_patterns(glob).filter(|_| !glob.contains(['!', '+', '?', '{']));
    // To GitHub, `**.py` is any such file at any depth.
    let globs = strings(&trigger["paths"]).map(|glob| plain(&glob.replace("**.", "**/*.")));
    match globs.collect::<Option<Vec<_>>>() {
        Some(all) if !all.is_empty() => Runs::WhenChanged(all.into_iter().flatten().collect()),
        _ => Runs::Always,
    }
}
