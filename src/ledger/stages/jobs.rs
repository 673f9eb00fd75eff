//! Which stages a job proves.

use crate::base::Stage::{self, *};
use crate::policy::Stages;

/// The types of report that a job can declare.
const REPORTS: [(Stage, &str); 3] = [
    (Verify, "junit cobertura jacoco codequality"),
    (
        Secure,
        "sast dast secret_detection dependency_scanning container_scanning cyclonedx \
         api_fuzzing coverage_fuzzing license_scanning",
    ),
    (Configure, "terraform"),
];

/// Whether a word counts in a merge request's own pipeline too.
#[derive(Clone, Copy, PartialEq)]
enum When {
    Always,
    AfterMerge,
}

/// Words in a job's name; the first row that fits decides. A `_` joins words that follow each other.
const WORDS: [(Option<Stage>, When, &str); 11] = [
    (
        None,
        When::Always,
        "charter_wake charter_estimate charter_version charter_agent charter_check withdraw \
         rollback roll_back stop cleanup teardown destroy notify review preview",
    ),
    (Some(Govern), When::AfterMerge, "charter_guard"),
    (
        Some(Secure),
        When::Always,
        "sast dast secret_detection secrets security scan scanning semgrep trivy grype snyk \
         gitleaks gemnasium codeql audit sbom",
    ),
    (Some(Configure), When::AfterMerge, "start_canary deploy_canary canary_deploy"),
    (
        Some(Monitor),
        When::AfterMerge,
        "canary smoke health healthcheck heartbeat monitor monitoring synthetic production_check",
    ),
    (Some(Configure), When::Always, "terraform tofu opentofu helm kustomize ansible pulumi"),
    (
        Some(Verify),
        When::Always,
        "test tests spec specs rspec pytest jest vitest unit e2e lint clippy typecheck coverage",
    ),
    (Some(Configure), When::AfterMerge, "deploy deployment rollout provision"),
    (Some(Package), When::Always, "build package image docker container kaniko compile"),
    (Some(Package), When::AfterMerge, "publish"),
    (Some(Release), When::AfterMerge, "release"),
];

/// The charter decides, else the reports that the job uploaded, else its name. Its CI stage says
/// nothing: every job that names none is in `test`.
pub fn stages_of(name: &str, reports: &[&str], after_merge: bool, set: &Stages) -> Vec<Stage> {
    let mapped: Vec<Stage> = set.proved_by(name).collect();
    if !mapped.is_empty() {
        return mapped;
    }
    let by_name = by_name(name, after_merge);
    let by_report: Vec<Stage> = (REPORTS.into_iter())
        .filter(|(_, types)| types.split(' ').any(|kind| reports.contains(&kind)))
        .map(|(stage, _)| stage)
        .collect();
    match by_name {
        // A smoke test of production writes JUnit too.
        Some(Monitor) => vec![Monitor],
        Some(stage)
            if !by_report.contains(&stage) && (by_report.is_empty() || stage == Package) =>
        {
            [by_report, vec![stage]].concat()
        }
        _ => by_report,
    }
}

fn by_name(name: &str, after_merge: bool) -> Option<Stage> {
    // `parallel:` adds ` 1/4` or `: [a, b]`.
    let name = name.split(": [").next().unwrap_or(name).to_lowercase();
    let words: Vec<&str> = name.split(|c: char| !c.is_alphanumeric()).collect();
    let has = |phrase: &str| {
        let phrase: Vec<&str> = phrase.split('_').collect();
        words.windows(phrase.len()).any(|window| window == phrase)
    };
    let mut rows = WORDS.into_iter().filter(|(_, when, _)| after_merge || *when == When::Always);
    rows.find(|(.., listed)| listed.split(' ').any(has))?.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn common_names_find_their_stage() {
        for (name, before, after) in [
            ("rspec unit 3/8", Some(Verify), Some(Verify)),
            ("semgrep-sast", Some(Secure), Some(Secure)),
            ("container_scanning", Some(Secure), Some(Secure)),
            ("Build: [test, arm64]", Some(Package), Some(Package)),
            ("build-release", Some(Package), Some(Package)),
            ("charter-release", None, Some(Release)),
            ("charter-tofu-validate", Some(Configure), Some(Configure)),
            ("charter-start-canary", None, Some(Configure)),
            ("deploy:production", None, Some(Configure)),
            ("charter-canary", None, Some(Monitor)),
            ("charter-production-check", None, Some(Monitor)),
            ("smoke-test", Some(Verify), Some(Monitor)),
            ("charter-guard", None, Some(Govern)),
            ("charter-roll-back", None, None),
            ("deploy-review", None, None),
            ("latest-contest", None, None),
        ] {
            assert_eq!((by_name(name, false), by_name(name, true)), (before, after), "{name}");
        }
    }
}
