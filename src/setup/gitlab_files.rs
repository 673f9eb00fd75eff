//! What each form of `init` writes for GitLab, and what it leaves for a person to do.

use super::choices::{Choices, EXAMPLE_IMAGE};
use super::ci_edit;
use super::ci_file::{self, CiFile};
use super::fit::Fit;
use super::scaffold::{Scaffold, shipped};
use super::scanners::{self, Presence};
use super::syntax::quoted;
use crate::base::{EvidenceKind, Privilege, Result};
use crate::change::Repo;
use crate::flows;
use crate::policy;

const JOBS: &str = ".gitlab/ci/charter.yml";
const SCANNERS: &str = ".gitlab/ci/scanners.yml";

/// Each flow's name in the charter, its place, and its text.
const FLOWS: [(&str, &str, &str); 5] = [
    ("builder", ".gitlab/duo/flows/builder.yml", shipped!("flows/builder.yml")),
    ("medic", ".gitlab/duo/flows/medic.yml", shipped!("flows/medic.yml")),
    ("chronicler", ".gitlab/duo/flows/chronicler.yml", shipped!("flows/chronicler.yml")),
    ("warden", ".gitlab/duo/flows/warden.yml", shipped!("flows/warden.yml")),
    ("counsel", ".gitlab/duo/agents/counsel.yml", shipped!("flows/counsel.yml")),
];

/// Without it, a job that has no `rules` of its own stays out of merge request pipelines.
const WORKFLOW: &str = r#"workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH && $CI_OPEN_MERGE_REQUESTS && $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH != $CI_DEFAULT_BRANCH
      when: never
    - when: always
"#;

impl Scaffold {
    pub fn gitlab_project(repo: &Repo, choices: &Choices) -> Result<Self> {
        let (fit, ci) = fit(repo, choices)?;
        let mut scaffold = Self::default();
        scaffold.add_charter(repo, &fit, choices, None)?;
        scaffold.files.push((JOBS, shipped!("ci-templates/charter.yml").into()));
        let has_scanners = scaffold.add_scanners(&ci);
        scaffold.add_includes(&ci, choices, has_scanners);
        scaffold.steps.extend(ci.unkept.iter().map(|(job, report)| {
            format!(
                "Add the {report} report of `{job}` to its `artifacts:paths`, with `when: always`. \
                 Charter cannot read a file that is only under `artifacts:reports`."
            )
        }));
        scaffold.steps.extend(ci.kept_on_success.iter().map(|job| {
            format!("Set `artifacts:when: always` on `{job}`, so that it keeps its reports when it fails.")
        }));
        scaffold.setting("Merge these files, then set up the gate project: `charter setup`.");
        Ok(scaffold)
    }

    pub(super) fn gitlab_gate(choices: &Choices) -> Self {
        let mut scaffold = Self::default();
        let image = scaffold.image(choices);
        let pipeline = shipped!("ci-templates/gate/pipeline.yml").replace(EXAMPLE_IMAGE, image);
        scaffold.files = vec![
            (ci_file::NAME, pipeline),
            ("jobs.yml", shipped!("ci-templates/gate/jobs.yml").into()),
            ("projects.txt", shipped!("ci-templates/gate/projects.txt").into()),
        ];
        scaffold.step("List the projects to serve in projects.txt, and push these files.");
        scaffold.step(
            "In Settings > CI/CD > Variables, let no one use pipeline variables, and add \
             CHARTER_TOKEN, protected and masked.",
        );
        scaffold.step("Add a pipeline schedule, such as `17 */6 * * *`, and a trigger token for `charter-wake`.");
        scaffold.step("Run `charter doctor` on each project.");
        scaffold
    }

    pub fn flows(repo: &Repo, choices: &Choices) -> Result<Self> {
        let mut scaffold = Self::default();
        scaffold.add_charter(repo, &fit(repo, choices)?.0, choices, Some(&flows_section()))?;
        scaffold.files.extend(FLOWS.map(|(_, path, text)| (path, text.into())));
        let config = shipped!("flows/agent-config.yml");
        scaffold.files.push((".gitlab/duo/agent-config.yml", config.into()));
        scaffold.step("Create each flow in the AI Catalog, enable it, and add its triggers.");
        scaffold
            .step("List Builder's and Medic's accounts under `agents`, and as their `account`.");
        scaffold.step("Run `charter flows lint`, then `charter doctor`.");
        Ok(scaffold)
    }

    /// False if the pipeline needs nothing of the shipped scanners.
    fn add_scanners(&mut self, ci: &CiFile) -> bool {
        for scanner in scanners::SCANNERS.iter().filter(|it| ci.presence(it) == Presence::Included)
        {
            self.step(format!(
                "The pipeline includes a {} scanner already. Check that it runs in merge request \
                 pipelines, and keeps its report under `artifacts:paths`, with `when: always`.",
                scanner.evidence
            ));
        }
        let text = scanners::text(|scanner| ci.presence(scanner));
        text.map(|text| self.files.push((SCANNERS, text))).is_some()
    }

    fn add_includes(&mut self, ci: &CiFile, choices: &Choices, has_scanners: bool) {
        let mut text = String::new();
        if !ci.mentions(JOBS) {
            text += "include:\n";
            if has_scanners && !ci.mentions(SCANNERS) {
                let stage = quoted(ci.scanner_stage());
                text += &format!("  - local: {SCANNERS}\n    inputs:\n      stage: {stage}\n");
            }
            let image = self.image(choices);
            text += &format!("  - local: {JOBS}\n    inputs:\n      image: {image}\n");
            if !ci.has_workflow {
                text = format!("{text}\n{WORKFLOW}");
            }
        }
        if ci.exists() && !text.is_empty() {
            let merge = if ci.has_include() { ", joining its `include` list" } else { "" };
            let whole = ci.source().and_then(|source| ci_edit::joined(source, &text));
            self.edit = whole.map(|whole| (ci_file::NAME, whole, self.steps.len()));
            self.step(format!("Add to {}{merge}:\n\n{text}", ci_file::NAME));
            if ci.has_workflow && !ci.mentions("merge_request_event") {
                self.step("Check that `workflow:rules` lets merge request pipelines run.");
            }
            if !ci.has_workflow && ci.may_inherit_workflow() {
                self.step(
                    "The new `workflow:rules` replace those of any included file. If one has such \
                     rules, delete the new ones, and let its own run merge request pipelines.",
                );
            }
            self.steps.extend(ci.for_pushes_only.iter().map(|job| {
                format!("Let `{job}` run in merge request pipelines, or no merge will wait for it.")
            }));
        }
        self.files.push((ci_file::NAME, text));
    }
}

/// With the reports that the pipeline writes, and those of the scanners that it gains.
fn fit(repo: &Repo, choices: &Choices) -> Result<(Fit, CiFile)> {
    let mut fit = Fit::of(repo, &choices.agents)?;
    let ci = CiFile::read(repo, fit.head.as_ref(), &fit.files)?;
    fit.evidence = ci.reports.clone();
    for scanner in scanners::SCANNERS.iter().filter(|it| ci.presence(it) != Presence::OwnJob) {
        // Secrets are looked for in any repository.
        if scanner.evidence == EvidenceKind::Secrets || fit.files.iter().any(scanners::is_scanned) {
            fit.evidence.insert(scanner.evidence, ci.runs_of_stock_job(scanner.evidence));
        }
    }
    Ok((fit, ci))
}

/// The grants are derived from the flows, so the two cannot drift apart.
fn flows_section() -> String {
    let entry = |(name, path, text): (&str, &str, &str)| {
        let least = flows::powers(&path.into(), text.as_bytes()).unwrap_or_default().least();
        let privileges = least.iter().map(Privilege::to_string).collect::<Vec<_>>().join(", ");
        let in_default_place = policy::Flow::default().file(name).as_str() == path;
        let file = if in_default_place { String::new() } else { format!("file: {path}, ") };
        format!("  {name}: {{{file}privileges: [{privileges}]}}\n")
    };
    format!(
        "flows:\n{}# Once these two flows are enabled, the gate can start them:\n\
         # repair: {{flow: medic, attempts: 2}}\n# chronicle: {{flow: chronicler}}\n",
        FLOWS.map(entry).concat()
    )
}
